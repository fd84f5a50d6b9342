"""Plays an agent's transcripts, with replies from a server, the embedded model or a recording."""

import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, partial
from typing import Self

from longcall.agent import Agent
from longcall.errors import LongcallError
from longcall.llm.client import LLM, Outcome, Request
from longcall.llm.connection import connect, connect_fallback
from longcall.memory.knowledge import Knowledge
from longcall.replay.checking import refuse_unknown_names
from longcall.replay.playing import Played, Transcribe, play
from longcall.replay.recording import Recording, digest, place_of
from longcall.replay.relay import Model, Relay
from longcall.replay.steps import Transcript
from longcall.runtime import Runtime

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Replies:
    """With no LLM named: a transcript's recording if it has one, and else the embedded model."""

    llm_url: str | None = None
    llm_model: str | None = None
    context_window: int | None = None
    fallback_url: str | None = None
    fallback_model: str | None = None
    record: bool = False
    offline: bool = False

    @property
    def named(self) -> bool:
        return bool(self.llm_url or self.llm_model or self.fallback_url or self.fallback_model)


class Player:
    def __init__(
        self,
        agent: Agent,
        replies: Replies,
        *,
        today: date | None = None,
        transcribe: Transcribe | None = None,
    ) -> None:
        """`today` is for transcripts that name no day of their own."""
        if replies.offline and (replies.named or replies.record):
            raise LongcallError(
                "--offline asks no LLM; leave it out, or leave out --record and the LLM's options"
            )
        if replies.record and replies.fallback_url:
            raise LongcallError(
                "a recording holds one model's replies; leave out --fallback-url, or --record"
            )
        # Prompt tokens of the last play, those of background requests included.
        self.tokens_sent = 0
        self._agent = agent
        self._replies = replies
        self._today = today
        self._transcribe = transcribe
        self._stack = AsyncExitStack()
        self._llm: LLM | None = None
        self._fallback: LLM | None = None
        self._knowledge: Knowledge | None = None
        self._warn_once: Callable[[str], None] = cache(logger.warning)
        self._made: dict[str, Recording] = {}
        self._missed: str | None = None
        self._digest = ""
        self._strategy: str | None = None

    async def __aenter__(self) -> Self:
        second = connect_fallback(self._replies.fallback_url, self._replies.fallback_model)
        self._fallback = await self._stack.enter_async_context(second)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def check(self, transcripts: Sequence[Transcript]) -> None:
        """Finds mistakes before anything has run."""
        for transcript in transcripts:
            refuse_unknown_names(transcript, self._agent)

    async def play(
        self, transcript: Transcript, *, strategy: str | None = None, measure: bool = False
    ) -> Played:
        self.check([transcript])
        agent, self._missed, self._strategy = self._agent, None, strategy
        if strategy:
            agent = agent.model_copy(
                update={"memory": agent.memory.model_copy(update={"strategy": strategy})}
            )
        relay, recording = await self._relay(transcript.source)
        today = transcript.today or self._today or (recording.today if recording else None)
        fallback = (
            Relay(Model.of(second), second.stream, second.limits) if (second := self._fallback) else None
        )
        runtime = await Runtime.using(
            agent,
            relay,
            fallback=fallback,
            today=today,
            live=False,
            knowledge=self._knowledge,
            warn=self._warn_once,
        )
        self._knowledge = runtime.knowledge
        self._digest = digest(agent.instructions, runtime.knowledge.text, runtime.toolbox.schemas)
        try:
            played = await play(
                runtime,
                transcript.steps,
                caller_number=transcript.caller_number,
                transcribe=self._transcribe,
                measure=measure,
            )
        except LongcallError as error:
            raise LongcallError(f"{transcript.name}, {error}") from error
        # A background request that fails is passed over, which would make this another call than the one recorded.
        if self._missed:
            raise LongcallError(f"{transcript.name}, in a summary or extraction: {self._missed}")
        if recording and self._replies.record:
            recording.agent = self._digest
            recording.save(transcript.source)
        self.tokens_sent = relay.tokens_sent + (fallback.tokens_sent if fallback else 0)
        return played

    async def _relay(self, source: str) -> tuple[Relay, Recording | None]:
        replies = self._replies
        llm = await self._connected() if replies.named else None
        model = Model.of(llm) if llm else Model.default(replies.context_window)
        if replies.record:
            fresh = Recording(model=model, today=self._today or datetime.now(self._agent.zone).date())
            made = self._made.setdefault(source, fresh)
            return Relay(made.model, partial(self._recorded, made)), made
        if llm:
            return Relay(model, llm.stream, llm.limits), None
        recording = Recording.beside(source)
        if recording and replies.context_window not in (None, recording.model.window):
            raise LongcallError(
                f"{place_of(source)} was made with a window of {recording.model.window}; "
                "leave out --context-window, or make it again with --record"
            )
        if recording or replies.offline:
            return Relay(
                recording.model if recording else model, partial(self._offline, source, recording)
            ), recording
        return Relay(model, self._live), None

    async def _connected(self) -> LLM:
        if not self._llm:
            replies = self._replies
            self._llm = await self._stack.enter_async_context(
                connect(
                    replies.llm_url, replies.llm_model, replies.context_window, self._agent.memory.tokenizer
                )
            )
        return self._llm

    async def _live(self, request: Request, outcome: Outcome) -> AsyncGenerator[str]:
        async with aclosing((await self._connected()).stream(request, outcome)) as chunks:
            async for chunk in chunks:
                yield chunk

    def _recorded(self, recording: Recording, request: Request, outcome: Outcome) -> AsyncGenerator[str]:
        if recording.holds(request):
            return recording.played(request, outcome)
        return recording.taken(self._live, request, outcome)

    def _offline(
        self, source: str, recording: Recording | None, request: Request, outcome: Outcome
    ) -> AsyncGenerator[str]:
        if recording and recording.holds(request):
            return recording.played(request, outcome)
        if not recording:
            cause = f"this needs the LLM, and there is no recording {place_of(source)}"
        elif recording.agent != self._digest:
            cause = f"{place_of(source)} is stale, because the agent's instructions, knowledge or tools have changed"
        elif self._strategy not in (None, self._agent.memory.strategy):
            cause = f"{place_of(source)} has no reply to this prompt of the {self._strategy} strategy"
        else:
            cause = (
                f"{place_of(source)} is stale, because the prompt here has changed "
                "(by the transcript, its day, the agent's settings or a function's result)"
            )
        options = "--compare --record" if self._strategy else "--record"
        self._missed = f"{cause}; record it with `longcall replay AGENT {source} {options} --llm-url URL`"
        raise LongcallError(self._missed)
