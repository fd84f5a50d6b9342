"""Finds the turns in a CSV export: a row for each turn, or a column for each speaker."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice, pairwise

from longcall.files import MOST_BYTES
from longcall.replay.speakers import Speakers, plain_name
from longcall.replay.steps import Misread, Row

# A column's possible names, the likeliest first.
_SPEAKER = (
    *("role", "speaker role", "speaker", "speaker type", "participant role", "participant type"),
    *("sender type", "speaker name", "speaker label", "participant", "party", "who"),
    *("sender", "author", "from", "side", "source", "name"),
)
_TEXT = (
    *("text", "utterance", "content", "message", "transcript", "transcription", "message text", "body"),
    *("transcript text", "utterance text", "message body", "words", "said", "speech", "dialogue", "line"),
)
_CALL = ("call id", "conversation id", "session id", "dialogue id", "call sid", "call", "conversation")
_ORDER = ("timestamp", "time", "start", "start time", "created at", "at", "seq", "turn")
_TITLE_ROWS = 20
# What a spreadsheet makes of a long number, or of words that begin like a formula.
_MANGLED = re.compile(r"\d[.,]\d+E\+\d\d|#(?:NAME\?|VALUE!|REF!|ERROR!)")

Cells = list[str]


@dataclass(frozen=True)
class _Layout:
    header: Cells
    # The column of each row's speaker and that of its words, or else the columns that speakers head.
    speaker: int | None = None
    text: int = 0
    headed: tuple[int, ...] = ()


def table_rows(text: str, speakers: Speakers) -> list[list[Row]]:
    """The rows of each call. A column such as `call_id` tells calls apart."""
    csv.field_size_limit(MOST_BYTES)
    for delimiter in ",;\t|":
        for skipped, (_, cells) in enumerate(islice(_records(text, delimiter, strict=False), _TITLE_ROWS)):
            if layout := _layout(cells, speakers):
                records = islice(_records(text, delimiter, strict=True), skipped, None)
                return _calls([each for each in records if each[1] != layout.header], layout)
    raise Misread("line 1", 'no row names the columns; add a first row such as "speaker,text"')


def _records(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[str, Cells]]:
    reader, line = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield f"line {line}", stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise Misread(f"line {line}", f"this row's quotes are wrong ({error}); correct them") from None


def _layout(cells: Cells, speakers: Speakers) -> _Layout | None:
    speaker, text = _column(cells, _SPEAKER), _column(cells, _TEXT)
    if speaker is not None and text is not None:
        return _Layout(cells, speaker, text)
    headed = tuple(at for at, cell in enumerate(cells) if speakers.side(cell))
    if {"caller", "agent"} <= {speakers.side(cells[at]) for at in headed}:
        return _Layout(cells, headed=headed)
    if headed == (len(cells) - 2,) and cells[-1]:
        return _Layout([""] * len(cells), headed[0], headed[0] + 1)
    return None


def _column(header: Cells, names: Sequence[str]) -> int | None:
    plain = [plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|-", " ", cell[:60])) for cell in header]
    return next((plain.index(name) for name in names if name in plain), None)


def _calls(records: list[tuple[str, Cells]], layout: _Layout) -> list[list[Row]]:
    call, order, width = _column(layout.header, _CALL), _column(layout.header, _ORDER), len(layout.header)
    while any(layout.header) and not layout.header[width - 1]:
        width -= 1
    calls: dict[str, list[tuple[str, Cells]]] = {}
    name = ""
    for place, cells in records:
        if cells[0].startswith("#") and not any(cells[1:]):
            continue
        if any(cells[width:]):
            raise Misread(
                place, f"this row has more than {width} cells; put quotes round text that holds a comma"
            )
        cells += [""] * (width - len(cells))
        # A merged cell is saved in its first row only.
        name = name if call is None else cells[call] or name
        calls.setdefault(name, []).append((place, cells))
    for rows in calls.values():
        if order is not None and _runs_backwards([cells[order] for _, cells in rows]):
            raise Misread(rows[0][0], "the rows run from the newest to the oldest; sort them oldest first")
    return [[row for place, cells in rows for row in _rows(place, cells, layout)] for rows in calls.values()]


def _runs_backwards(moments: list[str]) -> bool:
    numbers = [[int(each[:20]) for each in re.findall(r"\d+", moment)] for moment in moments]
    return len(numbers) > 2 and numbers[0] > numbers[-1] and all(a >= b for a, b in pairwise(numbers))


def _rows(place: str, cells: Cells, layout: _Layout) -> Iterator[Row]:
    said = [(layout.header[at], cells[at]) for at in layout.headed if cells[at]]
    if layout.speaker is not None:
        said = [(cells[layout.speaker], cells[layout.text])]
    for speaker, words in said:
        if not speaker and words:
            raise Misread(place, f'"{words:.30}" has no speaker; add one')
        if _MANGLED.fullmatch(words):
            raise Misread(
                place, f"a spreadsheet has turned this turn into {words}; format its column as text"
            )
        if speaker:
            yield Row(place, _unescaped(speaker), _unescaped(words))


def _unescaped(cell: str) -> str:
    """Exports put an apostrophe before text that a spreadsheet would take for a formula."""
    return re.sub(r"^'(?=[=+@-])", "", cell)
