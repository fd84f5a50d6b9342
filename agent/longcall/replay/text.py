"""Finds the turns in a text transcript.

A line with no speaker continues the one before. Where a line could be either that or a turn of its own, it is
refused, since a guess would put words in the wrong mouth.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

from longcall.replay.directives import resembles_directive
from longcall.replay.speakers import Speakers, plain_name, unknown
from longcall.replay.steps import Misread, Row

# Labels and timestamps are looked for this far into a line, so that a long one costs no more.
_HEAD = 160
_CLOCK = (
    r"\d{1,4}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[ECMP][SD]T))?"
)
_DATE = (
    r"(?:[a-z]{3,9},? )?(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|[a-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [a-z]{3,9} \d{4})"
)
_MOMENT = rf"(?:(?:{_DATE}(?:,? |T| at ))?{_CLOCK}|(?:\d+[hm] ?){{0,2}}\d+(?:\.\d+)? ?s\b|\d+\.\d+)"
_TIME = rf"{_MOMENT}(?: ?(?:-->|->|-|–) ?{_MOMENT})?"
_BRACKETED = rf"[\[(<] ?{_TIME} ?[\])>]"
_STAMP = rf"(?:{_BRACKETED}|{_TIME})"
# Bullets, numbering and timestamps, before a label.
_LEAD = re.compile(
    rf"(?:[-*•>]\s+|[\u200d-\u2bff\ufe0f\U0001f000-\U0001faff]+\s*|\d+[.)]\s+)?(?:\**(?P<stamp>{_STAMP})\**\s*[-–—|:,]?\s*)?",
    re.I,
)
_NAME = r"[^\W\d][\w.'’ #-]{0,30}?(?: ?\([^\W\d][^()]{0,30}\))?"
_AFTER = rf"(?:\s*(?:[-–|@,]\s*|at\s)?(?P<stamp>{_STAMP}))?"
_LABELS = [
    re.compile(form, re.I)
    for form in (
        rf"[*_]*(?P<name>{_NAME})[*_]*{_AFTER}[*_]*\s*(?:(?<!\d)[:：]|[:：](?!\d))(?:\*\*|\*(?=\s))?",
        rf"[\[<](?P<name>{_NAME}){_AFTER}[\]>]\s*:?",
        rf"(?P<name>{_NAME}){_AFTER}(?:\t|\s+[-–—|]\s|\s*>\s)",
        rf"[*#\s]*(?P<name>{_NAME})\**{_AFTER}\**$",
    )
]
_ANY_CLOCK = re.compile(r"\d:\d\d")
_OPENING_STAMP = re.compile(rf"\s*\[ ?{_TIME} ?\]", re.I)
_LEADING_STAMP = re.compile(rf"{_STAMP}(?:\s+|$)", re.I)
_DIRECTIVE = re.compile(r"(@\s*\S[\w-]*):?\s*(.*)")
_COMMENT = re.compile(
    r"#(?!\d)|[-=_*~─— ]{3,}$|```\w*$|\W*end of (?:the )?(?:call|transcript|conversation)\W*$", re.I
)
# What an export says of itself, between the turns or after them.
_NOTICE = re.compile(
    rf"[\[(*\s-]*(?:(?:call|chat|conversation|recording) (?:started|ended)(?:(?: at| on|:)? {_MOMENT})?"
    r"|(?-i:[A-Z\d][\w.'-]+ ){1,4}"
    r"(?:(?:has )?(?:joined|left) the (?:chat|call|meeting)|(?:started|stopped) transcription)"
    r"|page \d+ of \d+|transcribed by \S+)[\])*\s-]*",
    re.I,
)
_HEADER = re.compile(
    r"\b(?:title|subject|topic|date|day|time|duration|length|call|transcript|conversation|recording|recorded|id|"
    r"participants|from|to|phone|number|channel|status|language|source|scenario|test|notes?|report|export(?:ed)?|"
    r"chat|meeting|keywords|speakers|generated|created|started|ended|file)\b"
)
_SETTINGS = ("@today", "@from", "@speaker")
_BURIED = re.compile(r"(\w+)[\])*]*:(?!\d)")
_ENDED = re.compile(r"[.?!…。？！][\"'”’)\]]*$|^$")


@dataclass(frozen=True)
class _Label:
    name: str
    words: str
    # A colon, brackets or a timestamp mark a label. A dash, or a name alone on its line, may be chance.
    marked: bool
    stamped: bool
    # Whether there is any time beside it. One beside an unknown name may be words.
    timed: bool


@dataclass
class _Turn:
    place: str
    speaker: str
    parts: list[str] = field(default_factory=list)


def declared_speakers(text: str) -> Iterator[Row]:
    """The `@speaker` lines, which must be known before any other is read."""
    for number, raw in enumerate(text.split("\n"), 1):
        if (found := _DIRECTIVE.match(raw.strip())) and found[1].lower() == "@speaker":
            yield Row(f"line {number}", found[1], found[2])


def text_rows(text: str, speakers: Speakers) -> list[Row]:
    return _Reader(text.split("\n"), speakers).rows()


class _Reader:
    def __init__(self, lines: list[str], speakers: Speakers) -> None:
        self._lines = lines
        self._speakers = speakers
        self._labels = [_label(line.strip(), speakers) for line in lines]
        for at in _particulars(lines, self._labels, speakers):
            lines[at], self._labels[at] = "", None
        known = [
            (line, label)
            for line, label in zip(lines, self._labels, strict=True)
            if label and speakers.knows(label.name)
        ]
        marked = [(line, label) for line, label in known if label.marked]
        self._marks_labels = bool(marked)
        self._words_follow_labels = any(label.words for _, label in marked or known)
        self._stamps_labels = len(marked) > 1 and all(label.stamped for _, label in marked)
        self._used = {label.name for _, label in marked}
        self._lower_case = 2 * sum(label.name.islower() for _, label in marked or known) >= len(
            marked or known
        )
        self._indent = min((_indent(line) for line, _ in marked or known), default=0)
        self._turns: list[_Turn] = []
        self._stamps_stand_alone = False

    def rows(self) -> list[Row]:
        before = ""
        for number, (raw, label) in enumerate(zip(self._lines, self._labels, strict=True), 1):
            if text := raw.strip():
                indented = _indent(raw) > self._indent
                self._take(f"line {number}", text, label, indented, before)
            apart = text.startswith(("@", "#")) or _COMMENT.match(text[:_HEAD])
            before = text if self._turns and self._turns[-1].parts and not apart else ""
        _drop_leading_stamps([turn for turn in self._turns if not turn.speaker.startswith("@")])
        return [Row(turn.place, turn.speaker, " ".join(turn.parts)) for turn in self._turns]

    def _take(self, place: str, text: str, label: _Label | None, indented: bool, before: str) -> None:
        """`before` is the line above, if this one could go on with it."""
        lead, mid_sentence = _lead(text), not _ENDED.search(before[-8:])
        begun = any(turn.speaker.lower() not in _SETTINGS for turn in reversed(self._turns))
        if directive := _DIRECTIVE.match(text, lead.end()):
            self._turns.append(_Turn(place, directive[1], [directive[2]]))
        elif label and self._speakers.knows(label.name) and (label.marked or not self._marks_labels):
            if mid_sentence and label.name.islower() and not (self._lower_case or label.stamped):
                raise Misread(
                    place,
                    f'"{text:.30}" could begin a turn or go on with the line before; '
                    "give the speaker a capital, or join the two lines",
                )
            self._turns.append(_Turn(place, label.name, [label.words]))
        elif mid_sentence and re.match(r"# +\d", text):
            raise Misread(place, f'"{text:.30}" could be a comment or a number; write ## or join the lines')
        elif _COMMENT.match(text[:_HEAD]) or (
            not (before and text[0].isalpha()) and _NOTICE.fullmatch(text[lead.end() : _HEAD])
        ):
            return
        elif resembles_directive(text):
            raise Misread(place, f'"{text:.40}" looks like a directive; begin it with @, as in "@expect"')
        elif lead["stamp"] and lead.end() == len(text) and self._is_stamp(lead["stamp"], begun):
            self._stamps_stand_alone |= not begun
        else:
            if not indented and (cause := self._doubt(text, label, begun, mid_sentence=mid_sentence)):
                raise Misread(place, f'{cause}. Indent the line if it continues a turn, or begin it with "#"')
            self._go_on(place, text, begun)

    def _is_stamp(self, stamp: str, begun: bool) -> bool:
        """A bare "10:30" may be the end of a wrapped line."""
        return not begun or self._stamps_stand_alone or stamp[0] in "[(<" or stamp.count(":") > 1

    def _doubt(self, text: str, label: _Label | None, begun: bool, *, mid_sentence: bool) -> str | None:
        """Why a line with no known speaker may be a turn even so."""
        head, known = text[:_HEAD], label is not None and self._speakers.knows(label.name)
        if label and not known and self._is_stranger(text, label, begun, mid_sentence=mid_sentence):
            return unknown(label.name)
        for name in _BURIED.findall(head):
            if self._speakers.side(name) and (name[0].isupper() or (self._lower_case and name in self._used)):
                return f'"{text:.30}" has "{name}:" in mid-line; remove what comes before it'
        if begun and _OPENING_STAMP.match(head):
            return f'"{text:.30}" has a time but no speaker; add "Caller:" or "Agent:"'
        opens = known or head.split()[0].rstrip(";,.-") in (*self._used, "Caller", "Agent")
        if opens and not mid_sentence and (begun or not _HEADER.search(head.lower())):
            return f'"{text:.30}" begins with a speaker but has no colon; add one'
        return None

    def _is_stranger(self, text: str, label: _Label, begun: bool, *, mid_sentence: bool) -> bool:
        """Whether what looks like a label is somebody's name, and not a heading or the words of a turn."""
        if (self._marks_labels and not label.marked) or (
            not begun and _HEADER.search(plain_name(label.name))
        ):
            return False
        if begun and self._stamps_labels and not _ANY_CLOCK.search(text[:_HEAD]) and text[0].islower():
            return False
        words = label.name.split()
        titled = len(words) <= 4 and not any(word[0].islower() for word in words)
        if not (label.words or text.endswith(":")):
            return titled and not self._words_follow_labels and (label.marked or (begun and "." not in text))
        short = len(words) <= (1 if mid_sentence else 2) and (self._lower_case or not mid_sentence)
        return label.stamped or titled or short

    def _go_on(self, place: str, text: str, begun: bool) -> None:
        if begun and self._turns[-1].speaker.startswith("@"):
            raise Misread(
                place, f'"{text:.30}" has no speaker; add one, or join it to the directive before it'
            )
        if begun:
            self._turns[-1].parts.append(text)


