"""Keeps the caller company while their own words are late in coming from speech-to-text.

The conversation is not told of these lines, so the question that the caller is answering still stands.
"""

import asyncio

from longcall.reply import Reply
from longcall_voice.stages.frames import DraftFrame, DropFrame, PlayFrame
from longcall_voice.stages.stage import LATE_SECONDS, Stage
from longcall_voice.stages.track import Track


class Company:
    def __init__(self, stage: Stage, line: str, rate: int) -> None:
        self._stage, self._line, self._rate = stage, line, rate
        self._task: asyncio.Task[None] | None = None
        self._track: Track | None = None

    def start(self) -> None:
        self._task = self._task or self._stage.spawn(self._run())

    async def stop(self) -> None:
        if task := self._task:
            self._task = None
            task.cancel()
            await self._drop()

    async def _run(self) -> None:
        while True:
            await asyncio.sleep(LATE_SECONDS)
            await self._drop()
            track = self._track = Track(Reply(text=self._line, done=True), self._rate)
            await self._stage.push_frame(DraftFrame(track))
            await self._stage.push_frame(PlayFrame(track))

    async def _drop(self) -> None:
        if track := self._track:
            self._track = None
            await self._stage.push_frame(DropFrame(track))
