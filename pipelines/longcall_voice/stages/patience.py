"""How long to wait for a silent caller, and what to say then."""

import re
from collections.abc import Mapping

from longcall.agent import CallLimits
from longcall.memory.history import History

_NEEDS_TIME = re.compile(
    r"\b(?:(?:hold|hang) on|bear with me|(?:one|a) (?:moment|minute|sec(?:ond)?)|let me (?:just )?"
    r"(?:check|look|find|get|grab|see|think|ask)|be right back)\b",
    re.IGNORECASE,
)
_WAITS_WHEN_ASKED = 6
_LONGEST_REPEAT = 240
_MOST_NOT_CAUGHT = 3


class Patience:
    def __init__(self, limits: CallLimits, lines: Mapping[str, str]) -> None:
        self._lines = lines
        self._limits = limits
        self._prompts = self._not_caught = 0
        self._needs_time = False
        self._question = ""

    def caller_said(self, text: str) -> None:
        self._prompts = self._not_caught = 0
        self._needs_time, self._question = bool(_NEEDS_TIME.search(text[-80:])), ""

    def caller_types(self) -> None:
        """Reading and writing take longer than talking."""
        self._prompts, self._needs_time = 0, True

    @property
    def seconds(self) -> float:
        """Each wait is longer than the last."""
        return self._limits.silence_seconds * (self._prompts + (_WAITS_WHEN_ASKED if self._needs_time else 1))

    def after_silence(self, history: History) -> str | None:
        """None once it is time to hang up."""
        if self._prompts == self._limits.silence_prompts:
            return None
        self._prompts += 1
        return self._asking_again(self._lines["silence"], history)

    def after_noise(self) -> str | None:
        """None once it is plain that the sounds are not meant for the agent."""
        self._not_caught += 1
        return self._lines["not_caught"] if self._not_caught <= _MOST_NOT_CAUGHT else None

    def _asking_again(self, line: str, history: History) -> str:
        """Never "are you there?", whose "yes" could pass for the answer to a read-back."""
        said = history.turns[-1].agent if history.turns else ""
        if not self._question and said.endswith("?") and len(said) <= _LONGEST_REPEAT:
            self._question = said
        return f"{line} {self._question}".strip()
