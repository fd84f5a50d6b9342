"""Yes and no: for slots of that type, and for read-backs."""

from collections.abc import Iterator

from longcall.slots.kind import JSON, Context, Heard, Kind, wording
from longcall.slots.lexicon import COURTESIES, HESITATIONS
from longcall.slots.slot import Slot
from longcall.slots.words import Phrases, Words, word_set

YES = Phrases(
    "yes, yeah, yea, yep, yup, aye, correct, exactly, affirmative, absolutely, definitely, certainly, indeed,"
    " of course, that's right, that is right, that's correct, that is correct, that's it, that's the one,"
    " that's me, that's fine, that's good, that's perfect, that's great, that works, sounds good,"
    " sounds right, that sounds good, that sounds right, looks right, that looks right, you got it,"
    " you've got it, spot on, that's all correct, all correct, it's correct, it's right, please do, go ahead"
)
# These also open sentences that answer nothing, so they count only on their own.
MILD_YES = Phrases(
    "ok, right, sure, alright, all right, fine, good, great, perfect, excellent, awesome, uh-huh, mm-hm,"
    " mm-hmm, mhm, i do, i am, i have, we do, we are, we have, it is, i did, i would, no problem, go on then, why not"
)
_NO = Phrases(
    "no, nope, nah, negative, never, not really, not quite, not yet, not at all, not exactly, of course not,"
    " absolutely not, definitely not, certainly not, i don't think so"
)
WRONG = Phrases(
    "wrong, incorrect, not right, not correct, isn't right, isn't correct, not it, not my, misheard,"
    " a mistake"
)
_MILD_NO = Phrases(
    "i don't, i do not, i'm not, i am not, i haven't, i have not, we don't, we haven't, we're not, it isn't,"
    " it's not, i didn't"
)
_UNSURE = Phrases("no idea, not sure, don't know, no clue, maybe, never mind, hold on, hang on, wait, no one")
_NEGATIVES = word_set("not no never but except")
_OPENERS = HESITATIONS | word_set("oh well so actually sorry")
_ECHO_FILLERS = word_set("a an any have been one it")
_AFFIRMS = Phrases("i have, i do have, i've got, i am, i'm, we have, we do have, we've got, we are, we're")
_DENIES = Phrases(
    "i don't have, i do not have, i have no, i haven't got, i no longer have, i am not, i'm not, we don't have,"
    " we do not have, we have no, we haven't got, we are not, we're not"
)
_BEFORE_SUBJECT = word_set("a an any")
_AFTER_SUBJECT = word_set("anymore now actually though too")
_FIRST_WORDS = 12


def answer(words: Words) -> Heard | None:
    """The yes or no that a turn opens with. Its value is None when the caller says both."""
    start, end, said = _opening(words)
    sentence_end = next((at for at in range(end + 1, len(words)) if words.starts_sentence(at)), len(words))
    wrong = next(WRONG.spans(words, start, min(sentence_end, _FIRST_WORDS)), None)
    if wrong and words[wrong[0] - 1].text not in ("nothing", "what's", "not"):
        return Heard(0, wrong[1] if wrong[0] - end < 4 else end, False)
    if not said or "?" in words.mark_after(end - 1):
        return None
    if _NO in said:
        return Heard(0, end, None if said[-1] is YES else False)
    if _MILD_NO in said:
        return Heard(0, end, False if len(said) == 1 else None)
    rest = () if words.starts_sentence(end) else words.texts[end:sentence_end]
    if _UNSURE.at(words, end) or any(text in _NEGATIVES or text.endswith("n't") for text in rest):
        return Heard(0, end)
    only_polite = all(text in COURTESIES or text in ("you", "bye", "goodbye") for text in rest)
    return Heard(0, end, True) if YES in said or only_polite else None


def _opening(words: Words) -> tuple[int, int, list[Phrases]]:
    """The span of the answering phrases that open a turn, and the list that each is from."""
    start = 0
    while start < _FIRST_WORDS and words[start].text in _OPENERS and not MILD_YES.at(words, start):
        start += 1
    if words.texts[start : start + 2] == ("no", "worries") and YES.at(words, start + 2):
        start += 2
    end = start
    said: list[Phrases] = []
    while end < _FIRST_WORDS and not _UNSURE.at(words, end):
        kind = max((YES, _NO, MILD_YES, _MILD_NO), key=lambda phrases: phrases.at(words, end))
        length = kind.at(words, end)
        if not length or (kind in (MILD_YES, _MILD_NO) and not _stands_alone(words, end + length)):
            break
        said.append(kind)
        end += length
    return start, end, said


def _stands_alone(words: Words, index: int) -> bool:
    word = words[index]
    return (
        not word.text
        or word.after_pause
        or word.text in COURTESIES
        or bool(YES.at(words, index) or _NO.at(words, index))
    )


class YesNo(Kind):
    retries = ("yes_or_no", "yes_or_no")

    def __init__(self, label: str, slot: Slot, locale: str) -> None:
        super().__init__(label, slot, locale)
        named = (label.removeprefix("has ").removeprefix("is "), *slot.cues)
        self._subject = Phrases(named)

    def hear(self, words: Words, context: Context) -> Iterator[Heard]:
        # The "no" that answers the next question does not correct the last answer.
        for_another = context.kin_asked and context.held is not None
        if context.keypad and words.texts in (("1",), ("2",)):
            yield Heard(0, 1, words.texts == ("1",), bare=True)
        elif stated := list(self._statements(words)):
            yield from stated
        elif context.asked and not for_another and (heard := answer(words) or self._echo(words)):
            yield Heard(heard.start, heard.end, heard.value, bare=True)

    def _statements(self, words: Words) -> Iterator[Heard]:
        """ "I have insurance" names the slot, and so needs no question."""
        for start, end in self._subject.spans(words):
            at = words.skip(start - 1, _BEFORE_SUBJECT, step=-1) + 1
            no, yes = _DENIES.before(words, at), _AFFIRMS.before(words, at)
            stops = words.skip(end, _AFTER_SUBJECT)
            alone = not words[stops].text or words[stops].after_pause or words[stops].text == "and"
            if (no or yes) and alone:
                yield Heard(at - (no or yes), stops, not no)

    def _echo(self, words: Words) -> Heard | None:
        """ "I don't have insurance" answers in the question's own words."""
        start = words.skip(0, _OPENERS)
        no, yes = _MILD_NO.at(words, start), MILD_YES.at(words, start)
        rest = set(words.texts[start + (no or yes) :]) - _ECHO_FILLERS
        own = Words(f"{self.label} {self.slot.ask}").texts
        echoes = words[start].text[:1] in ("i", "w") and rest <= set(own)
        return Heard(0, len(words), not no) if (no or yes) and echoes else None

    def is_full(self, keys: str) -> bool:
        return True

    def read(self, given: JSON, context: Context) -> JSON:
        return given if isinstance(given, bool) else super().read(given, context)

    def show(self, value: JSON) -> str:
        return wording("yes" if value else "no")
