"""The frames between longcall's stages.

All are system frames, so that they keep their order with the VAD's. None shows its text in a log.
"""

from dataclasses import dataclass, field

from pipecat.frames.frames import SystemFrame

from longcall_voice.stages.track import Track


@dataclass
class PauseFrame(SystemFrame):
    """The caller has paused, and this is all that they have said in this turn."""

    text: str = field(repr=False)
    # Until it is settled, a streaming service may still add to the text.
    settled: bool = True
    failed: bool = False


@dataclass
class TypedFrame(SystemFrame):
    """The caller has typed a whole turn."""

    text: str = field(repr=False)


@dataclass
class TypingFrame(SystemFrame):
    """The caller is writing a message."""


@dataclass
class TrackFrame(SystemFrame):
    track: Track = field(repr=False)


@dataclass
class DraftFrame(TrackFrame):
    """Make this reply and its audio, but do not play it yet."""


@dataclass
class WordsFrame(TrackFrame):
    text: str = field(repr=False)
    last: bool = False


@dataclass
class SpokenFrame(TrackFrame):
    """The track has more audio, or is complete."""


@dataclass
class PlayFrame(TrackFrame):
    """Play it, or go on playing it."""


@dataclass
class DropFrame(TrackFrame):
    """No more of it is to be made or played."""


@dataclass
class BegunFrame(TrackFrame):
    """Sent upstream with its first audio."""


@dataclass
class PlayedFrame(TrackFrame):
    """Sent upstream when the caller has heard it to the end."""
