"""The agent in another Pipecat pipeline, on virtual time, with each kind of speech service that Pipecat has."""

import asyncio
from functools import partial
from inspect import signature
from unittest.mock import patch

import numpy as np
import pytest
from pipecat.frames.frames import (
    ErrorFrame,
    InputAudioRawFrame,
    InterimTranscriptionFrame,
    ProposedUserStartedSpeakingFrame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    TTSSpeakFrame,
    TTSStoppedFrame,
    TTSTextFrame,
    VADUserStoppedSpeakingFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.services.settings import STTSettings, TTSSettings
from pipecat.services.stt_service import SegmentedSTTService, STTService
from pipecat.services.tts_service import TTSService
from pipecat.workers.runner import WorkerRunner

from longcall.observations import Trouble
from longcall.texts import texts
from longcall_voice import AgentProcessor
from longcall_voice.call import run_call, stages
from longcall_voice.services import Services
from virtual_call import RATE, WORD_SECONDS, Call, VirtualLoop

PHONE = {"slots": {"phone": {"type": "phone", "ask": "Your number?"}}, "greeting": "Your number?"}
LONG = "One two three four five six. Seven eight nine ten eleven twelve. That is all there is to say."


def on_virtual_time(test):
    def run(**arguments):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(test(**arguments))

    run.__name__, run.__signature__ = test.__name__, signature(test)
    return run


class Streaming(STTService):
    """Sends each pause's words in two finals, and marks neither as the last."""

    delays, finalizes = (0.05, 0.25), False

    def __init__(self):
        super().__init__(ttfs_p99_latency=0.6, settings=STTSettings(model=None, language=None))
        self.audio, self.sending = bytearray(), []

    async def run_stt(self, audio):
        self.audio += audio
        yield None

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, VADUserStoppedSpeakingFrame):
            audio, self.audio = self.audio, bytearray()
            self.sending.append(asyncio.create_task(self.send(self.read(audio).split())))

    async def send(self, words):
        half = len(words) // 2
        await asyncio.sleep(self.delays[0])
        if words[:half]:
            await self.push_frame(TranscriptionFrame(" ".join(words[:half]), "", ""))
        await asyncio.sleep(self.delays[1] - self.delays[0])
        if words:
            await self.push_frame(
                TranscriptionFrame(" ".join(words[half:]), "", "", finalized=self.finalizes)
            )


class Finalizing(Streaming):
    finalizes = True


class TurnTaking(Streaming):
    """Interrupts by itself, and gives its one final only when it judges the turn to be over."""

    supports_ttfs = False

    async def send(self, words):
        await self.broadcast_frame(ProposedUserStartedSpeakingFrame)
        await self.broadcast_interruption()
        if words:
            await self.push_frame(InterimTranscriptionFrame(words[0], "", ""))
            await asyncio.sleep(1.5)
        await self.push_frame(TranscriptionFrame(" ".join(words), "", "", finalized=True))


class Segmented(SegmentedSTTService):
    wants_wav_segments = False

    def __init__(self):
        super().__init__(ttfs_p99_latency=1.5, settings=STTSettings(model=None, language=None))

    async def run_stt(self, audio):
        await asyncio.sleep(0.6)
        if text := self.read(audio):
            yield TranscriptionFrame(text, "", "")


class BySentence(TTSService):
    """As the HTTP services: a sentence's audio, then its text."""

    rate, fails_on = None, "\0"

    def __init__(self, **options):
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(
            push_start_frame=True, push_stop_frames=True, sample_rate=self.rate, settings=settings, **options
        )

    def sound(self, words, context_id):
        samples = np.full(int(words * WORD_SECONDS * self.sample_rate), 1000, np.int16)
        return TTSAudioRawFrame(samples.tobytes(), self.sample_rate, 1, context_id=context_id)

    async def run_tts(self, text, context_id):
        await asyncio.sleep(0.1)
        yield ErrorFrame("refused") if self.fails_on in text else self.sound(len(text.split()), context_id)


class AtItsOwnRate(BySentence):
    rate = 24000


class OverSocket(BySentence):
    """The text is passed on at once, and the audio follows when the reply has been flushed."""

    timestamps = False

    def __init__(self):
        super().__init__(push_text_frames=not self.timestamps)
        self.words = {}

    async def run_tts(self, text, context_id):
        self.words.setdefault(context_id, []).extend(text.split())
        yield None

    async def flush_audio(self, context_id=None):
        for number, word in enumerate(self.words.pop(context_id)):
            await self.append_to_audio_context(context_id, self.sound(1, context_id))
            if self.timestamps:
                await self.add_word_timestamps([(word, number * WORD_SECONDS)], context_id)
        await self.append_to_audio_context(context_id, TTSStoppedFrame(context_id=context_id))
        await self.remove_audio_context(context_id)


