"""Whether the caller agrees to an action, puts it off, takes it up again or calls it off.

Agreement is judged by a list of what may be said, so that words which are not understood never count as a yes.
"""

from collections.abc import Collection

from longcall.dialogue.naming import covered
from longcall.dialogue.requests import is_farewell
from longcall.job.cues import denied
from longcall.job.reference import Utterance
from longcall.job.state import Values
from longcall.slots.answers import MILD_YES, YES
from longcall.slots.lexicon import COURTESIES, HESITATIONS
from longcall.slots.words import Phrases, Words, word_set

_GO = Phrases(
    "go ahead, go for it, go on, do it, do that, do so, proceed, confirm, confirmed, carry on, lock it in,"
    " lock that in, put me down, put it in, sign me up, i'll take it, i'll take that, works for me, that'll do,"
    " that will do, that'll work, that will work, would be great, that'd be great, be perfect, be lovely, why not,"
    " sounds great, sounds perfect, sounds fine, by all means, all good, suits me, you bet, you may, you can"
)
_WARM = Phrases(
    "please, lovely, wonderful, brilliant, fantastic, super, cool, deal, agreed, grand, marvellous"
)
_HARMLESS = Phrases(
    "no problem, no worries, why not, no changes, can't wait, thanks a lot, very much, so much, see you, the one,"
    " that one, by me, if you would, if you could, if you don't mind, if you please, as i said, i said yes,"
    " i said that already, i already said, i told you, like i said"
)
_AGREEABLE = (
    COURTESIES
    | YES.words
    | MILD_YES.words
    | _GO.words
    | _WARM.words
    | word_set(
        "and then now very a this everything to for on at with us my i'd i'm like love want happy just"
        " let's works work ideal nice amazing appreciate cheers thing sounds seems looks make so"
        " bye goodbye totally really quite in up perfectly it's those details kindly dear sir ma'am"
    )
) - word_set("sorry no not why problem hello hi hey 1")
# A mild yes counts only where the turn opens with it: "I'm good" and "it's okay" may decline.
_BEFORE_A_MILD_YES = HESITATIONS | word_set("oh well so that's that'd be sounds seems looks very just")
_DANGLING = word_set("and so i the a to for at with my just um uh well what i'm i'd")
_HEDGES = word_set(
    "but wait actually if before 1st unless though although no not never change instead hold hang sorry only rather"
    " earlier later sooner different other else available move cancel maybe or except assuming provided long"
)
_HOLDS = Phrases(
    "not yet, hold off, hold on, hang on, hold that, hold it, on hold, wait, not now, not right now, not just yet,"
    " not so fast, one moment, a moment, one second, a second please, just a second, give me a second, a sec,"
    " one sec, a minute, let me check, let me think, let me ask, let me look, need to check, have to check,"
    " need to ask, have to ask, need to think, think about it, think it over, check with, not ready, not sure,"
    " before you, before we, before i, before that, question first, questions first, hold your horses, bear"
    " with, run it past, run it by, stop"
)
_FIRM_HOLDS = Phrases("yet, hold off, on hold, not ready, for now, until i, till i")
_READY = Phrases(
    "i'm ready, we're ready, i am ready, ready now, i'm back, continue, where were we, finish, all set, that's all my,"
    " no more questions, let's go, good to go"
)
_DROPS = Phrases(
    "never mind, nevermind, forget it, forget that, forget about, forget the, changed my mind, don't bother, leave it,"
    " keep it, keep my, keep the appointment, keep the booking, no thanks, no thank you, not interested, scrap that,"
    " scrap it, call back later, call you back, as it is, as is, after all, skip it, don't want it, don't need it"
)
# Each holds the words of a yes, but may as well be a way to leave or to decline.
_TAKES_LEAVE = Phrases(
    "that's everything, that is everything, that'll be all, that will be all, i'm all good,"
    " we're all good, i'm good, i'm fine, i'm ok, it's all good, see you, good for now, fine for now"
)
_THATS_ALL = Phrases("that's all, that is all")
_DROPS_A_DRAFT = Phrases("cancel that, cancel this")


