"""A phone number that the caller points at and does not say: "use the one I'm calling from"."""

import re
from collections.abc import Iterator, Sequence

import phonenumbers

from longcall.dialogue.form import Form
from longcall.dialogue.stance import Stances
from longcall.slots.answers import answer
from longcall.slots.digits import Phone
from longcall.slots.field import Field
from longcall.slots.kind import Heard
from longcall.slots.lexicon import COURTESIES
from longcall.slots.words import Phrases, Words, word_set

_NOUNS = Phrases("number, phone, phone number, cell, cell phone, cell number, mobile, mobile number, one")
_IN_USE = Phrases(
    f"{link} {who} {how}"
    for link in ("", "that")
    for who in ("i'm", "i am", "we're", "we are", "i", "i've")
    for how in (
        "on",
        "using",
        *(
            f"{verb} {you} {by}"
            for verb in ("calling", "ringing", "phoning", "called", "rang")
            for you in ("", "you")
            for by in ("from", "on", "with")
        ),
    )
)
_SHOWN = Phrases("caller id, number on your screen, number on the caller id, number on your caller id")
_CONTACTS = word_set("use try reach call text ring contact")
# Any other word may make it a remark: "this number is my boss's", "the phone I'm on is dying".
_BESIDE = (
    COURTESIES
    | _CONTACTS
    | word_set(
        "the my same this just is it it's that's be would will should can could you i i'd we me us on at to as"
        " do does works work best now right here today back put down take go with no actually instead change"
        " make get have see number phone like prefer rather let's for under"
    )
)
_JOINTS = word_set("and but because so")
# No earlier try by ear can outvote it.
_WEIGHT = 100.0


def hear(field: Field, form: Form, words: Words, stances: Stances, spoken: Sequence[Heard]) -> list[Heard]:
    """With no value where the call has no usable caller id. `spoken` is what the slot heard in digits."""
    if not isinstance(field.kind, Phone) or any(each.value or len(each.part) > 6 for each in spoken):
        return []
    asked, filled = field.name in form.question.asked, form[field.name].filled
    meant = []
    for start, end, plainly in _phrases(words):
        sentence = stances.sentence(start)
        beside = _clause(words, start, end)
        after = words.texts[end : sentence.end]
        if sentence.inquires or not _BESIDE.issuperset(beside) or words[end].digits:
            continue
        if any(text == "not" or text.endswith("n't") for text in after):
            continue
        directs = sentence.changes or not _CONTACTS.isdisjoint(beside)
        vague = "1" in words.texts[start:end] and not (plainly and "from" in words.texts[start:end])
        if filled and not asked:
            # At a read-back, "this number is fine" is about the one that was read.
            agrees = (said := answer(words)) is not None and said.value is True
            wanted = not agrees and (directs or (plainly and sentence.corrects))
            wanted &= not vague or (plainly and field.name in form.question.read_back)
        else:
            wanted = asked or (not vague and (plainly or (directs and not form.question.read_back)))
        if wanted:
            value = _number(field.kind, form.caller_id)
            meant.append(Heard(start, end, value, introduced=True, weight=_WEIGHT))
    return meant


def points_at_it(words: Words, heard: Heard) -> bool:
    return any((start, end) == (heard.start, heard.end) for start, end, _ in _phrases(words))


def _phrases(words: Words) -> Iterator[tuple[int, int, bool]]:
    """Each span, and whether it could mean no other number."""
    for start, end in _SHOWN.spans(words):
        yield start, end, True
    for start, end in _NOUNS.spans(words):
        if length := _IN_USE.at(words, end):
            yield start, end + length, True
        elif words[start - 1].text == "this":
            yield start - 1, end, False
        elif words.texts[max(0, start - 2) : start] == ("this", "same"):
            yield start - 2, end, False


def _clause(words: Words, start: int, end: int) -> list[str]:
    """The other words between the pauses on either side."""
    first, last = start, end
    while first and not words[first].after_pause and words[first - 1].text not in _JOINTS:
        first -= 1
    while last < len(words) and not words[last].after_pause and words[last].text not in _JOINTS:
        last += 1
    return [*words.texts[first:start], *words.texts[end:last]]


def _number(kind: Phone, caller_id: str) -> str | None:
    """A withheld number comes as a word, or as digits that are nobody's."""
    if not re.fullmatch(r"\+?[0-9 ().-]+", caller_id):
        return None
    value = kind.complete(re.sub(r"[^+0-9]", "", caller_id))
    return value if value and phonenumbers.is_valid_number(phonenumbers.parse(value)) else None
