"""A browser's conversation, spoken or typed, for as long as one connection lasts."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from longcall.conversation import Conversation, Event
from longcall.job.settings import Ending
from longcall.languages import spoken_lines
from longcall.ledger import CallResumed
from longcall.memory.history import AgentSaid, CallerSaid
from longcall.reply import Reply
from longcall.store.entries import entry_of
from longcall_voice.channels.browser_socket import Line, Problem, Text
from longcall_voice.channels.webrtc import Peer, PeerTransport
from longcall_voice.stages.frames import TypedFrame, TypingFrame

_IDLE_SECONDS = 600
_MOST_UNANSWERED = 20
_WIND_DOWN_SECONDS = 3


async def first_of(*works: Coroutine[Any, Any, object]) -> None:
    """Runs them until one returns or raises."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


class Talk:
    def __init__(self, line: Line, conversation: Conversation, *, operator: bool) -> None:
        self.hung_up = False
        self._line = line
        self._conversation = conversation
        self._operator = operator
        self._typed: asyncio.Queue[str] = asyncio.Queue(_MOST_UNANSWERED)
        self._answering = False
        self._captioning: asyncio.Task[None] | None = None
        if operator:
            self._send_entries(_since_opening(conversation.events))
        conversation.listeners.append(self._tell)

    async def by_keyboard(self) -> None:
        try:
            async with asyncio.timeout(self._conversation.seconds_allowed):
                await first_of(self._listen(self._typing), self._answer_typed())
        except TimeoutError:
            await self._say(spoken_lines(self._conversation.agent)["too_long"], "hang_up")
        finally:
            self._keep_unanswered()

    async def by_voice(self, peer: Peer, speak: Callable[[PeerTransport], Coroutine[Any, Any, None]]) -> None:
        transport = PeerTransport(peer, self._caption)
        speaking, typing = asyncio.create_task(speak(transport)), asyncio.Event()
        try:
            await first_of(
                self._listen(typing.set),
                _pass_on_typing(transport, typing),
                self._pass_on_typed(transport),
                peer.lost.wait(),
                asyncio.wait([speaking]),
            )
        finally:
            # The pipeline ends in good order when its peer goes, and records how much the caller heard.
            await peer.disconnect()  # type: ignore[no-untyped-call]
            self._caption(None)
            with suppress(TimeoutError):
                await asyncio.wait_for(speaking, _WIND_DOWN_SECONDS)
            self._keep_unanswered()

    def _keep_unanswered(self) -> None:
        self._conversation.caller_cut_off(
            " ".join(self._typed.get_nowait() for _ in range(self._typed.qsize()))
        )

    async def _listen(self, on_typing: Callable[[], None]) -> None:
        while (message := await self._line.receive()).type != "bye":
            if message.type == "typing":
                on_typing()
            elif not isinstance(message, Text):
                raise Problem("bad_message", f'"{message.type}" cannot be sent once a call has started.')
            elif self._typed.full():
                raise Problem("bad_message", f"More than {_MOST_UNANSWERED} messages were awaiting a reply.")
            elif message.text:
                self._typed.put_nowait(message.text)
        self.hung_up = True

    def _typing(self) -> None:
        if not self._answering:
            self._conversation.caller_started()

    async def _answer_typed(self) -> None:
        await self._say(self._conversation.greeting)
        while not self._conversation.ended:
            early = not self._typed.empty()
            try:
                text = await asyncio.wait_for(self._typed.get(), _IDLE_SECONDS)
            except TimeoutError:
                raise Problem("idle") from None
            self._answering = True
            await self._conversation.reply(text, self._saying(), early=early)
            self._answering = False

    async def _say(self, line: str, ends: Ending | None = None) -> None:
        reply = self._conversation.say(line, ends=ends)
        await self._show(reply)
        self._conversation.heard(reply.id, reply.text)

    async def _show(self, reply: Reply) -> None:
        add = self._saying()
        async for chunk in reply:
            add(chunk)

    async def _pass_on_typed(self, transport: PeerTransport) -> None:
        await transport.started.wait()
        while True:
            await transport.input().push_frame(TypedFrame(await self._typed.get()))

    def _saying(self) -> Callable[[str], None]:
        chunks: list[str] = []

        def add(chunk: str) -> None:
            chunks.append(chunk)
            self._line.send("saying", text="".join(chunks))

        return add

    def _caption(self, reply: Reply | None) -> None:
        if self._captioning:
            self._captioning.cancel()
        self._captioning = asyncio.create_task(self._show(reply)) if reply else None

    def _tell(self, event: Event) -> None:
        if isinstance(event, AgentSaid):
            self._caption(None)
        if isinstance(event, CallerSaid | AgentSaid):
            self._line.send(
                "said", who="agent" if isinstance(event, AgentSaid) else "caller", text=event.text
            )
        if self._operator:
            self._send_entries([event])

    def _send_entries(self, newest: Sequence[Event]) -> None:
        now, first = time.time(), self._conversation.seq - len(newest) + 1
        entries = [entry_of(event, seq, now) for seq, event in enumerate(newest, first)]
        self._line.send("entries", entries=entries, now=now)


async def _pass_on_typing(transport: PeerTransport, typing: asyncio.Event) -> None:
    await transport.started.wait()
    while await typing.wait():
        typing.clear()
        await transport.input().push_frame(TypingFrame())


def _since_opening(events: Sequence[Event]) -> Sequence[Event]:
    """The browser of a resumed call has the rest."""
    return events[max((at for at, each in enumerate(events) if isinstance(each, CallResumed)), default=0) :]
