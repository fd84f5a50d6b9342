"""The demo's call: a scripted caller rings the dental agent through the real phone path."""

import asyncio
import secrets
from argparse import Namespace
from functools import partial
from pathlib import Path

from longcall.agent import EXAMPLES, Agent
from longcall.conversation import Conversation
from longcall.errors import LongcallError
from longcall.replay.transcript import read_transcript
from longcall.store.store import Store
from longcall.threads import off_loop
from longcall_voice.channels.phone_line import ring
from longcall_voice.cli.arguments import open_runtime
from longcall_voice.cli.speech import open_speech
from longcall_voice.cli.terminal import follow, latencies_line, show
from longcall_voice.server.app import make_app
from longcall_voice.server.serving import listening, loaded
from longcall_voice.server.switchboard import Switchboard
from longcall_voice.speech.piper import Voice
from longcall_voice.speech.sound import PHONE_RATE, Samples, write_wav

_CALLER_VOICE = "en_US-john-medium"
# So that a two-minute call compacts. By default that takes about thirty short turns.
_COMPACT_AFTER_TURNS = 5


async def hold_call(options: Namespace, out: Path) -> None:
    agent = Agent.load(EXAMPLES / "dental")
    memory = agent.memory.model_copy(update={"compact_after_turns": _COMPACT_AFTER_TURNS})
    calls: list[Conversation] = []

    def on_call(conversation: Conversation) -> None:
        calls.append(conversation)
        follow(conversation)

    show("demo", "Loading the models. The first run downloads and converts them.")
    clips = await off_loop(_caller_clips)
    auth_token = secrets.token_hex(16)
    opening = open_runtime(agent.model_copy(update={"memory": memory}), options)
    latencies = []
    async with (
        Store.open("none") as store,
        listening(
            make_app(switchboard := Switchboard(store, on_call=on_call), auth_token, None), "127.0.0.1", 0
        ) as port,
        loaded(switchboard, opening, partial(open_speech, options=options)),
        ring(f"http://127.0.0.1:{port}", auth_token) as line,
    ):
        await line.listen(quiet=0.5, patience=5)
        for clip in clips:
            if (latency := (await line.say(clip, patience=60)).latency) is None:
                raise LongcallError(
                    "the agent did not answer the demo's caller; run it again with -v to see why"
                )
            latencies.append(latency)
            show("latency", f"{1000 * latency:.0f} ms")
            # A slow model can pause in mid-reply for longer than a listener would wait.
            while line.open and not calls[0].history.turns[-1].agent:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            await line.listen(quiet=0.5)
    write_wav(out, line.recording())
    show(
        "demo",
        f"{len(latencies)} turns, {calls[0].history.compactions} compactions; {latencies_line(latencies)}",
    )
    show("demo", f"The call is saved as {out}")


def _caller_clips() -> list[Samples]:
    voice = Voice.load(_CALLER_VOICE, steady=True)
    return [voice.speak(line.text, PHONE_RATE) for line in read_transcript(EXAMPLES / "dental" / "demo.txt")]
