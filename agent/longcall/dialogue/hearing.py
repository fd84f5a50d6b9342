"""Finds the values in a turn, and decides which slot each belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from longcall.dialogue import caller_id, namesakes
from longcall.dialogue.form import Form
from longcall.dialogue.naming import Span, covered, longest_first, named_spans
from longcall.dialogue.stance import CHANGES, CORRECTIONS, REQUESTS, Sentence, Stances
from longcall.slots.answers import answer
from longcall.slots.dates import Date
from longcall.slots.field import Field
from longcall.slots.kind import Context, Heard
from longcall.slots.lexicon import BUSINESS, COURTESIES, GRAMMAR, HESITATIONS, REPAIRS
from longcall.slots.numbers import Money, Number
from longcall.slots.slot import Slot
from longcall.slots.times import Time
from longcall.slots.words import Words, word_set

_LINKS = HESITATIONS | word_set(
    "is was are it's it be would will should to of on at the a an now s as that's just"
)
# Words that only carry a value: a turn with no others needs no LLM.
_CARRIERS = (
    GRAMMAR
    | COURTESIES
    | BUSINESS
    | REQUESTS.words
    | CHANGES.words
    | CORRECTIONS.words
    | word_set(
        "name name's names spelled spelt spell redacted think guess said mr mrs ms miss dr speaking full 1st"
        " last best reached going coming arrive arriving group party size total dining seat correct"
        " write lunchtime lunch dinnertime ish family suppose"
        " same preferably say likely believe sometime anytime time night morning afternoon evening"
    )
) - word_set("available availability possible deliver delivery planning why who where cancel")
# So many digits are a phone number or the like, even as the answer to "how many?"
_NO_COUNT = 10**8
# The words of a date, a time or a price are not free for other slots, even in an agent without one.
_DECOYS = tuple(kind("", Slot(type="text"), "en-US") for kind in (Date, Time, Money))


@dataclass(frozen=True)
class Mention:
    """A value where it stands in the turn. A `borrowed` one is someone else's: "my wife's number is ..."."""

    field: Field
    heard: Heard
    sentence: Sentence
    negated: bool
    borrowed: bool


def context_for(field: Field, form: Form, now: datetime) -> Context:
    entry, question = form[field.name], form.question
    part = form.secrets.get(field.name, "") if field.slot.sensitive and entry.part else entry.part
    return Context(
        now,
        asked=True,
        again=question.again,
        spelling=question.spelling or (entry.failures > 0 and not entry.filled),
        name_piece=question.name_piece,
        held=entry.latest if field.kind.personal else entry.value,
        part=part if field.name in (*question.asked, *form.touched) else "",
        offered=entry.offered,
        bounds=entry.bounds,
        first_day=form[field.opener].value or "",
    )


