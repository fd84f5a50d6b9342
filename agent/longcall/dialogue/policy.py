"""The slot dialogue: what a turn changes, and what to say next. Synchronous, with no I/O and no clock.

A caller's turn goes through these steps, each in a module of its own:

1. `redaction` takes out sensitive values, so that no later step sees them.
2. `hearing` finds the values, and gives each to a slot.
3. `restraint` judges whether the caller means each one.
4. `filling` and `steering` turn what is meant into events.
5. `agenda` picks the reply, if the steps before have accounted for every word.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from longcall.agent import Agent
from longcall.dialogue import agenda, allergies, description, filling, foreign, lines, stays, steering
from longcall.dialogue.agenda import Need
from longcall.dialogue.form import (
    ChoicesOffered,
    DayBegan,
    Form,
    FormEvent,
    PartHeard,
    SecretLost,
    SlotConfirmed,
    SlotMissed,
    SlotSet,
    SlotSkipped,
)
from longcall.dialogue.hearing import Hearing, context_for
from longcall.dialogue.move import Move
from longcall.dialogue.outdated import Outdated
from longcall.dialogue.questions import AgentLine
from longcall.dialogue.redaction import MASK, Redacted, redact, redact_agent
from longcall.dialogue.requests import is_farewell, keyed_answer, recital_wanted
from longcall.dialogue.turn import Turn
from longcall.job.escalation import Escalations
from longcall.job.settings import Ending
from longcall.languages import language_of
from longcall.slots.field import Field
from longcall.slots.kind import JSON, Context, Kind, wording
from longcall.slots.lexicon import HESITATIONS
from longcall.slots.pairs import relate
from longcall.slots.words import Words, word_set

__all__ = ["PATIENCE", "Dialogue", "Move", "ends_of"]

# After this many questions in a row that got nowhere, the agent waits for the caller to come back to it.
PATIENCE = 3
# Two minutes of speech. Of a longer text only the two ends are parsed, which bounds the time it takes.
_MOST_CHARACTERS = 2000
_DANGLING = HESITATIONS | word_set("is it's and at the my dot double triple")


class Dialogue:
    def __init__(self, agent: Agent) -> None:
        self._english = language_of(agent) == "en"
        for name, slot in () if self._english else agent.slots.items():
            foreign.check(name, slot, agent.locale)
        tools = {getattr(tool, "__name__", ""): tool for tool in agent.tools}
        self.fields = {name: Field(name, agent.slot(name), agent.locale, tools) for name in agent.slots}
        self._in_order = relate(self.fields)
        self._outdated = Outdated(self.fields)
        self._escalations = [rule.say for rule in agent.escalations.values() if rule.say]
        self._transfers = agent.transfer is not None
        self._alarms = Escalations(agent.escalations, transfers=self._transfers, english=self._english)
        self._dated = any(slot.type in ("date", "birthdate") for slot in agent.slots.values())
        # An LLM with tools must get the turn that completes the form, since it may have one to call.
        self._closes = not agent.model_tools

    def caller_said(self, form: Form, text: str, now: datetime, *, keypad: bool = False) -> Move:
        if not self.fields:
            return Move(text, inquires="?" in text)
        if not self._english:
            return foreign.caller_said(self.fields, form, text, self._rule_of)
        if keypad and form.question.read_back and (said := keyed_answer(text)):
            # The key may yet be the first of a corrected number, so only a # ends the turn.
            move = self.caller_said(form, said, now)
            return replace(move, finished=text.endswith("#") or None)
        redacted = redact(self.fields, form, text, now, self._rule_of)
        move = Move(redacted.text, secrets=redacted.secrets | redacted.parts)
        hearing = Hearing(self.fields, form, Words(ends_of(redacted.text)), now, keypad=keypad)
        if not hearing.words:
            return move
        if is_farewell(hearing.words) and not form.question.read_back:
            return replace(move, line=wording("goodbye"), finished=True, ends="hang_up")
        if not move.secrets and (wanted := recital_wanted(hearing, list(self.values(form, current=True)))):
            return replace(move, line=self._recite(form, wanted))
        turn = self._take(form, hearing, redacted, now)
        understood = not (hearing.unexplained() or hearing.stances.inquires or turn.passed_over)
        line, ends = self._give_up(turn)
        line = line or agenda.objection(self.fields, turn)
        line = line or (agenda.repair(self.fields, turn) if understood else "")
        pressing = bool(line)
        if not line and understood:
            line = agenda.reply(self.fields, turn, closes=self._closes)
        if keypad:
            line = lines.for_the_keypad(self.fields.values(), line)
        return replace(
            move,
            events=tuple(turn.events),
            line=line or None,
            changes=tuple(description.changes(self.fields, form, turn.form)),
            finished=self._finished(turn, text if keypad else "", understood=understood),
            ends=ends,
            pressing=pressing,
            understood=understood,
            progress=understood and bool(turn.concerned) and self._closes,
            asks_beside=sum(hearing.unexplained(each) for each in hearing.stances.sentences if each.question),
            inquires=hearing.stances.inquires,
            acknowledgement=agenda.acknowledgement(self.fields, turn),
        )

    def follow_up(self, form: Form, reply: str) -> str:
        """What to say after the LLM's reply, to come back to what is missing."""
        step = agenda.next_step(self.fields, form)
        if not step or form.unanswered >= PATIENCE:
            return ""
        if not self._english:
            return foreign.follow_up(self.fields, form, reply)
        question = AgentLine(self.fields, form, ends_of(reply), cut_off=False).question()
        # Asking again for a value is no read-back of it.
        if step.field.name in question.read_back or (
            question.awaits(step.field.name) and step.need is not Need.CONFIRMATION
        ):
            return ""
        asks_for_another = step.need is Need.VALUE and any(not form[name].filled for name in question.asked)
        return "" if asks_for_another else step.line

    def agent_said(self, form: Form, text: str, *, cut_off: bool) -> tuple[FormEvent, ...]:
        if not self.fields:
            return ()
        if self._english:
            question = AgentLine(self.fields, form, ends_of(text), cut_off=cut_off).question()
        else:
            question = foreign.question(self.fields, ends_of(text), cut_off=cut_off)
        return () if form.apply(question) == form else (question,)

    def fill(self, form: Form, name: str, value: object) -> tuple[FormEvent, ...]:
        """Sets a slot from code. A sensitive value is checked, and then only its mask is kept."""
        if name not in self.fields:
            raise ValueError(f"there is no slot {name}; the slots are: {', '.join(self.fields)}")
        target = self.fields[name]
        standard = target.kind.read(value, Context(form.today, asked=True, offered=form[name].offered))
        if standard is None:
            raise ValueError(f"that is no {target.slot.type} value for the slot {name}")
        if reason := target.objection(standard):
            raise ValueError(f"the slot {name} refused the value: {reason}")
        return (SlotSet(name, MASK if target.slot.sensitive else standard, by_caller=False),)

    def redact_agent(self, form: Form, text: str) -> str:
        """The agent's words as they may be recorded."""
        return redact_agent(self.fields, form, text)

    def secrets_lost(self, form: Form) -> tuple[FormEvent, ...]:
        """Empties the sensitive slots, for a call that was rebuilt from its events."""
        sensitive = (name for name, each in self.fields.items() if each.slot.sensitive)
        return tuple(
            SecretLost(name)
            for name in sensitive
            if form[name].filled or form[name].part or form[name].former
        )

    def revealed(self, form: Form) -> dict[str, JSON]:
        """The current values, sensitive ones included: for the user's functions alone."""
        return {
            name: form.secrets.get(name, value) for name, value in self.values(form, current=True).items()
        }

    def open_text_slots(self, form: Form) -> dict[str, str]:
        return {
            name: each.slot.description or each.slot.ask or each.label
            for name, each in self.fields.items()
            if each.slot.type == "text" and not (each.slot.sensitive or each.slot.parser or form[name].filled)
        }

    def choice_suppliers(self) -> dict[str, Callable[..., Any]]:
        return {name: each.supplier for name, each in self.fields.items() if each.supplier}

    def offer(self, name: str, choices: Iterable[object]) -> tuple[FormEvent, ...]:
        """Raises ValueError for a choice that is not of the slot's type."""
        target, offered = self.fields[name], list(map(str, choices))
        if target.slot.type != "choice":
            offered = [target.kind.read(choice, Context(Form().today, asked=True)) for choice in offered]
        if None in offered:
            raise ValueError(f"a choice for the slot {name} is no {target.slot.type}")
        return (ChoicesOffered(name, tuple(dict.fromkeys(offered))),)

    def values(self, form: Form, *, current: bool = False) -> dict[str, JSON]:
        """A released value stands until another is given, unless only `current` ones are wanted."""
        held = {
            name: form[name].value if current or form[name].filled else form[name].former
            for name in self.fields
        }
        return {name: value for name, value in held.items() if value is not None}

    def describe(self, form: Form, known: Mapping[str, JSON] | None = None) -> tuple[str, ...]:
        """Leaves out the values that the prompt holds elsewhere, which are `known`."""
        fields = {
            name: each
            for name, each in self.fields.items()
            if not form[name].filled or form[name].value != (known or {}).get(name)
        }
        return tuple(description.describe(fields, form))

    def without_outdated(self, form: Form, text: str) -> str:
        return self._outdated.without(form, text)

    def vocabulary(self, form: Form) -> str:
        """Never "yes" or "no", and never an example value: Whisper hears its prompt in noise."""
        if form.question.read_back or not self._english:
            return ""
        wanted = [self.fields[name] for name in form.question.asked]
        if all(each.slot.type == "choice" for each in wanted):
            # Callers give all the choices of an order in one breath.
            wanted += [
                each
                for name, each in self.fields.items()
                if each.slot.type == "choice" and (each.slot.many or not form[name].filled)
            ]
        prompts = (each.kind.vocabulary(context_for(each, form, form.today)) for each in wanted)
        return " ".join(dict.fromkeys(filter(None, prompts)))

    def fixed_lines(self) -> tuple[str, ...]:
        asks = [each.slot.ask for each in self.fields.values() if each.slot.ask]
        stock = ("thanks", "is_that_right", "all_done", "goodbye") if self.fields and self._english else ()
        return tuple(dict.fromkeys([*asks, *self._escalations, *map(wording, stock)]))

    def _rule_of(self, words: Words) -> str:
        alarm = self._alarms.raised(words)
        return alarm.rule if alarm else ""

    def _take(self, form: Form, hearing: Hearing, redacted: Redacted, now: datetime) -> Turn:
        turn = Turn(form, hearing)
        if self._dated and form.day != now.date().isoformat():
            turn.emit(DayBegan(now.date().isoformat()))
        for name in redacted.secrets:
            turn.emit(SlotSet(name, MASK))
        for name in redacted.parts:
            turn.emit(PartHeard(name, MASK))
        for name, reason in redacted.failed.items():
            turn.deny(name)
            hearing.explain()
            turn.refusals |= {name: reason} if reason else {}
        for each in self._in_order:
            if not each.slot.sensitive:
                filling.fill(turn, each)
                stays.settle(turn, each)
        steering.answer_read_back(turn)
        for each in self._in_order:
            allergies.note(turn, each)
        if not turn.concerned:
            steering.steer(turn, self.fields)
        return turn

    def _recite(self, form: Form, names: list[str]) -> str:
        recital, step = lines.recital(self.fields, form, names), agenda.next_step(self.fields, form)
        if step and step.need is Need.CONFIRMATION and step.field.name in names:
            return f"{recital} {wording('is_that_right')}"
        return f"{recital} {step.line}" if step and form.unanswered < PATIENCE else recital

    def _give_up(self, turn: Turn) -> tuple[str, Ending | None]:
        for name in turn.happened(SlotMissed):
            target, entry = self.fields[name], turn.form[name]
            # A value that the caller has only just corrected may be the right one.
            if entry.failures <= len(target.kind.retries) + entry.filled:
                continue
            turn.emit(SlotSkipped(name))
            if self._transfers:
                return wording("transfer"), "transfer"
            step = agenda.next_step(self.fields, turn.form)
            apology = wording("give_up_unsure" if entry.filled else "give_up", slot=lines.noun(target))
            return f"{apology} {step.line if step else wording('anything_else')}", None
        return "", None

    def _finished(self, turn: Turn, keys: str, *, understood: bool) -> bool | None:
        question, words = turn.before.question, turn.hearing.words
        trails_off = words.texts[-1] in _DANGLING and not turn.hearing.answer and "?" not in words.source
        if turn.happened(PartHeard) or (question.asked and trails_off and understood):
            return False
        closed = {name for name in turn.happened(SlotSet) if _is_closed(self.fields[name].kind, keys)}
        awaited = {*question.asked, *question.read_back}
        answered = awaited and awaited <= {*closed, *turn.happened(SlotConfirmed)}
        return True if answered and understood and not turn.amended else None


def _is_closed(kind: Kind, keys: str) -> bool:
    """Keys are judged one at a time, so the first that make a value may be only the start of another."""
    if not keys:
        return not kind.open_ended
    return keys.endswith("#") or (keys.isdecimal() and kind.is_full(keys))


def ends_of(text: str) -> str:
    half = _MOST_CHARACTERS // 2
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[:half].rpartition(' ')[0]}. {text[-half:].partition(' ')[2]}"
