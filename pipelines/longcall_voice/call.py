"""One spoken call: the stages, between the two ends of a Pipecat transport."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from pipecat.frames.frames import Frame, StartFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.transports.base_transport import BaseTransport
from pipecat.turns.user_start import VADUserTurnStartStrategy
from pipecat.turns.user_turn_processor import UserTurnProcessor
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from longcall.conversation import Conversation
from longcall.languages import language_of, spoken_lines
from longcall.runtime import Runtime
from longcall.texts import texts
from longcall.threads import off_loop
from longcall_voice.speech.models import SpeechModels
from longcall_voice.stages.dialogue import DialogueStage
from longcall_voice.stages.end_of_turn import EndOfTurnStrategy
from longcall_voice.stages.llm import LLMStage
from longcall_voice.stages.piper import PiperStage
from longcall_voice.stages.playout import PlayoutStage
from longcall_voice.stages.stage import ListeningStage
from longcall_voice.stages.whisper import WhisperStage

logger = logging.getLogger(__name__)

CHUNK_SECONDS = 0.2

# Makes one call's processors, for audio at a given rate: 8,000 or 16,000.
Stages = Callable[[Conversation, int], list[FrameProcessor]]


async def load_stages(
    runtime: Runtime, whisper: str | None, voice: str | None, language: str | None = None
) -> Stages:
    """Loads and warms the speech models that all calls will share."""
    agent = runtime.agent
    models = await off_loop(SpeechModels, whisper, voice, language or language_of(agent))
    if models.language not in (None, language_of(agent)):
        logger.warning(
            'the voice speaks "%s" and the locale is "%s"; choose a Piper voice for it with --voice',
            *(models.language, agent.locale),
        )
    acknowledgement = texts("slots")["got"].partition("{")[0]
    await models.prepare(
        agent.greeting,
        [runtime.lines["back"], acknowledgement, *runtime.dialogue.fixed_lines(), *runtime.lines.values()],
    )
    return partial(stages, models)


def stages(
    models: SpeechModels,
    conversation: Conversation,
    rate: int,
    *,
    listening: list[FrameProcessor] | None = None,
    speaking: list[FrameProcessor] | None = None,
    greets_at: type[Frame] = StartFrame,
) -> list[FrameProcessor]:
    """`listening` and `speaking` stand in for Whisper and Piper."""
    vad = models.vad()
    listening = listening or [WhisperStage(models, lambda: conversation.vocabulary)]
    listener = listening[-1]
    assert isinstance(listener, ListeningStage)
    dialogue = DialogueStage(
        conversation,
        conversation.greeting,
        rate,
        listener.last_words,
        greets_at=greets_at,
        echoes=lambda: vad.echo.present,
    )
    turns = UserTurnStrategies(
        # Pipecat's own interruption would destroy the reply at the first sound; playout only pauses it.
        start=[VADUserTurnStartStrategy(enable_interruptions=False)],
        stop=[EndOfTurnStrategy(models.smart_turn(), dialogue.finished, lambda: models.crowded)],
    )
    return [
        VADProcessor(vad_analyzer=vad),
        *listening,
        UserTurnProcessor(user_turn_strategies=turns),
        dialogue,
        LLMStage(),
        *(speaking or [PiperStage(models, spoken_lines(conversation.agent)["holding"])]),
        PlayoutStage(CHUNK_SECONDS, vad),
    ]


async def run_call(transport: BaseTransport, processors: list[FrameProcessor], rate: int) -> None:
    """Returns when either side has hung up. The transport's output chunks must be `CHUNK_SECONDS` long."""
    worker = PipelineWorker(
        Pipeline([transport.input(), *processors, transport.output()]),
        params=PipelineParams(audio_in_sample_rate=rate, audio_out_sample_rate=rate),
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=None,  # the dialogue stage ends a silent call, with a goodbye
    )

    async def hang_up(*_: object) -> None:
        await worker.cancel()

    transport.add_event_handler("on_client_disconnected", hang_up)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    try:
        await asyncio.shield(running)
    except asyncio.CancelledError:
        # Pipecat's runner swallows a cancellation, and one that comes during its teardown strands its tasks.
        if not worker.has_finished():
            running.cancel()
        await asyncio.wait([running])
        raise
