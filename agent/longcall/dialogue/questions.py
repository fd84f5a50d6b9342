"""What the agent's words ask for or read back, whoever wrote them."""

from collections.abc import Mapping
from dataclasses import replace

from longcall.dialogue import lines
from longcall.dialogue.form import AgentAsked, Form
from longcall.dialogue.hearing import context_for
from longcall.dialogue.naming import covered, named_spans
from longcall.dialogue.stance import Sentence, Stances
from longcall.slots.codes import Code
from longcall.slots.digits import Digits
from longcall.slots.field import Field
from longcall.slots.kind import JSON, Heard
from longcall.slots.lexicon import COURTESIES, GRAMMAR, ends_phrase
from longcall.slots.name_finding import piece_asked
from longcall.slots.words import Phrases, Words, word_set

_IMPERATIVES = Phrases(
    "please, tell me, give me, need your, need the, need a, enter, spell, say it, say the,"
    " say your, say that, key in, type, let me know, let me have, read that back, read it back, to confirm,"
    " let me confirm"
)
_CHECKS = Phrases(
    "right, correct, is that, was that, did you say, did i get, did i hear, confirm, is it, is your,"
    " you said, yes, ok, sound good, that's, read that back, read it back"
)
_ACKNOWLEDGES = Phrases("got it, thanks, thank you")
_AGAIN = Phrases(
    "again, repeat, one more time, once more, didn't catch, didn't get, didn't hear, pardon, missed that"
)
_SPELL = Phrases("spell, spelling, is that spelled, is it spelled, letter by letter, one letter, each letter")
_GO_ON = Phrases(
    "go on, go ahead, take your time, no rush, i'm listening, the rest, mm-hm, uh-huh, which year, which day"
)
_WHAT_TO_CHANGE = Phrases("which part, should i change, like to change, what's wrong, what did i get wrong")
_ANYTHING_ELSE = Phrases("anything else, something else, anything more, what else, other questions")
_OFFERING = Phrases(
    "how about, what about, would, suit, suits, work, works, do you want, you want, shall, should, which,"
    " available, i have, we have, can do, did you mean, prefer, ok, confirm, right, correct"
)
_OTHER_TIMES = Phrases(
    "did, was, were, had, been, how long, how often, how many times, usually, normally, start, started,"
    " last time"
)
_ABOUT_THE_CALL = Phrases(
    "born, did you say, did i get, did i hear, was that, was your, was the, did you want,"
    " did you have in mind, were you hoping, were you thinking, were you looking, did you mean, like to start"
)
_OPEN = word_set("what what's which when who where how")
_READ_BACK_WORDS = GRAMMAR | COURTESIES | _CHECKS.words | word_set("got heard spelled down let thank")
# The agent may put these forward itself; it cannot know a caller's name or number.
_PROPOSABLE = ("date", "time", "choice")
_MOST_OPTIONS = 8


