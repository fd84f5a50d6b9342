"""One thing that the agent is going to say, while it is being made."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from itertools import count

from longcall.errors import LongcallError
from longcall.job.settings import Ending
from longcall.memory.prompt import Prompt

_ids = count(1)


@dataclass(eq=False)
class Reply:
    """Iterate over it for its text as that comes."""

    id: int = field(default_factory=lambda: next(_ids))
    text: str = field(default="", repr=False)
    done: bool = False
    # What the channel should do once this has been heard.
    ends: Ending | None = None
    # The last prompt sent for it, and its size as the server or else longcall counted it.
    prompt: Prompt | None = field(default=None, repr=False)
    prompt_tokens: int = 0
    # Why the LLM gave no answer. The text is then an apology.
    error: LongcallError | None = None
    _paused: bool = False
    _grown: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    def add(self, text: str, *, apart: bool = False) -> None:
        """`apart` starts a new sentence or word."""
        if text := text.lstrip() if self.text.endswith(" ") else text:
            self.text += f" {text}" if apart and self.text[-1:].strip() else text
            self._grown.set()

    def finish(self) -> None:
        self.done = True
        self._grown.set()

    def pause(self, paused: bool = True) -> None:
        """While the caller speaks over it, nobody knows whether it will go on."""
        self._paused = paused
        self._grown.set()

    async def goes_on(self) -> bool:
        """Whether it is still being made, once any pause is over."""
        while self._paused and not self.done:
            self._grown.clear()
            await self._grown.wait()
        return not self.done

    async def __aiter__(self) -> AsyncIterator[str]:
        sent = 0
        while sent < len(self.text) or not self.done:
            if sent < len(self.text):
                new, sent = self.text[sent:], len(self.text)
                yield new
            else:
                self._grown.clear()
                await self._grown.wait()
