"""Tells a name from other words, with no list of names: by what comes before it, and by its capitals."""

from collections.abc import Collection
from dataclasses import replace

from longcall.slots.kind import Heard
from longcall.slots.lexicon import BUSINESS, COURTESIES, GRAMMAR, MONTHS, RELATIVES, WEEKDAYS, ends_phrase
from longcall.slots.words import Phrases, Words, word_set

FIRST = "first name, given name, forename, christian name"
LAST = "last name, surname, family name, second name"
PARTICLES = word_set("de del della di da van von der den la le al el bin ibn mac mc st")
MOST_PARTS = 4
# Hyphens join any number of words into one part.
_MOST_WORDS = 16

_PIECES = {"first": Phrases(FIRST), "last": Phrases(LAST)}
_BOTH = Phrases("first and last")
_NAMING = Phrases("name, name's, names, call me, i'm called, i am called, i go by, known as, named me")
_BEFORE_NAMING = (
    GRAMMAR | COURTESIES | BUSINESS | RELATIVES | word_set("full 1st last patient customer correct")
)
_PRESENTING = Phrases("i'm, i am, this is, under")
_SIGNING_OFF = Phrases("here, speaking, calling, is the name, is my name, is my full name")
_WHOSE = Phrases(
    "for, make it, make that, make it out to, made out to, put, put down, put it down as, put it down for,"
    " put it in as, put it under, put me down as, write, write down, you can put, you can write, book it under"
)
_HAS_BOOKED = Phrases("has a, has, booking, reservation, party, table")
_LINKS = word_set("is was of it's be would will should for both um uh actually to")
_GREETINGS = word_set("hi hello hey")
_TITLES = word_set("mr mrs ms miss mister dr doctor prof professor reverend")
_LEAD_IN = (
    COURTESIES
    | _TITLES
    | word_set(
        "it's it is that's that this i'm i am no nope and just under said actually use try be would will"
    )
)
_AFTER_NAME = word_set("spelled spelt here speaking calling like")
_CLOSERS = _AFTER_NAME | word_set("and please thanks thank with without not")
_NOT_NAMES = (
    (GRAMMAR - {"will"})
    | COURTESIES
    | BUSINESS
    | RELATIVES
    | _TITLES
    | _AFTER_NAME
    | frozenset(WEEKDAYS)
    | word_set(
        "name name's names surname last full number phone email address today tomorrow tonight yesterday"
        " morning afternoon evening noon next pm bye goodbye nothing none nobody never whatever anything"
        " something correct wrong incorrect exactly pardon repeat wait hold hang moment minute stop cancel"
        " help agent operator human person people representative someone need want know think mean meant"
        " guess say said tell give get got go going put write make change check see let looking sounds spell spelling"
        " same different other another ready done busy new yet huh fuck fucking shit damn hell idiot stupid"
        " awesome excellent brilliant wonderful cheers sir madam thing redacted english american british"
        " irish scottish welsh indian chinese italian french german spanish polish canadian australian"
        " african asian mexican japanese catholic muslim jewish"
    )
)


def piece_named(words: Words, start: int) -> str:
    """Whether the words before a name say that it is a "first" or a "last" one."""
    if words[start - 1].text in _TITLES:
        return "" if _could_be_name(words, start + 1) and not words[start + 1].after_pause else "last"
    cue_end = words.skip(start - 1, _LINKS, step=-1) + 1
    if words.texts[max(0, cue_end - 4) : cue_end - 2] == ("1st", "and"):
        return ""
    return next((piece for piece, phrases in _PIECES.items() if phrases.before(words, cue_end)), "")


def piece_asked(question: Words) -> str:
    """Whether a question asks for a "first" or a "last" name alone."""
    pieces = [piece for piece, phrases in _PIECES.items() if phrases.within(question)]
    return pieces[0] if len(pieces) == 1 and not _BOTH.within(question) else ""


