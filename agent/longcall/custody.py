"""A call's ties to the store: taking it, and then leaving it for another worker or ending it, once."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from longcall.errands import Errands
from longcall.hooks import Report
from longcall.ledger import REPLY_SECONDS, Event, Ledger
from longcall.observations import Trouble
from longcall.runtime import Runtime
from longcall.store.recorder import Recorder

if TYPE_CHECKING:
    from longcall.store.store import Store


class Custody:
    def __init__(
        self,
        runtime: Runtime,
        ledger: Ledger,
        errands: Errands,
        report: Callable[[], Report],
        store: "Store | None",
        channel: str,
    ) -> None:
        self._ledger, self._errands, self._report, self._store = ledger, errands, report, store
        self._journal = ledger.journal = store.journal(runtime, errands.origin, channel) if store else None
        self._usual_number = runtime.agent.transfer or ""
        self._transfer: asyncio.Task[str] | None = None
        self.superseded = self._journal.superseded if self._journal else asyncio.Event()
        self.suspended = False
        self.recorder = Recorder(
            self._journal.add_audio if store and self._journal and store.records_audio else None,
            careful=any(slot.sensitive for slot in runtime.agent.slots.values()),
        )

    async def take(self, *, resume: bool | None) -> list[Event]:
        """The call's past, if it has one."""
        past: list[Event] = []
        if self._store and (journal := self._journal):
            past = await self._store.take(journal, resume=resume)
            journal.on_trouble = lambda: self._ledger.note(Trouble("store"))
            self._ledger.seq = journal.next_seq - 1
            # A resumed call keeps its numbers, whatever the new channel knows.
            self._errands.origin = replace(self._errands.origin, **journal.phone_numbers)
        state = self._ledger.state
        self._ledger.state = replace(state, form=replace(state.form, caller_id=self._errands.origin.caller))
        return past

    @property
    def age(self) -> float:
        return self._journal.age if self._journal else 0.0

    async def transfer_number(self) -> str:
        await self._ledger.stored()
        if self.superseded.is_set():
            return self._usual_number
        self._transfer = self._transfer or asyncio.create_task(self._errands.transfer_hook(self._report))
        number = await asyncio.shield(self._transfer)
        if self._journal and self._journal.row.get("transfer_to") != number:
            self._journal.change(transfer_to=number)
            await self._journal.stored(REPLY_SECONDS)
        return number

    async def give_up(self, ended: str | None) -> None:
        self.recorder.close()
        if ended == "transfer":
            await self.transfer_number()
        if not self._journal:
            await self.end_hook()
        elif self.suspended and not ended:
            await self._journal.leave()
        else:
            await self._journal.finish(self._report(), self.end_hook)

    async def end_hook(self) -> None:
        await self._errands.end_hook(self._report)

    def drop(self) -> None:
        """Stops the heartbeat, so that a call whose opening or closing failed is closed by someone else."""
        if self._journal:
            self._journal.close()