def _particulars(lines: list[str], labels: list[_Label | None], speakers: Speakers) -> Iterator[int]:
    """The lines such as "Queue: Sales" and "Agent: Sam Reed" in the heading of a call whose turns all have times."""
    turns = [
        (at, each.stamped)
        for at, each in enumerate(labels)
        if each and each.marked and speakers.knows(each.name)
    ]
    timed = list(dropwhile(lambda turn: not turn[1], turns))
    if len(timed) < 2 or not all(stamped for _, stamped in timed):
        return
    headed = False
    for at, (line, label) in enumerate(zip(lines[: timed[0][0]], labels, strict=False)):
        text = line.strip()[:_HEAD]
        if text.startswith(("@", "#")) or _ENDED.search(text) or resembles_directive(text):
            continue
        if label and speakers.knows(label.name):
            if headed and label.words.istitle():
                yield at
        elif label and label.timed and label.marked:
            return
        elif headed or (headed := bool(_HEADER.search(text.lower()))):
            yield at


def _drop_leading_stamps(turns: list[_Turn]) -> None:
    """A time after the speaker's name is words, unless every turn opens with one and goes on."""
    texts = [" ".join(turn.parts).strip() for turn in turns]
    stamps = [
        found for text in texts if (found := _LEADING_STAMP.match(text[:_HEAD])) and found.end() < len(text)
    ]
    if len(stamps) == len(turns) > 1 and (
        len(turns) > 2
        or all(found[0].strip() in turn.parts for found, turn in zip(stamps, turns, strict=True))
    ):
        for turn, text, found in zip(turns, texts, stamps, strict=True):
            turn.parts = [text[found.end() :]]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _lead(text: str) -> re.Match[str]:
    lead = _LEAD.match(text[:_HEAD])
    assert lead is not None  # all of it is optional
    return lead


def _label(text: str, speakers: Speakers) -> _Label | None:
    """The reading that gives a known speaker, or else the first."""
    lead, found = _lead(text), []
    for kind, form in enumerate(_LABELS):
        if (match := form.match(text[:_HEAD], lead.end())) and (kind < 3 or len(text) <= _HEAD):
            name, words = match["name"].strip("_ "), text[match.end() :]
            if stamp := _OPENING_STAMP.match(words[:_HEAD]):
                words = words[stamp.end() :]
            known, stamped = speakers.knows(name), bool(lead["stamp"] or match["stamp"])
            # "See you at 10:30" is words, and "[laughs]" is no speaker.
            stamps = stamped and (known or _OPENING_STAMP.match(text[:_HEAD]) is not None)
            named = stamped and kind == 3 and name.istitle() and not re.search(r"\bat\s", text)
            label = _Label(
                name, words.strip(), kind == 0 or (kind == 1 and known) or stamps or named, stamps, stamped
            )
            if known:
                return label
            found.append(label)
    return found[0] if found else None
