"""Which action a turn starts, if any."""

from collections.abc import Collection

from longcall.dialogue import namesakes
from longcall.dialogue.form import SlotSet
from longcall.dialogue.policy import Move
from longcall.job import consent, intent
from longcall.job.catalogue import Catalogue, Deed
from longcall.job.reference import Utterance
from longcall.job.state import State
from longcall.slots.free_text import Text

_POINTS_BACK = frozenset({"it", "that", "the", "yes"})


class Starting:
    """`changed` are the slots to which the turn gives a new value, and `wishes` those that are no personal facts."""

    def __init__(self, catalogue: Catalogue, state: State, said: Utterance, move: Move) -> None:
        self._catalogue = catalogue
        self._deeds = catalogue.deeds
        self._fields = catalogue.fields
        self._form, self._job = state.form, state.job
        self._said = said
        self._given = {each.name: each.value for each in move.events if isinstance(each, SlotSet)}
        self._makers = [each for each in self._deeds.values() if each.effect == "makes"]
        self.named = intent.asked_for(self._deeds.values(), said)
        self.changed = {name for name, value in self._given.items() if value != state.form[name].value}
        self.wishes = {name for name in self.changed if not self._fields[name].kind.personal}

    def deed(self) -> Deed | None:
        named = self.named
        if current := self._deeds.get(self._job.task.action):
            return named if named and named is not current and self._replaces(current, named) else None
        if named and named.effect == "changes" and self._none_is_left(named):
            return next((each for each in self._makers if each.kind == named.kind), named)
        if named and named.effect != "makes":
            return (named.effect == "changes" and self._changer(named)) or named
        if not named and (again := self._sought_again()):
            return again
        maker = named or self._implied()
        if maker and (not self._job.of_kind(maker.kind) or self._is_for_another()):
            return maker
        return self._changer()

    def bound(self) -> Deed | None:
        """The action that has made a record of a wish which this turn would change."""
        renamed = {name for name in self._recorded() if namesakes.is_for_another(self._fields[name])}
        return self._made_with(self.wishes | renamed)

    def outdated(self) -> Deed | None:
        """The action that has made a record with any value that this turn corrects."""
        return self._made_with(self._recorded())

    def means_a_record(self, named: Deed) -> bool:
        """Whether the turn points past the draft, at a record of someone else's."""
        meant = self._said.pointed_at(self._job.of_kind(named.kind), by_value=False)
        return any(each.whose != self._job.task.whose for each in meant)

    def asks_again(self) -> bool:
        """ "Yes, book it" once more, from a caller who missed the result."""
        if not (self._job.done and self._job.records):
            return False
        last, texts = self._job.done[-1], self._said.words.texts
        deed = self._deeds[last.action]
        if deed.asks_to.isdisjoint(texts) or _POINTS_BACK.isdisjoint(texts):
            return False
        return (
            consent.agreement(self._said, deed.asks_to | {deed.kind}, last.values, asks_for_more=False) == ""
        )

    def _recorded(self) -> set[str]:
        """The changed slots whose former values went into an action."""
        return {
            name
            for name in self.changed
            if any(each.values.get(name, "") == self._form[name].value for each in self._job.done)
        }

    def _made_with(self, names: set[str]) -> Deed | None:
        takers = (each for each in self._makers if not names.isdisjoint(each.takes))
        return next((each for each in takers if self._job.of_kind(each.kind)), None)

    def _sought_again(self) -> Deed | None:
        """After a look-up that found nothing, another name or number is one to look under."""
        last = self._job.ended[-1] if self._job.ended else None
        if not last or last.how != "refused" or last.effect == "makes" or self.wishes:
            return None
        deed = self._deeds[last.action]
        finder = self._catalogue.finders.get(deed.kind)
        differs = finder and not self.changed.isdisjoint(self._catalogue.slots_for(finder))
        return deed if differs and not self._job.of_kind(deed.kind) else None

    def _none_is_left(self, deed: Deed) -> bool:
        """After a cancellation, "rebook" asks for a new one."""
        done = self._job.done
        return bool(done) and done[-1].effect == "removes" and not self._job.of_kind(deed.kind)

    def _needing(self, names: Collection[str]) -> list[Deed]:
        return [each for each in self._makers if any(name in names for name in each.action.needs)]

    def _implied(self) -> Deed | None:
        """The action that a turn asks for without one of its phrases."""
        job, said = self._job, self._said
        # Once there is a record, a value that is only repeated asks for nothing.
        wishes = (
            self.wishes
            if job.records
            else [name for name in self._given if not self._fields[name].kind.personal]
        )
        fitting = self._needing([name for name in wishes if not isinstance(self._fields[name].kind, Text)])
        wish = any(not each.negated and not each.field.kind.personal for each in said.values)
        if (
            not fitting
            and (intent.for_whom(said) or (wish and intent.wants_another(said.words)))
            and not said.stances.inquires
        ):
            last = job.done[-1].action if job.done else None
            fitting = [each for each in self._makers if each.name == last or len(self._makers) == 1]
        tried = {each.action for each in job.ended}
        unbidden = [each for each in self._makers if not each.action.when and each.name not in tried]
        maker = next(iter(fitting if len(fitting) == 1 else unbidden), None)
        return None if maker and intent.has_one_already(said, maker.kind) else maker

    def _is_for_another(self) -> bool:
        """Whether a caller who has one already wants a second, and not to change the first."""
        said = self._said
        if intent.wants_another(said.words) and not any(each.changes for each in said.stances.sentences):
            return True
        if any(each.corrects or each.changes for each in said.stances.sentences):
            return bool(self.named and intent.for_whom(said))
        whose = intent.for_whom(said)
        new_person = bool(whose) and all(each.whose != whose for each in self._job.records.values())
        return new_person or (self.named is not None and not self.asks_again())

    def _changer(self, preferred: Deed | None = None) -> Deed | None:
        """The action that can bring a record in line with the changed slots."""
        for deed in (*filter(None, [preferred]), *self._deeds.values()):
            records = self._job.of_kind(deed.kind) if deed.effect == "changes" else []
            # The caller's own name has no bearing on a record that is in someone else's.
            if any(
                name in self.wishes
                or (self._form[name].filled and record.fields.get(name) == self._form[name].value)
                for record in records
                for name in self.changed.intersection(deed.action.needs)
            ):
                return deed
        return None

    def _replaces(self, current: Deed, named: Deed) -> bool:
        said, task = self._said, self._job.task
        if named.effect == "makes":
            return not task.target or intent.wants_another(said.words)
        if current.effect == named.effect == "changes":
            return self.changed.isdisjoint(current.action.needs)
        if current.effect != "makes":
            return not consent.calls_off(said.words, current.verbs) or current.effect == "removes"
        # While something is being made, "move it to Friday" and "cancel that" are about the draft.
        if self.means_a_record(named):
            return True
        drafted = any(
            self._form[name].filled and self._fields[name].slot.type in ("date", "time")
            for name in current.action.needs
        )
        existing = named.effect == "tells" or intent.has_one_already(said, named.kind)
        return existing and not (drafted and (self.changed or task.proposed or named.effect == "tells"))
