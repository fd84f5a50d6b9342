"""Days to come: "next Tuesday", "the 3rd", "March 8th"."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from longcall.slots.calendar import MONTH_NUMBERS, Calendar, Fields, real_date, year_at
from longcall.slots.holidays import HOLIDAY_WORDS, holiday_at
from longcall.slots.kind import JSON, Context, Heard, scan, wording
from longcall.slots.lexicon import BUSINESS, WEEKDAYS, ends_phrase
from longcall.slots.relative_days import (
    RELATIVE_WORDS,
    SHORT_WEEKDAYS,
    WEEKDAY_NUMBERS,
    days_ahead,
    is_proposed,
    length_at,
    length_of_stay,
    next_week,
    on_or_after,
    relative_day,
    week_after_day,
)
from longcall.slots.words import Phrases, Words, word_set

_SHIFTS = (
    (Phrases("next week, week after, following week, a week later"), 7),
    (Phrases("day after, next day, following day, a day later"), 1),
    (Phrases("day before, a day earlier"), -1),
)
_NEXT_MONTH = Phrases("next month, of next month, of the next month")
_THIS_MONTH = Phrases("this month, of this month, of the month")
_AFTER = Phrases("after, not before, not until, later than")
_BEFORE = Phrases("before, no later than, earlier than")
_BEFORE_DATE = word_set("the on")
_NEXT_YEAR = Phrases("next year, of next year")
_WAYS = {"from": 1, "after": 1, "before": -1}
_LONG_SPANS = word_set("month months year years")
_IN_OF = word_set("in of")
_GOES_AWAY = Phrases(
    "leaving, i leave, we leave, away, flying, flying out, fly out, moving, traveling, travelling, on holiday,"
    " on vacation, out of town, abroad"
)
_BEFORE_AN_ABSENCE = _BEFORE_DATE | word_set("in from")
_SUITS = Phrases("would be, would work, would suit, works, suits, is good, is fine, is best, is better")
_SUGGESTS = Phrases("so, maybe, perhaps, how about, what about, can we do, can you do, could we do, let's do")
_MOST_YEARS_OFF = 30
_LONGEST_STAY = timedelta(180)
_FROM_TODAY = word_set("today tonight tomorrow this now days weeks day week nights night month")
_FRACTIONS = word_set("1/2 1/3 1/4 2/3 3/4 24/7")
# No date starts with another word, so most of a turn is passed over at once.
_FIRST_WORDS = word_set("a last same this next coming").union(RELATIVE_WORDS, MONTH_NUMBERS, HOLIDAY_WORDS)


class Date(Calendar):
    nouns = "date, day"
    questions = "when"
    retries = ("again", "again", "keypad")

    def is_full(self, keys: str) -> bool:
        return len(keys) == len("MMDD")

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        if context.keypad and len(words) == 1 and self.is_full(keys := words[0].digits):
            day = _coming(Fields(*self.day_and_month(int(keys[:2]), int(keys[2:])), 0, 1), context.now.date())
            return iter([Heard(0, 1, day and day.isoformat(), bare=True)])
        found = list(scan(words, lambda index: self._at(words, index, context)))
        if any(_is_wished(words, heard) and not _is_an_absence(words, heard) for heard in found):
            found = [heard for heard in found if not _is_an_absence(words, heard)]
        return (_as_bound(words, heard) if heard.value else heard for heard in found)

    def _at(self, words: Words, index: int, context: Context) -> Heard | None:
        if not (words[index].digits or words[index].text in _FIRST_WORDS):
            return None
        today = context.now.date()
        return (
            (length_of_stay(words, index, context) if context.first_day else None)
            or days_ahead(words, index, today)
            or self._counted_from(words, index, context)
            or _weekday_of_month(words, index, today)
            or self._weekday_beside(words, index, context)
            or self._named_day(words, index, context)
            or next_week(words, index, today)
            or self._calendar_day(words, index, context)
        )

    def end_of_stay(self, words: Words, heard: Heard, first: date) -> Heard:
        """ "The 7th" and "Tuesday" count from the day that a stay begins, where they would not fall after it."""
        days = [date.fromisoformat(each) for each in (heard.value, *heard.options) if each]
        said = set(words.texts[heard.start : heard.end])
        if not days or min(days) > first or not _FROM_TODAY.isdisjoint(said):
            return heard
        weekday_alone = not any(words[at].digits for at in range(heard.start, heard.end))
        if weekday_alone and "next" in said and days[0] > first - timedelta(7):
            return heard
        if weekday_alone and not said.isdisjoint(MONTH_NUMBERS):
            return heard
        if weekday_alone:
            return replace(heard, value=on_or_after(first + timedelta(1), days[0].weekday()).isoformat())
        later = self._at(words, heard.start, Context(datetime.combine(first, time())))
        values = [each for each in (later.value, *later.options) if each] if later else []
        if later and values and date.fromisoformat(values[0]) - first < _LONGEST_STAY:
            return replace(heard, value=later.value, options=later.options)
        return heard

    def _counted_from(self, words: Words, index: int, context: Context) -> Heard | None:
        """ "A week from the 15th" is not the 15th. Months and years count to no exact day."""
        days, end = length_at(words, index)
        way = _WAYS.get(words[end].text)
        if not way or not is_proposed(words, index) or not (days or words[end - 1].text in _LONG_SPANS):
            return None
        at = end + 1 + (words[end + 1].text == "the")
        anchor = self._named_day(words, at, context) or self._calendar_day(words, at, context)
        if not anchor or not anchor.value:
            return None
        day = date.fromisoformat(anchor.value) + timedelta(way * days)
        return Heard(index, anchor.end, day.isoformat() if days and day >= context.now.date() else None)

    def _weekday_beside(self, words: Words, index: int, context: Context) -> Heard | None:
        """ "The Tuesday after the 15th"."""
        weekday, side = WEEKDAY_NUMBERS.get(words[index].text), words[index + 1].text
        if weekday is None or side not in ("after", "before") or week_after_day(words, index + 1):
            return None
        today, at = context.now.date(), index + 2 + (words[index + 2].text == "the")
        start = index - (words[index - 1].text == "1st")
        anchor = self._calendar_day(words, at, context)
        if not anchor or not anchor.value:
            # "The Tuesday after the wedding" is beyond us, but "Tuesday after lunch" is only a Tuesday.
            hard = words[start - 1].text == "the" and not words[index + 2].cardinal
            return Heard(start, index + 2, bare=True) if hard else None
        first = date.fromisoformat(anchor.value) + timedelta(1 if side == "after" else -7)
        day = on_or_after(first, weekday)
        return Heard(start, anchor.end, day.isoformat() if day >= today else None)

    def _named_day(self, words: Words, index: int, context: Context) -> Heard | None:
        today, text = context.now.date(), words[index].text
        relative = relative_day(words, index, today)
        if not relative:
            return None
        day, end = relative
        if end == index + 1 and text in WEEKDAY_NUMBERS and context.bounds[0] > day.isoformat():
            day = on_or_after(date.fromisoformat(context.bounds[0]), day.weekday())
        at = words.skip(end, _BEFORE_DATE, most=2)
        exact = self._calendar_day(words, at, context)
        # "Wednesday the 6th" is this month's if that is a Wednesday, whatever month was being discussed.
        nearest = self._calendar_day(words, at, Context(context.now)) if exact and context.held else None
        if _falls_on(nearest, day.weekday()) and not _falls_on(exact, day.weekday()):
            exact = nearest
        if exact and exact.value and (not exact.bare or words[exact.end - 1].ordinal):
            return _reconciled(words, index, day, exact, today)
        short = text in SHORT_WEEKDAYS and text not in WEEKDAY_NUMBERS
        # The "Sunday" of "a Sunday roast" is no day.
        describes = words[index - 1].text == "a" and not (
            ends_phrase(words, end) or words[end].text in BUSINESS
        )
        return Heard(index, end, day.isoformat(), bare=short or describes)

    def _calendar_day(self, words: Words, index: int, context: Context) -> Heard | None:
        fields = self.fields_at(words, index)
        if not fields:
            holiday = holiday_at(words, index, context.now.date(), self.region)
            return holiday or _day_of_month(words, index, context)
        if not fields.year and (length := _NEXT_YEAR.at(words, fields.end)):
            fields = fields._replace(year=context.now.year + 1, end=fields.end + length)
        day = _coming(fields, context.now.date())
        return Heard(
            index,
            fields.end,
            day and day.isoformat(),
            bare=not day or words.raw(index, fields.end) in _FRACTIONS,
        )

    def amend(self, words: Words, context: Context) -> Heard | None:
        for phrases, days in _SHIFTS:
            for start, end in phrases.spans(words):
                day = date.fromisoformat(context.held) + timedelta(days)
                if ends_phrase(words, end) and words[start - 1].text != "not" and day >= context.now.date():
                    return Heard(start, end, day.isoformat())
        return None

    def show(self, value: JSON) -> str:
        day = date.fromisoformat(value)
        return f"{WEEKDAYS[day.weekday()].title()} {value}"

    def say(self, value: JSON) -> str:
        day = date.fromisoformat(value)
        return wording("date", weekday=WEEKDAYS[day.weekday()].title(), day=self.day_in_words(day))

    def vocabulary(self, context: Context) -> str:
        return wording("vocabulary_date")


def _is_an_absence(words: Words, heard: Heard) -> bool:
    """Whether the caller goes away on this day, which may be only their reason for wanting another."""
    return _GOES_AWAY.before(words, words.skip(heard.start - 1, _BEFORE_AN_ABSENCE, step=-1) + 1) > 0


def _is_wished(words: Words, heard: Heard) -> bool:
    lead = words.skip(heard.start - 1, _BEFORE_DATE, step=-1) + 1
    return bool(_SUITS.at(words, heard.end) or _SUGGESTS.before(words, lead))


def _falls_on(heard: Heard | None, weekday: int) -> bool:
    return bool(heard and heard.value and date.fromisoformat(heard.value).weekday() == weekday)


def _reconciled(words: Words, start: int, named: date, exact: Heard, today: date) -> Heard:
    """A weekday and a date together, with both readings where they disagree."""
    dated = date.fromisoformat(exact.value)
    if _falls_on(exact, named.weekday()):
        return Heard(start, exact.end, exact.value)
    nearest = on_or_after(dated - timedelta(3), named.weekday())
    options = (exact.value, (nearest if nearest >= today else named).isoformat())
    # With its month, the date is the likelier of the two, and stands until the caller says otherwise.
    with_month = any(text in MONTH_NUMBERS for text in words.texts[exact.start : exact.end])
    return Heard(start, exact.end, exact.value if with_month else None, options=options)


def _coming(fields: Fields, today: date) -> date | None:
    if fields.year:
        year = fields.year + 2000 if fields.year < 100 else fields.year
        return (
            real_date(year, fields.month, fields.day) if abs(year - today.year) <= _MOST_YEARS_OFF else None
        )
    # February the 29th may be four years off.
    days = (real_date(today.year + ahead, fields.month, fields.day) for ahead in range(5))
    return next((day for day in days if day and day >= today), None)


def _day_of_month(words: Words, index: int, context: Context) -> Heard | None:
    today, word = context.now.date(), words[index]
    if not word.number or word.number > 31 or word.raw.lower() == "one":  # "the one after"
        return None
    next_month = _NEXT_MONTH.at(words, index + 1)
    month_words = next_month or _THIS_MONTH.at(words, index + 1)
    after_the = words[index - 1].text == "the"
    if not month_words and not (ends_phrase(words, index + 1) and (word.ordinal or after_the)):
        return None
    lead = words.skip(index - 1, _BEFORE_DATE, step=-1, most=2) + 1
    led_by = _NEXT_MONTH.before(words, lead)
    if led_by and is_proposed(words, lead - led_by):  # "next month, on the 15th"
        next_month = led_by
    base = date.fromisoformat(context.held) if context.held and not (month_words or next_month) else today
    months = (divmod(base.year * 12 + base.month - 1 + ahead, 12) for ahead in range(bool(next_month), 14))
    days = (real_date(year, month + 1, word.number) for year, month in months)
    day = next((each for each in days if each and each >= today), None)
    # "The second" is more often the second of two offers than a day.
    may_pick = word.spoken and not (after_the and (word.number > 3 or words[index - 2].text == "on"))
    plain = month_words or (word.ordinal and not may_pick)
    return Heard(index, index + 1 + month_words, day and day.isoformat(), bare=not plain)


def _weekday_of_month(words: Words, index: int, today: date) -> Heard | None:
    """ "The first Monday in February" is a day, and "a Tuesday in March" only a bound."""
    word = words[index]
    place = -1 if word.text == "last" else (word.number or 0) if word.ordinal else 0
    at = index + bool(place)
    weekday = WEEKDAY_NUMBERS.get(words[at].text)
    if weekday is None or place > 5:
        return None
    joint = words[at + 1].text in _IN_OF
    month = MONTH_NUMBERS.get(words[at + 2].text) if joint and not words[at + 3].ordinal else None
    next_month = _NEXT_MONTH.at(words, at + 1 + (words[at + 1].text == "in"))
    this_month = _THIS_MONTH.at(words, at + 1) if place else 0
    if not (month or next_month or this_month):
        return None
    end = at + 3 if month else at + 1 + (words[at + 1].text == "in") + next_month + this_month
    year, end = year_at(words, end) if month else (0, end)
    for ahead in range(bool(next_month), 1 + bool(next_month) if not month else 36):
        years, number = divmod(today.year * 12 + today.month - 1 + ahead, 12)
        if month not in (None, number + 1) or year not in (0, years):
            continue
        days = [day for each in range(1, 32) if (day := real_date(years, number + 1, each))]
        alike = [day for day in days if day.weekday() == weekday]
        if place > len(alike):
            break
        day = alike[place - 1 if place > 0 else -1]
        if day >= today and place:
            return Heard(index, end, day.isoformat())
        if day >= today:
            return Heard(index, end, bounds=(max(days[0], today).isoformat(), days[-1].isoformat()))
    return Heard(index, end, bare=True)


def _as_bound(words: Words, heard: Heard) -> Heard:
    start = heard.start - (words[heard.start - 1].text == "the")
    if length := _AFTER.before(words, start):
        return Heard(start - length, heard.end, bounds=(heard.value, ""))
    if length := _BEFORE.before(words, start):
        return Heard(start - length, heard.end, bounds=("", heard.value))
    return heard
