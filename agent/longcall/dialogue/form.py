"""What the call has settled about its slots: a fold over events, of bounded size."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from longcall.slots.kind import JSON

_REMEMBERED = 16


@dataclass(frozen=True)
class SlotSet:
    """`attempt` is what this turn alone held, where `value` combines it with earlier ones."""

    name: str
    value: JSON
    attempt: JSON = None
    weight: float = 1.0
    by_caller: bool = True


@dataclass(frozen=True)
class SlotConfirmed:
    name: str


@dataclass(frozen=True)
class SlotCleared:
    """The caller took the value back, or said that it is wrong."""

    name: str


@dataclass(frozen=True)
class SlotReopened:
    """The caller wants to change the value, which stands until they give another."""

    name: str


@dataclass(frozen=True)
class SlotReleased:
    """The value is not wrong, but another is needed: for a second booking, or for this relative."""

    name: str
    whose: str = ""


@dataclass(frozen=True)
class SecretLost:
    """The sensitive value went with the process that held it, so the slot is empty again."""

    name: str


@dataclass(frozen=True)
class SlotMissed:
    """A try at the value failed."""

    name: str


@dataclass(frozen=True)
class SlotSkipped:
    """It will not be asked for again."""

    name: str


@dataclass(frozen=True)
class PartHeard:
    name: str
    part: str


@dataclass(frozen=True)
class BoundsHeard:
    name: str
    after: str
    before: str


@dataclass(frozen=True)
class NightsHeard:
    """How long the stay that this slot closes is, said before its first day."""

    name: str
    nights: int


@dataclass(frozen=True)
class DoubtRaised:
    """The caller may mean any of these, and must be asked."""

    name: str
    options: tuple[JSON, ...]


@dataclass(frozen=True)
class ChoicesOffered:
    name: str
    choices: tuple[JSON, ...]


@dataclass(frozen=True)
class AgentAsked:
    """What the agent's last words were about. `options` are values that it put forward, by slot.

    `elsewhere` marks a question whose answer is no wish of the caller's: "When did it start?"
    `name_piece` is "first" or "last" when only that piece of a name was asked for.
    `presses` marks a question that needs an answer, though it is about no slot.
    `anything_else` marks a question to which "no" corrects nothing.
    """

    asked: tuple[str, ...] = ()
    read_back: tuple[str, ...] = ()
    mentioned: tuple[str, ...] = ()
    options: Mapping[str, tuple[JSON, ...]] = field(default_factory=dict)
    again: bool = False
    spelling: bool = False
    elsewhere: bool = False
    name_piece: str = ""
    what_to_change: bool = False
    presses: bool = False
    anything_else: bool = False

    def awaits(self, name: str) -> bool:
        return name in self.asked or name in self.read_back or name in self.options


@dataclass(frozen=True)
class TaskResumed:
    """The caller wants to get on with it, so what is missing may be asked for again."""


@dataclass(frozen=True)
class SlotsWanted:
    """The slots that the action under way needs, in the order in which to ask."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class DayBegan:
    """Lets the agent's own "Tuesday" be understood without a clock."""

    day: str


SlotEvent = (
    SlotSet
    | SlotConfirmed
    | SlotCleared
    | SlotReopened
    | SlotReleased
    | SecretLost
    | SlotMissed
    | SlotSkipped
    | PartHeard
    | BoundsHeard
    | NightsHeard
    | DoubtRaised
    | ChoicesOffered
)
FormEvent = SlotEvent | AgentAsked | TaskResumed | SlotsWanted | DayBegan


@dataclass(frozen=True)
class Entry:
    """One slot. `history` holds the values that it had before, oldest first, and `former` one that was released."""

    value: JSON = None
    confirmed: bool = False
    history: tuple[JSON, ...] = ()
    attempts: tuple[tuple[JSON, float], ...] = ()
    part: str = ""
    bounds: tuple[str, str] = ("", "")
    doubts: tuple[JSON, ...] = ()
    offered: tuple[JSON, ...] = ()
    failures: int = 0
    skipped: bool = False
    former: JSON = None
    whose: str = ""
    nights: int = 0

    @property
    def filled(self) -> bool:
        return self.value is not None

    @property
    def latest(self) -> JSON:
        """The value, or the one just cleared, which a correction may still refer to."""
        return self.value if self.filled or not self.history else self.history[-1]

    def _holding(self, value: JSON) -> "Entry":
        if value == self.value:
            return self
        history = (*self.history, self.value)[-_REMEMBERED:] if self.filled else self.history
        return replace(self, value=value, history=history, confirmed=False)

    def apply(self, event: SlotEvent) -> "Entry":
        match event:
            case SlotSet(value=value, attempt=attempt, weight=weight):
                earlier = () if attempt is None else self.attempts[-_REMEMBERED:]
                attempts = (*earlier, (value if attempt is None else attempt, weight))
                settled = replace(self._holding(value), part="", bounds=("", ""), doubts=(), skipped=False)
                return replace(settled, attempts=attempts, former=None, nights=0)
            case SlotConfirmed():
                return replace(self, confirmed=self.filled, attempts=(), failures=0, part="", doubts=())
            case SlotCleared():
                return replace(self._holding(None), part="", doubts=())
            case SlotReopened():
                return replace(self, confirmed=False, attempts=())
            case SlotReleased(whose=whose):
                return Entry(former=self.value if self.filled else self.former, whose=whose)
            case SecretLost():
                return Entry(whose=self.whose)
            case SlotMissed():
                return replace(self, failures=self.failures + 1, part="")
            case SlotSkipped():
                return replace(self, skipped=True, failures=0, part="")
            case PartHeard(part=part):
                return replace(self, part=part)
            case BoundsHeard(after=after, before=before):
                return replace(self, bounds=(after, before))
            case NightsHeard(nights=nights):
                return replace(self, nights=nights)
            case DoubtRaised(options=options):
                return replace(self, doubts=tuple(options))
            case ChoicesOffered(choices=choices):
                return replace(self, offered=tuple(choices))


