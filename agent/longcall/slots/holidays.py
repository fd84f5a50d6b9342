"""Days that callers know by name: "Valentine's Day", "Christmas Eve", "Easter Sunday"."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta

from longcall.slots.calendar import year_at
from longcall.slots.kind import Heard
from longcall.slots.lexicon import ends_phrase
from longcall.slots.relative_days import on_or_after
from longcall.slots.words import Phrases, Words, word_set

_Rule = Callable[[int], date]
_MONDAY, _THURSDAY, _SUNDAY = 0, 3, 6


def _fixed(month: int, day: int) -> _Rule:
    return lambda year: date(year, month, day)


def _first(weekday: int, month: int, from_day: int) -> _Rule:
    """The fourth Thursday of a month is the first from its 22nd."""
    return lambda year: on_or_after(date(year, month, from_day), weekday)


def _easter(days: int) -> _Rule:
    """The Sunday after the church's full moon. The moon's offset of 24 holds from 1900 to 2199."""

    def rule(year: int) -> date:
        cycle = year % 19
        moon = (19 * cycle + 24) % 30
        moon -= moon == 29 or (moon == 28 and cycle > 10)
        full = date(year, 3, 21) + timedelta(moon)
        return full + timedelta(7 - full.isoweekday() % 7 + days)

    return rule


# Each has a rule for each region, and under "" for all the others.
_HOLIDAYS: tuple[tuple[Phrases, dict[str, _Rule]], ...] = (
    (Phrases("new year's eve, new years eve, hogmanay"), {"": _fixed(12, 31)}),
    (Phrases("new year's day, new years day"), {"": _fixed(1, 1)}),
    (Phrases("valentine's day, valentines day, valentine's, valentines"), {"": _fixed(2, 14)}),
    (Phrases("st patrick's day, saint patrick's day, st patricks day"), {"": _fixed(3, 17)}),
    (Phrases("halloween"), {"": _fixed(10, 31)}),
    (Phrases("christmas eve"), {"": _fixed(12, 24)}),
    (Phrases("christmas day, christmas"), {"": _fixed(12, 25)}),
    (Phrases("boxing day"), {"": _fixed(12, 26)}),
    (Phrases("palm sunday"), {"": _easter(-7)}),
    (Phrases("good friday"), {"": _easter(-2)}),
    (Phrases("easter saturday"), {"": _easter(-1)}),
    (Phrases("easter monday"), {"": _easter(1)}),
    (Phrases("easter sunday, easter day, easter"), {"": _easter(0)}),
    (Phrases("mothering sunday"), {"": _easter(-21)}),
    (
        Phrases("mother's day, mothers day"),
        {"": _first(_SUNDAY, 5, 8), "GB": _easter(-21), "IE": _easter(-21)},
    ),
    (
        Phrases("father's day, fathers day"),
        {"": _first(_SUNDAY, 6, 15), "AU": _first(_SUNDAY, 9, 1), "NZ": _first(_SUNDAY, 9, 1)},
    ),
    (Phrases("memorial day"), {"US": _first(_MONDAY, 5, 25)}),
    (Phrases("independence day"), {"US": _fixed(7, 4)}),
    (Phrases("labor day, labour day"), {"US": _first(_MONDAY, 9, 1), "CA": _first(_MONDAY, 9, 1)}),
    (
        Phrases("thanksgiving day, thanksgiving"),
        {"US": _first(_THURSDAY, 11, 22), "CA": _first(_MONDAY, 10, 8)},
    ),
    (Phrases("black friday"), {"": _first(_THURSDAY + 1, 11, 23)}),
)
HOLIDAY_WORDS = frozenset(word for names, _ in _HOLIDAYS for word in names.words)
# Alone, these are as often a season as a day.
_SEASONS = word_set("christmas easter")
_NOT_A_WISH = word_set("happy merry last every since past a over around")
_PARTS_OF_A_DAY = word_set("morning afternoon evening night breakfast brunch lunch dinner")
# "Sounds good Friday at six" has only lost a comma.
_BEFORE_GOOD_FRIDAY = word_set("on for about before after") | {""}


def holiday_at(words: Words, index: int, today: date, region: str) -> Heard | None:
    before, text = words[index - 1].text, words[index].text
    if text not in HOLIDAY_WORDS or before in _NOT_A_WISH:
        return None
    if text == "good" and (before not in _BEFORE_GOOD_FRIDAY or words[index + 1].after_pause):
        return None
    for length, rule in _named(words, index, region):
        year, end = year_at(words, index + length)
        if not (ends_phrase(words, end) or words[end].text in _PARTS_OF_A_DAY or words[end].digits):
            return None
        days = map(rule, [year] if year else [today.year, today.year + 1])
        day = next((each for each in days if each >= today), None)
        season = length == 1 and text in _SEASONS and before != "on"
        return Heard(index, end, day.isoformat(), bare=season) if day else None
    return None


def _named(words: Words, index: int, region: str) -> Iterator[tuple[int, _Rule]]:
    for names, rules in _HOLIDAYS:
        if (length := names.at(words, index)) and (rule := rules.get(region) or rules.get("")):
            yield length, rule
