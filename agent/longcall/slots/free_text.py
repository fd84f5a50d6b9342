"""Values that no grammar knows: the caller's own words, or what the user's parser makes of them."""

from collections.abc import Callable, Iterator

from longcall.slots.kind import JSON, Context, Heard, Kind
from longcall.slots.lexicon import COURTESIES, HESITATIONS
from longcall.slots.words import Words

_LONGEST = 300
_OPENERS = COURTESIES - {"good", "fine", "great", "right"}


class Text(Kind):
    open_ended = True
    whole_turn = True

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        start = 0
        while words[start].text in _OPENERS and (
            words[start + 1].after_pause or words[start].text in HESITATIONS
        ):
            start += 1
        if context.asked and not set(words.texts) <= _OPENERS | {"you"}:
            yield Heard(0, len(words), words.raw(start, len(words))[:_LONGEST], bare=True)

    def read(self, given: JSON, context: Context) -> JSON:
        return None if given is None else str(given).strip()[:_LONGEST] or None


class Parsed(Kind):
    """The user's function takes the caller's words, and returns the value or None."""

    open_ended = True
    whole_turn = True
    parser: Callable[[str], JSON]

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        value = self.parser(words.source)
        if value is not None:
            # Where the value stands decides whether it is negated.
            own = set(Words(str(value)).texts)
            places = [at for at, text in enumerate(words.texts) if text in own] or [0, len(words) - 1]
            yield Heard(places[0], places[-1] + 1, value)

    def read(self, given: JSON, context: Context) -> JSON:
        return self.parser(given) if isinstance(given, str) else given
