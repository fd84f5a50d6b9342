"""The value of a number that takes several words: "1,250", "two point five", "half a dozen"."""

from longcall.slots.words import Phrases, Word, Words, word_set

_Table = tuple[tuple[Phrases, float], ...]
_PAIR: _Table = ((Phrases("a couple, a couple of, a pair of"), 2),)
_BEFORE_A_SCALE: _Table = (
    (Phrases("half a, half of a, a half"), 0.5),
    (Phrases("quarter of a, a quarter of a, a quarter"), 0.25),
    (Phrases("three quarters of a"), 0.75),
    (Phrases("couple, couple of"), 2),
)
_FRACTIONS: _Table = (
    (Phrases("and a half"), 0.5),
    (Phrases("and a quarter"), 0.25),
    (Phrases("and three quarters"), 0.75),
)
_SCALES = {"k": 1000, "grand": 1000, "dozen": 12}
_POWERS = word_set("hundred thousand million billion")
_VAGUE = word_set("few several many")


def number_at(words: Words, index: int) -> tuple[float, int] | None:
    """A number, with its separators, decimals and scale, and the index after it."""
    found = _scaled_at(words, index)
    if not found:
        return None
    number, end = found
    scale = _scale(words[end - 1])
    rest = _scaled_at(words, end) if scale >= 1000 and not words[end].after_pause else None
    if rest and 100 <= rest[0] < scale:  # "two grand five hundred"
        return tidy(number + rest[0]), rest[1]
    part, end = fraction_at(words, end) if scale else (0, end)
    return tidy(number + part * scale), end


def fraction_at(words: Words, index: int) -> tuple[float, int]:
    """What "and a half" adds, and the index after it; or 0 and this index."""
    return _look_up(_FRACTIONS, words, index) or (0, index)


def _look_up(table: _Table, words: Words, index: int) -> tuple[float, int] | None:
    for phrases, number in table:
        if length := phrases.at(words, index):
            return number, index + length
    return None


def _scale(word: Word) -> int:
    """By how much "grand" or "thousand" multiplies the number before it; 0 for other words."""
    if word.spoken:
        return int(word.digits) if _POWERS.issuperset(word.raw.lower().split()) else 0
    return 1_000_000 if word.raw == "M" and not word.gap else _SCALES.get(word.text, 0)


def _scaled_at(words: Words, index: int) -> tuple[float, int] | None:
    word, following = words[index], words[index + 1]
    if word.text == "a" and following.text in ("dozen", "grand"):
        return _scale(following), index + 2
    if words[index - 1].text in _VAGUE and _scale(word):
        return None
    share = _look_up(_BEFORE_A_SCALE, words, index)
    if share and _scale(words[share[1]]):
        found: tuple[float, int] | None = share
    else:
        found = _look_up(_PAIR, words, index) or _figures_at(words, index)
    if found and (scale := _scale(words[found[1]])):
        return found[0] * scale, found[1] + 1
    return found


def _figures_at(words: Words, index: int) -> tuple[float, int] | None:
    if words[index].cardinal is not None:
        digits, end = words[index].digits, index + 1
    elif words[index].text == "point" and words.starts_sentence(index) and _decimal(words, index + 1):
        digits, end = "0", index
    else:
        return None
    while words[end].gap == "," and len(words[end].digits) == 3 and len(digits) < 12:
        digits, end = digits + words[end].digits, end + 1
    if words[end].gap == "." and words[end].cardinal is not None:
        return float(f"{digits}.{words[end].digits}"), end + 1
    if words[end].text == "point" and _decimal(words, end + 1):
        digits, end = digits + ".", end + 1
        while (more := _decimal(words, end)) and len(digits) < 20:
            digits, end = digits + more, end + 1
        return _with_decimals(digits, words[end - 1]), end
    part, end = fraction_at(words, end) if not _scale(words[end - 1]) else (0, end)
    return int(digits) + part, end


def _decimal(words: Words, index: int) -> str:
    word = words[index]
    if word.text in ("oh", "o") and words[index + 1].digits:
        return "0"
    return word.digits if word.cardinal is not None and not _scale(word) else ""


def _with_decimals(digits: str, last: Word) -> float:
    """The "five million" of "one point five million" comes as one word, whose scale is for the whole."""
    power = last.raw.lower().split()[-1]
    scale = {"thousand": 10**3, "million": 10**6, "billion": 10**9}.get(power, 1)
    return float(digits) * scale


def tidy(number: float) -> float:
    return int(number) if number == int(number) else round(number, 6)