_EMPTY = Entry()


@dataclass(frozen=True)
class Form:
    """`touched` slots changed since the agent last spoke, and `recent` ones just before that.

    `unanswered` counts the agent's questions since the caller last got anywhere. `owed` slots were asked
    for, however long ago, and not given since. `corrected` slots changed together in the last turn that
    changed any, which goes on while `correcting`.

    `secrets` is no part of the fold. It is the call's own mapping of sensitive values, whole or begun, which
    no event holds. Nor is `caller_id`, which a stored call keeps beside its events.
    """

    entries: Mapping[str, Entry] = field(default_factory=dict)
    question: AgentAsked = field(default_factory=AgentAsked)
    touched: tuple[str, ...] = ()
    recent: tuple[str, ...] = ()
    corrected: tuple[str, ...] = ()
    correcting: bool = False
    owed: tuple[str, ...] = ()
    unanswered: int = 0
    wanted: tuple[str, ...] = ()
    day: str = ""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    caller_id: str = field(default="", repr=False, compare=False)

    def __getitem__(self, name: str) -> Entry:
        return self.entries.get(name, _EMPTY)

    @property
    def last_corrected(self) -> str:
        return self.corrected[-1] if self.corrected else ""

    @property
    def today(self) -> datetime:
        """The day of the caller's last turn, for an agent with dates; before that, a day of no account."""
        return datetime.fromisoformat(self.day or "2000-01-01")

    def in_play(self, name: str) -> bool:
        """Whether "no, ..." could be about this slot without naming it."""
        question = self.question
        return name in (
            *self.touched,
            *self.recent,
            *question.asked,
            *question.read_back,
            *question.mentioned,
        )

    def apply(self, event: FormEvent) -> "Form":
        match event:
            case AgentAsked():
                return self._after_question(event)
            case TaskResumed():
                return replace(self, unanswered=0)
            case SlotsWanted(names=names):
                # A caller who asks anew gets new tries at what was given up on.
                fresh = {name: replace(self[name], skipped=False) for name in names if self[name].skipped}
                return replace(self, wanted=names, entries={**self.entries, **fresh}, unanswered=0)
            case SlotReleased(name=name) | SecretLost(name=name):
                return replace(
                    self,
                    entries={**self.entries, name: self[name].apply(event)},
                    touched=tuple(each for each in self.touched if each != name),
                )
            case DayBegan(day=day):
                return replace(self, day=day)
        name, before = event.name, self[event.name]
        form = replace(self, entries={**self.entries, name: before.apply(event)})
        if isinstance(event, SlotSet):
            form = replace(form, owed=tuple(each for each in self.owed if each != name))
        if before.filled and form[name].value != before.value:
            # A yes must not confirm a value that the caller has not heard.
            unheard = tuple(each for each in self.question.read_back if each != name)
            others = (each for each in self.corrected if self.correcting and each != name)
            question = replace(self.question, read_back=unheard)
            form = replace(form, corrected=(*others, name), correcting=True, question=question)
        if isinstance(event, ChoicesOffered | NightsHeard) or (
            isinstance(event, SlotSet) and not event.by_caller
        ):
            return form
        return replace(form, touched=tuple(dict.fromkeys((*self.touched, name))), unanswered=0)

    def _after_question(self, question: AgentAsked) -> "Form":
        # A doubt lasts until the agent's next words: they put it to the caller, or it is dropped.
        entries = {
            name: replace(entry, doubts=()) if entry.doubts else entry for name, entry in self.entries.items()
        }
        return replace(
            self,
            entries=entries,
            question=question,
            touched=(),
            recent=self.touched,
            correcting=False,
            owed=tuple(dict.fromkeys((*self.owed, *question.asked))),
            unanswered=self.unanswered + bool(question.asked or question.read_back or question.presses),
        )
