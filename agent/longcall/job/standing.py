"""Where the action under way stands: what it still needs, and its read-back. Nothing here changes the state."""

from typing import NamedTuple

from longcall.dialogue import agenda, namesakes
from longcall.job.catalogue import Catalogue, Deed
from longcall.job.settings import blanks
from longcall.job.speech import joined, line
from longcall.job.state import (
    Record,
    State,
    Values,
)
from longcall.slots.kind import JSON


class Proposal(NamedTuple):
    """`spoken` are the slots whose values are in `line`."""

    line: str
    values: Values
    spoken: tuple[str, ...]


class Standing:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._fields = catalogue.fields
        self._speech = catalogue.speech
        self._names = [name for name, field in self._fields.items() if field.slot.type == "name"]

    def deed(self, state: State) -> Deed | None:
        return self._catalogue.deeds.get(state.job.task.action)

    def caller(self, state: State) -> str:
        own = state.job.task.own
        names = sorted(self._names, key=lambda name: namesakes.is_for_another(self._fields[name]))
        return next((str(own.get(name) or state.form[name].value or "") for name in names), "")

    def choices(self, state: State) -> list[Record]:
        """The records among which the caller must choose before the action can go on."""
        deed = self.deed(state)
        if not deed or deed.effect == "makes" or state.job.task.target:
            return []
        return (
            []
            if self._must_verify(state, deed) or self._must_find(state, deed)
            else self.open_to(state, deed)
        )

    def open_to(self, state: State, deed: Deed) -> list[Record]:
        unchecked = deed.action.verify and not state.job.verified
        return [record for record in state.job.of_kind(deed.kind) if record.trusted or not unchecked]

    def proposal(self, state: State) -> Proposal | None:
        """The read-back, once nothing else is missing."""
        deed, job = self.deed(state), state.job
        if not deed or job.running or self._must_verify(state, deed):
            return None
        if (deed.effect != "makes" and job.task.target not in job.records) or agenda.next_step(
            self._fields, state.form
        ):
            return None
        values, template = self._values(state, deed), deed.action.read_back
        if not values.keys() >= set(deed.action.needs):
            return None
        record = self._speech.record(job.records[job.task.target]) if job.task.target else ""
        if not template:
            held = job.records[job.task.target].fields if job.task.target else {}
            changed = {name: value for name, value in values.items() if held.get(name) != value}
            details = self._speech.details(changed or values)
            key = f"read_back_{deed.effect}" if details or record else "read_back_bare"
            return Proposal(
                line(key, details=details, record=record, name=deed.name.replace("_", " ")),
                values,
                tuple(values),
            )
        said = self._speech.filled(template, {**values, "record": record})
        # A value that the caller has heard nowhere must not reach the function.
        unheard = {
            name: value
            for name, value in values.items()
            if name not in blanks(template) and not state.form[name].confirmed and deed.effect == "makes"
        }
        extra = self._speech.details(unheard)
        said = joined(
            extra and line("also_have", details=extra), said, "" if said.endswith("?") else line("go_ahead")
        )
        return Proposal(said, values, tuple(name for name in values if name in (*blanks(template), *unheard)))

    def question(self, state: State) -> str:
        """What the agent needs to hear next, if anything."""
        if state.job.task.held:
            return ""
        if records := self.choices(state):
            return line("which_record", records=self._speech.records(records, "or"))
        if proposal := self.proposal(state):
            return proposal.line
        step = agenda.next_step(self._fields, state.form)
        return step.line if step else ""

    def _values(self, state: State, deed: Deed) -> dict[str, JSON]:
        names = deed.takes if deed.effect == "makes" else deed.action.needs
        return {name: state.form[name].value for name in names if state.form[name].filled}

    def _must_verify(self, state: State, deed: Deed) -> bool:
        job, check = state.job, self._catalogue.verification
        if not check or not deed.action.verify or job.verified:
            return False
        if deed.effect == "makes" or not self.open_to(state, deed):
            return True
        if not set(check.needs).isdisjoint(deed.action.needs):
            return False
        # What this call made is the caller's own, so a check is worth one try and no questions.
        return not (job.failed_checks or job.task.target) and all(
            state.form[name].filled for name in check.needs
        )

    def _must_find(self, state: State, deed: Deed) -> bool:
        job = state.job
        sought = deed.effect != "makes" and deed.kind in self._catalogue.finders and not job.task.target
        return sought and deed.kind not in job.found and (job.verified or not deed.action.verify)
