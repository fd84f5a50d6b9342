"""Transcribes at each pause, before anyone knows whether the turn is over."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import Any

import numpy as np
from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    UserStoppedSpeakingFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)

from longcall_voice.speech.models import SpeechModels
from longcall_voice.speech.scheduler import TRANSCRIPT, UNHURRIED, Slack
from longcall_voice.speech.sound import Samples, from_bytes
from longcall_voice.stages.frames import PauseFrame
from longcall_voice.stages.stage import MODEL_SECONDS, ListeningStage

logger = logging.getLogger(__name__)

_LEAD_IN = 0.4  # the VAD reports speech some way into it
# A turn is transcribed again from its start at each pause, since Whisper does better on whole sentences.
# Past this length a pause settles a piece for good, so that the last piece of a long turn is short.
_SETTLE_AFTER = 5.0
_LONGEST_PIECE = 14.0
# How long the end of a call may wait for its last words.
_LAST_WORDS_SECONDS = 2.0

# On a crowded machine, a pause must last this much longer before it is worth transcribing.
_LONGER_PAUSE = 0.15

# The words, or None when Whisper failed.
_Job = asyncio.Task[str | None]


class WhisperStage(ListeningStage):
    def __init__(self, models: SpeechModels, vocabulary: Callable[[], str]) -> None:
        super().__init__()
        self._models = models
        self._vocabulary = vocabulary
        self._rate = 0
        self._speaking = False
        self._quiet = bytearray()
        self._piece = bytearray()
        self._settled: dict[_Job, bytearray] = {}
        # The work for this pause, which is dropped if the caller goes on.
        self._speculation: list[asyncio.Task[Any]] = []
        # The settled pieces and the bytes of the open one that the last PauseFrame covered.
        self._reported = (0, 0)

    async def handle(self, frame: Frame) -> None:
        match frame:
            case InputAudioRawFrame():
                self._rate = frame.sample_rate
                self._hear(frame.audio)
            case VADUserStartedSpeakingFrame():
                self._speaking = True
                for task in self._speculation:
                    task.cancel()
                self._piece += self._quiet
                self._quiet.clear()
            case VADUserStoppedSpeakingFrame():
                self._speaking = False
                if len(self._piece) > self._size(_SETTLE_AFTER):
                    self._settle(len(self._piece))
                latest = self._transcribe(self._piece, awaited=True)
                self._speculation = [
                    latest,
                    self.spawn(self._report([*self._settled, latest], len(self._piece))),
                ]
            case UserStoppedSpeakingFrame():
                pieces, size = self._reported
                self._settled = dict(list(self._settled.items())[pieces:])
                del self._piece[:size]
                self._reported = (0, 0)

    async def last_words(self) -> str:
        if self._reported == (len(self._settled), len(self._piece)):
            return ""
        pieces: list[str | None] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_WORDS_SECONDS):
                for job, audio in [*self._settled.items(), (None, self._piece)]:
                    # The stage's tasks have ended with the call.
                    done = job.result() if job and job.done() and not job.cancelled() else None
                    pieces.append(done or await self._words_in(from_bytes(bytes(audio)), lambda: UNHURRIED))
        # Nothing after a gap: the missing words may be those that mark a value as sensitive.
        return " ".join(filter(None, takewhile(lambda piece: piece is not None, pieces)))

    def _hear(self, audio: bytes) -> None:
        if not self._speaking:
            self._quiet += audio
            del self._quiet[: -self._size(_LEAD_IN)]
            return
        self._piece += audio
        if len(self._piece) > self._size(_LONGEST_PIECE):
            # No pause came, so cut at the quietest 50 ms of the last three seconds.
            step, steps = self._size(0.05), 60
            tail = np.abs(from_bytes(self._piece[-step * steps :]).astype(np.int32)).reshape(steps, -1)
            self._settle(len(self._piece) - step * (steps - int(tail.sum(axis=1).argmin())))

    def _settle(self, size: int) -> None:
        audio = self._piece[:size]
        self._settled[self._transcribe(audio, awaited=False)] = audio
        del self._piece[:size]

    def _transcribe(self, audio: bytearray, *, awaited: bool) -> _Job:
        samples = from_bytes(bytes(audio))

        def slack() -> float:
            return UNHURRIED if self._speaking else TRANSCRIPT

        async def run() -> str | None:
            if samples.size and awaited and self._models.crowded:
                await asyncio.sleep(_LONGER_PAUSE)
            return await self._words_in(samples, slack)

        return self.spawn(run())

    async def _words_in(self, samples: Samples, slack: Slack) -> str | None:
        if not samples.size:
            return ""
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                return await self._models.transcribe(samples, self._rate, self._vocabulary(), slack)
        except Exception as error:
            logger.error("speech-to-text failed with %s; the caller is asked again", type(error).__name__)
            return None

    async def _report(self, jobs: list[_Job], size: int) -> None:
        pieces = [await asyncio.shield(job) for job in jobs]
        self._reported = (len(jobs) - 1, size)
        failed = None in pieces
        await self.push_frame(PauseFrame("" if failed else " ".join(filter(None, pieces)), failed=failed))

    def _size(self, seconds: float) -> int:
        return int(seconds * self._rate) * 2