class WithTimestamps(OverSocket):
    timestamps = True


class Bot(Call):
    def __init__(self, reply="Fine.", stt=Streaming, tts=BySentence, **keys):
        super().__init__(reply, **keys)
        self.stt, self.tts, self.processor = stt(), tts and tts(), AgentProcessor(self.conversation)
        self.stt.read, self.passed = self.read, []
        self.line.add_event_handler("on_before_process_frame", lambda _, frame: self.passed.append(frame))

    def read(self, audio):
        codes = dict.fromkeys(np.frombuffer(audio, np.int16).tolist())
        return " ".join(self.models.words[code] for code in codes if code).replace("*", "").strip()

    async def __aenter__(self):
        await self.conversation.__aenter__()
        pipeline = Pipeline(
            [each for each in (self.mouth, self.stt, self.processor, self.tts, self.line) if each]
        )
        params = PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE)
        self.worker, runner = (
            PipelineWorker(pipeline, params=params, enable_rtvi=False),
            WorkerRunner(handle_sigint=False),
        )
        self.hang_up = self.worker.cancel
        with (
            patch("longcall_voice.bot.processor._detectors", lambda: self.models),
            patch("longcall_voice.bot.processor.off_loop", asyncio.to_thread),
        ):
            await runner.add_workers(self.worker)
            self.running = asyncio.create_task(runner.run())
            await self.line.started.wait()
        return self


every_stt = pytest.mark.parametrize("stt", [Streaming, Finalizing, TurnTaking, Segmented])
every_tts = pytest.mark.parametrize("tts", [BySentence, AtItsOwnRate, OverSocket, WithTimestamps])


@every_stt
@on_virtual_time
async def test_the_pieces_of_a_number_are_one_turn(stt):
    async with Bot(stt=stt, **PHONE) as bot:
        await bot.wait(1.5)
        await bot.say("415 555")
        await bot.wait(1.2)
        await bot.say("0132")
        await bot.wait(9)
        await bot.say("Yes.")
        await bot.wait(3)
    assert [caller for caller, _ in bot.turns] == ["", "415 555 0132", "Yes."]
    assert bot.conversation.form["phone"].confirmed
    assert not [
        frame for frame in bot.passed if isinstance(frame, TranscriptionFrame | InterimTranscriptionFrame)
    ]


@every_stt
@pytest.mark.parametrize("sound", ["*", "Mm-hm."])
@on_virtual_time
async def test_a_cough_or_a_backchannel_only_pauses_the_reply(stt, sound):
    async with Bot(stt=stt, greeting=LONG) as bot:
        await bot.wait(1.5)
        await bot.say(sound)
        await bot.wait(0.2)
        assert not bot.speaking
        await bot.wait(9)
    assert bot.turns == [("", LONG)]


@every_tts
@on_virtual_time
async def test_a_barge_in_keeps_the_words_that_were_heard(tts):
    async with Bot(tts=tts, greeting=LONG) as bot:
        await bot.wait(2.5)
        await bot.say("Wait, stop.")
        await bot.wait(3)
    (_, heard), answered = bot.turns
    assert heard in ("One two three four five six. Seven|", "One two three four five six. Seven eight|")
    assert answered == ("Wait, stop.", "Fine.")
    assert [frame.text for frame in bot.passed if isinstance(frame, TTSTextFrame)] == [heard[:-1], "Fine."]


@every_tts
@on_virtual_time
async def test_an_unheard_read_back_confirms_nothing(tts):
    async with Bot(tts=tts, **PHONE) as bot:
        await bot.wait(1.5)
        await bot.say("415 555 0132")
        await bot.wait(1.2)
        assert bot.speaking
        await bot.say("Yes, that's right.")
        await bot.wait(1.5)
        assert bot.turns[-1][0] == "Yes, that's right."
        assert not bot.conversation.form["phone"].confirmed


@every_tts
@on_virtual_time
async def test_a_draft_is_made_in_the_pause_and_never_played_if_the_caller_goes_on(tts):
    async with Bot(LONG, tts=tts) as bot:
        await bot.say("Tell me about the")
        await bot.wait(1.0)
        assert bot.llm.requests
        bot.llm.reply = "It is sunny."
        await bot.say("weather.")
        assert not bot.line.starts
        await bot.wait(4)
    assert bot.turns == [("Tell me about the weather.", "It is sunny.")]
    played = sum(len(frame.audio) for frame in bot.passed if isinstance(frame, TTSAudioRawFrame))
    assert played / 2 / RATE == pytest.approx(3 * WORD_SECONDS, abs=0.2)


