"""A turn as a row of words, in which a spoken number is one word, and phrases to look for in it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from text_to_num import find_numbers

_WORD = re.compile(
    r"[ap]\.\s?m\b\.?|[0-9]+(?:(?:st|nd|rd|th)\b)?"
    r"|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirty|noon)(?=ish\b)"
    r"|mid(?=morning|afternoon)|[^\W\d_]+(?:'[^\W\d_]+)?|[@$£€&+%_]",
    re.IGNORECASE,
)
_SPELLINGS = {
    "im": "i'm",
    "ive": "i've",
    "its": "it's",
    "thats": "that's",
    "whats": "what's",
    "lets": "let's",
    "dont": "don't",
    "cant": "can't",
    "cannot": "can't",
    "wont": "won't",
    "isnt": "isn't",
    "doesnt": "doesn't",
    "oclock": "o'clock",
    "okay": "ok",
    "&": "and",
}
_MOMENTS = frozenset({"moment", "minute", "sec", "2nd", "more", "of"})
_ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "st", "apt", "oz"})
_LONGEST_NUMBER = 15
FILLERS = frozenset({"um", "umm", "uh", "uhh", "er", "erm", "ah", "eh", "hmm", "hm", "mm"})


@dataclass(frozen=True, slots=True)
class Word:
    """`text` is in lower case, with numbers in figures. `gap` is what stood just before it."""

    text: str = ""
    raw: str = ""
    start: int = 0
    end: int = 0
    gap: str = " "
    digits: str = ""
    ordinal: bool = False

    @property
    def number(self) -> int | None:
        return int(self.digits) if 0 < len(self.digits) <= _LONGEST_NUMBER else None

    @property
    def cardinal(self) -> int | None:
        return None if self.ordinal else self.number

    @property
    def spoken(self) -> bool:
        """A number that came as words."""
        return bool(self.digits) and not self.raw[0].isdigit()

    @property
    def after_pause(self) -> bool:
        return self.gap.strip() != "" and (self.gap != self.gap.strip() or self.gap in "—–…")


_NOTHING = Word()


class Words:
    """Reading past either end gives an empty word, so that grammars can look ahead freely."""

    def __init__(self, source: str) -> None:
        # An accent that comes as a character of its own would split its word.
        self.source = source = unicodedata.normalize("NFC", source)
        self._words = _join_over_fillers(source, _join_numbers(source, list(_split(source))))
        self.texts = tuple(word.text for word in self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self._words)

    def __getitem__(self, index: int) -> Word:
        return self._words[index] if 0 <= index < len(self._words) else _NOTHING

    def raw(self, start: int, end: int) -> str:
        return self.source[self[start].start : self[end - 1].end] if end > start else ""

    def mark_after(self, index: int) -> str:
        """The punctuation and space that follow a word."""
        return self[index + 1].gap if index + 1 < len(self) else self.source[self[index].end :]

    def starts_sentence(self, index: int) -> bool:
        word, before = self[index], self[index - 1]
        if index == 0 or "?" in word.gap or "!" in word.gap:
            return True
        if before.text in ("am", "pm") and before.raw.endswith("."):
            return word.raw.istitle() and word.text != "i"
        initial = len(before.raw) == 1 and len(word.raw) == 1
        return word.after_pause and "." in word.gap and before.text not in _ABBREVIATIONS and not initial

    def skip(self, index: int, passed: frozenset[str], *, step: int = 1, most: int = 6) -> int:
        """The first index from this one on, or back, whose word is not one of `passed`."""
        for _ in range(most):
            if self[index].text not in passed:
                break
            index += step
        return index


class Phrases:
    """Runs of words. A string lists them with commas between."""

    def __init__(self, phrases: str | Iterable[str]) -> None:
        listed = phrases.split(",") if isinstance(phrases, str) else phrases
        runs = sorted({run for phrase in listed if (run := Words(phrase).texts)}, key=len, reverse=True)
        self.words = frozenset(word for run in runs for word in run)
        self._by_first: dict[str, list[tuple[str, ...]]] = {}
        self._by_last: dict[str, list[tuple[str, ...]]] = {}
        for run in runs:
            self._by_first.setdefault(run[0], []).append(run)
            self._by_last.setdefault(run[-1], []).append(run)

    def at(self, words: Words, index: int) -> int:
        """How many words the longest phrase that starts here has; 0 for none."""
        for run in self._by_first.get(words[index].text, ()):
            if words.texts[index : index + len(run)] == run:
                return len(run)
        return 0

    def before(self, words: Words, index: int) -> int:
        """The same, for a phrase that ends just before this word."""
        for run in self._by_last.get(words[index - 1].text, ()):
            if words.texts[max(0, index - len(run)) : index] == run:
                return len(run)
        return 0

    def spans(self, words: Words, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
        free = start = max(start, 0)
        for index, text in enumerate(words.texts[start:end], start):
            if index >= free and text in self._by_first and (length := self.at(words, index)):
                free = index + length
                yield index, free

    def within(self, words: Words, start: int = 0, end: int | None = None) -> bool:
        return any(self.spans(words, start, end))


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _split(source: str) -> Iterator[Word]:
    end = 0
    for found in _WORD.finditer(source.replace("’", "'")):
        raw = found[0]
        text = raw.lower()
        text = text[0] + "m" if "." in text else _SPELLINGS.get(text, text)
        digits = text.rstrip("stndrh") if "0" <= raw[0] <= "9" else ""
        yield Word(text, raw, *found.span(), source[end : found.start()], digits, "" != digits != text)
        end = found.end()


@dataclass(slots=True)
class _Token:
    """A word as `text2num` wants it."""

    word: Word

    def text(self) -> str:
        return self.word.text

    def nt_separated(self, previous: "_Token") -> bool:
        return self.word.after_pause

    def not_a_number_part(self) -> bool:
        # The grammars decide what these are: "o" may be a letter, and "point" a noun.
        return self.word.text in ("o", "point", "seconds") or bool(self.word.digits)


def _join_numbers(source: str, words: list[Word]) -> list[Word]:
    joined: list[Word] = []
    done = 0
    for found in find_numbers([_Token(word) for word in words], "en", 0):
        first, last = words[found.start], words[found.end - 1]
        digits = found.text.rstrip("stndrh")
        if digits.isdigit():
            raw = source[first.start : last.end]
            joined += words[done : found.start]
            joined.append(Word(found.text, raw, first.start, last.end, first.gap, digits, found.is_ordinal))
            done = found.end
    return joined + words[done:]


def _join_over_fillers(source: str, words: list[Word]) -> list[Word]:
    """ "Twenty, uh, five" is one number."""
    joined: list[Word] = []
    for word, following in zip(words, [*words[1:], _NOTHING], strict=False):
        at = len(joined) - 1
        while word.spoken and at > 0 and (joined[at].text in FILLERS or joined[at].text == "and"):
            at -= 1
        if word.spoken and any(each.text in FILLERS for each in joined[at + 1 :]):
            first, before = joined[at], joined[at - 1] if at else _NOTHING
            # Not the four of "seven thirty, uh, four people", nor the one of "thirty, uh, one moment".
            counts = following.text not in ("", "am", "pm", "please", "in") and not following.after_pause
            apart = counts and (
                (before.digits and not first.after_pause) or (word.text == "1" and following.text in _MOMENTS)
            )
            if first.spoken and not apart:
                said = f"{first.raw} {word.raw}"
                whole, *rest = _join_numbers(said, list(_split(said)))
                if not rest:
                    raw = source[first.start : word.end]
                    joined[at:] = [replace(whole, raw=raw, start=first.start, end=word.end, gap=first.gap)]
                    continue
        joined.append(word)
    return joined
