"""Lengths of time, and requests to move a time by one: "half an hour", "twenty minutes later"."""

from longcall.slots.kind import Heard
from longcall.slots.numerals import fraction_at, number_at
from longcall.slots.words import Phrases, Words, word_set

_PARTS_OF_AN_HOUR = (
    (Phrases("half an hour, half hour, a half hour"), 30),
    (Phrases("quarter of an hour, a quarter of an hour"), 15),
    (Phrases("three quarters of an hour"), 45),
)
_SHIFTS = {"later": 1, "earlier": -1, "sooner": -1}
_PUSHES = {"back": 1, "forward": -1}
# "I might be ten minutes later" is a warning, and moves nothing.
_RUNNING_LATE = word_set("be running i'm we're am are was is")
_MOVING = word_set("push move put bring")
MINUTES = word_set("minutes minute mins min")
_HOURS = word_set("hours hour hrs")


def duration_at(words: Words, at: int) -> tuple[float, int]:
    """The minutes in "half an hour" or "an hour and ten minutes", or 0, and where its last word stands."""
    for phrases, share in _PARTS_OF_AN_HOUR:
        if length := phrases.at(words, at):
            return share, at + length - 1
    count, unit = (1, at + 1) if words[at].text == "an" else number_at(words, at) or (0, at)
    if not count or words[unit].text not in _HOURS:
        return count * (words[unit].text in MINUTES), unit
    part, end = fraction_at(words, unit + 1)
    if part:
        return (count + part) * 60, end - 1
    rest = end + (words[end].text == "and")
    minutes, named = words[rest].cardinal or 0, words[rest + 1].text in MINUTES
    if 0 < minutes < 60 and (named or not (words[rest + 1].text or words[end].after_pause)):
        return count * 60 + minutes, rest + named
    return count * 60, unit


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