class Hearing:
    """One turn's mentions of values, in order, and the words that nothing accounts for."""

    def __init__(
        self, fields: Mapping[str, Field], form: Form, words: Words, now: datetime, *, keypad: bool = False
    ) -> None:
        self.words = words
        self.stances = Stances(words)
        self.answer = answer(words)
        self.corrects = any(sentence.corrects or sentence.changes for sentence in self.stances.sentences)
        self._fields = fields
        self._form = form
        self._now = now
        self._keypad = keypad
        nouns = named_spans(fields, words)
        self.named = [name for name in fields if nouns[name]]
        self.singled_out = [name for name in self.named if fields[name].own_nouns.within(words)]
        self.noun_words = covered([span for spans in nouns.values() for span in spans])
        self._noun_starts = {name: {end: start for start, end in spans} for name, spans in nouns.items()}
        self._explained = set(self.noun_words)
        self._unexplained: dict[int, int] = {}
        self._slots_in: dict[int, set[str]] = defaultdict(set)
        self.mentions = self._mentions()

    def context(self, field: Field) -> Context:
        kin = (
            each for each in self._fields.values() if each is not field and each.slot.type == field.slot.type
        )
        context = context_for(field, self._form, self._now)
        # The times that the agent just named say whether "three" is in the afternoon.
        just_named = self._form.question.options.get(field.name, ()) if field.slot.type == "time" else ()
        return replace(
            context,
            asked=self.expects(field) or field.name in self.named,
            kin_asked=any(map(self.expects, kin)),
            keypad=self._keypad,
            offered=context.offered or tuple(just_named),
        )

    def expects(self, field: Field) -> bool:
        """Whether a bare value in this turn could be for this slot."""
        form, name = self._form, field.name
        unfinished = name in form.touched and bool(form[name].part)
        return (
            form.question.awaits(name)
            or unfinished
            or (self.corrects and (form.in_play(name) or field.slot.many))
        )

    def is_free_text(self, name: str) -> bool:
        return self._fields[name].kind.whole_turn

    def slots_in(self, sentence: Sentence) -> int:
        """For how many slots the sentence has a plain value."""
        return len(self._slots_in[sentence.start])

    def noun_before(self, field: Field, start: int) -> int | None:
        """Where the slot is named just before this word, as in "my number is ..."."""
        if self.words.starts_sentence(start) and not self.corrects:
            return None
        starts = self._noun_starts[field.name]
        links_from = self.words.skip(start - 1, _LINKS | {"actually"}, step=-1) + 1
        return next((starts[end] for end in range(links_from, start + 1) if end in starts), None)

    def explain(self, start: int = 0, end: int | None = None) -> None:
        """Marks words, or the whole turn, as understood."""
        self._explained.update(range(start, len(self.words) if end is None else end))
        self._unexplained.clear()

    def unexplained(self, sentence: Sentence | None = None) -> int:
        """How many words of a sentence, or of the turn, say something beyond the values in it."""
        if sentence is None:
            return sum(map(self.unexplained, self.stances.sentences))
        if sentence.start not in self._unexplained:
            others = set(range(sentence.start, sentence.end)) - self._explained
            self._unexplained[sentence.start] = sum(self.words.texts[at] not in _CARRIERS for at in others)
        return self._unexplained[sentence.start]

    def _mentions(self) -> list[Mention]:
        rivals: dict[Span, list[Mention]] = defaultdict(list)
        mentions: list[Mention] = []
        for field in self._fields.values():
            for mention in () if field.slot.sensitive else self._candidates(field):
                shelf = mentions if field.kind.whole_turn else rivals[mention.heard.start, mention.heard.end]
                shelf.append(mention)
        for decoy in _DECOYS if rivals else ():
            for heard in decoy.hear(self.words, Context(self._now)):
                if not heard.bare and not heard.bounds:
                    rivals.setdefault((heard.start, heard.end), [])
        given: set[str] = set()
        for span in longest_first(rivals, len(self.words)):
            if best := max(
                rivals[span], key=lambda each: self._rank(each, given, rivals[span]), default=None
            ):
                given.add(best.field.name)
                mentions.append(best)
                self.explain(*span)
                if not best.heard.bare:
                    self._slots_in[best.sentence.start].add(best.field.name)
        return mentions

    def _candidates(self, field: Field) -> Iterator[Mention]:
        context = self.context(field)
        found = [each for each in field.kind.hear(self.words, context) if each.end > each.start]
        found += caller_id.hear(field, self._form, self.words, self.stances, found)
        found += namesakes.hear(field, self.words, context)
        # The "roast" of "light roast" introduces nothing.
        inside = covered([(each.start, each.end) for each in found if not each.bare])
        for heard in found:
            if namesakes.cannot_be(field, self.words, heard.start):
                continue
            noun = self.noun_before(field, heard.start)
            noun_follows = (
                heard.bare and not field.kind.personal and heard.end + 1 in self._noun_starts[field.name]
            )
            if (noun is not None and noun not in inside) or noun_follows:
                heard = replace(heard, introduced=True)
            if not heard.bare or heard.introduced or self.expects(field):
                negated = self.stances.negated(heard.start, heard.end)
                anothers = field.is_anothers or namesakes.is_for_another(field)
                borrowed = noun is not None and self.stances.someone_elses(noun) and not anothers
                yield Mention(field, heard, self.stances.sentence(heard.start), negated, borrowed)

    def _rank(self, mention: Mention, given: set[str], rivals: list[Mention]) -> tuple[bool, ...]:
        """Which of several slots gets the same words. `given` slots already have a value in this turn."""
        field, heard, form = mention.field, mention.heard, self._form
        entry, asked = form[field.name], field.name in form.question.asked
        nouns = self._noun_starts[field.name]
        nearby = (nouns[end] for end in range(heard.start - 3, heard.start + 1) if end in nouns)
        by_own_name = any(field.own_nouns.at(self.words, start) for start in nearby)
        repairs = REPAIRS.before(self.words, self.words.skip(heard.start - 1, _LINKS, step=-1) + 1) > 0
        has_twin = sum(each.field.slot.type == field.slot.type for each in rivals) > 1
        return (
            heard.introduced,
            not (mention.borrowed and any(namesakes.is_for_another(each.field) for each in rivals)),
            by_own_name and has_twin,
            not has_twin or (field.name in given) == repairs,
            heard.value is not None or (bool(heard.part or heard.options) and asked and not entry.filled),
            asked or not heard.bare or field.slot.type != "name",
            not (isinstance(field.kind, Number) and heard.bare and (heard.value or 0) >= _NO_COUNT),
            self.corrects and entry.filled and form.in_play(field.name),
            asked,
            heard.value is not None,
            not heard.bare,
            field.kind.personal,
            not entry.filled,
        )
