"""Times of day, and bounds on them: "quarter to five", "nine-fifteen", "before eleven"."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from longcall.slots.durations import MINUTES, duration_at, shift_in
from longcall.slots.kind import JSON, Context, Heard, Kind, scan, wording
from longcall.slots.lexicon import HESITATIONS, ends_phrase
from longcall.slots.words import Phrases, Words, word_set

_MORNING = Phrases("am, a m, in the morning, morning, this morning, in the am")
_LATER = Phrases(
    "pm, p m, in the afternoon, in the evening, at night, in the night, afternoon, evening, night, noon,"
    " in the pm"
)
_HINTS = (
    (Phrases("morning, breakfast"), "am"),
    (Phrases("afternoon, evening, night, tonight, dinner, supper"), "pm"),
)
_PARTS_OF_DAY = {"morning": ("", "12:00"), "afternoon": ("12:00", "17:00"), "evening": ("17:00", "")}
_RULES_OUT = Phrases(
    "not, can't, don't, i work, we work, i'm working, i am working, i'm at work, i have work, i'm busy,"
    " i am busy, we're busy, i'm away"
)
_BEFORE_A_PART = word_set("in the at all every this that during do make come free want")
_RULED_OUT = Phrases("is no good, is bad, is out, doesn't work, won't work, isn't good")
_WITHIN_A_PART = word_set("mid early late")
_AT_ONCE = Phrases(
    "right now, right away, straight away, asap, as soon as possible, as soon as you can, immediately"
)
_NAMED = {"noon": 12, "midday": 12, "midnight": 0}
_PAST, _TO = word_set("past after"), word_set("to till til before of")
_AT = Phrases("at, around, about, near, approximately, at about, at around, say")
_AFTER = Phrases("after, until after, not before, not until, later than, no earlier than, any time from")
_BEFORE = Phrases("before, by, no later than, not after, earlier than, until, till")
_ROUGHLY = word_set("about around")
# With no other sign, a caller's "at seven" is in the evening and "at eight" in the morning.
_FIRST_MORNING_HOUR = 8
_DAWN = "06:00"
_USUAL_MINUTES = word_set("15 20 25 30 35 40 45 50 55")
# No time starts with another word, so most of a turn is passed over at once.
_FIRST_WORDS = word_set("a an in half quarter").union(_NAMED, _PARTS_OF_DAY, _AT_ONCE.words)


class _Clock(NamedTuple):
    """`minutes` may be negative. `half` is "am", "pm", "24" or unknown."""

    hour: int
    minutes: int
    end: int
    plain: bool
    half: str = ""


class Time(Kind):
    nouns = "time"
    questions = "when"
    retries = ("again", "again", "keypad")
    open_ended = True
    # With no date to go with it, a time is today's, and so "right away" is one.
    undated = False

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        if context.keypad and len(words) == 1 and len(keys := words[0].digits) == len("HHMM"):
            return iter([Heard(0, 1, self.read(f"{keys[:2]}:{keys[2:]}", context), bare=True)])
        hint = next((half for phrases, half in _HINTS if _hints(phrases, words)), "")

        def at(index: int) -> Heard | None:
            if not (words[index].digits or words[index].text in _FIRST_WORDS):
                return None
            return _from_now(words, index, context) or self._at(words, index, hint, context)

        return scan(words, at)

    def _at(self, words: Words, index: int, hint: str, context: Context) -> Heard | None:
        at_once = _AT_ONCE.at(words, index) or words.texts in (("now",), ("now", "please"))
        if at_once and self.undated and not context.offered:
            return Heard(index, index + at_once, _written(context.now.hour, context.now.minute), bare=True)
        part_of_day = words[index].text in _PARTS_OF_DAY
        clock = _clock(words, index + part_of_day)
        if clock and not (clock.plain or ends_phrase(words, clock.end)):
            clock = None
        if part_of_day and (not clock or words[index + 1].after_pause):
            greets = words[index - 1].text in ("good", "this") or (index == 0 and words[1].after_pause)
            start = index - (words[index - 1].text in _WITHIN_A_PART)
            return None if greets else Heard(start, index + 1, bounds=_PARTS_OF_DAY[words[index].text])
        if not clock:
            return None
        readings = self._readings(clock, hint, context)
        if bound := self._bound(words, index, clock, hint, context):
            return bound
        bare = not (clock.plain or part_of_day or _AT.before(words, index))
        start = index - (words[index - 1].text in (_WITHIN_A_PART if part_of_day else ("at",)))
        if len(readings) > 1:
            return Heard(start, clock.end, bare=bare, options=readings)
        return Heard(start, clock.end, readings[0], bare=bare)

    def _bound(self, words: Words, index: int, clock: _Clock, hint: str, context: Context) -> Heard | None:
        time = self._readings(clock, hint, context)[0]
        between = words[index - 1].text == "between" and words[clock.end].text == "and"
        if between and (until := _clock(words, clock.end + 1)):
            return Heard(index - 1, until.end, bounds=(time, self._readings(until, hint, context)[0]))
        earliest, latest = context.bounds
        after, before = _AFTER.before(words, index), _BEFORE.before(words, index)
        if after and after >= before:
            return Heard(index - after, clock.end, bounds=(time, latest if latest > time else ""))
        return (
            Heard(index - before, clock.end, bounds=(earliest if earliest < time else "", time))
            if before
            else None
        )

    def _readings(self, clock: _Clock, hint: str, context: Context) -> tuple[str, ...]:
        """One time, or two when the slot's own hours allow both."""
        if clock.half == "24":
            return (_written(clock.hour, clock.minutes),)
        am, pm = (_written(clock.hour % 12 + shift, clock.minutes) for shift in (0, 12))
        half = clock.half or (hint if clock.hour != 12 else "")
        if half:
            return (am if half == "am" else pm,)
        after, before = context.bounds
        for fits in (
            [each for each in (am, pm) if each in context.offered],
            [each for each in (am, pm) if not self.objection(each)],
            [each for each in (am, pm) if (after or _DAWN) <= each <= (before or "24") and (after or before)],
        ):
            if len(fits) == 1:
                return (fits[0],)
        if self.slot.min and self.slot.max and not self.objection(am):
            return am, pm
        if context.held and 6 <= clock.hour <= 11:
            return (min(am, pm, key=lambda each: abs(int(each[:2]) - int(context.held[:2]))),)
        return (am if _FIRST_MORNING_HOUR <= clock.hour < 12 else pm,)

    def keypad_format(self) -> str:
        return wording("keys_time")

    def is_full(self, keys: str) -> bool:
        return len(keys) == len("HHMM")

    def amend(self, words: Words, context: Context) -> Heard | None:
        hour, minutes = map(int, context.held.split(":"))
        if shifted := shift_in(words):
            later = hour * 60 + minutes + shifted.value
            return replace(shifted, value=_written(0, later)) if 0 <= later < 24 * 60 else None
        for phrases, shift in ((_LATER, 12), (_MORNING, 0)):
            for start, end in phrases.spans(words):
                if words[start - 1].text not in ("not", "i", "good") and hour % 12 + shift != hour:
                    return Heard(start, end, _written(hour % 12 + shift, minutes))
        return None

    def read(self, given: JSON, context: Context) -> JSON:
        hour, _, rest = str(given).partition(":")
        if len(hour) == 2 and (hour + rest[:2]).isdecimal() and len(rest) in (2, 5) and rest[-1].isdecimal():
            return f"{hour}:{rest[:2]}" if hour < "24" and rest[:2] < "60" else None
        return super().read(given, context)

    def objection(self, value: JSON) -> str:
        earliest, latest = self.slot.min, self.slot.max
        if earliest and value < earliest:
            return wording("too_early", limit=self.say(earliest))
        return wording("too_late", limit=self.say(latest)) if latest and value > latest else ""

    def say(self, value: JSON) -> str:
        hour, minutes = map(int, value.split(":"))
        clock = f"{hour % 12 or 12}:{minutes:02}" if minutes else hour % 12 or 12
        return wording("time_am" if hour < 12 else "time_pm", clock=clock)

    def vocabulary(self, context: Context) -> str:
        return wording("vocabulary_time")


