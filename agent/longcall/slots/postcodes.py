"""Postcodes, in the shape that the locale's region gives them."""

from collections.abc import Sequence

from longcall.slots.codes import Code
from longcall.slots.digits import Digits
from longcall.slots.kind import JSON, Kind
from longcall.slots.slot import Slot
from longcall.slots.spelling import spell_out
from longcall.slots.words import word_set

_NOUNS = "postcode, post code, postal code, zip, zip code"
_BRITISH_AREAS = word_set(
    "AB AL B BA BB BD BH BL BN BR BS BT CA CB CF CH CM CO CR CT CV CW DA DD DE DG DH DL DN DT DY E EC EH EN"
    " EX FK FY G GL GU GY HA HD HG HP HR HS HU HX IG IM IP IV JE KA KT KW KY L LA LD LE LL LN LS LU M ME MK"
    " ML N NE NG NN NP NR NW OL OX PA PE PH PL PO PR RG RH RM S SA SE SG SK SL SM SN SO SP SR SS ST SW SY TA"
    " TD TF TN TQ TR TS TW UB W WA WC WD WF WN WR WS WV YO ZE"
)
# A is a letter and 9 a digit.
_SHAPES = {
    "GB": ("A99AA", "A999AA", "AA99AA", "AA999AA", "A9A9AA", "AA9A9AA"),
    "CA": ("A9A9A9",),
}
_ZIP_LENGTHS = {"US": (5, 9), "AU": (4,), "NZ": (4,), "ZA": (4,), "PH": (4,), "IN": (6,), "SG": (6,)}
_AS_SHAPE = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "A" * 26 + "9" * 10)


class LetteredPostcode(Code):
    nouns = _NOUNS

    def __init__(self, label: str, slot: Slot, locale: str) -> None:
        super().__init__(label, slot, locale)
        self.open_ended = False
        self._shapes = _SHAPES[self.region]
        self._beginnings = {shape[:end] for shape in self._shapes for end in range(len(shape) + 1)}

    def complete(self, characters: str) -> str | None:
        fits = characters.translate(_AS_SHAPE) in self._shapes
        return f"{characters[:-3]} {characters[-3:]}" if fits else None

    def could_begin(self, characters: str) -> bool:
        return characters.translate(_AS_SHAPE) in self._beginnings

    def rarity(self, characters: str) -> float:
        if self.region != "GB":
            return 0
        area = characters[:2] if characters[1].isalpha() else characters[0]
        return 1.5 * (area not in _BRITISH_AREAS) + 1.5 * bool(set(characters[-2:]) & set("CIKMOV"))

    def combine(self, attempts: Sequence[tuple[JSON, float]]) -> JSON:
        vote = super().combine
        return " ".join(
            vote([(value.split()[half], weight) for value, weight in attempts]) for half in (0, 1)
        )


class NumericPostcode(Digits):
    nouns = _NOUNS

    def __init__(self, label: str, slot: Slot, locale: str) -> None:
        super().__init__(label, slot, locale)
        self.open_ended = False
        self.lengths = _ZIP_LENGTHS[self.region]

    def complete(self, digits: str) -> str | None:
        value = super().complete(digits.replace("-", ""))
        return f"{value[:5]}-{value[5:]}" if value and len(value) == 9 else value

    def say(self, value: JSON) -> str:
        return spell_out(value)


class AnyPostcode(Code):
    nouns = _NOUNS


def postcode(label: str, slot: Slot, locale: str) -> Kind:
    region = locale[-2:]
    kind = (
        LetteredPostcode if region in _SHAPES else NumericPostcode if region in _ZIP_LENGTHS else AnyPostcode
    )
    return kind(label, slot, locale)
