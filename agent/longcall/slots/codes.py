"""Strings of letters and digits: booking references and the like."""

import math
import re
from collections.abc import Iterator

from longcall.slots.amendments import amend
from longcall.slots.kind import JSON, Context, Heard, Kind, wording
from longcall.slots.lexicon import COURTESIES, GRAMMAR, REPAIRS
from longcall.slots.slot import Slot
from longcall.slots.spelling import LONGEST_RUN, Reading, in_groups, readings, spell_out
from longcall.slots.words import Words

_CHATTY = (GRAMMAR | COURTESIES) - {"a", "i"}
_BEAM = 16
_PLAIN = 0.3
_DROPPED_WORD = 1.2
_MOST_DOUBT = 2.5


class Code(Kind):
    nouns = "code, reference, reference number, confirmation number"
    personal = True
    confirmed_by_default = True
    retries = ("again", "spell", "alphabet")

    def __init__(self, label: str, slot: Slot, locale: str) -> None:
        super().__init__(label, slot, locale)
        self.open_ended = not slot.length and not slot.pattern

    def complete(self, characters: str) -> str | None:
        """The value, if these characters are a whole one."""
        lengths = self.slot.length or range(3, LONGEST_RUN)
        fits = len(characters) in lengths and re.fullmatch(self.slot.pattern or ".*", characters)
        return characters if fits else None

    def could_begin(self, characters: str) -> bool:
        return len(characters) <= max(self.slot.length, default=LONGEST_RUN)

    def is_full(self, keys: str) -> bool:
        return len(keys) == max(self.slot.length, default=None)

    def rarity(self, characters: str) -> float:
        return 0

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        if not context.asked and self.open_ended:
            return
        most_doubt = 1 if context.asked and not self.open_ended else _PLAIN
        for start, steps in _runs(words, most_doubt):
            plain = "".join(each.characters for each in _likeliest(start, steps))
            end = start + len(steps)
            if len(steps) > LONGEST_RUN or not (context.asked or any(map(str.isdigit, plain))):
                continue
            searches = [self._search(words, start, steps, part) for part in dict.fromkeys(("", context.part))]
            if found := min(filter(None, searches), default=None):
                doubt, value = found
                bare = self.open_ended or doubt > _PLAIN or value.isalpha()
                yield Heard(start, end, value, bare=bare, weight=math.exp(-doubt / 2))
            elif any(step and step[0].doubt < 0.1 for step in steps) and (len(plain) > 1 or len(words) == 1):
                part = context.part + plain
                goes_on = self.could_begin(part + "A") or self.could_begin(part + "9")
                yield Heard(start, end, bare=True, part=part if goes_on else "")

    def _search(
        self, words: Words, start: int, steps: list[list[Reading]], part: str
    ) -> tuple[float, str] | None:
        """The least doubtful reading of a run that is a whole value. Words at its edges may be left out."""
        beams: list[dict[str, float]] = [{} for _ in range(len(steps) + 1)]
        beams[0][part] = 0
        for offset, step in enumerate(steps):
            word = words[start + offset]
            chatty = word.text in _CHATTY
            for characters, doubt in sorted(beams[offset].items(), key=lambda each: each[1])[:_BEAM]:
                moves = list(step)
                if (not characters or self.complete(characters)) and not word.digits:
                    moves.append(Reading("", start + offset + 1, 0.3 if chatty else _DROPPED_WORD))
                for move in moves:
                    longer, beam = characters + move.characters, beams[min(move.end - start, len(steps))]
                    if self.could_begin(longer) and doubt + move.doubt < beam.get(longer, _MOST_DOUBT):
                        beam[longer] = doubt + move.doubt
        whole = ((doubt, each, self.complete(each)) for each, doubt in beams[-1].items())
        return min(
            ((doubt + self.rarity(each), value) for doubt, each, value in whole if value), default=None
        )

    def amend(self, words: Words, context: Context) -> Heard | None:
        found = amend(context.held.replace(" ", ""), words, letters=True)
        value = found and self.complete(found[0])
        return Heard(found[1], found[2], value) if found and value else None

    def say(self, value: JSON) -> str:
        return spell_out(value if " " in value else in_groups(value))

    def ask_rest(self, part: str) -> str:
        return wording("go_on_after", part=spell_out(part))

    def vocabulary(self, context: Context) -> str:
        return wording("vocabulary_spelling") if context.spelling else ""


def _runs(words: Words, most_doubt: float) -> Iterator[tuple[int, list[list[Reading]]]]:
    """Each stretch of words that could be dictation: where it starts, and the readings at each word."""
    index = 0
    while index < len(words):
        start, reach = index, index
        steps: list[list[Reading]] = []
        while index < len(words):
            step = [each for each in readings(words, index) if each.doubt <= most_doubt]
            stops = not step or REPAIRS.at(words, index) or _is_prose(words, index, opening=not steps)
            if stops and index >= reach:
                break
            steps.append(step)
            reach = max([reach, *(each.end for each in step)])
            index += 1
        if steps:
            yield start, steps
        else:
            index += 1


def _is_prose(words: Words, index: int, *, opening: bool) -> bool:
    word, following = words[index], words[index + 1]
    if word.text in ("i", "a") and len(following.text) > 2 and following.gap == " ":
        return not any(each.doubt < _PLAIN for each in readings(words, index + 1))
    return word.text == "is" or (opening and word.text in _CHATTY and following.after_pause)


def _likeliest(start: int, steps: list[list[Reading]]) -> Iterator[Reading]:
    index = start
    while index - start < len(steps) and steps[index - start]:
        yield (reading := steps[index - start][0])
        index = reading.end
