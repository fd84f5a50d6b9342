"""Counts and sums of money."""

from collections.abc import Iterator
from dataclasses import replace

from longcall.slots.kind import JSON, Context, Heard, Kind, scan, wording
from longcall.slots.lexicon import HESITATIONS, ends_phrase
from longcall.slots.numerals import fraction_at, number_at, tidy
from longcall.slots.slot import Slot
from longcall.slots.spelling import DIGIT_NAMES
from longcall.slots.words import Word, Words, word_set

_NOT_A_COUNT = word_set("the this that which no another any every each last next other")
_SIGNS = {"$": "dollars", "£": "pounds", "€": "euros"}
_CURRENCIES = {
    word: names.split()[0]
    for names in ("dollars dollar buck bucks", "pounds pound quid", "euros euro", "rupees rupee", "rand")
    for word in names.split()
}
_ALTERS = word_set("change changed changing update switch increase raise reduce lower move go went gone up")
_CENTS = word_set("cent cents pence p")
_CURRENCY_OF = {"GB": "pounds", "IE": "euros", "IN": "rupees", "ZA": "rand"}


def _minus_from(words: Words, index: int) -> int | None:
    """Where a number starts, if it is below zero."""
    word, before = words[index], words[index - 1]
    if before.text in ("minus", "negative") and not word.after_pause:
        return index - 1
    dashed = word.gap.endswith((" -", "−")) or (index == 0 and word.gap == "-")
    return index if dashed and not (before.digits or word.spoken) else None


def _is_pair(word: Word) -> bool:
    """Whether two digits run on from the number before, as in "one-twenty"."""
    return len(word.digits) == 2 and not (word.after_pause or word.ordinal)


def _is_oh_pair(words: Words, index: int) -> bool:
    """The same for "one oh five"."""
    oh, digit = words[index], words[index + 1]
    return oh.text in ("oh", "o") and len(digit.digits) == 1 and not (oh.after_pause or digit.after_pause)


def _cents_at(words: Words, index: int) -> tuple[int, int]:
    part, end = fraction_at(words, index)
    if part:
        return round(part * 100), end
    at = index + (words[index].text == "and")
    cents = words[at].cardinal or 0
    if 0 < cents < 100 and words[at + 1].text in _CENTS:
        return cents, at + 2
    return (
        (cents, at + 1) if at == index and _is_pair(words[at]) and ends_phrase(words, at + 1) else (0, index)
    )


