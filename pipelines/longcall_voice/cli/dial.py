"""`longcall dial`."""

import asyncio
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from longcall.errors import LongcallError
from longcall_voice.cli.arguments import url
from longcall_voice.cli.terminal import check_writable, latencies_line, plain

_LOADING_SECONDS = 60


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("url", metavar="URL", help="the server, such as http://127.0.0.1:8000")
    add("clips", metavar="CLIP", type=Path, nargs="+", help="an audio file for each turn")
    add("--public-url", metavar="URL", type=url, help="the server's own --public-url, if it has one")
    add("--out", metavar="WAV", type=Path, help="where to save the call")


async def run(options: Namespace) -> None:
    from longcall_voice.channels.phone_line import ring
    from longcall_voice.speech.sound import read_clip, write_wav

    clips = [read_clip(path) for path in options.clips]
    if not (auth_token := os.environ.get("TWILIO_AUTH_TOKEN", "").strip()):
        raise LongcallError("TWILIO_AUTH_TOKEN is not set; set it to the server's, which signs the call")
    if options.out:
        check_writable(options.out)
    await _wait_for_models(options.url)
    latencies = []
    async with ring(options.url, auth_token, options.public_url) as line:
        await line.listen(patience=2)
        for path, clip in zip(options.clips, clips, strict=True):
            exchange = await line.say(clip)
            if exchange.latency is None:
                result = "no answer" if line.open else "the server has hung up"
            else:
                latencies.append(exchange.latency)
                result = f"{1000 * exchange.latency:.0f} ms" + " (the agent cut in)" * exchange.cut_in
            print(f"{plain(str(path))}: {result}", flush=True)
            await line.listen()
    if options.out:
        write_wav(options.out, line.recording())
    if latencies:
        print(latencies_line(latencies))
    if missed := len(clips) - len(latencies):
        raise LongcallError(
            f"{missed} of {len(clips)} clips got no answer; check that they hold speech, and the server's log"
        )


async def _wait_for_models(address: str) -> None:
    from longcall_voice.channels.phone_line import is_loading

    if not await is_loading(address):
        return
    print(f"The server is loading its models; waiting up to {_LOADING_SECONDS} s.", file=sys.stderr)
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOADING_SECONDS):
            while await is_loading(address):  # noqa: ASYNC110
                await asyncio.sleep(0.25)
