"""What the slot dialogue makes of one turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from longcall.dialogue.form import FormEvent
from longcall.job.settings import Ending


@dataclass(frozen=True)
class Move:
    """What a caller's turn would do. Nothing has happened until its events are applied.

    `text` is the turn without its sensitive values, which, whole or begun, are in `secrets` alone. `line` is the whole
    reply, or None when the LLM must speak. `finished` says whether the caller has given all of a value.

    A reply can also be put together from the other fields. A `pressing` line must be said whatever else is due.
    `progress` says that the turn did something and needs no LLM, unless it also `inquires`.
    """

    text: str
    events: tuple[FormEvent, ...] = ()
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    line: str | None = None
    changes: tuple[str, ...] = ()
    finished: bool | None = None
    ends: Ending | None = None
    pressing: bool = False
    progress: bool = False
    # Every word of the turn is accounted for.
    understood: bool = False
    inquires: bool = False
    acknowledgement: str = ""
    # How many words of its questions say something beyond the values in them.
    asks_beside: int = 0
