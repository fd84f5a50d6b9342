"""The dialogue manager's stage: turns pauses, barge-ins and key presses into calls on the `Conversation`."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from pipecat.frames.frames import (
    EndWorkerFrame,
    Frame,
    InputAudioRawFrame,
    InputDTMFFrame,
    StartFrame,
    UserStoppedSpeakingFrame,
    VADUserStartedSpeakingFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.processors.frame_processor import FrameDirection

from longcall.conversation import Conversation
from longcall.languages import spoken_lines
from longcall.observations import Trouble, TurnTimed
from longcall.reply import Reply
from longcall_voice.stages.company import Company
from longcall_voice.stages.frames import (
    BegunFrame,
    DraftFrame,
    DropFrame,
    PauseFrame,
    PlayedFrame,
    PlayFrame,
    TypedFrame,
    TypingFrame,
)
from longcall_voice.stages.interruptions import goes_on_despite
from longcall_voice.stages.patience import Patience
from longcall_voice.stages.stage import Stage, now
from longcall_voice.stages.track import Track

logger = logging.getLogger(__name__)

_KEYPAD_SECONDS = 3.0
_MOST_KEYS = 64
_STEPS = ("pause", "transcript", "first_token", "first_phrase", "first_audio")
_FROM_CALLER = (
    VADUserStartedSpeakingFrame
    | VADUserStoppedSpeakingFrame
    | PauseFrame
    | UserStoppedSpeakingFrame
    | TypedFrame
    | TypingFrame
    | InputDTMFFrame
)
_ENDS_WAIT_FOR_WORDS = VADUserStartedSpeakingFrame | PauseFrame | UserStoppedSpeakingFrame


class DialogueStage(Stage):
    def __init__(
        self,
        conversation: Conversation,
        greeting: str,
        rate: int,
        last_words: Callable[[], Awaitable[str]],
        *,
        greets_at: type[Frame] = StartFrame,
        echoes: Callable[[], bool] = lambda: False,
    ) -> None:
        """The call begins at the first frame of the type `greets_at`."""
        super().__init__()
        self._conversation = conversation
        self._greeting = greeting
        self._rate = rate
        self._last_words = last_words
        self._echoes = echoes
        self._greets_at: type[Frame] | None = greets_at
        self._lines = spoken_lines(conversation.agent)
        self._patience = Patience(conversation.agent.call, self._lines)
        self._company = Company(self, self._lines["holding"], rate)
        self._draft: Track | None = None
        self._playing: Track | None = None
        # What the caller has said, as of their last pause, and keyed, that is not yet a turn.
        self._words = self._keys = ""
        self._pause_times: dict[str, float] = {}
        self._key_timer: asyncio.Task[None] | None = None
        self._silence_timer: asyncio.Task[None] | None = None
        self._silent_since = 0.0
        self._caller_speaks = self._closing = False
        # A step may wait for the store, so frames and timers take their steps one at a time.
        self._step = asyncio.Lock()

    def finished(self, text: str) -> bool | None:
        """Whether the dialogue takes these words for a whole turn. None when it cannot tell."""
        if self._goes_on_despite(text):
            return True
        return self._conversation.finished(text) if text else None

    def passes_on(self, frame: Frame) -> bool:
        return not isinstance(frame, _FROM_CALLER if self._closing else InputDTMFFrame | TypedFrame) and (
            not isinstance(frame, InputAudioRawFrame)
        )

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        async with self._step:
            await super().process_frame(frame, direction)

    async def handle(self, frame: Frame) -> None:
        if self._greets_at and isinstance(frame, self._greets_at):
            self._greets_at = None
            await self._begin()
        if self._closing and isinstance(frame, _FROM_CALLER):
            return
        if isinstance(frame, _ENDS_WAIT_FOR_WORDS):
            await self._company.stop()
        match frame:
            case VADUserStartedSpeakingFrame():
                self._caller_speaks = True
                if self._playing:
                    self._playing.reply.pause()
                await self._caller_started()
            case VADUserStoppedSpeakingFrame():
                self._pause_times = {"silence": now() - frame.stop_secs, "pause": now()}
                self._conversation.caller_waits()
                self._company.start()
            case PauseFrame(failed=True):
                self._conversation.recorded(Trouble("speech_to_text"))
            case PauseFrame(text=text) if text and not self._goes_on_despite(text):
                if not (self._draft and text == self._words):
                    await self._answer(text, times=self._pause_times | {"transcript": now()})
            case UserStoppedSpeakingFrame():
                self._caller_speaks = False
                await self._end_turn()
            case TypedFrame(text=text):
                await self._caller_started()
                await self._answer(text)
                await self._end_turn()
                self._patience.caller_types()
            case TypingFrame():
                self._patience.caller_types()
                self._silent_since = now()
                if self._silence_timer:
                    await self._say(None)
            case InputDTMFFrame():
                await self._press(frame.button.value)
            case BegunFrame(track=track) if "silence" in track.times:
                self._conversation.recorded(_timed(track))
            case PlayedFrame(track=track) if track is self._playing:
                await self._played(track)

    async def cleanup(self) -> None:
        played = ""
        if track := self._playing:
            self._conversation.heard(track.reply.id, played := track.heard(now()))
        try:
            await super().cleanup()
            words = "" if self._closing else await self._last_words()
            if not (track and self._passes_over(words, track, played)):
                self._words = max(words, self._words, key=len)
        finally:
            self._cut_off()

    async def _begin(self) -> None:
        self._after(self._conversation.seconds_allowed, partial(self._close, "too_long"))
        self._silent_since = now()
        await self._say(self._greeting)

    def _after(self, seconds: float, step: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        async def run() -> None:
            await asyncio.sleep(seconds)
            async with self._step:
                await step()

        return self.spawn(run())

    async def _caller_started(self) -> None:
        self._stop_waiting()
        await self._discard_draft()
        self._conversation.caller_started()

    def _goes_on_despite(self, text: str) -> bool:
        track = self._playing
        return track is not None and self._passes_over(text, track, track.heard(now()))

    def _passes_over(self, text: str, track: Track, played: str) -> bool:
        return goes_on_despite(text, played, echoes=self._echoes(), last=bool(track.reply.ends))

    def _cut_off(self) -> None:
        self._conversation.caller_cut_off(self._keys, keypad=True)
        self._conversation.caller_cut_off(self._words)
        self._drop_keys()
        self._words = ""

    async def _answer(
        self, text: str, *, keypad: bool = False, times: dict[str, float] | None = None
    ) -> None:
        await self._discard_draft()
        await self._stop_playing()
        if self._closing:
            return
        self._drop_keys()  # the caller has given up on them
        self._words = text
        self._draft = await self._make(self._conversation.draft(text, keypad=keypad))
        self._draft.times |= times or {}

    async def _end_turn(self) -> None:
        self._conversation.caller_waits(False)
        words, self._words = self._words, ""
        if draft := self._draft:
            self._draft = None
            self._patience.caller_said(words)
            self._conversation.commit(draft.reply.id)
            await self._conversation.stored()
            await self._play(draft)
        elif self._playing:
            await self._play(self._playing)
        elif not (self._closing or self._key_timer):
            await self._say(self._patience.after_noise())

    async def _played(self, track: Track) -> None:
        await self._stop_playing()
        self._silent_since, apology = now(), self._lines["trouble"]
        if track.broken:
            self._conversation.recorded(Trouble("text_to_speech"))
        if track.broken and self._closing:
            await self.push_frame(EndWorkerFrame())
        elif not self._closing:
            await self._say(apology if track.broken and track.reply.text != apology else None)

    async def _say(self, line: str | None) -> None:
        """With no line, waits for the caller, unless their turn has begun already."""
        self._stop_waiting()
        if line:
            await self._play(await self._make(self._conversation.say(line)))
        elif not (self._caller_speaks or self._key_timer):
            seconds = self._silent_since + self._patience.seconds - now()
            self._silence_timer = self._after(seconds, self._prompt_after_silence)

    def _stop_waiting(self) -> None:
        if timer := self._silence_timer:
            self._silence_timer = None
            timer.cancel()

    async def _prompt_after_silence(self) -> None:
        self._silence_timer = None
        if line := self._patience.after_silence(self._conversation.history):
            await self._say(line)
        else:
            await self._close("silence_goodbye")

    async def _close(self, why: str) -> None:
        """These last words cannot be interrupted."""
        if self._closing:
            return
        self._closing = True
        self._stop_waiting()
        self._cut_off()
        await self._discard_draft()
        await self._stop_playing()
        self._conversation.caller_waits(False)
        if not self._conversation.ended:
            await self._play(await self._make(self._conversation.say(self._lines[why], ends="hang_up")))

    async def _make(self, reply: Reply) -> Track:
        track = Track(reply, self._rate)
        await self.push_frame(DraftFrame(track))
        return track

    async def _play(self, track: Track) -> None:
        await self._company.stop()
        self._playing = track
        track.reply.pause(False)
        await self.push_frame(PlayFrame(track))

    async def _discard_draft(self) -> None:
        if draft := self._draft:
            self._draft = None
            self._conversation.discard(draft.reply.id)
            await self.push_frame(DropFrame(draft))

    async def _stop_playing(self) -> None:
        if track := self._playing:
            self._playing = None
            self._conversation.heard(track.reply.id, track.heard(now()))
            await self.push_frame(DropFrame(track))
            if track.reply.error:
                logger.warning("a caller got an apology: %s", track.reply.error)
            if self._conversation.ended:
                self._closing = True
                await self._conversation.stored()
                await self.push_frame(EndWorkerFrame())

    async def _press(self, key: str) -> None:
        """Digits are a turn once they are a whole value, or after # or a wait. * starts again."""
        if self._key_timer:
            self._key_timer.cancel()
        elif key == "#":
            return  # the digits before it were a whole value, and are being answered
        self._stop_waiting()
        await self._stop_playing()
        self._keys = "" if key == "*" else (self._keys + key.strip("#"))[:_MOST_KEYS]
        if key == "#" or (self._keys and self._conversation.finished(self._keys, keypad=True)):
            await self._take_keys()
        else:
            self._key_timer = self._after(_KEYPAD_SECONDS, self._take_keys)

    def _drop_keys(self) -> None:
        if self._key_timer:
            self._key_timer.cancel()
        self._keys, self._key_timer = "", None

    async def _take_keys(self) -> None:
        keys, self._keys, self._key_timer = self._keys, "", None
        if keys:
            await self._answer(keys, keypad=True)
        await self._end_turn()


def _timed(track: Track) -> TurnTimed:
    times = track.times
    pause, transcript, token, phrase, audio = (
        round(1000 * (times.get(step, now()) - times["silence"])) for step in _STEPS
    )
    return TurnTimed(pause, transcript, token, phrase, audio, by_llm=track.reply.prompt is not None)
