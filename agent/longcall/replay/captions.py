"""Makes WebVTT and SubRip captions a text transcript, with every line at its own number."""

import re
from html import unescape

_TIMES = r"\d[\d:.,]++ ?--> ?\d[\d:.,]++"
_TIMING = re.compile(
    rf"^[ \t]*{_TIMES}(?:[ \t]+(?:align|line|position|region|size|vertical):\S+)*[ \t]*$", re.M
)
# A cue's number stands above its timing. WebVTT allows a name there too.
_NUMBER = re.compile(rf"^[ \t]*\d+(?=\s++{_TIMES})", re.M)
_NAME = re.compile(rf"(?<=\n\n)[^\n:@]++(?=\n{_TIMES})")
_UNSPOKEN = re.compile(r"(?:\A\s*|(?<=\n\n))(?:WEBVTT|NOTE|STYLE|REGION)(?=\s).*(?:\n(?!@)(?!.*-->).+)*")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]([^<>\n]{1,60})>")
_MARKUP = re.compile(r"</?(?:[biuvc]|lang|font)(?:[. ][^<>\n]{0,60})?>|<\d[\d:.]{1,20}>")


def without_cues(text: str) -> str:
    """Any other text is returned as it is."""
    if not (first := _TIMING.search(text)):
        return text
    # Where the first cue has no number, one that stands above a timing is the end of a turn.
    if _NUMBER.search(text, 0, first.end()):
        text = _NUMBER.sub("", text)
    if text.lstrip().startswith("WEBVTT"):
        text = _NAME.sub("", re.sub(r"(?m)^[ \t]+$", "", text))
        text = _UNSPOKEN.sub(lambda block: "\n" * block[0].count("\n"), text)
    return unescape(_MARKUP.sub("", _VOICE.sub(r"\1: ", _TIMING.sub("", text))))
