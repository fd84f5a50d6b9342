"""A stored call as JSON, as CSV, as a transcript that `longcall replay` checks, or as sound."""

import csv
import io
import json
import wave
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from longcall.errors import LongcallError
from longcall.replay.steps import Expectation, Interruption, Line, Step, ToolUse, Transcript
from longcall.replay.writing import write_transcript
from longcall.store.storable import Entry
from longcall.threads import off_loop

if TYPE_CHECKING:
    from longcall.store.reading import Call
    from longcall.store.store import Store

MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "transcript": "text/plain; charset=utf-8",
    "wav": "audio/wav",
}
STORY_KINDS = ("CallerSaid", "AgentSaid", "ToolRan", "ActionEnded", "CallResumed")

_TRANSCRIPT_KINDS = (*STORY_KINDS, "CallBegan", "CallerSpeaking", "SlotSet", "Progress")
_COLUMNS = ("agent", "channel", "caller", "dialled", "state", "transfer_to", "outcome", "turns", "summary")
_MASK = "****"
_READ_AT_ONCE = 25


async def export(store: "Store", call_id: str, form: str) -> bytes | None:
    """None when there is no such call."""
    if form not in MEDIA_TYPES:
        raise LongcallError(f"a call cannot be exported as that; choose from {', '.join(MEDIA_TYPES)}")
    if not (call := await store.call(call_id)):
        return None
    if form == "wav":
        return await off_loop(_wav, call_id, await store.recording(call_id))
    if form == "csv":
        return (await off_loop(_story_csv, await store.entries(call_id, kinds=STORY_KINDS))).encode()
    if form == "transcript":
        return (
            await off_loop(_transcript, call, await store.entries(call_id, kinds=_TRANSCRIPT_KINDS))
        ).encode()
    return (await off_loop(_json, call, await store.entries(call_id))).encode()


async def json_lines(store: "Store", calls: Sequence["Call"]) -> AsyncIterator[bytes]:
    for start in range(0, len(calls), _READ_AT_ONCE):
        some = calls[start : start + _READ_AT_ONCE]
        for call, entries in zip(some, await store.entries_of([each["id"] for each in some]), strict=True):
            yield _json(call, entries).encode()


def calls_csv(calls: Sequence["Call"]) -> str:
    """A row for each call, and a column for each slot."""
    slots = list(dict.fromkeys(name for call in calls for name in call["slots"]))
    rows = (
        [
            *(call["id"], _moment(call["started_at"]), _moment(call["ended_at"])),
            *(call[name] for name in (*_COLUMNS, "records")),
            *map(call["slots"].get, slots),
        ]
        for call in calls
    )
    return _csv(
        ["id", "started_at", "ended_at", *_COLUMNS, "records", *(f"slots.{name}" for name in slots)], rows
    )


def story(entries: Iterable[Entry]) -> Iterator[tuple[float, str, str]]:
    """When, who and what, for the entries that a person would read."""
    for entry in entries:
        at, data = entry["at"], entry["data"]
        match entry["kind"]:
            case "CallerSaid":
                yield at, "caller", data["text"]
            case "AgentSaid":
                yield at, "agent", data["text"] + " [cut off]" * data["cut_off"]
            case "ToolRan":
                yield at, "tool", f"{data['name']}: {data['result']}"
            case "ActionEnded":
                yield at, "action", f"{data['action']}: {data['how']}"
            case "CallResumed":
                yield at, "call", "resumed"


def _json(call: "Call", entries: Sequence[Entry]) -> str:
    # One `dumps` of a long call would hold the interpreter, and so every live call, until it was done.
    return f'{json.dumps(call)[:-1]}, "entries": [{", ".join(json.dumps(each) for each in entries)}]}}\n'


def _story_csv(entries: Sequence[Entry]) -> str:
    return _csv(["at", "who", "text"], ([_moment(at), who, text] for at, who, text in story(entries)))


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    # Quotes keep a cell whole in a spreadsheet that also splits at semicolons.
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows([map(_cell, row) for row in (header, *rows)])
    return out.getvalue()


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = _one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    # A spreadsheet would take it for a formula.
    return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in text)
    return text.strip()


def _moment(seconds: float | None) -> str:
    return "" if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _transcript(call: "Call", entries: Sequence[Entry]) -> str:
    day = next(
        (date.fromisoformat(each["data"]["day"]) for each in entries if each["kind"] == "CallBegan"), None
    )
    script = _Script()
    for entry in entries:
        script.take(entry["kind"], entry["data"])
    script.expect()
    title = f"Call {call['id']}, {_moment(call['started_at'])}. {script.stopped}"
    return write_transcript(Transcript(tuple(script.steps), day, _one_line(call["caller"])), title)


class _Script:
    """The agent's lines stand as they were said, so replaying it asks nothing of a model."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.stopped = ""
        self._slots: dict[str, Any] = {}
        self._given: dict[str, Any] = {}
        self._runs: Counter[str] = Counter()
        self._ran: list[str] = []
        self._speaking = False

    def take(self, kind: str, data: dict[str, Any]) -> None:
        match kind, data:
            case "CallerSpeaking" | "CallResumed", _:
                self._speaking = data.get("speaking", False)
            # Words that were cut off were no turn, and a replay would take them for one.
            case "CallerSaid", _ if not self._speaking:
                self.expect()
                self.steps.append(Line(True, _one_line(data["text"])))
            case "AgentSaid", _:
                self.steps += [Line(False, _one_line(data["text"])), *[Interruption()] * data["cut_off"]]
            case "ToolRan", _:
                self.steps.append(ToolUse(data["id"], data["name"], data["arguments"], data["result"]))
            case "Progress", _:
                self._slots = data["slots"]
            case "SlotSet", {"by_caller": True, "name": name, "value": value}:
                self._given[name] = value
                if value == _MASK:
                    self._stop(f"{name} is given, since a sensitive value is not stored")
            case "ActionEnded", {"how": "unknown", "action": action}:
                self._stop(f"{action} runs, since its outcome is unknown")
            case "ActionEnded", {"how": "done", "action": action} if data["effect"] != "tells":
                self._runs[action] += 1
                self._ran.append(action)

    def expect(self) -> None:
        """What the exchange that has just ended did."""
        if not self.stopped:
            held = {name: value for name, value in self._given.items() if self._slots.get(name) == value}
            self.steps += [Expectation("slot", name, value) for name, value in held.items()]
            self.steps += [Expectation("ran", action, self._runs[action]) for action in self._ran]
        self._given, self._ran = {}, []

    def _stop(self, where: str) -> None:
        self.stopped = self.stopped or f"Its expectations stop where {where}."


def _wav(call_id: str, pieces: Sequence[Any]) -> bytes:
    if not pieces:
        raise LongcallError(f"the call {call_id} has no recording; serve with --record to keep one")
    out = io.BytesIO()
    with wave.open(out, "wb") as sound:
        sound.setparams((pieces[0].channels, 2, pieces[0].rate, 0, "NONE", ""))
        for piece in pieces:
            sound.writeframesraw(piece.pcm)
    return out.getvalue()
