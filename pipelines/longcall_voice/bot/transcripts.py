"""Gathers a speech-to-text service's transcripts into the words of each pause, as Whisper's stage gives them."""

import asyncio

from pipecat.frames.frames import (
    EagerTranscriptionFrame,
    Frame,
    InterimTranscriptionFrame,
    InterruptionFrame,
    ProposedUserStartedSpeakingFrame,
    ProposedUserStoppedSpeakingFrame,
    StartFrame,
    STTMetadataFrame,
    TranscriptionFrame,
    UserStartedSpeakingFrame,
    UserStoppedSpeakingFrame,
    VADParamsUpdateFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.services.stt_latency import DEFAULT_TTFS_P99

from longcall_voice.speech.vad import PARAMS
from longcall_voice.stages.frames import PauseFrame
from longcall_voice.stages.stage import ListeningStage, now

# A service closes its transcript at each pause, and reads scraps badly, so a pause is as long as Pipecat's.
_VAD = PARAMS.model_copy(update={"stop_secs": 0.3})
# Services state their delay from the end of speech, and this much of it passes before the VAD reports that.
_PAUSE_IN_STATED_DELAY = 0.2
# Seconds to wait, at the least, for any words at all, and for words that the service is known to be working on.
_WAIT_FOR_WORDS, _WAIT_FOR_PROMISED = 1.0, 4.0
# Lets a turn that was just ending end, so that its words are not given twice.
_WAIT_FOR_TURN = 0.05

_Words = TranscriptionFrame | InterimTranscriptionFrame | EagerTranscriptionFrame
_Turns = (
    InterruptionFrame
    | UserStartedSpeakingFrame
    | UserStoppedSpeakingFrame
    | ProposedUserStartedSpeakingFrame
    | ProposedUserStoppedSpeakingFrame
)


class TranscriptStage(ListeningStage):
    def __init__(self) -> None:
        super().__init__()
        self._delay = DEFAULT_TTFS_P99
        self._pieces: list[str] = []
        # How many of them the last settled PauseFrame covered.
        self._reported = 0
        # Words that the service has not made final. Empty, where it has only said that the caller is speaking.
        self._promised: str | None = None
        self._took_promised = False
        self._speaking = False
        self._fresh = False
        self._paused_at = 0.0
        self._settling: asyncio.Task[None] | None = None

    def passes_on(self, frame: Frame) -> bool:
        # Transcripts are not yet redacted, and every processor that passed one on might log it.
        return not isinstance(frame, _Words)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        # Some services take turns by themselves. Here the dialogue does, and playout decides what is cut off.
        if direction is FrameDirection.UPSTREAM or not isinstance(frame, _Turns):
            await super().process_frame(frame, direction)
        elif isinstance(frame, ProposedUserStartedSpeakingFrame | UserStartedSpeakingFrame):
            await self._promise(self._promised or "")

    async def handle(self, frame: Frame) -> None:
        match frame:
            case StartFrame():
                await self.push_frame(VADParamsUpdateFrame(_VAD), FrameDirection.UPSTREAM)
            case STTMetadataFrame():
                self._delay = frame.ttfs_p99_latency
            case VADUserStartedSpeakingFrame():
                self._speaking, self._fresh, self._took_promised = True, False, False
                self._stop_settling()
            case VADUserStoppedSpeakingFrame():
                self._speaking, self._paused_at = False, now() - _PAUSE_IN_STATED_DELAY
                await self._await_words()
            case TranscriptionFrame():
                await self._take(frame)
            case InterimTranscriptionFrame() | EagerTranscriptionFrame() if frame.text.strip():
                await self._promise(frame.text.strip())
            case UserStoppedSpeakingFrame():
                del self._pieces[: self._reported]
                self._reported = 0

    async def last_words(self) -> str:
        return " ".join(filter(None, [*self._pieces, self._promised]))

    async def _promise(self, text: str) -> None:
        if self._speaking or self._settling:
            self._promised = text
        if self._settling:
            self._settle_at(self._deadline())

    async def _take(self, frame: TranscriptionFrame) -> None:
        self._promised, text = None, frame.text.strip()
        if self._took_promised:
            self._took_promised = False
            return
        if text:
            self._pieces.append(text)
            self._fresh = True
        if self._settling and frame.finalized:
            self._settle_at(now())
        elif self._settling:
            await self._await_words()
        elif text and not self._speaking:
            # The words came late, or the VAD missed them. They get a pause of their own, and are not lost.
            self._paused_at = now() - _PAUSE_IN_STATED_DELAY
            self._settle_at(max(now() + _WAIT_FOR_TURN, 0 if frame.finalized else self._deadline()))
            await self.push_frame(VADUserStartedSpeakingFrame())
            await self.push_frame(VADUserStoppedSpeakingFrame())

    async def _await_words(self) -> None:
        """More may come, and meanwhile the reply is drafted on the words so far."""
        self._settle_at(self._deadline())
        if self._fresh and self._promised is None:
            await self.push_frame(PauseFrame(" ".join(self._pieces), settled=False))

    def _deadline(self) -> float:
        least = _WAIT_FOR_PROMISED if self._promised is not None else 0 if self._fresh else _WAIT_FOR_WORDS
        return self._paused_at + max(self._delay, least)

    def _settle_at(self, time: float) -> None:
        self._stop_settling()
        self._settling = self.spawn(self._settle(time))

    def _stop_settling(self) -> None:
        if self._settling:
            self._settling.cancel()
        self._settling = None

    async def _settle(self, time: float) -> None:
        await asyncio.sleep(time - now())
        if self._promised:
            self._pieces.append(self._promised)
            self._took_promised = True
        self._settling, self._promised, self._reported = None, None, len(self._pieces)
        await self.push_frame(PauseFrame(" ".join(self._pieces)))
