"""Several choices, each with a quantity: a table from item to count, the latest last."""

from collections.abc import Iterator
from dataclasses import replace

from longcall.slots.choices import Choice
from longcall.slots.kind import JSON, Context, Heard, listed, wording
from longcall.slots.lexicon import COURTESIES, ends_phrase
from longcall.slots.numerals import number_at
from longcall.slots.words import Phrases, Words, word_set

_REMOVE = Phrases(
    "remove, take off, take out, drop, skip, cancel, forget, scratch, lose, delete, no, no more, swap,"
    " replace"
)
_REMOVE_AFTER = Phrases("off, out")
_OF_THEM = Phrases("of them, of those, of these")
_DOUBLE = Phrases("double, twice")
_MORE = Phrases("another, more, extra, add, additional")
_BACK_TO = Phrases("to, back to, to just, down to, up to")
_MAKE_THAT = Phrases("make that, make it, change that to, change it to, actually, just, only")
_BEFORE_ITEM = word_set(
    "the my those that of more extra additional bag bags bottle bottles box boxes jar jars can cans cup cups"
    " pack packs pound pounds slice slices piece pieces order orders loaf loaves carton cartons"
)


class ChoiceList(Choice):
    """Each value heard holds an item and its new count, which is 0 to take it off."""

    open_ended = True

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        held, found = context.held or {}, list(super().hear(words, context))
        for heard in found:
            counted = self._counted(words, heard, held) if heard.value else heard
            if (
                len(found) == 1
                and heard.value
                and held
                and heard.value not in held
                and _replaces(words, counted)
            ):
                counted = replace(counted, value={list(held)[-1]: 0} | counted.value)
            yield counted

    def _counted(self, words: Words, heard: Heard, held: dict[str, float]) -> Heard:
        item, end = heard.value, heard.end
        had = held.get(item, 0)
        start, given = _quantity_before(words, heard.start)
        if given is None and (after := _quantity_after(words, end)):
            given, end = after
        count = (had or 1) if given is None else given
        more = _MORE.before(words, start)
        if (length := _REMOVE.before(words, start)) and not words[start].after_pause:
            start, count = start - length, max(0, had - count) if given else 0
        elif words.texts[start - 1 : start + 1] == ("instead", "of"):
            start, count = start - 1, 0
        elif words[start - 1].text == "take" and _REMOVE_AFTER.at(words, end):
            start, end, count = start - 1, end + 1, 0
        elif had and _DOUBLE.before(words, start):
            start, count = start - 1, had * 2
        elif (length := _BACK_TO.at(words, end)) and (found := number_at(words, end + length)):
            count, end = found
        elif more or _MORE.within(words, start, heard.start):
            start, count = start - more, had + (count if given else 1)
        return replace(heard, start=start, end=end, value={item: count})

    def amend(self, words: Words, context: Context) -> Heard | None:
        for start, end in _MAKE_THAT.spans(words):
            found = number_at(words, end)
            if found and context.held and ends_phrase(words, found[1]):
                return Heard(start, found[1], self.merge(context.held, {list(context.held)[-1]: found[0]}))
        return None

    def merge(self, held: JSON, value: JSON) -> JSON:
        kept = {item: count for item, count in (held or {}).items() if item not in value}
        return kept | {item: count for item, count in value.items() if count} or None

    def read(self, given: JSON, context: Context) -> JSON:
        items = given if isinstance(given, dict | list | tuple) else [given]
        counts = dict(items) if isinstance(items, dict) else dict.fromkeys(items, 1)
        counted = all(isinstance(count, int | float) and count > 0 for count in counts.values())
        return counts if counts and counted and counts.keys() <= set(self.choices(context)) else None

    def show(self, value: JSON) -> str:
        return listed(wording("quantity", count=count, item=item) for item, count in value.items())


def _replaces(words: Words, heard: Heard) -> bool:
    """ "Bread instead" is instead of the last item, since it names no other."""
    instead = [at for at, text in enumerate(words.texts) if text == "instead"]
    return all(heard.value.values()) and any(words[at + 1].text != "of" for at in instead)


def _quantity_after(words: Words, index: int) -> tuple[float, int] | None:
    """The count in "eggs, six of them" or "eggs, six, please", and the index after it."""
    found = number_at(words, index)
    if not found:
        return None
    count, end = found
    if length := _OF_THEM.at(words, end):
        return count, end + length
    return found if COURTESIES.issuperset(words.texts[end : end + 3]) else None


def _quantity_before(words: Words, item: int) -> tuple[int, float | None]:
    """Where the words that lead up to an item start, and the count in them, if any."""
    start = words.skip(item - 1, _BEFORE_ITEM, step=-1) + 1
    for at in range(start - 3, start):
        if (found := number_at(words, at)) and start <= found[1] <= item:
            return at, found[0]
    return (start - 1, 1) if words[start - 1].text in ("a", "an") else (start, None)
