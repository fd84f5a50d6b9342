"""Drives one call: here, and in `opening`, `responder`, `errands` and `custody`, its parts meet I/O and time.

- The call's state is a fold over `events`.
- A draft is worked out on a copy of that state. Until it is committed it records nothing and runs no
  tool or action.
- What the agent said is recorded when it has been `heard`, and only as far as it was.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from longcall.custody import Custody
from longcall.dialogue.form import Form
from longcall.errands import Errands
from longcall.hooks import Report, outcome_of
from longcall.job.director import Plan
from longcall.job.settings import Ending
from longcall.job.state import State
from longcall.ledger import Ended, Event, Ledger
from longcall.memory.history import AgentSaid, CallerSaid, History, NoteKind, ToolRan
from longcall.memory.memory import Memory, Owner
from longcall.memory.notes import written
from longcall.memory.prompt import Facts
from longcall.memory.summary import extractive
from longcall.observer import Observer
from longcall.opening import Opening
from longcall.reply import Reply
from longcall.responder import Responder
from longcall.runtime import Runtime
from longcall.tools.call import Call

if TYPE_CHECKING:
    from longcall.store.store import Store

__all__ = ["Conversation", "Ended", "Event"]

_REPORT_TOKENS = 300


@dataclass
class _Open:
    """A reply that has been neither heard nor discarded."""

    reply: Reply
    plan: Plan | None = None
    task: asyncio.Task[None] | None = None
    committed: asyncio.Event = field(default_factory=asyncio.Event)
    observed: bool = False
    # Whether the caller's words held something that is not recorded.
    secret: bool = False


class Conversation(Owner):
    def __init__(
        self,
        runtime: Runtime,
        *,
        store: "Store | None" = None,
        call_id: str | None = None,
        resume: bool | None = None,
        channel: str = "",
        caller: str = "",
        dialled: str = "",
        parameters: Mapping[str, str] | None = None,
    ) -> None:
        """Entering it with the id of an unfinished stored call takes that call over.

        `resume=False` says that the id is new, which saves looking. With True the call never starts afresh.
        The last three keywords are what the channel knows of the call, for the user's functions.
        """
        self.id = call_id or uuid4().hex
        self.agent = runtime.agent
        self.resumed = False
        self.ended: str | None = None
        self._runtime, self._dialogue = runtime, runtime.dialogue
        self._ledger = ledger = Ledger()
        self.events, self.listeners = ledger.events, ledger.listeners
        self.memory = Memory(runtime.prompter(), runtime.server, self)
        origin = Call({}, self.id, caller, dialled, dict(parameters or {}))
        self._errands = Errands(runtime, ledger, self.memory, origin)
        self._responder = Responder(runtime, ledger, self.memory, self._errands)
        self._observer = Observer(ledger, runtime.dialogue)
        self._opening = Opening(runtime, ledger, self.memory, self._errands)
        self._open: dict[int, _Open] = {}
        self._caller_waits = False
        self._resume = resume if call_id else False
        self._custody = Custody(runtime, ledger, self._errands, self.report, store, channel)
        # Set when the call has become another worker's, or has been deleted.
        self.superseded = self._custody.superseded

    async def __aenter__(self) -> Self:
        try:
            if past := await self._custody.take(resume=self._resume):
                self._rebuild(past)
            else:
                await self._opening.begin(self.fill)
        except BaseException:
            self._custody.drop()
            raise
        self._errands.follow_state()
        self.memory.release()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            making = [each.task for each in self._open.values() if each.task]
            for reply_id in list(self._open):
                self.discard(reply_id)
            await asyncio.gather(*making, return_exceptions=True)
            await self._errands.finish()
            await self.memory.close()
            self._runtime.llm.release(self.memory.cache_key)
            await self._custody.give_up(self.ended)
        finally:
            self._custody.drop()

    async def post_mortem(self, past: Sequence[Event]) -> tuple[Report, Callable[[], Awaitable[None]]]:
        """In place of entering it: the report and the end hook of a stored call that nobody resumed."""
        self._rebuild(past)
        await self.memory.close()
        return self.report(), self._custody.end_hook

    def suspend(self) -> None:
        """Leaving the block will not end the call, so that any worker can resume it."""
        self._custody.suspended = True

    async def stored(self) -> None:
        """Await it between `commit` and the reply's first sound, and before hanging up. Its wait is bounded."""
        await self._ledger.stored()

    def record_audio(self, pcm: bytes, rate: int, channels: int) -> None:
        """About a second of 16-bit samples, which are kept only if the store was opened to record."""
        self._custody.recorder.add(pcm, rate, channels)

    async def transfer_number(self) -> str:
        """Runs the transfer hook, once."""
        return await self._custody.transfer_number()

    @property
    def greeting(self) -> str:
        """In a resumed call, the line to go on with."""
        return self._opening.plan.line

    @property
    def seconds_allowed(self) -> float:
        """What was left of `max_minutes` when this owner took the call."""
        return 60 * self.agent.call.max_minutes - self._custody.age

    @property
    def seq(self) -> int:
        """The number of the newest event's entry."""
        return self._ledger.seq

    @property
    def awaits_secret(self) -> bool:
        """Whether the caller's next words are likely to hold a sensitive value."""
        return any(self._dialogue.fields[name].slot.sensitive for name in self.form.question.asked)

    @property
    def form(self) -> Form:
        return self._ledger.state.form

    @property
    def slots(self) -> dict[str, Any]:
        return dict(self._dialogue.values(self.form))

    @property
    def records(self) -> list[dict[str, Any]]:
        """What actions and tools have made or found, each with its `kind` and `id`."""
        return list(self._observer.progress().records)

    @property
    def history(self) -> History:
        return self.memory.history

    @property
    def vocabulary(self) -> str:
        """Words that the caller is likely to say next, for speech-to-text."""
        return self._dialogue.vocabulary(self.form)

    def greet(self) -> str:
        """The greeting, taken as heard."""
        self.agent_said(self.greeting)
        self._end(self._opening.plan.ends)
        return self.greeting

    async def reply(
        self, text: str, on_text: Callable[[str], None] | None = None, *, early: bool = False
    ) -> Reply:
        """A whole turn in text: the caller says this, and hears all of the answer.

        `early` words were sent before the last reply was shown, so they cannot agree to an action in it.
        """
        if early and (state := self._ledger.state).job.task.proposed is not None:
            self._ledger.apply(self._runtime.director.agent_said(state, "", cut_off=True))
        self.memory.caller_started()
        self.caller_waits(False)
        try:
            await self._errands.finish()
        except asyncio.CancelledError:
            self.caller_cut_off(text)
            raise
        reply = self.draft(text)
        self.commit(reply.id)
        try:
            await self.stored()
            async for chunk in reply:
                if on_text:
                    on_text(chunk)
        finally:
            self.heard(reply.id, reply.text)
        return reply

    def caller_started(self) -> None:
        self._observer.speaking(True)
        self._custody.recorder.caller_started()
        self.memory.caller_started()
        self.caller_waits(False)

    def caller_waits(self, waits: bool = True) -> None:
        """From the caller's pause on, speech-to-text and the reply need the compute."""
        self._caller_waits = waits
        if waits:
            self._observer.speaking(False)
        if waits or any(not (each.reply.done and each.committed.is_set()) for each in self._open.values()):
            self.memory.hold()
        else:
            self.memory.release()

    def finished(self, text: str, *, keypad: bool = False) -> bool | None:
        """Whether these words complete what was asked for. None when the dialogue cannot tell."""
        return self._plan(text, keypad).finished

    def draft(self, text: str, *, keypad: bool = False) -> Reply:
        """Starts the reply to what may be the caller's whole turn."""
        plan = self._plan(text, keypad)
        draft = _Open(Reply(ends=plan.ends), plan, secret=plan.text != text)
        self._open[draft.reply.id] = draft
        draft.reply.add(plan.line)
        if plan.asks_llm or plan.waits:
            draft.task = asyncio.create_task(self._respond(draft, plan, self._ledger.state))
        else:
            draft.reply.finish()
        self.caller_waits(False)
        return draft.reply

    def say(self, line: str, *, ends: Ending | None = None) -> Reply:
        """A fixed line that answers no words of the caller's. It needs no commit."""
        plan = self._opening.plan if line == self.greeting else Plan("")
        said = _Open(Reply(text=line, done=not plan.waits, ends=ends or plan.ends))
        self._open[said.reply.id] = said
        if plan.waits:
            said.task = asyncio.create_task(self._respond(said, plan, self._ledger.state))
        self.commit(said.reply.id)
        return said.reply

    def commit(self, reply_id: int) -> None:
        draft = self._open[reply_id]
        if draft.plan:
            self._custody.recorder.caller_said(secret=draft.secret)
            self._take(draft.plan)
        draft.committed.set()
        self._if_made(draft)

    def discard(self, reply_id: int) -> None:
        draft = self._open.pop(reply_id)
        if draft.task:
            draft.task.cancel()
        draft.reply.finish()
        self._observe(draft)
        self.caller_waits(self._caller_waits)

    def heard(self, reply_id: int, text: str) -> None:
        """The caller heard this much of a committed reply, and will hear no more of it."""
        reply = self._open[reply_id].reply
        whole = reply.done and text == reply.text
        self.discard(reply_id)
        self.agent_said(text, cut_off=not whole)
        self._end(reply.ends if whole else None)

    def caller_said(self, text: str, *, keypad: bool = False) -> None:
        """Records a caller's turn that needs no reply, as in a transcript. An action that it agrees to runs."""
        self._take(self._plan(text, keypad), told=True)

    def caller_cut_off(self, text: str, *, keypad: bool = False) -> None:
        """Records words that the call's end kept from becoming a turn. They fill no slot and agree to nothing."""
        if text and not self.ended:
            # A turn is recorded once the caller has stopped, so this order tells the two apart.
            self._observer.speaking(True)
            self.memory.record(CallerSaid(self._plan(text, keypad).text))
            self._observer.speaking(False)

    def tool_ran(self, id: str, name: str, arguments: str, result: str) -> None:
        """Records a tool call that a transcript holds, without running it."""
        self.memory.record(ToolRan(id, name, self._ledger.clean(arguments), self._ledger.clean(result)))

    def agent_said(self, text: str, *, cut_off: bool = False) -> None:
        if text:
            said = AgentSaid(self._dialogue.redact_agent(self.form, text), cut_off)
            self._ledger.apply(self._runtime.director.agent_said(self._ledger.state, text, cut_off=cut_off))
            self.memory.record(said)

    def note(self, kind: NoteKind, text: str) -> None:
        self.memory.note([written(kind, self._ledger.clean(text))])

    def fill(self, name: str, value: object) -> None:
        events = self._dialogue.fill(self.form, name, value)
        if self._dialogue.fields[name].slot.sensitive:
            self._ledger.secrets[name] = str(value)
        self._ledger.apply(events)

    def report(self) -> Report:
        history, count = self.history, self._runtime.llm.limits.counter.text
        recent = history.turns[history.compacted.through :]
        summary = self.facts().current(
            extractive(history.compacted.summary, recent, "", _REPORT_TOKENS, count)
        )
        job = self._ledger.state.job
        return Report(self.slots, self.records, summary, outcome_of(job, self.ended), job.escalated)

    async def settle(self) -> None:
        """Lets background work finish, as a caller who speaks for long enough would."""
        await self._errands.finish()
        await self.memory.settle()

    def facts(self) -> Facts:
        return self._responder.facts(self._ledger.state, self._ledger.state)

    def open_text_slots(self) -> Mapping[str, str]:
        return self._dialogue.open_text_slots(self.form)

    def recorded(self, event: Event) -> None:
        self._ledger.note(event)

    def _rebuild(self, past: Sequence[Event]) -> None:
        self._opening.rebuild(past)
        self.resumed = True
        self.ended = next((each.how for each in past if isinstance(each, Ended)), None)

    def _end(self, how: Ending | None) -> None:
        if how:
            self.ended = how
            self.recorded(Ended(how))

    def _plan(self, text: str, keypad: bool = False) -> Plan:
        return self._runtime.director.caller_said(
            self._ledger.state, text, self._runtime.now(), keypad=keypad
        )

    def _take(self, plan: Plan, *, told: bool = False) -> None:
        self._observer.speaking(False)
        self._ledger.secrets |= plan.secrets
        self.memory.record(CallerSaid(plan.text))
        self._ledger.apply(plan.events)
        self._errands.follow_state(told=told)

    def _if_made(self, draft: _Open) -> None:
        if draft.reply.done and draft.committed.is_set():
            self._observe(draft)
            self.memory.replied(self._dialogue.redact_agent(self.form, draft.reply.text))
            self.caller_waits(False)

    def _observe(self, draft: _Open) -> None:
        if draft.reply.prompt and draft.committed.is_set() and not draft.observed:
            draft.observed = True
            self._observer.prompted(draft.reply.prompt)

    async def _respond(self, draft: _Open, plan: Plan, before: State) -> None:
        await self._responder.respond(draft.reply, plan, before, draft.committed)
        self._if_made(draft)
