"""Takes the planner's sizes from real calls, and from an agent."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import TYPE_CHECKING

from longcall.errors import LongcallError
from longcall.llm.tokens import PER_MESSAGE, TokenCounter
from longcall.replay.steps import Line, Step, ToolUse

if TYPE_CHECKING:
    from longcall.agent import Agent

NEWEST_CALLS = 1000
_LONG = 0.95
# A spoken sentence or two.
_USUAL_ANSWER = 30


@dataclass(frozen=True)
class Measured:
    calls: int
    median_turn: int
    long_call_turns: int
    # The tokens of `median_turn` that stand for an answer, when no turn holds one.
    assumed_answer: int = 0


def measure(calls: Iterable[Sequence[Step]], counter: TokenCounter) -> Measured:
    """A long call is one at the 95th percentile."""
    sized = [turns for steps in calls if (turns := list(_turns(steps, counter)))]
    if not sized:
        raise LongcallError("no caller speaks in these calls, so there is nothing to measure; give others")
    long_call = sorted(map(len, sized))[math.ceil(_LONG * len(sized)) - 1]
    turns = [turn for call in sized for turn in call]
    if whole := [size for size, answered in turns if answered]:
        return Measured(len(sized), median_high(whole), long_call)
    return Measured(
        len(sized), median_high(size for size, _ in turns) + _USUAL_ANSWER, long_call, _USUAL_ANSWER
    )


def _turns(steps: Sequence[Step], counter: TokenCounter) -> Iterator[tuple[int, bool]]:
    """Each turn's tokens, with its tool calls and the marks of its messages, and whether it has an answer."""
    size, answered = 0, False
    for step in [*steps, Line(True, "")]:
        match step:
            case Line(True, text):
                if size:
                    yield size, answered
                size, answered = counter.text(text) + 2 * PER_MESSAGE, False
            case Line(_, text) if size:
                size, answered = size + counter.text(text), True
            case ToolUse(_, name, arguments, result) if size:
                size += counter.text(f"{name} {arguments} {result}") + 2 * PER_MESSAGE


async def stored_calls(url: str | None) -> list[list[Step]]:
    from longcall.store.store import Store

    def step(kind: str, data: dict[str, str]) -> Step:
        if kind == "ToolRan":
            return ToolUse("", data["name"], data["arguments"], data["result"])
        return Line(kind == "CallerSaid", data["text"])

    kinds = ("CallerSaid", "AgentSaid", "ToolRan")
    async with Store.open(url, upkeep=False) as store:
        return [
            [step(entry["kind"], entry["data"]) for entry in await store.entries(call["id"], kinds=kinds)]
            for call in await store.calls(limit=NEWEST_CALLS)
        ]


def system_size(agent: "Agent", window: int, counter: TokenCounter) -> int:
    """Instructions, tool schemas, and knowledge that is small enough to go with them."""
    from longcall.llm.limits import Limits
    from longcall.memory.history import History, Turn
    from longcall.memory.prompt import Facts
    from longcall.replay.relay import Model, Relay, unasked
    from longcall.runtime import Runtime

    runtime = Runtime(agent, Relay(Model("", window), unasked, Limits(window, True, counter)), live=False)
    return runtime.prompter().build(History((Turn(),)), Facts()).parts["instructions"]
