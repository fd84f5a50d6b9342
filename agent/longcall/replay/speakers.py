"""Which side of the call a speaker's name stands for."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, get_args
from unicodedata import normalize

from longcall.replay.steps import Misread

Side = Literal["caller", "agent", "skip"]

_CALLERS = "caller, user, customer, client, patient, guest, visitor, human, member, lead, prospect, contact"
_AGENTS = (
    "agent, assistant, bot, ai, chatbot, voicebot, voice bot, model, gpt, chatgpt, ivr, operator, receptionist, "
    "rep, representative, support, advisor, adviser, ai agent, ai assistant, virtual agent, virtual assistant, "
    "voice agent, support agent"
)
_KNOWN: dict[str, Side] = dict.fromkeys(_CALLERS.split(", "), "caller")
_KNOWN |= dict.fromkeys(_AGENTS.split(", "), "agent")
_KNOWN["developer"] = "skip"


def plain_name(label: str) -> str:
    return " ".join(normalize("NFKC", label).casefold().replace("_", " ").strip(" *:.\"'").split())


def declaration(text: str) -> tuple[str, Side]:
    """Reads `Nurse = agent`. Raises `ValueError`."""
    name, _, given = text.rpartition("=")
    for side in get_args(Side):
        if plain_name(name) and plain_name(given) == side:
            return plain_name(name), side
    raise ValueError(f'"{text:.40}" is not written like Nurse=agent; the sides are caller, agent and skip')


class Speakers:
    def __init__(self, declared: Mapping[str, Side]) -> None:
        self._declared = {plain_name(name): side for name, side in declared.items()}
        self._sides = _KNOWN | self._declared

    def side(self, label: str) -> Side | None:
        """Also of `Agent 2`, `Agent (Sam)` and `Sam (Agent)`."""
        name = plain_name(label)
        if name in self._sides:
            return self._sides[name]
        parts = [part.strip() for part in re.split(r"[()\[\]]|[ #]*\d+$", name)]
        sides = {self._sides[part] for part in parts if part in self._sides}
        return sides.pop() if len(sides) == 1 else None

    def knows(self, label: str) -> bool:
        return bool(self.side(label)) or plain_name(label) == "system"

    def sides(self, labelled: Iterable[tuple[str, str]]) -> dict[str, Side]:
        """For each label of one call, given with its place. Refuses one that could be either side."""
        places: dict[str, str] = {}
        for place, label in labelled:
            places.setdefault(label, place)
        found = {label: side for label in places if (side := self.side(label))}
        callers = {plain_name(label) for label, side in found.items() if side == "caller"}
        for label, place in places.items():
            name = plain_name(label)
            # Some exports call the agent "System", and a person who takes over from it "Human".
            if name == "system" and label not in found and "agent" in found.values():
                found[label] = "skip"
            if label not in found or (name == "human" and len(callers) > 1 and name not in self._declared):
                raise Misread(place, unknown(label))
        return found


def unknown(label: str) -> str:
    return (
        f'"{label:.40}" could be either side of the call; write Caller or Agent, '
        f'or give --speaker "{label:.40}=agent" (or caller, or skip)'
    )
