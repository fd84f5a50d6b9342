"""What longcall's processors share."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

T = TypeVar("T")

# A speech model that takes longer over one piece has hung. The largest need some seconds on a CPU.
MODEL_SECONDS = 30
# Until then the caller hears a holding line, made at start-up, each time that this long has passed.
LATE_SECONDS = 5


class Stage(FrameProcessor):
    """Passes every frame on before it handles it, and ends its tasks with the call."""

    def __init__(self) -> None:
        super().__init__()
        self._spawned: set[asyncio.Task[Any]] = set()

    async def handle(self, frame: Frame) -> None:
        raise NotImplementedError

    def passes_on(self, frame: Frame) -> bool:
        return True

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task: asyncio.Task[T] = self.create_task(work)
        self._spawned.add(task)
        task.add_done_callback(self._spawned.discard)
        return task

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if self.passes_on(frame):
            await self.push_frame(frame, direction)
        await self.handle(frame)

    async def cleanup(self) -> None:
        for task in list(self._spawned):
            await self.cancel_task(task)
        await super().cleanup()  # type: ignore[no-untyped-call]


class ListeningStage(Stage):
    """Gives the caller's words at each pause."""

    async def last_words(self) -> str:
        """After the call's end: the turn that was under way, where it may hold more than its last pause did."""
        raise NotImplementedError


def now() -> float:
    return asyncio.get_running_loop().time()
