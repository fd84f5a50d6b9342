"""Runs the user's functions for one call: actions, tools, hooks and the suppliers of choices.

A function that has started is never cancelled, and its result is always recorded.
"""

import asyncio
import json
import logging
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import replace
from typing import Any
from uuid import uuid4

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from longcall.hooks import Report, Start, number_to_dial
from longcall.job.results import Result
from longcall.job.speech import line
from longcall.job.state import Untold, WorkBegun
from longcall.ledger import Ledger, ToolBegun
from longcall.llm.client import ToolCall
from longcall.memory.history import ToolRan
from longcall.memory.memory import Memory
from longcall.observations import Trouble
from longcall.reply import Reply
from longcall.runtime import Runtime
from longcall.texts import texts
from longcall.tools.call import Call, Refused, own_parameters, run_function
from longcall.tools.pruning import as_text, error_line
from longcall.tools.toolbox import Ran, Workbench, kept_by
from longcall.tools.writes import idempotency_key

logger = logging.getLogger(__name__)

HOLDING_AFTER_SECONDS = 1.0


class Errands:
    def __init__(self, runtime: Runtime, ledger: Ledger, memory: Memory, origin: Call) -> None:
        """`origin` holds what is known of the call before it starts."""
        self._runtime = runtime
        self._ledger = ledger
        self._memory = memory
        self.origin = origin
        self._bench = Workbench(ledger.clean)
        # Each task, and whether a reply must wait for it.
        self._tasks: dict[asyncio.Task[None], bool] = {}
        self._supplied_for: object = None

    async def start_hook(self, fill: Callable[[str, object], None]) -> Mapping[str, Any]:
        """Gives its variables. A hook that fails costs the call its head start, and no more."""
        if not (hook := self._runtime.director.catalogue.hooks.get("start")):
            return {}
        try:
            given = await run_function(hook, call := self._call()) or Start()
            start = Start(**given) if isinstance(given, Mapping) else given
            slots, variables = dict(start.slots), dict(start.variables)
        except Exception as error:
            self._failed("hooks.start, which should return Start(slots, variables),", error)
            return {}
        for name, value in slots.items():
            try:
                if value is not None and value != "":
                    fill(name, value)
            except ValueError as error:
                logger.warning("hooks.start: %s", error)
        # Only now is it known which values are sensitive.
        self._take_from(call)
        return variables

    async def transfer_hook(self, report: Callable[[], Report]) -> str:
        given = None
        if hook := self._runtime.director.catalogue.hooks.get("transfer"):
            try:
                given = await run_function(hook, self._call(), report())
            except Exception as error:
                self._failed("hooks.transfer", error)
        return number_to_dial(given, self._runtime.agent.transfer or "")

    async def end_hook(self, report: Callable[[], Report]) -> None:
        if hook := self._runtime.director.catalogue.hooks.get("end"):
            try:
                await run_function(hook, self._call(), report())
            except Exception as error:
                self._failed("hooks.end", error)

    def follow_state(self, *, told: bool = False) -> None:
        """Starts what the state calls for. With `told`, other words stand in for those of the result."""
        if self._ledger.state.job.running and not any(
            task.get_name() == "work" and not task.done() for task in self._tasks
        ):
            self._start(self._work(told=told), awaited=True).set_name("work")
        self._supply_choices()

    async def run_tool(self, asked: ToolCall, reply: Reply) -> None:
        tool = self._runtime.toolbox.tools.get(asked.name)
        self._start(self._tool(asked, reply), awaited=True)
        await self.wait(reply, tool.options.holding if tool else None)

    def tool_lost(self, begun: ToolBegun, result: str) -> None:
        self._memory.record(
            ToolRan(uuid4().hex[:9], begun.name, json.dumps(begun.arguments), result, failed=True)
        )

    async def wait(self, reply: Reply, holding: str | None = None) -> None:
        """For what a reply depends on. When that is slow, the caller hears a holding line, once."""
        if not (running := [task for task, awaited in self._tasks.items() if awaited]):
            return
        _, slow = await asyncio.wait(running, timeout=HOLDING_AFTER_SECONDS)
        if slow:
            # Without a listener it would only make results depend on the clock.
            if self._runtime.live and not reply.text and holding != "":
                # The space lets speech know that the sentence is whole.
                reply.add(f"{holding or self._runtime.lines['holding']} ")
            await asyncio.wait(slow)

    async def finish(self) -> None:
        while self._tasks:
            await asyncio.wait(list(self._tasks))

    def _failed(self, what: str, error: Exception) -> None:
        """The error's own text may hold a caller's words."""
        logger.warning("%s raised %s", what, type(error).__name__)
        self._ledger.note(Trouble("function"))

    def _call(self) -> Call:
        state = self._ledger.state
        records: dict[str, dict[str, Mapping[str, Any]]] = {}
        for record in state.job.records.values():
            records.setdefault(record.kind, {})[record.id] = dict(record.fields)
        slots = self._runtime.dialogue.revealed(state.form)
        now, verified = self._runtime.now(), state.job.verified
        return replace(
            self.origin, slots=slots, now=now, records=records, verified=verified, notes=[], kept=[]
        )

    def _take_from(self, call: Call) -> None:
        self._ledger.apply(kept_by(call, self._bench, self._ledger.state.job))
        self._take_notes(call)

    def _take_notes(self, call: Call) -> None:
        self._memory.note(replace(note, text=self._ledger.clean(note.text)) for note in call.notes)

    async def _work(self, *, told: bool) -> None:
        ledger, director = self._ledger, self._runtime.director
        while work := ledger.state.job.running:
            if work.step == "act" and not await ledger.may_act():
                ledger.apply(director.work_declined(ledger.state, self._runtime.now()))
                continue
            result = await self._attempt(work, call := self._call())
            self._bench.cache.clear()
            whole = as_text(str(result.refusal) if result.refusal else result.value)
            try:
                ended = director.work_ended(ledger.state, result, whole, self._runtime.now())
            except Exception as error:
                # Work that has not ended would be run again at the next turn.
                self._failed("taking a function's result", error)
                ended = director.work_ended(ledger.state, Result(failed=True), whole, self._runtime.now())
            ledger.apply(ended)
            self._take_from(call)
            await ledger.stored()
        if told:
            ledger.apply([Untold()])
        self._supply_choices()

    async def _attempt(self, work: WorkBegun, call: Call) -> Result:
        catalogue, job, clean = self._runtime.director.catalogue, self._ledger.state.job, self._ledger.clean
        deed = catalogue.deeds[job.task.action]
        function = {
            "verify": catalogue.verifier,
            "find": catalogue.finders.get(deed.kind),
            "act": deed.function,
        }[work.step]
        assert function is not None
        values: dict[str, Any] = {
            name: self._ledger.secrets.get(name, value) for name, value in work.values.items()
        }
        if record := job.records.get(job.task.target):
            values["record"] = {"id": record.id, **record.fields}
        call.idempotency_key = idempotency_key(
            call.id, deed.name, work.values, job.task.target, len(job.done)
        )
        try:
            given = {name: values[name] for name in own_parameters(function) if name in values}
            return Result(
                clean(to_jsonable_python(await run_function(function, call, **given), fallback=str))
            )
        except Refused as refusal:
            return Result(
                refusal=Refused(
                    clean(str(refusal)),
                    slot=refusal.slot,
                    offer=to_jsonable_python(refusal.offer, fallback=str),
                )
            )
        except Exception as error:
            self._failed(f"the function {function.__name__}", error)
            return Result(type(error).__name__, failed=True)

    async def _tool(self, asked: ToolCall, reply: Reply) -> None:
        call, arguments, turn = self._call(), asked.arguments.strip() or "{}", len(self._memory.history.turns)
        if obstacle := await self._obstacle(asked.name, arguments, turn, reply):
            ran = Ran(error_line(obstacle), failed=True)
        else:
            job = self._ledger.state.job
            ran = await self._runtime.toolbox.run(asked.name, arguments, call, self._bench, job, turn)
        try:
            json.loads(arguments)
        except ValueError:
            arguments = "{}"  # servers refuse a history that holds broken JSON
        self._memory.record(
            ToolRan(
                asked.id or uuid4().hex[:9],
                asked.name,
                arguments,
                ran.result,
                ran.whole,
                ran.brief,
                ran.failed,
            )
        )
        self._ledger.apply(ran.events)
        if ran.raised:
            self._ledger.note(Trouble("function"))
        self._take_notes(call)
        if call.ends and not ran.failed and (call.ends == "hang_up" or self._runtime.agent.transfer):
            reply.ends = call.ends
        await self._ledger.stored()

    async def _obstacle(self, name: str, arguments: str, turn: int, reply: Reply) -> str:
        """Why a tool with a side effect must not run, if anything stops it."""
        tool = self._runtime.toolbox.tools.get(name)
        if not tool or tool.options.reads:
            return ""
        try:
            given = tool.arguments.model_validate_json(arguments)
        except ValidationError:
            return ""  # the toolbox refuses it, and says why
        self._ledger.note(ToolBegun(name, given.model_dump(mode="json"), turn))
        if not await self._ledger.may_act():
            return line("not_recorded")
        return "" if await reply.goes_on() else texts("model")["tool_interrupted"]

    def _supply_choices(self) -> None:
        dialogue, ledger = self._runtime.dialogue, self._ledger

        def basis() -> object:
            return (
                dialogue.values(ledger.state.form, current=True),
                ledger.state.job.ended,
                ledger.state.job.task.target,
            )

        async def supply(name: str, supplier: Callable[..., Any], call: Call, asked_for: object) -> None:
            try:
                choices = await run_function(supplier, call, dict(call.slots))
                if asked_for == basis():
                    ledger.apply(dialogue.offer(name, choices))
            except Exception as error:
                self._failed(f"the function that gives the choices for {name}", error)

        if (suppliers := dialogue.choice_suppliers()) and self._supplied_for != (now := basis()):
            self._supplied_for = now
            for name, supplier in suppliers.items():
                self._start(supply(name, supplier, self._call(), now), awaited=False)

    def _start(self, work: Coroutine[Any, Any, None], *, awaited: bool) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks[task] = awaited
        task.add_done_callback(self._tasks.pop)
        return task
