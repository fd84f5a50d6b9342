"""The course of an action: verify the caller, find the record, fill the slots, read back, run."""

from datetime import datetime

from longcall.dialogue import lines, namesakes
from longcall.dialogue.form import SlotConfirmed, SlotReleased, SlotSet, SlotsWanted
from longcall.job.catalogue import Deed
from longcall.job.reference import Utterance
from longcall.job.several import each_of, means_each
from longcall.job.speech import joined, line
from longcall.job.standing import Standing
from longcall.job.state import (
    ActionBegun,
    ActionEnded,
    MeantFor,
    Queued,
    Record,
    Request,
    SetAside,
    Sketch,
    TargetChosen,
    Untold,
    Values,
    WorkBegun,
)
from longcall.slots.free_text import Text
from longcall.slots.kind import JSON
from longcall.slots.words import Phrases, Words

_SAME = {
    "date": Phrases("same day, same date, that day, same afternoon, same morning, right after"),
    "time": Phrases("same time, same hour, keep the time"),
}


class Course(Standing):
    def begin(self, sketch: Sketch, deed: Deed, request: str) -> None:
        if sketch.task.action:
            self.end(sketch, "dropped")
        sketch.emit(ActionBegun(deed.name, request))
        if deed.effect == "makes":
            # What an earlier action used, or was called off with, says nothing about this one.
            used = [each.values for each in sketch.job.ended]
            for name in deed.takes:
                entry, field = sketch.form[name], self._fields[name]
                if (
                    (not field.kind.personal or namesakes.is_for_another(field))
                    and entry.filled
                    and any(each.get(name) == entry.value for each in used)
                ):
                    sketch.emit(SlotReleased(name))
            self._want(sketch, deed.action.needs)

    def end(self, sketch: Sketch, how: str) -> None:
        """Gives the slots back to the caller's own values."""
        deed, task = self._catalogue.deeds[sketch.task.action], sketch.task
        values, target = self._values(sketch.state, deed), sketch.job.records.get(task.target)
        restored = {name: entry.former for name, entry in sketch.form.entries.items() if not entry.filled}
        if target:
            restored |= {name: target.fields.get(name) for name in deed.action.needs}
        anothers = task.whose or (target and target.whose)
        own = {name: value for name, value in task.own.items() if anothers or how != "done"}
        for name, value in {**restored, **own}.items():
            if value is not None:
                self._put(sketch, name, value)
        for name in task.own if task.whose else ():
            if task.own[name] is None:
                sketch.emit(SlotReleased(name))
        sketch.emit(
            *(SlotConfirmed(name) for name in values if how == "done" or not self._fields[name].kind.personal)
        )
        sketch.emit(ActionEnded(deed.name, how, deed.effect, values), SlotsWanted(()))

    def postpone(self, sketch: Sketch) -> None:
        """Puts the draft back at the head of the queue."""
        deed, task = self._catalogue.deeds[sketch.task.action], sketch.task
        values = self._values(sketch.state, deed)
        name = next((str(values[each]) for each in self._names if each in values), "")
        kept = {each: value for each, value in values.items() if each not in self._names}
        request = Request(deed.name, whose=task.whose, name=name if task.whose else "", values=kept)
        sketch.emit(Queued((request, *sketch.job.queue)))

    def address(self, sketch: Sketch, whose: str, name: str, own: Values) -> None:
        """Makes the action one for a relative, or for the caller again. `own` holds the caller's names."""
        deed = self._catalogue.deeds[sketch.task.action]
        slots = [each for each in self._names if each in deed.takes and not self._fields[each].is_anothers]
        if len(slots) != 1 or any(self._fields[each].is_anothers for each in deed.takes):
            sketch.emit(MeantFor(whose))
            return
        sketch.emit(SetAside({slots[0]: own.get(slots[0])}), MeantFor(whose), SlotReleased(slots[0], whose))
        if value := name if whose else sketch.task.own[slots[0]]:
            sketch.emit(SlotSet(slots[0], value))

    def keep_the_same(self, sketch: Sketch, words: Words) -> bool:
        """Takes "the same day" from the record that is being changed, or else from the last one."""
        deed, job = self.deed(sketch.state), sketch.job
        records = job.of_kind(deed.kind) if deed else []
        if not deed or not records:
            return False
        record, count = job.records.get(sketch.task.target, records[-1]), len(sketch.events)
        for name in deed.action.needs:
            same = _SAME.get(self._fields[name].slot.type)
            if same and same.within(words) and name in record.fields and not sketch.form[name].filled:
                sketch.emit(SlotSet(name, record.fields[name]))
        return len(sketch.events) > count

    def advance(self, sketch: Sketch, now: datetime) -> None:
        """Does all that needs no more words from the caller."""
        self._advance(sketch, now)
        while sketch.job.queue and not sketch.task.action:
            self._take_next(sketch, now)
            self._advance(sketch, now)

    def choose_each(self, sketch: Sketch, records: list[Record], now: datetime) -> None:
        deed = self._catalogue.deeds[sketch.task.action]
        sketch.emit(Queued((*each_of(deed, sketch.task.request, records[1:]), *sketch.job.queue)))
        self.choose(sketch, records[0], now)

    def _take_next(self, sketch: Sketch, now: datetime) -> None:
        request, *others = sketch.job.queue
        deed, form = self._catalogue.deeds[request.action], sketch.form
        shared = {name: form[name].value for name in request.shares if form[name].filled}
        sketch.emit(Queued(tuple(others)))
        self.begin(sketch, deed, request.text)
        if record := sketch.job.records.get(request.target):
            self.choose(sketch, record, now, request.values)
            return
        if deed.effect == "makes":
            lead = line("next_for" if request.whose else "next", label=deed.action.label, whose=request.whose)
            sketch.emit(Untold(joined(sketch.job.untold.line, lead)))
        if request.whose:
            self.address(
                sketch, request.whose, request.name, {name: form[name].value for name in self._names}
            )
        for name, value in {**request.values, **shared}.items():
            field = self._fields[name]
            if value == sketch.form[name].value or field.objection(value):
                continue
            if field.kind.personal:
                sketch.emit(SetAside({name: form[name].value}), SlotReleased(name))
            sketch.emit(SlotSet(name, value))

    def _advance(self, sketch: Sketch, now: datetime) -> None:
        deed, job = self.deed(sketch.state), sketch.job
        if not deed or job.running:
            return
        check, finder = self._catalogue.verification, self._catalogue.finders.get(deed.kind)
        if check and self._must_verify(sketch.state, deed):
            if job.failed_checks >= check.attempts:
                self.close(sketch, "refused", line("not_verified"))
            else:
                self._gather(sketch, "verify", check.needs, check.needs)
        elif finder and self._must_find(sketch.state, deed):
            slots_for = self._catalogue.slots_for
            self._gather(sketch, "find", slots_for(finder, needed=True), slots_for(finder))
        elif deed.effect == "makes" or self._aim(sketch, deed, now):
            self._want(sketch, deed.action.needs)
            if not self._gives_up(sketch, deed.action.needs):
                self._refuse_a_repeat(sketch, deed)

    def choose(self, sketch: Sketch, record: Record, now: datetime, given: Values | None = None) -> None:
        """Loads the record into the slots, with the changes that the request asked for."""
        deed = self._catalogue.deeds[sketch.task.action]
        sketch.emit(TargetChosen(record.key))
        if deed.effect != "changes":
            return
        needs, request = deed.action.needs, Utterance(self._fields, sketch.task.request, now)
        new = {
            said.field.name: said.heard.value
            for said in sorted(request.values, key=lambda said: said.new)
            if said.field.name in needs
            and not said.negated
            and not said.field.slot.many
            and (not said.fits(record.fields.get(said.field.name)) or (said.new and said.texts[0] == "next"))
        }
        # The slot dialogue has already taken a correction such as "it ends in four one".
        new |= {
            name: sketch.form[name].value
            for name in needs
            if name in sketch.form.touched
            and (
                (field := self._fields[name]).kind.personal or field.slot.many or isinstance(field.kind, Text)
            )
            and sketch.form[name].filled
        }
        new = {name: value for name, value in (given or new).items() if value != record.fields.get(name)}
        for name in needs:
            field = self._fields[name]
            if field.kind.personal:
                sketch.emit(SetAside({name: sketch.form[name].value}))
            sketch.emit(SlotReleased(name))
            if name in new and (reason := field.objection(new[name])):
                sketch.emit(Untold(reason))
            elif name in new:
                # A value that comes from another record has been confirmed there.
                sketch.emit(SlotSet(name, new[name]), *([SlotConfirmed(name)] if given else []))
            elif (new or field.slot.many) and name in record.fields:
                sketch.emit(SlotSet(name, record.fields[name], by_caller=False))

    def close(self, sketch: Sketch, how: str, saying: str) -> None:
        """What was waiting goes on only after a success, since it may have depended on that."""
        self.end(sketch, how)
        if how != "done" and sketch.job.queue:
            sketch.emit(Queued())
            saying = joined(saying, line("nor_the_rest"))
        sketch.emit(Untold(joined(sketch.job.untold.line, saying)))

    def _gather(self, sketch: Sketch, step: str, needs: tuple[str, ...], takes: tuple[str, ...]) -> None:
        self._want(sketch, needs)
        form = sketch.form
        settled = (
            form[name].filled and (form[name].confirmed or not self._fields[name].confirm) for name in needs
        )
        if not self._gives_up(sketch, needs) and all(settled):
            sketch.emit(WorkBegun(step, {name: form[name].value for name in takes if form[name].filled}))

    def _gives_up(self, sketch: Sketch, needs: tuple[str, ...]) -> bool:
        skipped = [name for name in needs if sketch.form[name].skipped]
        if skipped:
            self.close(sketch, "dropped", line("cannot_without", slot=lines.noun(self._fields[skipped[0]])))
        return bool(skipped)

    def _aim(self, sketch: Sketch, deed: Deed, now: datetime) -> bool:
        if sketch.task.target:
            return True
        records = self.open_to(sketch.state, deed)
        request = Utterance(self._fields, sketch.task.request, now)
        meant = request.meant(records, self.caller(sketch.state))
        if not records:
            self.close(sketch, "refused", line("no_records", kind=deed.kind))
        elif deed.effect == "tells":
            self.close(sketch, "done", line("holding", records=self._speech.records(meant)))
        elif means_each(request, records, self.caller(sketch.state)):
            self.choose_each(sketch, meant if len(meant) > 1 else records, now)
        elif len(meant) == 1:
            self.choose(sketch, meant[0], now)
        else:
            self._want(sketch, ())
        return bool(sketch.task.target)

    def _refuse_a_repeat(self, sketch: Sketch, deed: Deed) -> None:
        values, job = self._values(sketch.state, deed), sketch.job
        if deed.effect == "removes" or not values.keys() >= set(deed.action.needs):
            return
        rivals = [job.records[sketch.task.target]] if sketch.task.target else job.of_kind(deed.kind)
        unsure = (each.values for each in job.ended if each.how == "unknown" and each.action == deed.name)
        many = any(self._fields[name].slot.many for name in values) and deed.effect == "changes"
        if values in unsure:
            self.close(sketch, "dropped", line("unknown"))
        elif not many and (
            twin := next((each for each in rivals if values.items() <= each.fields.items()), None)
        ):
            self.close(sketch, "dropped", line("already", record=self._speech.record(twin)))

    def _put(self, sketch: Sketch, name: str, value: JSON) -> None:
        if sketch.form[name].value != value:
            sketch.emit(SlotReleased(name), SlotSet(name, value, by_caller=False), SlotConfirmed(name))

    @staticmethod
    def _want(sketch: Sketch, names: tuple[str, ...]) -> None:
        if sketch.form.wanted != names:
            sketch.emit(SlotsWanted(names))
