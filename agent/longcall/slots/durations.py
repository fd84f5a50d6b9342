"""Lengths of time, and requests to move a time by one: "half an hour", "twenty minutes later"."""

from longcall.slots.kind import Heard
from longcall.slots.numerals import number_at
from longcall.slots.words import Words, word_set

_SHIFTS = {"later": 1, "earlier": -1, "sooner": -1}
_PUSHES = {"back": 1, "forward": -1}
# "I might be ten minutes later" is a warning, and moves nothing.
_RUNNING_LATE = word_set("be running i'm we're am are was is")
_MOVING = word_set("push move put bring")
MINUTES = word_set("minutes minute mins min")
_HOURS = word_set("hours hour hrs")


def duration_at(words: Words, at: int) -> tuple[float, int]:
    """The minutes in "half an hour" or "twenty minutes", or 0, and where the unit stands."""
    count, unit = number_at(words, at) or (0, at)
    if words.texts[at : at + 2] == ("half", "an"):
        count, unit = 0.5, at + 2
    elif words[at].text == "an":
        count, unit = 1, at + 1
    minutes = count * (60 if words[unit].text in _HOURS else words[unit].text in MINUTES)
    if minutes and words.texts[unit + 1 : unit + 4] == ("and", "a", "half"):
        return minutes + 30, unit + 3
    return minutes, unit


def shift_in(words: Words) -> Heard | None:
    """The minutes by which "an hour earlier" or "push it back half an hour" moves a time."""
    for at in range(len(words)):
        minutes, unit = duration_at(words, at)
        if minutes:
            before = words.skip(at - 1, word_set("by about"), step=-1)
            if words[before].text in _RUNNING_LATE:
                return None
            if way := _SHIFTS.get(words[unit + 1].text):
                return Heard(at, unit + 2, way * round(minutes))
            if (way := _PUSHES.get(words[before].text)) and _MOVING & set(
                words.texts[max(0, before - 4) : before]
            ):
                return Heard(0, unit + 1, way * round(minutes))
    return None


def is_a_shift(words: Words) -> bool:
    return shift_in(words) is not None
