"""Whose name is meant, where a slot is for a child's or a pet's: "I'm Jo", "her name is Bella"."""

from collections.abc import Iterator
from dataclasses import replace

from longcall.slots.field import Field
from longcall.slots.kind import Context, Heard
from longcall.slots.lexicon import MONTHS, RELATIVES, WEEKDAYS
from longcall.slots.name_finding import MOST_PARTS
from longcall.slots.words import Phrases, Words, word_set

_PETS = word_set("pet dog cat animal puppy kitten horse")
_OWN = Phrases("i'm, i am, my name is, my name's, my full name is, call me")
_NAMING = Phrases("name is, name's, name was")
_CALLED = Phrases(
    "he's called, she's called, it's called, is called, he's named, she's named, is named, we call him,"
    " we call her, i call him, i call her, goes by"
)
_IS = Phrases("he's, she's, he is, she is")


def is_for_another(field: Field) -> bool:
    return field.slot.type == "name" and (field.is_anothers or _is_for_a_pet(field))


def hear(field: Field, words: Words, context: Context) -> Iterator[Heard]:
    """Names that come in ways in which no caller gives their own: "she's called Luna", "my dog Rex"."""
    for start in range(1, len(words)) if is_for_another(field) else ():
        owned = words[start - 2].text in ("my", "our") and words[start - 1].text in _PETS
        beside_a_pet = owned and _is_for_a_pet(field) and not context.held
        called = context.asked and _CALLED.before(words, start)
        if words[start].after_pause or not (
            called or beside_a_pet or (context.asked and _IS.before(words, start))
        ):
            continue
        # Only a capital tells "she's Luna" from "she's sick".
        end = start + bool(called)
        while end - start < MOST_PARTS and words[end].raw.istitle() and not words[end].after_pause:
            if end > start and words[end].text in (*WEEKDAYS, *MONTHS):
                break
            end += 1
        if words[end].digits and not words[end].after_pause:
            continue
        for heard in field.kind.hear(Words(words.raw(start, end)), Context(context.now, asked=True)):
            if heard.value and not heard.start:
                lead = _CALLED.before(words, start)
                yield replace(heard, start=start - lead, end=start + heard.end, bare=False, introduced=True)


def cannot_be(field: Field, words: Words, start: int) -> bool:
    """Whether the name that starts here is plainly not the one that such a slot is for."""
    if not is_for_another(field):
        return False
    length = _NAMING.before(words, start)
    owner = words[start - length - 1].text.removesuffix("'s") if length else ""
    others = RELATIVES - {"baby"} if _is_for_a_pet(field) else _PETS
    return bool(_OWN.before(words, start)) or owner == "your" or owner in others


def _is_for_a_pet(field: Field) -> bool:
    return any(word.removesuffix("s") in _PETS for word in field.name.lower().split("_"))
