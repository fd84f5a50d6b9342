"""Street addresses, kept in the caller's words."""

from collections.abc import Iterator

from longcall.slots.kind import JSON, Context, Heard, Kind, scan
from longcall.slots.lexicon import COURTESIES, GRAMMAR
from longcall.slots.words import Phrases, Word, Words, word_set

_STREETS = word_set(
    "street st road rd avenue ave lane ln drive dr boulevard blvd court ct way place pl terrace close"
    " crescent square circle highway parkway trail gardens grove row walk mews"
)
_UNITS = word_set("apartment apt flat suite unit floor building")
_BOX = Phrases("po box, p o box")
_JOINTS = dict.fromkeys(("-", "–", "to", "dash", "hyphen"), "-") | dict.fromkeys(("/", "slash"), "/")
_LONGEST_STREET = 5
_LONGEST = 24


class Address(Kind):
    nouns = "address, street address, delivery address, live at"
    questions = "where do you live, deliver to, where should we deliver, where should we send"
    personal = True
    confirmed_by_default = True
    open_ended = True
    retries = ("again", "spell")

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        return scan(words, lambda index: _box_at(words, index) or _address_at(words, index, context))

    def amend(self, words: Words, context: Context) -> Heard | None:
        house, _, street = context.held.partition(" ")
        numbers = [at for at, word in enumerate(words) if word.cardinal and words[at - 1].text != "not"]
        denies = "no" in words.texts or "not" in words.texts
        if denies and house.isdigit() and len(numbers) == 1 and not _UNITS & set(words.texts):
            return Heard(numbers[0], numbers[0] + 1, f"{words[numbers[0]].digits} {street}")
        return None

    def read(self, given: JSON, context: Context) -> JSON:
        return given.strip() or None if isinstance(given, str) else None


def _box_at(words: Words, start: int) -> Heard | None:
    number = start + _BOX.at(words, start)
    found = number > start and words[number].digits
    return Heard(start, number + 1, f"PO Box {words[number].digits}") if found else None


def _address_at(words: Words, start: int, context: Context) -> Heard | None:
    if words[start].cardinal is None:
        return None
    name = start + 1
    # The figures of "Flat 3 27 Park Road" are two numbers.
    unit = words[start - 1].text in _UNITS and not words[start].spoken and words[name].gap == " "
    joint, second = _joint(words, start, context)
    name = second + 1 if joint else name
    while not (unit or joint) and name < start + 5 and _continues_number(words[name]):
        name += 1
    end = name
    while end < start + _LONGEST and _belongs(words, end):
        end += 1
    street = not _STREETS.isdisjoint(words.texts[name + 1 : min(end, name + _LONGEST_STREET)])
    if end == name or not (street or (context.asked and words[name].raw.istitle())):
        return None
    house = "".join(words[at].digits or "0" for at in range(start, name))
    house = words[start].digits + joint + words[second].digits if joint else house
    written = house + "".join(_written(words[at]) for at in range(name, end))
    if words[start - 1].text in _UNITS:
        start, written = start - 1, f"{words[start - 1].text.title()} {written}"
    return Heard(start, end, written, bare=not street)


def _joint(words: Words, start: int, context: Context) -> tuple[str, int]:
    """The mark in a house number such as "12-14" or "3/27", if it has one, and the index of its second part."""
    second = words[start + 1]
    if second.text in _JOINTS and words[start + 2].cardinal is not None:
        # "Change 12 to 14 High Street" names one house.
        return "" if second.text == "to" and context.held else _JOINTS[second.text], start + 2
    # Three groups are digits that were dictated, as in "1-2-3".
    two_figures = (
        second.cardinal is not None and not second.spoken and not _continues_number(words[start + 2])
    )
    return _JOINTS.get(second.gap.strip(), "") if two_figures else "", start + 1


def _continues_number(word: Word) -> bool:
    return (word.cardinal is not None or word.text == "oh") and not word.after_pause


def _written(word: Word) -> str:
    gap = ", " if "," in word.gap else word.gap if word.gap in ("", "-") else " "
    if gap == "-" and word.text in GRAMMAR:  # Stoke-on-Trent
        return gap + word.raw
    return gap + (word.text if word.digits else word.raw[0].upper() + word.raw[1:])


def _belongs(words: Words, index: int) -> bool:
    word = words[index]
    if not word.text or words.starts_sentence(index):
        return False
    if word.gap == "-":
        return True
    if word.text == "in":
        return words[index + 1].raw.istitle()
    letter = len(word.text) == 1 and (not word.gap or words[index - 1].text in _UNITS)
    return letter or not (word.text in GRAMMAR or word.text in COURTESIES or word.text in ("phone", "number"))
