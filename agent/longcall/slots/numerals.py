"""The value of a number that takes several words: "1,250", "two point five", "half a dozen"."""

from longcall.slots.words import Phrases, Words

_IN_WORDS = (
    (Phrases("half a dozen"), 6),
    (Phrases("a dozen"), 12),
    (Phrases("a grand"), 1000),
    (Phrases("a couple, a couple of, a pair of"), 2),
)
_SCALES = {"k": 1000, "grand": 1000, "thousand": 1000, "million": 1_000_000, "dozen": 12}


def number_at(words: Words, index: int) -> tuple[float, int] | None:
    """A number, with its separators, decimals and scale, and the index after it."""
    for phrases, count in _IN_WORDS:
        if length := phrases.at(words, index):
            return count, index + length
    if words[index].cardinal is None:
        return None
    digits, end = words[index].digits, index + 1
    while words[end].gap == "," and len(words[end].digits) == 3 and len(digits) < 12:
        digits, end = digits + words[end].digits, end + 1
    if words[end].gap == "." and words[end].cardinal is not None:
        digits, end = f"{digits}.{words[end].digits}", end + 1
    elif words[end].text == "point" and words[end + 1].cardinal is not None:
        digits, end = digits + ".", end + 1
        while words[end].cardinal is not None and len(digits) < 20:
            digits, end = digits + words[end].digits, end + 1
    elif words.texts[end : end + 3] == ("and", "a", "half"):
        digits, end = digits + ".5", end + 3
    scale = _SCALES.get(words[end].raw.lower())
    return tidy(float(digits) * (scale or 1)), end + bool(scale)


def tidy(number: float) -> float:
    return int(number) if number == int(number) else round(number, 6)