class AgentLine:
    def __init__(self, fields: Mapping[str, Field], form: Form, text: str, *, cut_off: bool) -> None:
        self._fields = fields
        self._form = form
        self._cut_off = cut_off
        self._words = words = Words(text)
        self._stances = Stances(words)
        self._named = named_spans(fields, words, questions=True)
        self._said = {name: self._values_in(field) for name, field in fields.items()}
        held = {
            name: [each for each in said if each.value == form[name].value]
            for name, said in self._said.items()
        }
        # The 2 of a phone number that is read back is not the party of two.
        dictated = (
            each for name in held if isinstance(fields[name].kind, Digits | Code) for each in held[name]
        )
        inside = covered([(each.start, each.end) for each in dictated])
        self._held = {
            name: [each for each in said if fields[name].kind.personal or each.start not in inside]
            for name, said in held.items()
        }
        self._mentioned = tuple(name for name, held in self._held.items() if held)
        values = [(each.start, each.end) for said in self._said.values() for each in said]
        self._about_slots = covered(values + [span for spans in self._named.values() for span in spans])

    def question(self) -> AgentAsked:
        """The last question that concerns a slot decides."""
        words, sentences = self._words, self._stances.sentences
        if doubts := self._doubts_put():
            return AgentAsked(asked=tuple(doubts), options=doubts)
        if asked := self._own_ask():
            return self._asking(asked)
        asking = [
            each for each in sentences if each.question or _IMPERATIVES.within(words, each.start, each.end)
        ]
        if self._cut_off and sentences and sentences[-1] not in asking:
            asking.append(sentences[-1])
        for sentence in reversed(asking):
            if read_back := self._read_back(sentence):
                return AgentAsked(mentioned=self._mentioned, read_back=() if self._cut_off else read_back)
            if self._is_elsewhere(sentence):
                return AgentAsked(mentioned=self._mentioned, elsewhere=True)
            if asked := self._asked_in(sentence):
                return self._asking(asked)
        if asking and (_AGAIN.within(words) or _SPELL.within(words)):
            named = tuple(name for name, spans in self._named.items() if spans)
            return self._asking(named) if named else self._as_before()
        waits = _GO_ON.within(words) or (len(words) < 6 and any(self._unfinished()))
        if (waits and len(words) < 30) or (self._cut_off and not self._mentioned):
            return self._as_before()
        options, what_to_change = self._options() if asking else {}, _WHAT_TO_CHANGE.within(words)
        return AgentAsked(
            mentioned=self._mentioned,
            options=options,
            what_to_change=what_to_change,
            anything_else=_ANYTHING_ELSE.within(words),
        )

    def _asking(self, asked: tuple[str, ...]) -> AgentAsked:
        form, words = self._form, self._words
        once_more = asked == form.question.asked and all(
            form[name].filled and name in form.touched for name in asked
        )
        options = {
            name: values
            for name, values in self._options().items()
            if len(values) > 1 or (name not in asked and self._awaits_a_yes(name))
        }
        piece = piece_asked(words)
        again = (once_more and not piece) or _AGAIN.within(words)
        return AgentAsked(
            asked, (), self._mentioned, options, again=again, spelling=_SPELL.within(words), name_piece=piece
        )

    def _awaits_a_yes(self, name: str) -> bool:
        """After "We close early today. What's your name?", a "yeah" does not change the day."""
        in_a_question = any(self._stances.sentence(each.start).question for each in self._said[name])
        return in_a_question or not self._form[name].filled

    def _as_before(self) -> AgentAsked:
        """ "Could you say that again?" and "Go on" ask for whatever the caller was giving."""
        form, earlier = self._form, self._form.question
        just_given = tuple(name for name in form.touched if not form[name].confirmed)
        return replace(
            earlier,
            asked=self._unfinished() or earlier.asked or just_given,
            read_back=() if self._cut_off else earlier.read_back,
            again=_AGAIN.within(self._words),
            spelling=_SPELL.within(self._words),
        )

    def _unfinished(self) -> tuple[str, ...]:
        form = self._form
        return tuple(name for name in form.touched if form[name].part and not form[name].filled)

    def _doubts_put(self) -> dict[str, tuple[JSON, ...]]:
        """Only the dialogue's own question puts a doubt: a yes to anything else must change nothing."""
        return {
            name: entry.doubts
            for name, entry in self._form.entries.items()
            if entry.doubts and lines.doubt(self._fields[name], entry) in self._words.source
        }

    def _own_ask(self) -> tuple[str, ...]:
        """The slot whose `ask` ends the text or was under way at the cut, and any that it names with "and"."""
        for name, field in self._fields.items():
            ask = field.ask_words
            lengths = range(len(ask), 2, -1) if self._cut_off else (len(ask),)
            for length in lengths if ask else ():
                if self._words.texts[-length:] == ask[:length]:
                    start = len(self._words) - length
                    also = (
                        other
                        for other, spans in self._named.items()
                        if "and" in ask[1:] and any(at >= start for at, _ in spans)
                    )
                    return tuple(dict.fromkeys((name, *also)))
        return ()

    def _values_in(self, field: Field) -> list[Heard]:
        form, words, kind = self._form, self._words, field.kind
        held, proposable = form[field.name].value, field.slot.type in _PROPOSABLE and not field.slot.many
        if field.slot.sensitive or (field.slot.type == "yes_no" and not self._named[field.name]):
            return []
        if held is not None and not proposable:
            as_we_say_it = Phrases([kind.spell(held), kind.say(held)]).spans(words)
            if found := [Heard(start, end, held) for start, end in as_we_say_it]:
                return found
        undated = field.slot.type == "date" and not form.day
        if kind.whole_turn or undated or (held is None and not proposable):
            return []
        context = replace(context_for(field, form, form.today), part="", asked=field.slot.type != "choice")
        if field.slot.type == "name":
            # A first name alone is how the agent addresses the caller.
            context = replace(context, held=None)
        return [
            each
            for each in kind.hear(words, context)
            if each.value is not None
            and (not each.bare or each.value == held or words[each.start - 1].text == "or")
        ]

    def _options(self) -> dict[str, tuple[JSON, ...]]:
        words, options = self._words, {}
        offering = {
            each.start
            for each in self._stances.sentences
            if _OFFERING.within(words, each.start, each.end)
            and "help" not in words.texts[each.start : each.end]
        }
        for name, said in self._said.items():
            slot = self._fields[name].slot
            if slot.type in _PROPOSABLE and not slot.many and not self._cut_off:
                offers = (
                    each
                    for each in said
                    if self._stances.sentence(each.start).start in offering or len(said) > 1
                )
                values = tuple(
                    dict.fromkeys(
                        each.value for each in offers if not self._stances.negated(each.start, each.end)
                    )
                )
                if values and values != (self._form[name].value,):
                    options[name] = values[:_MOST_OPTIONS]
        return options

    def _other_words(self, sentence: Sentence) -> int:
        others = set(range(sentence.start, sentence.end)) - self._about_slots
        return sum(self._words.texts[at] not in _READ_BACK_WORDS for at in others)

    def _read_back(self, question: Sentence) -> tuple[str, ...]:
        words = self._words
        checks = _CHECKS.within(words, question.start, question.end)
        if not self._mentioned or not _OPEN.isdisjoint(words.texts[question.start : question.end]):
            return ()
        if not checks and self._other_words(question):
            return ()
        if set(self._asked_in(question)) - set(self._mentioned):
            return ()
        checked = {question}
        # "Is that right?" checks the sentences before it, and "Let me read that back" those after it.
        if checks and self._other_words(question) < 2:
            others = (
                each
                for each in self._stances.sentences
                if each.start < question.start or not question.question
            )
            checked |= {each for each in others if each.end >= question.start or not self._acknowledges(each)}

        def is_checked(name: str, sentence: Sentence) -> bool:
            if self._fields[name].slot.type == "name" and not self._named[name]:
                # "Is there anything else, Ann Lee?" reads no name back.
                return sentence in checked and not self._other_words(sentence) and (checks or len(words) < 6)
            return sentence in checked

        return tuple(
            name
            for name, held in self._held.items()
            if any(is_checked(name, self._stances.sentence(each.start)) for each in held[:_MOST_OPTIONS])
        )

    def _acknowledges(self, sentence: Sentence) -> bool:
        return _ACKNOWLEDGES.at(self._words, sentence.start) > 0 and self._other_words(sentence) < 2

    def _is_elsewhere(self, sentence: Sentence) -> bool:
        words, span = self._words, (sentence.start, sentence.end)
        about_the_call = _ABOUT_THE_CALL.within(words, *span) or _AGAIN.within(words, *span)
        yes_or_no = any(self._fields[name].slot.type == "yes_no" for name in self._asked_in(sentence))
        return _OTHER_TIMES.within(words, *span) and not about_the_call and not yes_or_no

    def _asked_in(self, sentence: Sentence) -> tuple[str, ...]:
        fields, form = self._fields, self._form
        asked = [
            name
            for name, spans in self._named.items()
            if any(
                sentence.start <= start < sentence.end and self._asks_for(fields[name], start, end)
                for start, end in spans
            )
        ]
        # Of two phone slots, "What's the best number?" means the one that is missing.
        missing = {fields[name].slot.type for name in asked if not form[name].filled}
        return tuple(name for name in asked if not form[name].filled or fields[name].slot.type not in missing)

    def _asks_for(self, field: Field, start: int, end: int) -> bool:
        words = self._words
        owned_by_another = (
            words[start - 1].text in ("his", "her", "their", "our", "my") and not field.is_anothers
        )
        of_another = (
            field.kind.personal and words[end].text == "of" and words[end + 1].text in ("the", "your")
        )
        counts_another = words[end - 1].text == "many" and not (
            ends_phrase(words, end) or words[end].text == "of" or field.nouns.at(words, end)
        )
        return not (owned_by_another or of_another or counts_another)