def name_at(words: Words, start: int, spelled: Collection[int], *, expected: bool) -> Heard | None:
    """The name that starts at this word. `spelled` holds the words that are letters."""
    parts, end = _parts_at(words, start, spelled)
    if not parts:
        return None
    proper = all(part[0].isupper() or part in PARTICLES for part in parts)
    name = " ".join(_capitalised(part, proper=proper) for part in parts)
    heard = Heard(start, end, name, weight=(1 if proper else 0.5) * (1 if len(parts) == 2 else 0.6))
    before = start - (words[start - 1].text in _TITLES)
    closed = ends_phrase(words, end) or words[end].text in _AFTER_NAME or end in spelled
    if _follows_naming(words, before) and (proper or closed):
        return replace(heard, introduced=True)
    presented = _PRESENTING.before(words, before) and not words[before].after_pause
    if proper and ((presented and (len(parts) > 1 or closed)) or _SIGNING_OFF.at(words, end)):
        return replace(heard, introduced=True)
    greets = words[before - 3].text in _GREETINGS or words[before - 2].text in _GREETINGS
    describes = any(part.endswith(("ing", "ed", "ly")) for part in parts)
    if presented and greets and len(parts) == 2 and closed and not describes and not _is_cased(words):
        return replace(heard, introduced=True)
    full = proper and len(parts) > 1
    led_in = _opens_clause(words, start) or words[start - 1].text in _LINKS | {"by", "as", "under"}
    if expected and ((full and led_in) or _is_whole_answer(words, start, end, spelled)):
        return replace(heard, bare=True)
    if full and _opens_clause(words, start) and words[end].after_pause and len(words[end].digits) > 2:
        # A name and then a number are someone's details.
        return heard
    booked_for = words[start - 1].text in ("for", "by") or _HAS_BOOKED.at(words, end)
    nearby = words.texts[max(0, start - 12) : end + 4]
    return heard if full and len(parts) == 2 and booked_for and not BUSINESS.isdisjoint(nearby) else None


def _could_be_name(words: Words, index: int) -> bool:
    text = words[index].text
    return text[:1].isalpha() and text not in _NOT_NAMES and not text.endswith("'s")


def _parts_at(words: Words, start: int, spelled: Collection[int]) -> tuple[list[str], int]:
    if not _could_be_name(words, start):
        return [], start
    capital = words[start].raw[0].isupper()
    end, parts = start + 1, [words[start].raw]
    while len(parts) <= MOST_PARTS and end not in spelled and _could_be_name(words, end):
        if end - start > _MOST_WORDS:
            return [], start
        word, previous = words[end], words[end - 1]
        after_initial = len(previous.text) == 1 and word.gap == ". "
        # A recogniser that knows "Carol" may not know that "Turner" is a name too.
        unknown_surname = len(parts) == 1 and end + 1 == len(words)
        common = capital and word.raw[0].islower() and word.text not in PARTICLES and previous.text != "o"
        if (word.after_pause and not after_initial) or (common and not unknown_surname and word.text != "o"):
            break
        joint = "-" if word.gap == "-" else "'" if previous.text == "o" and not after_initial else ""
        parts[-1:] = [joint.join((parts[-1].title(), word.raw))] if joint else [parts[-1], word.raw]
        end += 1
    a_date = words[end - 1].text in MONTHS and words[end].digits and not words[end].after_pause
    only_initials = all((len(part) <= 2 and not part.istitle()) or len(part) == 1 for part in parts)
    return ([], start) if len(parts) > MOST_PARTS or a_date or only_initials else (parts, end)


def _capitalised(part: str, *, proper: bool) -> str:
    return part.title() if part.isupper() or (part.islower() and not proper) else part


def _follows_naming(words: Words, start: int) -> bool:
    if words.starts_sentence(start):
        return False
    cue_end = words.skip(start - 1, _LINKS, step=-1) + 1
    if length := _NAMING.before(words, cue_end):
        # "The restaurant name is ..." is no person's.
        owner = words[cue_end - length - 1].text
        if (
            not owner
            or owner in _BEFORE_NAMING
            or owner.endswith("'s")
            or words[cue_end - length].after_pause
        ):
            return True
    return any(phrases.before(words, cue_end) for phrases in _PIECES.values())


def _is_cased(words: Words) -> bool:
    return not words.source[:200].islower()


def _opens_clause(words: Words, start: int) -> bool:
    lead = words.skip(start - 1, _LEAD_IN, step=-1, most=8)
    return lead < 0 or any(words[at].after_pause for at in range(lead + 1, start + 1))


def _is_whole_answer(words: Words, start: int, end: int, spelled: Collection[int]) -> bool:
    closes = end == len(words) or words[end].after_pause or end in spelled or words[end].text in _CLOSERS
    # Where the text has capitals, the "urgent" of "It's urgent" is no name.
    common = words[start].raw.islower() and start > 0 and _is_cased(words)
    return _opens_clause(words, start - _WHOSE.before(words, start)) and closes and not common
