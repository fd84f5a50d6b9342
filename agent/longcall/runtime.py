"""All that the calls of one agent share, loaded once."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import date, datetime
from typing import Any, Self

from longcall.agent import Agent
from longcall.dialogue.policy import Dialogue
from longcall.files import read_text
from longcall.hooks import with_variables
from longcall.job.claims import Claims
from longcall.job.director import Director
from longcall.languages import language_of, shortfall, spoken_lines
from longcall.llm.client import LLM
from longcall.llm.connection import connect, connect_fallback
from longcall.llm.roster import Roster
from longcall.memory.embedding import load_embedder
from longcall.memory.knowledge import Knowledge
from longcall.memory.memory import Memory, Server
from longcall.memory.prompt import Prompter
from longcall.texts import texts
from longcall.threads import off_loop
from longcall.tools.toolbox import Toolbox

logger = logging.getLogger(__name__)


class Runtime:
    def __init__(
        self,
        agent: Agent,
        llm: LLM,
        *,
        fallback: LLM | None = None,
        today: date | None = None,
        live: bool = True,
        knowledge: Knowledge | None = None,
        warn: Callable[[str], None] = logger.warning,
    ) -> None:
        """`live` says that callers wait: a slow server is kept warm, and a late reply gets a holding line."""
        self.agent = agent
        self.llm = llm
        self.roster = Roster(llm, fallback, live=live)
        self.dialogue = Dialogue(agent)
        self.director = Director(agent, self.dialogue)
        self.live = live
        self.lines = spoken_lines(agent)
        if caveat := shortfall(agent):
            warn(caveat)
        self.knowledge = knowledge or Knowledge([read_text(path) for path in agent.knowledge])
        self.toolbox = Toolbox(self._model_tools(warn))
        self.claims = Claims(self.director.catalogue, agent.locale, has_tools=bool(self.toolbox.tools))
        self.server = Server(llm.stream, not llm.limits.on_this_machine, live, llm.lanes > 1, llm.gaps)
        self._today = today
        for each in filter(None, (llm, fallback)):
            self.prompter(each).budget()  # refuses instructions that cannot fit

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        agent: Agent,
        *,
        llm_url: str | None = None,
        llm_model: str | None = None,
        context_window: int | None = None,
        fallback_url: str | None = None,
        fallback_model: str | None = None,
        today: date | None = None,
        live: bool = True,
    ) -> AsyncIterator[Self]:
        """With no `llm_url`, starts the embedded model."""
        Director(agent, Dialogue(agent))  # a mistake in the agent shows before any model is downloaded
        async with (
            connect_fallback(fallback_url, fallback_model) as fallback,
            connect(llm_url, llm_model, context_window, agent.memory.tokenizer) as llm,
        ):
            yield await cls.using(agent, llm, fallback=fallback, today=today, live=live)

    @classmethod
    async def using(cls, agent: Agent, llm: LLM, **options: Any) -> Self:
        """With a server that is already connected. The `options` are the constructor's."""
        runtime = await off_loop(cls, agent, llm, **options)
        if runtime.prompter().searches_knowledge and (embed := await off_loop(load_embedder)):
            await off_loop(runtime.knowledge.embed, embed)
        return runtime

    async def warm(self) -> None:
        """Does now what the first call would otherwise wait for."""
        if self.agent.memory.parts.recall:
            await off_loop(load_embedder)
        for memory in [Memory(self.prompter(), self.server) for _ in range(self.llm.lanes)]:
            memory.release()
            await memory.settle()

    def now(self) -> datetime:
        now = datetime.now(self.agent.zone)
        # A fixed day starts at its first minute, so that results do not depend on the hour.
        return datetime.combine(self._today, datetime.min.time(), now.tzinfo) if self._today else now

    def instructions(self, variables: Mapping[str, object]) -> str:
        said, now = texts("model"), self.now()
        today = said["today"].format(day=f"{now:%A, %B} {now.day}, {now.year}")
        if language_of(self.agent) != "en":
            today += f" {texts('slots')['prompt_language'].format(locale=self.agent.locale)}"
        return f"{with_variables(self.agent.instructions.strip(), variables)}\n\n{said['manner']} {today}"

    def prompter(self, llm: LLM | None = None) -> Prompter:
        return Prompter(
            self.instructions(self.agent.variables),
            self.agent.memory,
            (llm or self.llm).limits,
            tools=self.toolbox.schemas,
            knowledge=self.knowledge,
        )

    def _model_tools(self, warn: Callable[[str], None]) -> list[Callable[..., object]]:
        functions = self.agent.model_tools
        if functions and not self.llm.facts.calls_tools:
            names = ", ".join(function.__name__ for function in functions)
            warn(f"this model cannot call tools, so these will not run: {names}; use --llm-url")
            return []
        return functions
