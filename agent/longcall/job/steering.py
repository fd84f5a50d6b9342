"""What a turn does to the action under way, beside its slots: start, redirect, hold, resume or call it off."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from longcall.dialogue.form import Form, SlotConfirmed, SlotEvent, SlotSet
from longcall.dialogue.policy import Move
from longcall.dialogue.requests import READ_BACK, is_farewell
from longcall.job import consent, intent
from longcall.job.catalogue import Catalogue, Deed
from longcall.job.course import Course
from longcall.job.reference import Utterance
from longcall.job.several import Several, means_each
from longcall.job.speech import joined, line
from longcall.job.starting import Starting
from longcall.job.state import ActionHeld, Queued, Request, Sketch, State, Untold
from longcall.slots.answers import answer
from longcall.slots.free_text import Text
from longcall.slots.kind import wording

_UNNAMED = "relative"
_IT = frozenset({"it", "that", "instead"})


class Steering:
    def __init__(self, catalogue: Catalogue, course: Course) -> None:
        self._catalogue = catalogue
        self._course = course
        self._several = Several(catalogue)

    def steer(
        self, sketch: Sketch, said: Utterance, move: Move, hear: Callable[[Form], Move], now: datetime
    ) -> Move:
        """`move` is the turn as the slot dialogue heard it; `hear` hears it again on another form."""
        before, course, words = sketch.state, self._course, said.words
        current, start = course.deed(before), Starting(self._catalogue, before, said, move)
        if not words:
            return move
        if current and is_farewell(words):
            course.close(sketch, "dropped", line("not_done", label=current.action.label))
            return Move(move.text, line=wording("goodbye"), finished=True, ends="hang_up")
        if not current and (swap := self._several.swap(sketch, said)):
            sketch.emit(Queued(tuple(swap)))
            return Move(move.text, progress=True)
        wanted = start.deed()
        if current and not wanted and (steered := self._redirect(sketch, current, said, move, now, start)):
            return steered
        if current and wanted and self._comes_after(sketch, current, wanted, said):
            return Move(move.text, progress=True)
        if wanted and wanted.effect != "makes":
            if current and current.effect == "makes" and start.means_a_record(wanted):
                course.postpone(sketch)
            elif current and current.effect != "makes" and before.job.queue:
                sketch.emit(Queued())
            corrects = not (current or start.named) and move.understood and bool(before.job.done)
            move, known = self._begin_a_change(sketch, wanted, move), course.open_to(before, wanted)
            if corrects and wanted.effect == "changes" and len(known) == 1:
                # A look-up could turn up other records that the new value happens to fit.
                course.choose(sketch, known[0], now)
            else:
                self._keep_the_record(sketch, wanted, said, before.job.task.target, now)
            return move
        if wanted:
            course.begin(sketch, wanted, move.text)
            move = replace(hear(sketch.form), progress=True)
        elif not current and (bound := start.bound()):
            # The slot must go on saying what was done.
            sketch.emit(Untold(line("cannot_change", label=bound.action.label)))
            return Move(move.text, progress=True)
        elif not current and (outdated := start.outdated()):
            # The caller's own name or number is still worth having right, for whatever comes next.
            sketch.emit(Untold(line("cannot_change", label=outdated.action.label)))
            move = replace(move, progress=True)
        elif not current and start.asks_again():
            record = self._catalogue.speech.records(before.job.records.values())
            sketch.emit(*([] if before.job.untold.line else [Untold(line("already", record=record))]))
            return Move(move.text, progress=True)
        if before.job.task.proposed is not None:
            # A yes that is no consent settles none of the values either.
            move = replace(
                move, events=tuple(each for each in move.events if not isinstance(each, SlotConfirmed))
            )
        sketch.emit(*move.events)
        if not (deed := course.deed(sketch.state)):
            return move
        if wanted:
            self._take_choices(sketch, deed, said)
        if any(isinstance(each, SlotEvent) for each in move.events) and not move.inquires:
            move = replace(move, progress=True)
        addressed = deed.effect == "makes" and self._address(sketch, before, said, began=bool(wanted))
        if course.keep_the_same(sketch, words) or addressed:
            move = replace(move, progress=True, pressing=False, acknowledgement="")
        if _asks_beside(said, deed, move) and not addressed:
            move = replace(move, inquires=True, line=move.line if move.pressing else None)
        return self._pace(
            sketch, deed, said, move, corrects=bool(said.values or start.changed or addressed or wanted)
        )

    @staticmethod
    def _take_choices(sketch: Sketch, deed: Deed, said: Utterance) -> None:
        """In a request for the action, a choice that the slot dialogue took for mere talk is meant."""
        for name in deed.action.needs:
            meant = [
                each
                for each in said.values
                if each.field.name == name and each.field.slot.type == "choice" and not each.negated
            ]
            if len(meant) != 1 or sketch.form[name].filled:
                continue
            field, heard = meant[0].field, meant[0].heard
            if not (
                said.stances.sentence(heard.start).inquires
                or said.stances.aside(heard.start)
                or field.objection(heard.value)
            ):
                sketch.emit(SlotSet(name, heard.value))

    def _begin_a_change(self, sketch: Sketch, deed: Deed, move: Move) -> Move:
        """The dates and choices of such a turn say which record is meant, so the course reads them itself."""
        fields = self._catalogue.fields
        kept = [
            each
            for each in move.events
            if (field := fields.get(getattr(each, "name", ""))) is None
            or field.kind.personal
            or field.slot.many
            or field.slot.sensitive
            or isinstance(field.kind, Text)
        ]
        self._course.begin(sketch, deed, move.text)
        sketch.emit(*kept)
        return Move(
            move.text,
            tuple(kept),
            move.secrets,
            progress=True,
            inquires=move.inquires and deed.effect != "tells",
        )

    def _comes_after(self, sketch: Sketch, current: Deed, wanted: Deed, said: Utterance) -> bool:
        """ "Yes, and move the other one" is no consent, but a caller who says it must not think that it was."""
        state, heard = sketch.state, answer(said.words)
        if current.effect == "makes" or not (heard and heard.value and self._course.proposal(state)):
            return False
        records, target = self._course.open_to(state, wanted), sketch.task.target
        meant = said.pointed_at(records, self._course.caller(state), target)
        another = wanted.effect == "tells" or (meant and all(each.key != target for each in meant))
        if another and wanted.effect != "makes" and said.words[heard.end].text in ("and", "also", "then"):
            key = meant[0].key if len(meant) == 1 and wanted.effect != "tells" else ""
            sketch.emit(Queued((*sketch.job.queue, Request(wanted.name, said.words.source, key))))
            sketch.emit(Untold(line("in_turn")))
            return True
        sketch.emit(Untold(line("not_done", label=current.action.label)))
        return False

    def _keep_the_record(self, sketch: Sketch, deed: Deed, said: Utterance, key: str, now: datetime) -> None:
        """ "Move it instead" is about the record that was to be cancelled."""
        records, caller = self._course.open_to(sketch.state, deed), self._course.caller(sketch.state)
        record = next((each for each in records if each.key == key), None)
        if not record or deed.effect == "tells" or means_each(said, records, caller):
            return
        if not _IT.isdisjoint(said.words.texts) and not said.pointed_at(records, caller, key):
            self._course.choose(sketch, record, now)

    def _redirect(
        self, sketch: Sketch, deed: Deed, said: Utterance, move: Move, now: datetime, start: Starting
    ) -> Move | None:
        """For a turn that picks a record or calls the action off."""
        state, course, task, words = sketch.state, self._course, sketch.task, said.words
        gives = bool(start.changed) or any(not each.negated for each in said.values)
        none_of_them = bool(course.choices(state)) and words.texts[0] in ("neither", "none")
        if deed.effect != "makes" and not move.inquires:
            choices = course.choices(state)
            records = choices or (course.open_to(state, deed) if task.target else [])
            by_value = bool(choices) or deed.effect == "removes"
            meant = said.pointed_at(records, course.caller(state), task.target, by_value=by_value)
            offered = bool(state.form.question.options) and not choices
            if len(meant) == 1 and meant[0].key != task.target and not offered:
                course.choose(sketch, meant[0], now)
                return Move(move.text, progress=True)
            if choices and deed.effect != "tells" and means_each(said, choices, course.caller(state)):
                course.choose_each(sketch, choices, now)
                return Move(move.text, progress=True)
            if choices and not (consent.calls_off(words, deed.verbs) or none_of_them):
                return Move(move.text, progress=gives or len(words) < 5)
        removes = start.named is not None and start.named.effect == "removes"
        declines = (heard := answer(words)) is not None and heard.value is False
        refuses = deed.effect == "removes" and declines and bool(course.proposal(state))
        holds = consent.puts_off(words, deed.verbs, corrects=False)
        off = consent.calls_off(words, deed.verbs) or (
            removes and deed.effect == "makes" and not move.inquires
        )
        if none_of_them or (refuses and not holds) or (off and not (gives and deed.effect != "removes")):
            course.close(sketch, "dropped", joined(line("okay"), line("not_done", label=deed.action.label)))
            return Move(move.text, progress=True, inquires=move.inquires)
        if deed.effect == "removes" and task.target and not deed.action.needs:
            inquires = move.inquires or _asks_beside(said, deed, move)
            return self._pace(sketch, deed, said, Move(move.text, inquires=inquires), corrects=False)
        return None

    def _address(self, sketch: Sketch, before: State, said: Utterance, *, began: bool) -> bool:
        whose, task = intent.for_whom(said), sketch.task
        repeats = began and bool(sketch.job.done)
        name = intent.their_name(said.words, whose or "") if whose or (repeats and whose is None) else ""
        if name and not whose:
            whose = "" if name.split()[0] in self._course.caller(before).split()[:1] else _UNNAMED
        if whose is None or whose == task.whose:
            return False
        names = [each for each, field in said.fields.items() if field.slot.type == "name"]
        own = {
            each: before.form[each].value
            if sketch.form[each].value in (name, None)
            else sketch.form[each].value
            for each in names
        }
        self._course.address(sketch, whose, name, own)
        return True

    def _pace(self, sketch: Sketch, deed: Deed, said: Utterance, move: Move, *, corrects: bool) -> Move:
        words, ready = said.words, self._course.proposal(sketch.state)
        if consent.puts_off(words, deed.verbs, corrects=corrects):
            # "Hang on" in the middle of a number is no wish to stop, and the read-back is still to come.
            if ready or consent.puts_off(words, deed.verbs, corrects=True):
                sketch.emit(ActionHeld())
                return replace(move, line=None, progress=True, pressing=move.pressing and corrects)
            return move
        if move.line and not move.events and READ_BACK.within(words):
            return move
        resumes = not move.inquires and (consent.takes_up(words, deed.verbs) or any(deed.cues.spans(words)))
        if sketch.task.held and resumes:
            sketch.emit(ActionHeld(held=False))
            return replace(move, progress=True)
        if sketch.task.held and move.progress and not ready and not move.pressing:
            question = self._course.question(
                replace(sketch.state, job=sketch.job.apply(ActionHeld(held=False)))
            )
            return replace(move, line=joined(move.acknowledgement, question), pressing=not move.inquires)
        answers = ready and answer(words) is not None and not move.inquires and not sketch.task.held
        return replace(move, progress=True) if resumes or answers else move


def _asks_beside(said: Utterance, deed: Deed, move: Move) -> bool:
    """Whether the turn holds a question that only the LLM can answer."""
    return intent.asks_about(said) or bool(
        move.asks_beside and intent.topic(said, deed, said.stances.sentences)
    )