def _hints(phrases: Phrases, words: Words) -> bool:
    """Whether a part of the day is named as the one that is wanted."""
    return any(
        words[start - 1].text != "good" and not _is_ruled_out(words, start, end)
        for start, end in phrases.spans(words)
    )


def _is_ruled_out(words: Words, start: int, end: int) -> bool:
    lead = words.skip(start - 1, _BEFORE_A_PART, step=-1)
    unbroken = not any(words[at].after_pause for at in range(lead + 1, start + 1))
    return bool((unbroken and _RULES_OUT.before(words, lead + 1)) or _RULED_OUT.at(words, end))


def _written(hour: int, minutes: int) -> str:
    total = (hour * 60 + minutes) % (24 * 60)
    return f"{total // 60:02}:{total % 60:02}"


def _from_now(words: Words, index: int, context: Context) -> Heard | None:
    ahead = words[index].text == "in"
    at = words.skip(index + 1, _ROUGHLY) if ahead else index
    minutes, unit = duration_at(words, at)
    from_now = words.texts[unit + 1 : unit + 3] == ("from", "now")
    if not (ahead or from_now) or not 0 < minutes <= 12 * 60:
        return None
    then = context.now + timedelta(minutes=minutes)
    return Heard(index, unit + 1 + 2 * from_now, _written(then.hour, then.minute))


