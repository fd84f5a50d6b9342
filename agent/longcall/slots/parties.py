"""Numbers of people, which callers add up aloud: "me, my wife and our two kids"."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from longcall.slots.kind import Context, Heard
from longcall.slots.lexicon import RELATIVES, ends_phrase
from longcall.slots.numbers import Number
from longcall.slots.numerals import number_at
from longcall.slots.words import Phrases, Words, word_set

PARTY = word_set("people persons party guests seats covers diners attendees passengers headcount pax")
_PEOPLE = (
    PARTY - {"party"}
    | RELATIVES
    | {f"{each}s" for each in RELATIVES}
    | word_set(
        "person guest seat adult adults children babies teen teens teenager teenagers toddler toddlers infant"
        " infants senior seniors other others men women man woman ladies boys girls boy girl buddies mates"
        " folks parents grandparents students clients customers members ppl guys individuals heads workers"
        " chairs top seater"
    )
)
_PAIRS = word_set("couple couples")
_TWO = word_set("parents twins grandparents")
_SPEAKER = word_set("me myself i")
_OWNERS = word_set("my our his her their a an the")
_JOINTS = word_set("and plus with + also")
_OF_US = Phrases("of us, in total, in all, in our party, in my party, in the party, in our group, total")
_OF_MINE = Phrases("of my, of our")
_GROUP_OF = Phrases(
    "party of, group of, family of, table of, table for, total of, booking of, reservation of"
)
_GROUPS_OF = Phrases("parties of, groups of, families of, tables of")
_LEADS = Phrases(
    "for, for us, for all, we are, we're, we will be, we'll be, there are, there will be, there'll be, seat,"
    " seat all, accommodate, size is"
)
_ALONE = Phrases(
    "just me, only me, just myself, only myself, by myself, on my own, just for me, be me, table for myself"
)
_ADDS = Phrases("add, adding, another, plus, extra")
_BRINGS = Phrases("bringing, coming with, come with, i'm with")
_OLD = Phrases("year old, year olds, month old, month olds, week old, week olds")
_YOUNG = word_set("kid kids child children boys girls sons daughters people")
_MOST_TERMS = 9
# Speech-to-text writes "a table for for" and "a party of to".
_SOUND_ALIKE = {"for": 4, "fore": 4, "to": 2, "too": 2, "ate": 8}
_AFTER_A_STAMMER = _OWNERS | word_set("me us about around")


class _Term(NamedTuple):
    """One item of a sum. `counted` is whether it has a number of its own."""

    people: float
    end: int
    counted: bool = False


class Party(Number):
    nouns = "people, party, party size, group size, guests, number of people, number of guests, seats"
    questions = "how many, how big, how large"

    def _values(self, words: Words, context: Context) -> Iterator[Heard]:
        index = 0
        summed: set[int] = set()
        while index < len(words):
            heard = _sum_at(words, index)
            if heard:
                summed.update(range(heard.start, heard.end))
                yield from _relative(words, heard, context)
            elif _GROUP_OF.before(words, index) and (found := number_at(words, index)):
                summed.add(index)
                yield Heard(index, found[1], found[0])
            index = heard.end if heard else index + 1
        for heard in super()._values(words, context):
            if heard.start not in summed:
                yield replace(heard, bare=heard.bare and not _LEADS.before(words, heard.start))
        for _, end in () if summed else _GROUP_OF.spans(words):
            if count := _misspelt(words, end):
                yield Heard(end, end + 1, count)
        for start, end in _ALONE.spans(words):
            if end - 1 not in summed:
                yield Heard(start, end, 1)
        if words.texts in (("me",), ("myself",)):
            yield Heard(0, 1, 1, bare=True)


def _misspelt(words: Words, index: int) -> int:
    following = words[index + 1].text
    stands_alone = ends_phrase(words, index + 1) or following in _PEOPLE
    stammers = words[index].after_pause or following in _AFTER_A_STAMMER
    return _SOUND_ALIKE.get(words[index].text, 0) if stands_alone and not stammers else 0


def _relative(words: Words, heard: Heard, context: Context) -> Iterator[Heard]:
    """ "Two more people" is a number only when there is one to add it to."""
    if not _ADDS.before(words, heard.start) and "more" not in words.texts[heard.start : heard.end]:
        yield heard
    elif context.held:
        yield replace(heard, value=context.held + heard.value)


def _sum_at(words: Words, start: int) -> Heard | None:
    terms: list[_Term] = []
    index, speaker = start, False
    while len(terms) < _MOST_TERMS and (term := _term(words, index, terms)):
        if words[index].text in _SPEAKER:
            if speaker:
                break
            speaker = True
        terms.append(term)
        index = words.skip(term.end, _JOINTS)
        if index == term.end and "," not in words[index].gap:
            break
    counted = any(term.counted for term in terms)
    if not counted and len(terms) < 2:
        return None
    if index > terms[-1].end and (unsure := _after_a_range(words, index)):
        return Heard(start, unsure)
    end, (first, *rest) = terms[-1].end, terms
    if _is_a_total(words, first) and sum(term.people for term in rest) <= first.people:
        terms = [first]
    comes_along = not speaker and _BRINGS.before(words, start) > 0
    return Heard(start, end, sum(term.people for term in terms) + comes_along, bare=not (counted or speaker))


def _after_a_range(words: Words, index: int) -> int:
    """The index after "two or three kids", which leaves a sum unknown; 0 for other words."""
    ranges = words[index].digits and words[index + 1].text in ("or", "to") and words[index + 2].digits
    return index + 4 if ranges and words[index + 3].text in _PEOPLE else 0


def _is_a_total(words: Words, term: _Term) -> bool:
    """In "four people, two adults and two children" the rest only says who the four are."""
    everyone = words[term.end - 1].text in PARTY or _OF_US.before(words, term.end) > 0
    return everyone and words[term.end].text not in _JOINTS


def _after_an_age(words: Words, index: int) -> int:
    """The index after "five-year-olds" or "six-month-old baby"; 0 for other words."""
    age = number_at(words, index)
    if not age or not _OLD.at(words, age[1]):
        return 0
    end = age[1] + 2
    return end + (words[end].text in _PEOPLE and not words[end].after_pause)


def _term(words: Words, index: int, earlier: list[_Term]) -> _Term | None:
    word = words[index]
    if word.text in _SPEAKER:
        # In "two kids and I need a table" the "I" starts a new clause.
        new_clause = (
            word.text == "i"
            and earlier
            and earlier[-1].counted
            and words[index + 1].text in ("need", "want", "would", "have", "am", "was")
        )
        return (
            None
            if new_clause or (word.text == "i" and words[index + 1].after_pause and not earlier)
            else _Term(1, index + 1)
        )
    at = index + (word.text in _OWNERS)
    if words[at].text == "couple" and at > index and words[at + 1].text != "of":
        return _Term(2, at + 1)
    found = number_at(words, at)
    count, end = found or (1, at)
    # In "two kids, a five-year-old and a baby" the ages only say who the two are.
    if not (words[index - 1].text in _YOUNG and earlier):
        if found and (aged := _after_an_age(words, end)):
            return _Term(count, aged, counted=True)
        if (at > index or earlier) and (aged := _after_an_age(words, at)):
            return _Term(2, aged + 1) if words[aged].text in _TWO else _Term(1, aged)
    if found and (length := _OF_US.at(words, end)):
        # "One of us" and "a couple of us" are only some of the party.
        return _Term(count, end + length, counted=True) if count > 1 and words[at].digits else None
    if found and _GROUPS_OF.at(words, end) and (each := number_at(words, end + 2)):
        return _Term(count * each[0], each[1] + (words[each[1]].text in _PEOPLE), counted=True)
    end += _OF_MINE.at(words, end)
    for noun in (end, end + 1):
        text = words[noun].text
        if (
            (noun > index and words[noun].after_pause)
            or words[noun].digits
            or text in _JOINTS | {"for", "am", "pm", "to", "per", "a"}
        ):
            break
        if found and (text in _PEOPLE or text in _PAIRS):
            return _Term(count * (2 if text in _PAIRS else 1), noun + 1, counted=True)
        if (at > index or earlier) and (text in RELATIVES or text in _TWO or text == "guest"):
            return _Term(2 if text in _TWO else 1, noun + 1)
    leads_on = not earlier and words[end].text in _JOINTS and words[end + 1].text in _OWNERS
    closes = earlier and words[end].text in ("", "more")
    return _Term(count, end) if found and (leads_on or closes) else None