def agreement(
    said: Utterance, verbs: Collection[str], proposed: Values, *, asks_for_more: bool
) -> str | None:
    """What the turn holds after its yes, or None when it is no plain yes.

    `verbs` are the action's own words, and `asks_for_more` says that a further request follows.
    """
    words = said.words
    same = [
        each for each in said.values if each.field.name in proposed and each.fits(proposed[each.field.name])
    ]
    passed = said.places_of(same) | covered(_HARMLESS.spans(words))
    others = said.places_of(said.values) - said.places_of(same)
    known = (
        at not in others and (at in passed or text in _AGREEABLE or text in verbs)
        for at, text in enumerate(words.texts)
    )
    odd = next((at for at, fine in enumerate(known) if not fine), len(words))
    asking = next(
        (
            each.start
            for each in said.stances.sentences
            if each.question and not _polite(words, each.start, each.end)
        ),
        len(words),
    )
    end = min(odd, asking)
    if end == len(words):
        commands = words[words.skip(0, COURTESIES | {"let's", "just"})].text in verbs
        leave = covered(_TAKES_LEAVE.spans(words))
        firm = (span for phrases in (YES, _GO) for span in phrases.spans(words))
        yes = commands or any(leave.isdisjoint(range(*span)) for span in firm)
        # "Okay, bye" may only be a way to leave.
        opening = words.skip(0, _BEFORE_A_MILD_YES)
        declines = words[opening - 1].text == "that's" and words[opening].text in ("ok", "alright")
        yes |= bool(MILD_YES.at(words, opening) or _WARM.at(words, opening)) and not (
            declines or leave or is_farewell(words) or _thats_all(words)
        )
        trails_off = words.texts[-1] in _DANGLING and not _GO.before(words, end)
        return "" if yes and not trails_off else None
    breaks = (at for at in range(end, 0, -1) if words.starts_sentence(at) or words[at].text == "and")
    end = next(breaks, 0)
    rest = [text for text in words.texts[end:] if not (text == "long" and "how" in words.texts)]
    if not (YES.within(words, 0, end) or _GO.within(words, 0, end)) or _HOLDS.within(words):
        return None
    if not _HEDGES.isdisjoint(rest) or any(text.endswith("n't") for text in rest):
        return None
    only_asks = all(each.inquires for each in said.stances.sentences if each.end > end)
    if asks_for_more or (only_asks and not others):
        return words.source[words[end].start :]
    return None


def _thats_all(words: Words) -> bool:
    """Unlike "that's all good"."""
    return any(
        not words[end].text or words[end].after_pause or words[end].text in ("thanks", "thank", "then")
        for _, end in _THATS_ALL.spans(words)
    )


def _polite(words: Words, start: int, end: int) -> bool:
    why_not = words.texts[words.skip(start, COURTESIES) : end] == ("why", "not")
    return why_not or (words[start].text == "do" and "?" not in words.source)


def puts_off(words: Words, verbs: Collection[str], *, corrects: bool) -> bool:
    """In a turn that `corrects` a value, "wait" is part of the correction."""
    forbids = _forbids(words, verbs)
    if _FIRM_HOLDS.within(words) and (forbids or _HOLDS.within(words)):
        return True
    return forbids if corrects else _HOLDS.within(words) and not _HARMLESS.within(words)


def calls_off(words: Words, verbs: Collection[str]) -> bool:
    if _FIRM_HOLDS.within(words):
        return False
    dropped = (*_DROPS.spans(words), *(() if "cancel" in verbs else _DROPS_A_DRAFT.spans(words)))
    forbids = _forbids(words, verbs) and not _HOLDS.within(words)
    return forbids or any(not denied(words, start) for start, _ in dropped)


def takes_up(words: Words, verbs: Collection[str]) -> bool:
    starts = [start for phrases in (_GO, _READY, YES) for start, _ in phrases.spans(words)]
    starts += [at for at, text in enumerate(words.texts) if text in verbs]
    return any(not denied(words, start) for start in starts)


def _forbids(words: Words, verbs: Collection[str]) -> bool:
    starts = [at for at, text in enumerate(words.texts) if text in verbs or text == "do"]
    return any(denied(words, at) for at in (*starts, *(start for start, _ in _GO.spans(words))))
