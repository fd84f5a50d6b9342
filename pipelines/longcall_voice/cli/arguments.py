"""The command line's commands, and the options that several of them share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from longcall.agent import Agent
    from longcall.runtime import Runtime

COMMANDS = {
    "init": "start a new agent, with a tool and a test",
    "demo": "hold a whole spoken call, with no microphone or key",
    "chat": "talk to an agent by keyboard",
    "talk": "talk to an agent by microphone",
    "serve": "answer phone and browser calls",
    "dial": "ring a server as Twilio would, and report each turn's latency",
    "replay": "run transcripts through the dialogue, and check what they expect",
    "calls": "list, show, export and delete stored calls",
    "plan": "work out when a call outgrows the window, and what that costs",
}
# 1,500 may be one and a half as a price, and 128.000 a size; neither is guessed at.
_WHOLE = r"([1-9]\d{0,2}(?:[,_]\d{3})+|\d+)([km]?)"
_AMOUNT = r"\$?(\d*\.?\d+(?:e-\d)?)()"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"longcall: {message}; see `{self.prog} --help`\n")


def parse(words: list[str]) -> Namespace:
    """Imports only the module of the command that is named. The result's `run` runs that command."""
    main = _Parser(prog="longcall", description="Voice agents that stay quick, and remember, on long calls.")
    commands = main.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if words[:1] == [name]:
            module = import_module(f"longcall_voice.cli.{name}")
            module.add_options(command)
            command.add_argument("-v", "--verbose", action="store_true", help="log more")
            command.set_defaults(run=module.run)
    return main.parse_args(words)


def add_agent(command: ArgumentParser) -> None:
    command.add_argument("agent", metavar="AGENT", help="an agent file, or a bundled agent such as dental")


def add_llm(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--llm-url", metavar="URL", help="an OpenAI-compatible server (default: the embedded model)")
    add("--llm-model", metavar="NAME", help="that server's model; with no URL, a model to embed")
    add("--context-window", metavar="N", type=tokens, help="the model's window, in tokens")
    add("--fallback-url", metavar="URL", help="a second server, for when the first one fails")
    add("--fallback-model", metavar="NAME", help="that server's model")


def open_runtime(
    agent: "Agent", options: Namespace, *, live: bool = True
) -> AbstractAsyncContextManager["Runtime"]:
    from longcall.runtime import Runtime

    return Runtime.open(
        agent,
        llm_url=options.llm_url,
        llm_model=options.llm_model,
        context_window=options.context_window,
        fallback_url=options.fallback_url,
        fallback_model=options.fallback_model,
        today=getattr(options, "today", None),
        live=live,
    )


def whole(least: int, most: int, example: str) -> Callable[[str], int]:
    return lambda text: int(_number(text, _WHOLE, least, most, example))


def tokens(text: str, least: int = 1) -> int:
    return whole(least, 100_000_000, "128000, 128,000 or 128k")(text)


def amount(text: str) -> float:
    return _number(text, _AMOUNT, 0, 10**9, "1.5")


def _number(text: str, form: str, least: int, most: int, example: str) -> float:
    if found := re.fullmatch(form, text.strip().lower()[:40]):
        value = float(re.sub("[,_]", "", found[1])) * {"": 1, "k": 10**3, "m": 10**6}[found[2]]
        if least <= value <= most:
            return value
    raise ArgumentTypeError(f'"{text:.40}" is not a number from {least} to {most:,}, written like {example}')


def url(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ArgumentTypeError(f'"{text}" does not begin with https://')
    return text
