"""Email addresses, written or dictated."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from longcall.slots.kind import JSON, Context, Heard, Kind, wording
from longcall.slots.lexicon import COURTESIES, GRAMMAR, HESITATIONS
from longcall.slots.spelling import NATO, readings, spell_out
from longcall.slots.words import Phrases, Words, word_set

_WRITTEN = re.compile(r"[a-z0-9][\w.+-]{0,63}@([a-z0-9-]{1,63}\.){1,4}[a-z]{2,24}", re.ASCII)
# Letters with a mark after each are how a recogniser writes spelling.
_VERBATIM = re.compile(rf"(?<![\w.+'’-])(?!(?:\w-){{2}}|(?:\w\.)+@)(?ai:{_WRITTEN.pattern})")
_SIGNS = {
    "dot": ".",
    "period": ".",
    "point": ".",
    "underscore": "_",
    "_": "_",
    "dash": "-",
    "hyphen": "-",
    "minus": "-",
    "plus": "+",
    "+": "+",
    "at": "@",
    "@": "@",
}
_SIGN_NAMES = {".": "dot", "_": "underscore", "-": "dash", "+": "plus"}
_LEAD_IN = (GRAMMAR | COURTESIES | word_set("email mail address use send spelled try said")) - word_set(
    "a i will"
)
_REMARKS = Phrases(
    "all one word, all lowercase, all lower case, no spaces, no dots, all together, then the number,"
    " and the number, and then the number, followed by, followed by the number"
)
_LONG_SIGNS = (
    (Phrases("full stop"), "."),
    (Phrases("under score, under scores, under line, under bar"), "_"),
)
_ANNOUNCES = Phrases("the number, the numbers, the digit, the digits, the numeral, the letter, the letters")
_IN_DOMAINS = word_set("mail me my")
_UNSPOKEN = HESITATIONS | word_set("sign symbol lowercase")
_WELL_KNOWN = word_set("gmail yahoo hotmail outlook icloud com org net edu gov co")
_LONGEST = 64


class Email(Kind):
    nouns = "email, e-mail, email address, e-mail address"
    personal = True
    confirmed_by_default = True
    retries = ("again", "spell", "alphabet")

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        floor, verbatim = 0, _verbatim(words)
        for index, word in enumerate(words):
            if index in verbatim:
                end, written = verbatim[index]
                start = min(index, _local_start(words, words.texts.index("@", index), floor))
                address = _written(words, start, index) + written
                yield (
                    Heard(start, end, address) if _WRITTEN.fullmatch(address) else Heard(index, end, written)
                )
                floor, context = end, Context(context.now)
            elif word.text in ("at", "@") and index >= floor:
                start, end = _local_start(words, index, floor), _domain_end(words, index)
                address = (context.part if start == index else "") + _written(words, start, end)
                floor = index + 1
                if _WRITTEN.fullmatch(address):
                    floor = end
                    yield Heard(start, end, address)
                    context = Context(context.now)
        if context.asked and 0 < len(words) <= _LONGEST:
            yield from self._piece(words, context)

    def _piece(self, words: Words, context: Context) -> Iterator[Heard]:
        start = words.skip(0, _LEAD_IN - {"at"})
        rest = words.texts[start:]
        prose = any(text in _LEAD_IN and text not in ("at", "as", "in", "for") for text in rest)
        letters = sum(len(text) == 1 for text in rest) > (len(rest) > 3) + ("a" in rest or "i" in rest)
        dictated = letters or any(text in _SIGNS for text in rest) or len(rest) <= 2
        if rest and dictated and not prose:
            said = context.part + _written(words, start, len(words))
            if _WRITTEN.fullmatch(said):
                yield Heard(start, len(words), said, bare=True)
            else:
                yield Heard(start, len(words), bare=True, part=said if len(said) < _LONGEST else "")

    def amend(self, words: Words, context: Context) -> Heard | None:
        local, domain = context.held.split("@")
        start = words.skip(0, _LEAD_IN)
        said = _written(words, start, len(words)) if len(words) <= _LONGEST else ""
        spelled = sum(len(text) == 1 or text in NATO for text in words.texts[start:]) > 2
        whole = f"{local}@{said}" if _WELL_KNOWN & set(words.texts) else f"{said}@{domain}" if spelled else ""
        return Heard(start, len(words), whole) if _WRITTEN.fullmatch(whole) else None

    def read(self, given: JSON, context: Context) -> JSON:
        address = str(given).strip().lower()
        return address if _WRITTEN.fullmatch(address) else super().read(given, context)

    def say(self, value: JSON) -> str:
        local, domain = value.split("@")
        return wording("email", local=_aloud(local, ", "), domain=_aloud(domain, " "))

    def vocabulary(self, context: Context) -> str:
        return wording("vocabulary_email")


def _aloud(written: str, joint: str) -> str:
    said = []
    for piece in re.findall(r"[a-z]+|\d+|.", written):
        if piece in _SIGN_NAMES:
            said.append(wording(f"sign_{_SIGN_NAMES[piece]}"))
        else:
            said.append(piece if piece in _WELL_KNOWN else spell_out(piece))
    return joint.join(said)


def _verbatim(words: Words) -> dict[int, tuple[int, str]]:
    """Each address that is written out, and the index after it, by the index of its first word."""
    starts = [word.start for word in words]
    return {
        bisect_left(starts, found.start()): (bisect_left(starts, found.end()), found[0].lower())
        for found in _VERBATIM.finditer(words.source)
    }


def _local_start(words: Words, at: int, floor: int) -> int:
    start = at
    written = not words[at].gap
    while start > max(floor, at - _LONGEST):
        if length := _REMARKS.before(words, start):
            start -= length
            continue
        if start - 2 >= floor and _two_words(words, start - 2) is not None:
            start -= 2
            continue
        word, after = words[start - 1], words[start]
        attached = " " not in after.gap or (start < at and after.text in _SIGNS) or word.text in _SIGNS
        if _two_words(words, start):
            start -= 1
            continue
        spelled = len(after.text) == 1 and words[start + 1].gap != "."
        whole_word = " " in after.gap and not (spelled or after.digits or after.text in _SIGNS)
        if written and whole_word and word.text not in _SIGNS:
            break
        example = word.text in ("as", "in", "for") and len(words[start - 2 - (word.text == "in")].text) == 1
        spelled_again = after.after_pause and len(after.text) == 1 and word.text == _letters(words, start)
        if not attached and (spelled_again or (word.text in _LEAD_IN and not example)):
            break
        if start < at and words.starts_sentence(start) and len(word.text) > 1:
            break
        start -= 1
    return start


def _two_words(words: Words, index: int) -> str | None:
    """What "under score" writes, or the "the number" of "the number four"; None for other words."""
    if _ANNOUNCES.at(words, index) and (words[index + 2].digits or len(words[index + 2].text) == 1):
        return ""
    return next((sign for phrases, sign in _LONG_SIGNS if phrases.at(words, index)), None)


def _letters(words: Words, start: int) -> str:
    end = start
    while len(words[end].text) == 1 and words[end].text.isalpha() and end < start + _LONGEST:
        end += 1
    return "".join(words.texts[start:end])


def _domain_end(words: Words, at: int) -> int:
    """Just after the word, or the letters, that follow the last dot."""
    end = at + 1
    for index in range(at + 1, min(len(words), at + _LONGEST)):
        word = words[index]
        dotted = word.gap == "." or words[index - 1].text in ("dot", "period", "point")
        spelled_on = index == end > at + 1 and len(word.text) == len(words[index - 1].text) == 1
        if dotted or spelled_on:
            end = index + 1
        elif word.text in ("at", "@") or (
            word.text != "dot" and (end > at + 1 or word.text in _LEAD_IN - _IN_DOMAINS)
        ):
            break
    return end


def _written(words: Words, start: int, end: int) -> str:
    # A lone "mike" or "victor" is a name.
    alphabet = sum(text in NATO for text in words.texts[start:end]) > 2
    written = ""
    index = start
    while index < end:
        if length := _REMARKS.at(words, index):
            index += length
            continue
        if (sign := _two_words(words, index)) is not None:
            written, index = written + sign, index + 2
            continue
        word = words[index]
        between_letters = len(word.text) == 1 == len(words[index - 1].text)
        if index > start and word.gap in (".", "-") and not between_letters:
            written += word.gap
        first = next(iter(readings(words, index)), None)
        if first and first.doubt == 0 and (alphabet or first.end > index + 1):
            written += first.characters.lower()
            index = first.end
            continue
        if word.text not in _UNSPOKEN:
            written += _SIGNS.get(word.text) or (word.digits if word.spoken else word.raw.lower())
        index += 1
    return written
