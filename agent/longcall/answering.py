"""Gets an answer from the LLM, through overflow, faults, cut-off replies and tool calls."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

from longcall.holding import SECONDS_A_WORD
from longcall.job.guard import Guard
from longcall.llm.client import LLM, Outcome, Request, ToolCall
from longcall.llm.faults import MOST_OVERFLOWS, LLMError, Overflow
from longcall.llm.roster import Roster, Tries
from longcall.llm.speakable import Speakable
from longcall.memory.history import AgentSaid, CallerSaid, History
from longcall.memory.prompt import Prompt
from longcall.memory.words import sentences
from longcall.observations import Trouble
from longcall.reply import Reply
from longcall.texts import texts

_MOST_CONTINUATIONS = 2
_MOST_TOOL_ROUNDS = 8
_STATE = "<state>"


class _Late(LLMError):
    def __init__(self) -> None:
        super().__init__(
            "the LLM's reply was too slow for a live call; check the server's load", passing=True
        )


@dataclass
class Answering:
    """One answer. `history` includes this turn, and the results of `run_tools`. `is_false` judges a sentence."""

    reply: Reply
    roster: Roster
    history: Callable[[], History]
    prompt_for: Callable[[History, LLM], Awaitable[Prompt]]
    run_tools: Callable[[list[ToolCall]], Awaitable[None]]
    report: Callable[[Trouble], None]
    is_false: Callable[[str], bool] | None = None
    # The LLM's words that went into the reply, which may also hold the dialogue's and holding lines.
    _said: str = ""
    # Whether the last request gave nothing to say.
    _mute: bool = False

    async def run(self) -> bool:
        """Whether all of the answer could be said. Raises `LongcallError`."""
        reply, tries, opening = self.reply, Tries(self.roster), self.reply.text
        overflows = continuations = rounds = 0
        cut_short = False
        while True:
            current = self.history().apply(AgentSaid(f"{opening} {self._said}".strip()))
            if cut_short:
                current = current.apply(CallerSaid(texts("model")["go_on"]))
            reply.prompt = await self.prompt_for(current, tries.llm)
            request = replace(reply.prompt.request, may_call_tools=rounds < _MOST_TOOL_ROUNDS)
            request = _prodded(request) if self._mute else request
            outcome, guard, before = Outcome(), Guard(self.is_false), self._said
            try:
                await self._stream(tries, request, outcome, guard)
                calls_tools = outcome.tool_calls and request.may_call_tools
                self._mute = not (calls_tools or guard.stopped or self._said or (reply.ends and reply.text))
                if self._mute:
                    raise LLMError(
                        "the LLM's reply held nothing to say; if it is a reasoning model, turn reasoning off",
                        passing=True,
                    )
            except LLMError as error:
                self.report(Trouble("overflow" if isinstance(error, Overflow) else "llm"))
                if not isinstance(error, Overflow) or (overflows := overflows + 1) > MOST_OVERFLOWS:
                    await tries.failed(error, late=isinstance(error, _Late))
                cut_short = cut_short or self._said != before
                continue
            reply.prompt_tokens = outcome.prompt_tokens or reply.prompt.tokens
            cut_short = outcome.finish_reason == "length" and self._said != before
            if calls_tools:
                rounds, cut_short = rounds + 1, False
                await self.run_tools(list(outcome.tool_calls.values()))
            elif guard.stopped or not cut_short or continuations == _MOST_CONTINUATIONS:
                return not guard.stopped
            else:
                continuations += 1
            tries.progressed()

    async def _stream(self, tries: Tries, request: Request, outcome: Outcome, guard: Guard) -> None:
        """One request. Its words must come about as fast as they are spoken, or it is dropped."""
        llm, patience, clock = tries.llm, tries.patience(), asyncio.get_running_loop().time
        speakable, before = Speakable(), self._said
        written, due, delay, raw = before, clock(), 0.0, ""

        def say(text: str) -> None:
            if text:
                begins = self._said == before
                self.reply.add(text, apart=begins)
                self._said += f" {text}" if begins and before else text

        try:
            async with asyncio.timeout(patience) as limit, aclosing(llm.stream(request, outcome)) as chunks:
                async for chunk in chunks:
                    raw += chunk
                    # A copy of the prompt's state can run on to the reply's limit, in silence.
                    if not (self._mute or before) and raw.lstrip().startswith(_STATE):
                        break
                    text = speakable.feed(chunk)
                    if llm.limits.on_this_machine and text.startswith(" ") and _said_enough(written):
                        break
                    written += text
                    say(guard.feed(text))
                    # With tools, the call that makes the claim true may be still to come.
                    if guard.stopped and not request.tools:
                        break
                    if patience and (words := text.count(" ")):
                        delay, due = max(delay, clock() - due), due + words * SECONDS_A_WORD
                        limit.reschedule(due + patience)
                else:
                    say(guard.feed(speakable.feed("", last=True)))
        except TimeoutError:
            raise _Late from None
        say(guard.feed("", last=True))
        self.roster.answered(llm, max(delay, clock() - due))


def _prodded(request: Request) -> Request:
    """A small model may only copy the prompt's markup, and would do so again if asked in the same words."""
    *earlier, last = request.messages
    if last["role"] != "user":
        return request
    prod = texts("model")["speak_up"]
    return replace(request, messages=[*earlier, {**last, "content": f"{last['content']}\n{prod}"}])


def _said_enough(text: str) -> bool:
    """A small model ignores a request to be brief, and the longer it talks the more it invents."""
    *whole, begun = sentences(f"{text} Next")
    return begun == "Next" and len(whole) >= 2 and len(text.split()) > 6