def _unclear_sum(words: Words, start: int, first: float, end: int) -> Heard | None:
    """Two readings of "two or three hundred", and none of "two fifty thousand"."""
    ranges = words[end].text in ("to", "or") and words[start - 1].text != "from"
    if ranges and first >= 1 and (upper := number_at(words, end + 1)):
        scale = 10 ** max(0, len(str(int(upper[0]))) - len(str(int(first))))
        shares_scale = scale >= 100 and first * scale < upper[0] and upper[0] % (scale // 10) == 0
        named = words[upper[1]].text in _CURRENCIES
        if shares_scale or (named and words[end].text == "or"):
            lower = tidy(first * scale) if shares_scale else first
            return Heard(start, upper[1] + named, bare=not named, options=(lower, upper[0]))
    following = words[end]
    runs_on = words[start].spoken and first < 10 and following.spoken and not following.after_pause
    if runs_on and (len(following.digits) > 2 or words[end + 1].text in _CURRENCIES):
        return Heard(start, end + 1, bare=True)
    return None


def _two_numbers(words: Words, start: int, held: JSON) -> Heard | None:
    """A range, a choice or a stumble, none of which is one value: "200 to 300", "20, uh, 5"."""
    before, first = words[start - 1], number_at(words, start + (words[start].text in _SIGNS))
    if not first or (before.digits and not words[start].after_pause) or before.text in ("at", *_SIGNS):
        return None
    low, end = first
    joint = end + (words[end].text in _CURRENCIES)
    between, said = before.text == "between", words[joint].text
    dashed = words[joint].gap.strip() in ("-", "–") and not (words[joint].spoken and words[end - 1].spoken)
    alters = held is not None or not _ALTERS.isdisjoint(words.texts[max(0, start - 20) : start])
    changes = held == low or (before.text == "from" and alters)
    linked = said == "or" or (said == "to" and not changes) or (said == "and" and between)
    at = words.skip(joint + linked, HESITATIONS | {"maybe"} if linked else HESITATIONS)
    second = number_at(words, at + (words[at].text in _SIGNS)) if at > joint or dashed else None
    if not second:
        # "Between two hundred and three hundred" comes as 203 and 100.
        return Heard(start, joint, bare=True) if between else None
    high, end = second
    if words[end].text in ("am", "pm", "o'clock") or words[end].gap == ":":
        return None
    if linked or (dashed and at == joint):
        in_a_row = words[end].digits and not words[end].after_pause
        alike = said == "or" or (low < high and not in_a_row)
        return Heard(start, end, bare=True, options=(low, high)) if alike and low != high else None
    return Heard(start, end, bare=True) if low != high else None


class Number(Kind):
    questions = "how many"
    retries = ("again", "keypad")
    open_ended = True

    def __init__(self, label: str, slot: Slot, locale: str) -> None:
        super().__init__(label, slot, locale)
        named = {word for phrase in (label, *slot.cues) for word in Words(phrase).texts} - {"number", "of"}
        self._units = {form for word in named for form in (word, word.removesuffix("s"), word + "s")}
        if "age" in named:
            self._units |= {"years"}
            self.questions = "how old"

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        unsettled = list(scan(words, lambda index: _two_numbers(words, index, context.held)))
        for heard in self._values(words, context):
            pair = next(
                (each for each in unsettled if each.start < heard.end and heard.start < each.end), None
            )
            if pair is None or heard.value is None:
                yield heard
            else:
                start, end = min(pair.start, heard.start), max(pair.end, heard.end)
                yield Heard(start, end, bare=heard.bare, options=pair.options if start == pair.start else ())

    def _values(self, words: Words, context: Context) -> Iterator[Heard]:
        if len(words) == 1 and words[0].text in DIGIT_NAMES and words[0].text not in ("o", "oh"):
            yield Heard(0, 1, int(DIGIT_NAMES[words[0].text]), bare=True)
        yield from scan(words, lambda index: self._at(words, index))

    def _at(self, words: Words, index: int) -> Heard | None:
        found = number_at(words, index)
        if not found:
            return None
        number, end = found
        word, before = words[index], words[index - 1]
        if word.spoken and number < 10 and _is_pair(words[end]) and words[end].spoken:
            number, end = number * 100 + int(words[end].digits), end + 1
        elif word.spoken and number < 10 and _is_oh_pair(words, end):
            number, end = number * 100 + int(words[end + 1].digits), end + 2
        if (minus := _minus_from(words, index)) is not None:
            index, number = minus, -number
        if words[end].text in self._units:
            return Heard(index, end + 1, number)
        pronoun = word.spoken and number == 1 and (before.text in _NOT_A_COUNT or before.ordinal)
        inside_another = before.digits and (
            word.gap in (",", ".", "/") or min(len(before.digits), len(word.digits)) > 2
        )
        return (
            Heard(index, end, number, bare=True)
            if ends_phrase(words, end) and not (pronoun or inside_another)
            else None
        )

    def is_full(self, keys: str) -> bool:
        return self.slot.max is not None and float(keys + "0") > float(self.slot.max)

    def read(self, given: JSON, context: Context) -> JSON:
        if isinstance(given, int | float) and not isinstance(given, bool):
            return tidy(given) if abs(given) < 1e15 else None
        return super().read(given, context)

    def objection(self, value: JSON) -> str:
        least, most = self.slot.min, self.slot.max
        if least is not None and value < least:
            return wording("too_small", limit=self.say(tidy(float(least))))
        if most is not None and value > most:
            return wording("too_large", limit=self.say(tidy(float(most))))
        return ""


class Money(Number):
    nouns = "amount"
    questions = "how much"

    def __init__(self, label: str, slot: Slot, locale: str) -> None:
        super().__init__(label, slot, locale)
        named = (_CURRENCIES[text] for text in Words(label).texts if text in _CURRENCIES)
        self._currency = next(named, _CURRENCY_OF.get(self.region, "dollars"))

    def _values(self, words: Words, context: Context) -> Iterator[Heard]:
        for heard in super()._values(words, context):
            # "Twelve fifty" mends twelve hundred, and not by a hundred times.
            in_pairs = (
                heard.bare and heard.value and heard.end == heard.start + 2 and _is_pair(words[heard.end - 1])
            )
            hundreds = round(heard.value * 100) if in_pairs and words[heard.end - 1].gap != "." else 0
            yield replace(heard, value=hundreds) if hundreds and (context.held or 0) > hundreds / 4 else heard

    def _at(self, words: Words, index: int) -> Heard | None:
        signed = words[index].text in _SIGNS
        just_one = words[index].text == "a" and words[index + 1].text + "s" in _CURRENCIES
        found = (1, index + 1) if just_one else number_at(words, index + signed)
        if not found:
            return None
        amount, end = found
        if unclear := _unclear_sum(words, index, amount, end):
            said = _SIGNS.get(words[index].text) or _CURRENCIES.get(words[unclear.end - 1].text)
            return unclear if said in (None, self._currency) else replace(unclear, options=())
        if words[end].text in _CENTS:
            return Heard(index, end + 1, tidy(amount / 100))
        named = words[end].text in _CURRENCIES
        cents, after = _cents_at(words, end + named)
        value = tidy(round(amount + cents / 100, 2))
        currency = _SIGNS.get(words[index].text) or _CURRENCIES.get(words[end].text, self._currency)
        if currency != self._currency or _minus_from(words, index) is not None:
            # The value is a plain sum in the agent's currency, which this is not.
            return Heard(index, after, bare=not (signed or named))
        if signed or named:
            return Heard(index, after, value)
        if cents and amount < 10 and after == end + 1:
            # "Two fifty" is the price of a coffee or of a crown.
            return Heard(index, after, bare=True, options=(value, tidy(amount * 100 + cents)))
        return Heard(index, after, value, bare=True) if ends_phrase(words, after) else None

    def show(self, value: JSON) -> str:
        return str(value) if value == int(value) else f"{value:.2f}"

    def say(self, value: JSON) -> str:
        whole, cents = divmod(round(value * 100), 100)
        currency = wording(f"currency_{self._currency}").removesuffix("s" if whole == 1 else "")
        key = "money" if not cents else "money_and_few_cents" if cents < 10 else "money_and_cents"
        return wording(key, whole=whole, currency=currency, cents=cents)
