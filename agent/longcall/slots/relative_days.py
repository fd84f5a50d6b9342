"""Days that are counted from another, with no calendar: "tomorrow", "a week from Friday", "three nights"."""

from datetime import date, timedelta

from longcall.slots.kind import Context, Heard
from longcall.slots.lexicon import COURTESIES, WEEKDAYS, ends_phrase
from longcall.slots.numerals import number_at
from longcall.slots.words import Phrases, Words, word_set

WEEKDAY_NUMBERS = {name + ending: number for number, name in enumerate(WEEKDAYS) for ending in ("", "'s")}
SHORT_WEEKDAYS = {name[:size]: number for name, number in WEEKDAY_NUMBERS.items() for size in (3, 4, 5)}
_NAMED_DAYS = (
    (Phrases("day after tomorrow, the day after tomorrow"), 2),
    (Phrases("tomorrow, tomorrow's, tommorow, tomorow, tommorrow"), 1),
    (Phrases("today, tonight, tonight's, this morning, this afternoon, this evening"), 0),
)
_SPANS = {"day": 1, "days": 1, "week": 7, "weeks": 7, "fortnight": 14}
_NEXT_WEEK = Phrases("next week, of next week, the following week, of the following week")
_THIS_WEEK = Phrases("this week, of this week")
_WEEK_AFTER_NEXT = Phrases("week after next, the week after next, of the week after next")
# These name a week only after a weekday.
_WEEKS_AFTER = ((Phrases("after next"), 14), (Phrases("after this one, after this week, but next week"), 7))
_WEEK_TO_DAY = word_set("on the a maybe say perhaps probably ideally preferably sometime")
_PROPOSES = COURTESIES | word_set("maybe perhaps probably about say sometime time early late it that") | {""}
_LATER = Phrases("later, after that, after")
_MORROW = Phrases("next day, following day, day after, next morning, following morning, morning after")
_BEFORE_WEEKDAY = word_set("this next coming")
_NOT_AHEAD = word_set("last every past")
_HOW_OFTEN = word_set("once twice times day days for")
RELATIVE_WORDS = _NEXT_WEEK.words.union(
    WEEKDAY_NUMBERS, SHORT_WEEKDAYS, _MORROW.words, ["week", "in"], *(each.words for each, _ in _NAMED_DAYS)
)


def on_or_after(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday()) % 7)


def is_proposed(words: Words, index: int) -> bool:
    """Whether the words from here are put forward, unlike the "next week" of "I'm away next week"."""
    return words[index - 1 - (words[index - 1].text == "the")].text in _PROPOSES


def next_week(words: Words, index: int, today: date) -> Heard | None:
    if length := _NEXT_WEEK.at(words, index):
        monday = on_or_after(today + timedelta(1), 0)
        return Heard(index, index + length, bounds=(monday.isoformat(), (monday + timedelta(6)).isoformat()))
    return None


def days_ahead(words: Words, index: int, today: date) -> Heard | None:
    """ "In three days", "two weeks from now", "a week from Friday" and "a week on Tuesday"."""
    days, end = length_at(words, index)
    if not days:
        return None
    before = words[index - 1].text
    on = words[end].text == "on"
    counts_on = (
        days % 7 == 0 and before not in _HOW_OFTEN and (on or words[end].text in ("today", "tomorrow"))
    )
    if words.texts[end : end + 2] == ("from", "now"):
        origin = today, end + 2
    elif words[end].text == "from" and (named := relative_day(words, end + 1, today)):
        origin = named
    elif counts_on and (named := relative_day(words, end + on, today)):
        origin = (_in_week_of(today, named[0].weekday()), named[1]) if before == "in" else named
    elif before == "in":
        origin = today, end + (words[end].text == "time")
    else:
        return None
    return Heard(index, origin[1], (origin[0] + timedelta(days)).isoformat())


def length_of_stay(words: Words, index: int, context: Context) -> Heard | None:
    """ "Three nights", "a week later" and "the next day", for the day that a stay ends."""
    first = date.fromisoformat(context.first_day)
    count, unit = _count_at(words, index)
    nights = words[unit].text in ("night", "nights")
    days, end = (count, unit + 1) if nights else length_at(words, index)
    if context.held and not nights:
        return None  # "a day later" then moves the day that is held
    if (length := _MORROW.at(words, index)) and not words[index + length].text.isalpha():
        days, end = 1, index + length
    elif words.texts[index : index + 2] == ("same", "day"):
        return Heard(index, index + 2, context.first_day, bare=True)
    elif not days or words[index - 1].text == "in" or words[end].text in ("from", "on", "ago", "earlier"):
        return None
    return Heard(index, end + _LATER.at(words, end), (first + timedelta(days)).isoformat(), bare=True)


