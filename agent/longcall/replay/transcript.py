"""Reads a transcript file, in any of its formats."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from longcall.errors import LongcallError
from longcall.files import as_seen, read_text
from longcall.replay.captions import without_cues
from longcall.replay.directives import day_of, name_of, step_of
from longcall.replay.messages import message_rows
from longcall.replay.speakers import Side, Speakers, declaration
from longcall.replay.steps import Expectation, Interruption, Line, Misread, Row, Step, Transcript
from longcall.replay.tables import table_rows
from longcall.replay.text import declared_speakers, text_rows

MOST_TURNS = 20_000
MOST_LINES = 200_000
_SUFFIXES = (".txt", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".vtt", ".srt")
_JSON = re.compile(r'\s*(?:\[\s*){0,2}\{\s*"')


def files_in(sources: Iterable[str | Path]) -> list[str]:
    """A folder stands for the transcripts in it."""
    files = []
    for source in sources:
        inside = sorted(Path(source).iterdir()) if Path(source).is_dir() else None
        found = [
            str(each) for each in inside or () if each.suffix.lower() in _SUFFIXES and each.name[0] != "."
        ]
        if inside is not None and not found:
            raise LongcallError(
                f"the folder {source} holds no transcript; add a .txt, .json, .jsonl or .csv file"
            )
        files += found or [str(source)]
    return files


def read_transcripts(source: str | Path, speakers: Mapping[str, Side] | None = None) -> list[Transcript]:
    """Each call in a file. `speakers` gives the side of names that are not known."""
    path = Path(source)
    text = read_text(path)
    if text.count("\n") > MOST_LINES:
        raise LongcallError(f"{source} has more lines than the limit of {MOST_LINES:,}; split it")
    try:
        declared = _declared(declared_speakers(text)) | dict(speakers or {})
        calls = [_transcript(rows, declared, path.parent) for rows in _rows(path, text, Speakers(declared))]
    except Misread as error:
        raise LongcallError(f"{source}, {error}") from None
    if not calls or not all(any(isinstance(step, Line) for step in call.steps) for call in calls):
        raise LongcallError(f'{source} has a call with no turn; add some, such as "Caller: Hello."')
    several = len(calls) > 1
    return [
        replace(call, source=str(source), number=n if several else None) for n, call in enumerate(calls, 1)
    ]


def read_transcript(path: Path) -> list[Line]:
    """Only the turns."""
    return [step for call in read_transcripts(path) for step in call.steps if isinstance(step, Line)]


def _rows(path: Path, text: str, speakers: Speakers) -> list[list[Row]]:
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
        return message_rows(text)
    if path.suffix.lower() in (".csv", ".tsv"):
        return table_rows(text, speakers)
    return [text_rows(without_cues(text), speakers)]


@contextmanager
def _at(row: Row) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Misread(row.place, str(error)) from None


def _declared(rows: Iterable[Row]) -> dict[str, Side]:
    declared: dict[str, Side] = {}
    for row in rows:
        if row.speaker.lower() == "@speaker":
            with _at(row):
                declared.update([declaration(row.text)])
    return declared


def _transcript(rows: Sequence[Row], declared: Mapping[str, Side], folder: Path) -> Transcript:
    spoken = [(row.place, row.speaker) for row in rows if not (row.tool or row.speaker.startswith("@"))]
    if len(spoken) > 2 * MOST_TURNS:
        raise Misread(
            spoken[2 * MOST_TURNS][0], f"the call passes the limit of {MOST_TURNS:,} turns; split it"
        )
    sides = Speakers({**_declared(rows), **declared}).sides(spoken)
    steps: list[Step] = []
    transcript = Transcript(())
    for row in rows:
        row = replace(row, text=" ".join(as_seen(row.text).split()))
        if row.tool:
            steps.append(row.tool)
        elif side := sides.get(row.speaker):
            if row.text and side != "skip":
                steps.append(Line(side == "caller", row.text))
        elif (name := name_of(row)) in ("today", "from"):
            if transcript.today if name == "today" else transcript.caller_number:
                raise Misread(row.place, f"@{name} is given twice; keep one, or start another file")
            with _at(row):
                day = day_of(row.text) if name == "today" else transcript.today
            number = row.text if name == "from" else transcript.caller_number
            transcript = Transcript((), day, number)
        elif name != "speaker":
            with _at(row):
                steps.append(step_of(row, folder))
    _refuse_idle_checks(steps)
    return replace(transcript, steps=tuple(steps))


def _refuse_idle_checks(steps: Sequence[Step]) -> None:
    """A check on words that the transcript itself supplies could never fail."""
    lines = [step for step in steps if isinstance(step, Line)]
    passed, cut = 0, False
    for step in steps:
        if isinstance(step, Line):
            passed, cut = passed + 1, False
            continue
        last, coming = lines[passed - 1] if passed else None, lines[passed] if passed < len(lines) else None
        agent_next = coming is not None and not coming.by_caller
        written = agent_next or (last is not None and not last.by_caller)
        match step:
            case Interruption() if cut or (agent_next and (last is None or last.by_caller)):
                raise Misread(
                    step.place, "there is nothing to interrupt here; put it after what the agent says"
                )
            case Interruption():
                cut = True
            case Expectation("says" | "does not say" | "no llm") if written:
                raise Misread(
                    step.place,
                    f'"{step.check}" is about a live reply, and an Agent line stands for this one; remove either',
                )
            case Expectation("prompt under" | "prompt has" | "prompt lacks") if not any(
                line.by_caller for line in lines[:passed]
            ):
                raise Misread(step.place, "there is no prompt until the caller has spoken; move it down")
