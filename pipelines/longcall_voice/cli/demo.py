"""`longcall demo`."""

from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path

from longcall_voice.cli.arguments import add_llm
from longcall_voice.cli.speech import add_speech
from longcall_voice.cli.terminal import check_writable


def add_options(command: ArgumentParser) -> None:
    add_llm(command)
    add_speech(command)
    command.add_argument("--out", metavar="WAV", type=Path, help="where to save the call (longcall-demo.wav)")


async def run(options: Namespace) -> None:
    names = (Path(f"longcall-demo{f'-{n}' if n > 1 else ''}.wav") for n in count(1))
    out = options.out or next(name for name in names if not name.exists())
    check_writable(out)
    from longcall_voice.cli.demo_call import hold_call

    await hold_call(options, out)
