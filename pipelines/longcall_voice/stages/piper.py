"""Speaks a reply phrase by phrase, starting before its first sentence is written."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field

from pipecat.frames.frames import Frame

from longcall.memory.words import sentences
from longcall_voice.speech.models import SpeechModels
from longcall_voice.speech.phrases import first_sentence, following, opening
from longcall_voice.speech.scheduler import FIRST_PHRASE
from longcall_voice.stages.frames import DraftFrame, DropFrame, SpokenFrame, WordsFrame
from longcall_voice.stages.stage import LATE_SECONDS, MODEL_SECONDS, Stage, now
from longcall_voice.stages.track import Track

logger = logging.getLogger(__name__)

# Seconds of audio in hand: above the first, more would be wasted by a barge-in; below the second, it hurries.
_ENOUGH, _ENOUGH_WHEN_CROWDED, _RUNNING_OUT = 2.5, 1.5, 0.55
# Seconds that a letter may take to synthesise, on a busy core.
_A_LETTER = 0.008


@dataclass
class _Script:
    """The words of a track that have not been spoken yet."""

    text: str = ""
    done: bool = False
    grown: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None


class PiperStage(Stage):
    def __init__(self, models: SpeechModels, holding: str) -> None:
        super().__init__()
        self._models = models
        self._holding = holding
        self._scripts: dict[Track, _Script] = {}

    async def handle(self, frame: Frame) -> None:
        match frame:
            case DraftFrame(track=track):
                script = self._scripts[track] = _Script()
                script.task = self.spawn(self._speak(track, script))
            case WordsFrame(track=track) if track in self._scripts:
                script = self._scripts[track]
                script.text, script.done = script.text + frame.text, frame.last
                script.grown.set()
            case DropFrame(track=track) if track in self._scripts:
                if task := self._scripts.pop(track).task:
                    task.cancel()

    async def _speak(self, track: Track, script: _Script) -> None:
        started = False
        while (script.text.strip() or not script.done) and not track.broken:
            if phrase := self._next_phrase(track, script, started=started):
                script.text, started = script.text[len(phrase) :], True
                await self._synthesise(track, phrase)
                await self.push_frame(SpokenFrame(track))
            else:
                script.grown.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.05 if started else None):
                        await script.grown.wait()
        track.complete = True
        await self.push_frame(SpokenFrame(track))

    async def _synthesise(self, track: Track, phrase: str) -> None:
        cost, first = _A_LETTER * len(phrase), not track.ahead(now()) and "first_audio" not in track.times

        def slack() -> float:
            # A draft that is still being held may start to play at any moment.
            return FIRST_PHRASE if first else track.ahead(now()) - cost - _RUNNING_OUT

        company = self.spawn(self._keep_company(track))
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                samples = await self._models.speak(phrase.strip(), track.rate, slack, awaited=slack() <= 0)
        except Exception as error:
            logger.error("text-to-speech failed with %s; the reply was cut short", type(error).__name__)
            track.broken = True
        else:
            track.add(phrase, samples.tobytes())
        finally:
            company.cancel()

    async def _keep_company(self, track: Track) -> None:
        while True:
            await asyncio.sleep(LATE_SECONDS)
            if track.ahead(now()) < _RUNNING_OUT:
                for sentence in filter(self._models.is_fixed, sentences(self._holding)):
                    samples = await self._models.speak(sentence, track.rate, lambda: FIRST_PHRASE)
                    track.add("", samples.tobytes())  # it is no part of the reply's words
                await self.push_frame(SpokenFrame(track))

    def _next_phrase(self, track: Track, script: _Script, *, started: bool) -> str:
        if started:
            ahead, crowded = track.ahead(now()), self._models.crowded
            return (
                following(script.text, done=script.done, hurry=ahead < _RUNNING_OUT, brief=crowded)
                if ahead < (_ENOUGH_WHEN_CROWDED if crowded else _ENOUGH)
                else ""
            )
        # A fixed line is whole from the start, though its last frame may still be on the way.
        done = track.reply.done and script.text == track.reply.text
        sentence = first_sentence(script.text, done=done)
        if self._models.is_fixed(sentence):
            return sentence
        return opening(script.text, done=done, lasting=self._models.crowded)
