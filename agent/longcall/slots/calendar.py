"""Calendar dates as they are said and written, for days to come and days of birth alike."""

from datetime import date
from typing import NamedTuple

from longcall.slots.kind import Kind, wording
from longcall.slots.lexicon import MONTHS
from longcall.slots.words import Words, word_set

MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 9)} | {
    "sept": 9
}
_OF_THE = word_set("of the day")
_MONTH_FIRST = ("US", "PH", "CA")
_AFTER_MODAL_MAY = word_set("i we be have not")


class Fields(NamedTuple):
    """As much of a calendar date as was said, with 0 for the rest, and the index after it."""

    day: int
    month: int
    year: int
    end: int


def real_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        return None


def year_at(words: Words, index: int) -> tuple[int, int]:
    """A year of four digits, however it is said, and the index after it; or 0 and this index."""
    first, second, third = words[index].cardinal or 0, words[index + 1], words[index + 2]
    if first == 2000 and second.text == "and" and 0 < (third.cardinal or 0) < 100:
        return first + int(third.digits), index + 3
    if 1900 <= first < 2100:
        return first, index + 1
    # "March 20, 12 people" holds no year, but "nineteen, eighty-two" can be nothing else.
    joined = not second.after_pause or (first == 19 and (second.number or 0) > 31)
    if first in (19, 20) and joined:
        if second.text in ("oh", "o") and len(third.digits) == 1:
            return first * 100 + int(third.digits), index + 3
        if len(second.digits) == 2 and not second.ordinal and second.gap != ":":
            return first * 100 + int(second.digits), index + 2
    return 0, index


class Calendar(Kind):
    def day_and_month(self, first: int, second: int) -> tuple[int, int]:
        """In the locale's order, unless only the other order gives a month."""
        day, month = (second, first) if self.region in _MONTH_FIRST else (first, second)
        return (month, day) if month > 12 else (day, month)

    def keypad_format(self) -> str:
        order = wording("keys_month_first" if self.region in _MONTH_FIRST else "keys_day_first")
        return wording("keys_birthdate" if self.personal else "keys_date", order=order)

    def fields_at(self, words: Words, index: int) -> Fields | None:
        if words[index].text in MONTH_NUMBERS:
            return _month_first(words, index)
        return (self._in_figures(words, index) or _day_first(words, index)) if words[index].number else None

    def day_in_words(self, day: date) -> str:
        suffix = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        order = "month_first" if self.region in _MONTH_FIRST else "day_first"
        return wording(order, day=f"{day.day}{suffix}", month=MONTHS[day.month - 1].title())

    def _in_figures(self, words: Words, index: int) -> Fields | None:
        first, second, third = (words[index + offset] for offset in range(3))
        mark = second.gap
        if first.spoken or mark not in ("/", "-", ".") or not first.number or not second.cardinal:
            return None
        day, month = self.day_and_month(first.number, second.cardinal)
        if third.gap == mark and third.cardinal is not None:
            if len(first.digits) == 4:
                return Fields(third.cardinal, second.cardinal, first.number, index + 3)
            if len(first.digits) <= 2 and len(third.digits) in (2, 4) and words[index + 3].gap != mark:
                return Fields(day, month, third.cardinal or 2000, index + 3)
        return Fields(day, month, *year_at(words, index + 2)) if mark == "/" else None


def _month_first(words: Words, index: int) -> Fields | None:
    month = words[index].text
    on_the = words.texts[index + 1 : index + 3] == ("on", "the") and words[index + 3].ordinal
    at = index + 1 + (2 if on_the else words[index + 1].text == "the")
    day = words[at].number or 0
    a_time = words[at + 1].gap == ":" or words[at + 1].text in ("am", "pm", "o'clock")
    # The full stop of "Jan. 2nd" ends no sentence.
    parted = words.starts_sentence(at) and month in MONTHS
    year, end = year_at(words, at + 1)
    only_a_year = not year and year_at(words, at)[0]
    if not 1 <= day <= 31 or a_time or parted or only_a_year:
        return None
    return Fields(day, MONTH_NUMBERS[month], year, end)


def _day_first(words: Words, index: int) -> Fields | None:
    day = words[index]
    in_month = day.ordinal and words[index + 1].text == "in" and words[index + 2].text in MONTHS
    at = index + 2 if in_month else words.skip(index + 1, _OF_THE, most=3)
    month, following = MONTH_NUMBERS.get(words[at].text, 0), words[at + 1]
    if at > index + 1 and words[at].ordinal and (words[at].number or 13) <= 12:
        month = int(words[at].digits)
    modal = words[at].text == "may" and following.text in _AFTER_MODAL_MAY
    has_its_own_day = not day.ordinal and following.ordinal
    if not month or modal or has_its_own_day or int(day.digits) > 31 or day.gap == ":":
        return None
    year, end = year_at(words, at + 1 + (following.text == "of"))
    return Fields(int(day.digits), month, year, end if year else at + 1)