@on_virtual_time
async def test_words_that_come_after_the_service_s_stated_delay_are_not_lost():
    async with Bot() as bot:
        bot.stt.delays = (0.05, 2.0)
        await bot.say("What is open today?")
        await bot.wait(8)
    assert [caller for caller, _ in bot.turns] == ["What is", "open today?"]


@on_virtual_time
async def test_words_that_had_no_pause_of_their_own_at_a_hang_up_are_kept():
    async with Bot() as bot:
        await bot.say("I was wondering")
        await bot.stt.push_frame(InterimTranscriptionFrame("I was", "", ""))
        await bot.say("where")
    assert bot.turns == [("I was", "")]


@on_virtual_time
async def test_a_read_back_that_the_service_fails_on_is_not_taken_as_heard():
    async with Bot(**PHONE) as bot:
        bot.tts.fails_on, events = "0", []
        bot.conversation.listeners.append(events.append)
        await bot.wait(1.5)
        await bot.say("415 555 0132")
        await bot.wait(8)
        assert Trouble("text_to_speech") in events
        assert bot.line.starts[1:], "the caller got no apology"
        await bot.say("Yes.")
        await bot.wait(1.5)
        assert not bot.conversation.form["phone"].confirmed


@on_virtual_time
async def test_the_greeting_waits_for_the_caller_and_the_bot_may_still_speak_and_record():
    async with Bot(greeting="Hello.") as bot:
        await asyncio.sleep(60)
        assert not bot.line.starts
        await bot.worker.queue_frame(TTSSpeakFrame("One moment."))
        await asyncio.sleep(2)
        assert len(bot.line.starts) == 1
        await bot.wait(1)
    assert bot.turns == [("", "Hello.")]
    assert sum(isinstance(frame, InputAudioRawFrame) for frame in bot.passed) >= 49


@on_virtual_time
async def test_a_silent_caller_is_prompted_and_then_the_pipeline_ends():
    async with Bot(greeting="Hello.", call={"silence_seconds": 2, "silence_prompts": 1}) as bot:
        await bot.wait(20)
        assert bot.running.done()
    assert len(bot.line.starts) == 3
    assert bot.conversation.ended == "hang_up"


async def to_the_night_desk():
    return "+14155550199"


@pytest.mark.parametrize(
    ("hooks", "dialled"), [({}, "+14155550100"), ({"transfer": to_the_night_desk}, "+14155550199")]
)
@on_virtual_time
async def test_a_transfer_is_handed_over_after_the_last_words_and_before_the_end(hooks, dialled):
    bot, seen = Bot(transfer="+14155550100", hooks=hooks), []

    @bot.processor.event_handler("on_transfer")
    async def transfer(_, number):
        await asyncio.sleep(1)
        seen.append((number, bot.speaking, bot.running.done()))

    async with bot:
        await bot.say("Let me speak to a human.")
        await bot.wait(10)
        assert bot.running.done()
    assert bot.line.starts
    assert seen == [(dialled, False, False)]


@on_virtual_time
async def test_a_pipeline_with_no_voice_ends_with_the_cause():
    bot, errors = Bot(tts=None), []
    bot.processor.add_event_handler("on_error", lambda _, frame: errors.append(frame.error))
    async with bot:
        await asyncio.sleep(5)
        assert bot.running.done()
    assert "no text-to-speech service after it" in errors[0]


@on_virtual_time
async def test_services_given_to_the_server_hold_a_call_and_their_errors_are_counted():
    bot, events = Bot(**PHONE), []
    bot.conversation.listeners.append(events.append)
    services = Services(lambda: bot.stt, lambda: bot.tts)
    made = services.stages(partial(stages, bot.models), bot.conversation, RATE)
    async with bot.conversation:
        running = asyncio.create_task(run_call(bot, made, RATE))
        await bot.line.started.wait()
        await bot.wait(1.5)
        await bot.say("415 555 0132")
        await bot.wait(2)
        await bot.stt.push_error("the connection was lost")
        await bot.hang_up()
        await running
    assert bot.conversation.slots == {"phone": "+14155550132"}
    assert len(bot.line.starts) == 2
    assert Trouble("speech_to_text") in events


@on_virtual_time
async def test_a_service_that_hangs_gets_the_caller_an_apology():
    class Hanging(BySentence):
        async def run_tts(self, text, context_id):
            await asyncio.sleep(1000 * (text == "Fine."))
            yield self.sound(1, context_id)

    async with Bot(tts=Hanging) as bot:
        await bot.say("How are you?")
        await bot.wait(9)
    assert bot.turns == [("How are you?", texts("spoken")["trouble"])]