def _count_at(words: Words, index: int) -> tuple[int, int]:
    """A whole count, or 0, and the index after it."""
    count, end = number_at(words, index) or (int(words[index].text == "a"), index + 1)
    return count if isinstance(count, int) and count < 1000 else 0, end


def length_at(words: Words, index: int) -> tuple[int, int]:
    """The days in "a week" or "two weeks and three days", or 0, and the index after it."""
    count, unit = _count_at(words, index)
    days, end = count * _SPANS.get(words[unit].text, 0), unit + 1
    if words.texts[end : end + 3] == ("and", "a", "half"):
        return 0, end
    if days and words[end].text == "and":
        more, unit = _count_at(words, end + 1)
        if more and words[unit].text in ("day", "days"):
            return days + more, unit + 1
    return days, end


def _week_at(words: Words, index: int) -> tuple[int, int] | None:
    """The days to "next week", "in two weeks" or "two weeks from now", and the index after it."""
    for phrases, days in ((_WEEK_AFTER_NEXT, 14), (_NEXT_WEEK, 7)):
        if length := phrases.at(words, index):
            return days, index + length
    at = index + (words[index].text == "in")
    days, end = length_at(words, at)
    from_now = words.texts[end : end + 2] == ("from", "now")
    if not days or days % 7 or not (at > index or from_now):
        return None
    return days, end + (2 if from_now else words[end].text == "time")


def week_after_day(words: Words, index: int) -> tuple[int, int] | None:
    for phrases, days in _WEEKS_AFTER:
        length = phrases.at(words, index)
        if length and (days > 7 or ends_phrase(words, index + length)):
            return days, index + length
    return _week_at(words, index)


def _in_week_of(day: date, weekday: int) -> date:
    return day + timedelta(weekday - day.weekday())


def _weekday_at(words: Words, index: int) -> int | None:
    return WEEKDAY_NUMBERS.get(words[index].text, SHORT_WEEKDAYS.get(words[index].text))


def relative_day(words: Words, index: int, today: date) -> tuple[date, int] | None:
    """A day that is named, and the index after it."""
    found = _week_then_day(words, index, today) or _day_then_week(words, index, today)
    if not found:
        return None
    day, end = found
    # "Friday week" is a week after Friday.
    if (
        words[end].text in ("week", "fortnight")
        and not words[end].after_pause
        and ends_phrase(words, end + 1)
    ):
        return day + timedelta(_SPANS[words[end].text]), end + 1
    return found


def _week_then_day(words: Words, index: int, today: date) -> tuple[date, int] | None:
    week = _week_at(words, index)
    if not week or words[index - 1].text in _NOT_AHEAD:
        return None
    days, end = week
    if is_proposed(words, index):
        at = words.skip(end, _WEEK_TO_DAY, most=3)
    elif _NEXT_WEEK.at(words, index) or _WEEK_AFTER_NEXT.at(words, index):
        at = end + (words[end].text == "on")
    else:
        return None
    weekday = _weekday_at(words, at)
    return None if weekday is None else (_in_week_of(today, weekday) + timedelta(days), at + 1)


def _day_then_week(words: Words, index: int, today: date) -> tuple[date, int] | None:
    for phrases, days in _NAMED_DAYS:
        if length := phrases.at(words, index):
            return today + timedelta(days), index + length
    at = words.skip(index, _BEFORE_WEEKDAY, most=2)
    weekday = _weekday_at(words, at)
    if weekday is None or words[index - 1].text in _NOT_AHEAD:
        return None
    said = words.texts[index:at]
    if week := week_after_day(words, at + 1) or ((7, at + 1) if "next" in said else None):
        return _in_week_of(today, weekday) + timedelta(week[0]), week[1]
    length = _THIS_WEEK.at(words, at + 1)
    may_be_today = length or said == ("this",)
    return on_or_after(today if may_be_today else today + timedelta(1), weekday), at + 1 + length