def _clock(words: Words, index: int) -> _Clock | None:
    clock = _minutes_first(words, index) or _hour_first(words, index)
    if not clock:
        return None
    end = clock.end
    if words.texts[end : end + 2] == ("o", "clock"):
        end += 2
    end += words[end].text in ("o'clock", "ish") or (clock.half == "24" and words[end].text in ("hr", "hrs"))
    if clock.hour == 12 and words[end].text == "midnight":
        return clock._replace(end=end + 1, plain=True, half="am")
    if words[end].text == "tonight" and not clock.half and clock.hour > 3:
        # The word is left for the date, and makes no time of "a table for eight tonight".
        clock = clock._replace(half="am" if clock.hour == 12 else "pm")
    # After a pause, "am" may open a question.
    joined = not words[end].after_pause or words[end].raw.lower().startswith(("a.", "p.", "pm"))
    for phrases, half in ((_MORNING, "am"), (_LATER, "pm")):
        if joined and (length := phrases.at(words, end)):
            part = words[end + length - 1].text
            if part == "night" and clock.hour % 12 < 4:
                half = "am"
            elif clock.hour == 12 and clock.minutes < 0:
                # The morning ends at noon, and the evening at midnight.
                half = {"morning": "pm", "evening": "am"}.get(part, half)
            return clock._replace(end=end + length, plain=True, half="24" if clock.hour > 12 else half)
    return clock._replace(end=end, plain=clock.plain or end > clock.end)


def _hour(words: Words, index: int) -> tuple[int, str] | None:
    word = words[index]
    if word.text in _NAMED:
        return _NAMED[word.text], "24"
    if word.cardinal is None or word.cardinal > 23 or len(word.digits) > 2:
        return None
    return word.cardinal, "24" if word.cardinal > 12 or word.digits[0] == "0" else ""


def _minutes_first(words: Words, index: int) -> _Clock | None:
    word = words[index]
    minutes = {"quarter": 15, "half": 30}.get(word.text) or word.cardinal
    if not minutes or minutes > 59:
        return None
    if words.texts[index : index + 3] == ("5", "and", "20") and words[index - 1].text != "between":
        minutes, index = 25, index + 2
    counted = words[index + 1].text in MINUTES
    at = index + 1 + counted
    way = 1 if words[at].text in _PAST else -1 if words[at].text in _TO else 0
    if word.text == "half" and not way:
        way, at = 1, index
    hour = _hour(words, at + 1) if way else None
    if not hour:
        return None
    if word.digits and not counted and words[at].text != "past":
        a_range, of = words[index - 1].text in ("from", "between"), words[at].text == "of"
        if a_range or (of and not word.spoken) or minutes not in (5, 10, 20, 25) or words[at + 2].gap == ":":
            return None
        plain = word.spoken and not of and ends_phrase(words, at + 2)
        return _Clock(hour[0], way * minutes, at + 2, plain, hour[1])
    return _Clock(hour[0], way * minutes, at + 2, True, hour[1])


def _hour_first(words: Words, index: int) -> _Clock | None:
    word, following = words[index], words[index + 1]
    if (word.gap in (":", "/", ".") and words[index - 1].digits) or words[index - 1].text in ("$", "£", "€"):
        return None
    if word.gap == " " and all(
        len(words[index - back].text) == len(words[index - back].digits) == 1 for back in range(3)
    ):
        return None  # the third of a row of single digits
    if word.cardinal and len(word.digits) in (3, 4):
        hours, minutes = divmod(word.cardinal, 100)
        half = "24" if hours > 12 or word.digits[0] == "0" else ""
        return _Clock(hours, minutes, index + 1, False, half) if 0 < hours < 24 and minutes < 60 else None
    found = _hour(words, index)
    if not found:
        return None
    hour, half = found
    if word.text in _NAMED:
        return _Clock(hour, 0, index + 1, True, half)
    if following.text in ("oh", "o") and len(words[index + 2].digits) == 1:
        dictated = (words[index - 1].digits and not word.after_pause) or (
            words[index + 3].digits and not words[index + 3].after_pause
        )
        return None if dictated else _Clock(hour, int(words[index + 2].digits), index + 3, True, half)
    minutes = int(following.digits) if len(following.digits) == 2 and not following.ordinal else 60
    runs_on = words[index + 2].gap in ("-", "/") and words[index + 2].digits
    if minutes < 60 and following.gap in (":", ".", "-", " ") and not runs_on:
        # On its own, "one-twenty" could as well be a count or a price.
        in_context = not words.starts_sentence(index) and ends_phrase(words, index + 2)
        plain = following.gap == ":" or (minutes % 5 == 0 and in_context)
        return _Clock(hour, minutes, index + 2, plain, half)
    late = words.skip(index + 1, HESITATIONS)
    if hour and words[late].text in _USUAL_MINUTES and _ends_a_time(words, late + 1):
        # "Four, uh, thirty."
        return _Clock(hour, int(words[late].digits), late + 1, False, half)
    return _Clock(hour, 0, index + 1, False, half) if hour else None


def _ends_a_time(words: Words, index: int) -> bool:
    return words[index].text in ("", "am", "pm", "please")
