"""How the caller means a value: asked for, corrected, ruled out, or only talked about."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from longcall.slots.lexicon import BUSINESS, COURTESIES, GRAMMAR, RELATIVES, WEEKDAYS
from longcall.slots.words import Phrases, Words, word_set

REQUESTS = Phrases(
    "want, wanted, wanna, need, needs, i'd like, we'd like, would like, i'd love, would love, prefer, please,"
    " let's, i'll take, we'll take, i'll have, we'll have, i'll do, i'll get, give me, get me, make me,"
    " put me, can i, can we, could i, could we, may i, can you, could you, how about, what about,"
    " looking for, look for, looking at, works for, works best, works fine, that works, would work,"
    " will work, work for, is fine, is good, is ok, is great, is perfect, is best, is better, be fine,"
    " be good, be great, be perfect, be best, be better, be nice, suits, sounds good, sounds best, available,"
    " availability, possible, room for, add, throw in, use, try, come in, i can do, we can do, i can come,"
    " i'm free, hoping, calling about, calling for, sign me up, brew, fix me, deliver, delivery, send,"
    " reach me, call me, text me, planning, there will be, there'll be, we will be, we'll be, party of,"
    " group of, of us"
)
CHANGES = Phrases(
    "change, changed, changing, move, switch, swap, make that, make it, instead, update, reschedule, rather,"
    " go with, push it, correction, new number, should be, up to, down to, go back to, remove, take off,"
    " double the"
)
CORRECTIONS = Phrases(
    "no, nope, nah, actually, sorry, wait, oops, i said, i mean, i meant, wrong, not, scratch that"
)
QUESTION_WORDS = word_set("what what's when where where's which who who's why how how's")
_AUXILIARIES = word_set("is are do does did can could would will should was were have has am isn't aren't")
_SUBJECTS = word_set("i you we it they he she there that this the my your our")
_INQUIRIES = Phrases(
    "you open, you're open, you close, you closed, you're closed, you guys open, it open, they open,"
    " still open, be open, office open, opening hours, your hours, how much, how long, how late, how early,"
    " cost, costs, price, prices, charge, weather, difference, tell me about, tell me more, what is, what's,"
    " what does, did i, did we, did you, do you do, do you offer, do you take, do you accept, does it,"
    " call back, call you"
)
_WONDERING = word_set("wondering know ask tell curious")
_OFFERS = Phrases("do you have, have you got, is there, are there, any, anything, work, ok, free")
_SUPPOSING = Phrases("if, suppose, supposing, in case, whether, unless, hypothetically, imagine")
_POLITE_IF = Phrases(
    "if possible, if you can, if you could, if you have, if that's, if that is, if that works, if it's,"
    " if it is, if so, if not, if there, if i can, if i could, if we can, if we could, if i may"
)
_BEFORE_POLITE_IF = word_set("wondering wonder see check ask know better nice great possible")
_NEGATORS = Phrases(
    "not, never, except, without, instead of, rather than, other than, anything but, any day but,"
    " any time but, apart from, neither, nor, busy, away, unavailable, hold the, skip, forget,"
    " allergic to, allergy to, allergies to, intolerant to, intolerant of, intolerance to, sensitive to, hate,"
    " hates, dislike, dislikes, detest, avoid, avoids, avoiding, refuse, refuses, refused, no longer,"
    " leave out, leave off, stay away from"
)
_BETWEEN_NEGATOR = word_set(
    "a an the any on at for in to be it do make come want need like have take get really free available this"
    " think i we can around about work go book with use call text send try see eat drink stand tolerate"
    " handle wants needs likes"
)
_TITLES = word_set("dr doctor mr mrs ms")
_INDIFFERENT = word_set("know mind care sure matter whether")
_LONGEST_ALTERNATIVE = 3
_RULED_OUT = Phrases(
    "doesn't, does not, won't, will not, isn't, is not, wouldn't, is no good, is bad, is out, is too,"
    " is wrong, was wrong, i can't, we can't, i'm busy, i'm not, i'm away, i work, is impossible, conflicts,"
    " actually conflicts, allergy, allergies, intolerant, intolerance, makes me sick, makes me ill"
)
_OTHERS = word_set("he he's she she's they they're his her their")
_PAST = word_set(
    "was were had did went came started began since ago yesterday last been used took saw felt woke born"
)
_NOT_PAST = Phrases(
    "was wondering, was hoping, was thinking, were hoping, were thinking, was looking, last name, last one"
    + "".join(f", last {day} of, last {day} in" for day in WEEKDAYS)
)
_OWN_AFFAIRS = Phrases(
    "i work, i'm working, i leave, i finish, i start, i get off,"
    " i get out, i get back, i live, i take, i pick up, usually, normally, every, need to leave,"
    " have to leave, need to be at, need to pick, need to get back"
)
_HAVING = Phrases("i have, i've got, i got, we have a")
_ABOUT_THE_CALL = word_set(
    "best earliest latest preference choice group party total count size time date day 1 1st 2nd number name"
)
_NOT_ACTS = word_set("plus says works sounds suits seems looks needs")
_ACCEPTS = Phrases("works, then, it is, will do, sounds fine, sounds great")
_APPROVING = word_set("fine good ok great perfect best better")
_CONJUNCTIONS = word_set("but because although though so while")
_OPENERS = COURTESIES | _CONJUNCTIONS | {"and", "actually"}


@dataclass(frozen=True)
class Sentence:
    """`inquires` marks a question that wants information, not action. From `supposes_from` on, it is an "if"."""

    start: int
    end: int
    question: bool
    inquires: bool
    on_business: bool
    requests: bool
    changes: bool
    corrects: bool
    supposes_from: int


class Stances:
    def __init__(self, words: Words) -> None:
        self._words = words
        self.sentences: list[Sentence] = []
        self._sentence_at: list[Sentence] = []
        self._aside_at: list[bool] = []
        self._having_at: list[bool] = []
        for clauses in _sentences(words):
            start, end = clauses[0][0], clauses[-1][1]
            self.sentences.append(sentence := self._sentence(clauses))
            self._sentence_at += [sentence] * (end - start)
            for first, last in clauses:
                aside_from = _aside_from(words, first, last)
                self._aside_at += [index >= aside_from for index in range(first, last)]
                self._having_at += [_tells_of_having(words, first, last)] * (last - first)

    @property
    def inquires(self) -> bool:
        return any(sentence.inquires for sentence in self.sentences)

    def sentence(self, index: int) -> Sentence:
        return self._sentence_at[index]

    def aside(self, index: int) -> bool:
        """Whether the word here is about the past, someone else, or the caller's other affairs."""
        return self._aside_at[index]

    def having(self, index: int) -> bool:
        """Whether the word here is in an "I have ...", which may be a class at nine or an emergency."""
        return self._having_at[index]

    def someone_elses(self, noun: int) -> bool:
        """Whether the noun here is like the "number" of "my wife's number"."""
        owner = self._words[noun - 1].text
        return owner in ("his", "her", "their", "your") or (owner.endswith("'s") and owner not in GRAMMAR)

    def negated(self, start: int, end: int) -> bool:
        words = self._words
        if _RULED_OUT.at(words, end) and not words[end].after_pause:
            return True
        if words[end - 1].text.endswith("'s") and words[end].text in ("no", "not", "bad", "out", "too"):
            return True
        return any(map(self._follows_negator, self._alternatives(start)))

    def accepted(self, end: int) -> bool:
        """Whether the value that ends here is settled on: "Monday's fine", "ten works", "Friday, then"."""
        words = self._words
        approves = words[end - 1].text.endswith("'s") and words[end].text in _APPROVING
        return bool(approves or _ACCEPTS.at(words, end)) and not words.starts_sentence(end)

    def follows_no(self, start: int) -> bool:
        """Even where the "no" opens the turn, and so may be an answer that has lost its comma."""
        words = self._words
        return any(
            words[at - 1].text == "no" and not words[at].after_pause for at in self._alternatives(start)
        )

    def _alternatives(self, start: int) -> Iterator[int]:
        """Here, and wherever the "milk" of "no milk or sugar" may start, since one negation covers both."""
        words = self._words
        yield start - (words[start - 1].text in _TITLES)
        if words[start - 1].text == "or":
            for at in range(start - 2, max(start - 2 - _LONGEST_ALTERNATIVE, 0), -1):
                if words[at + 1].after_pause or words[at].text in _INDIFFERENT:
                    return
                yield at

    def _follows_negator(self, start: int) -> bool:
        words = self._words
        for index in range(start, words.skip(start - 1, _BETWEEN_NEGATOR, step=-1), -1):
            if words[index].after_pause:
                return False
            if words[index - 1].text.endswith("n't") or _NEGATORS.before(words, index):
                suggests = words[index - 2].text == "why" or (
                    words[index].text in ("i", "we") and words[index - 1].text.endswith("n't")
                )
                return not suggests
        # A "no" that opens the turn answers the agent, even where the comma after it is missing.
        opens = words.skip(0, _OPENERS | {"no", "wait"}) >= start
        return words[start - 1].text == "no" and not words[start].after_pause and not opens

    def _sentence(self, clauses: list[tuple[int, int]]) -> Sentence:
        words = self._words
        start, end = clauses[0][0], clauses[-1][1]
        said = set(words.texts[start:end])
        marked = "?" in words.mark_after(end - 1)
        openers = [words.skip(first, _OPENERS) for first, _ in (clauses if marked else clauses[:1])]
        worded_as_question = any(at < end and _opens_question(words, at) for at in openers)
        question = marked or worded_as_question
        on_business = not BUSINESS.isdisjoint(said)
        changes = CHANGES.within(words, start, end)
        offers = question and _OFFERS.within(words, start, end)
        requests = on_business or changes or offers or REQUESTS.within(words, start, end)
        checks = marked and words[end - 1].text in ("right", "correct") and end - start > 1
        wants_facts = (question or not _WONDERING.isdisjoint(said)) and _INQUIRIES.within(words, start, end)
        inquires = checks or wants_facts or (worded_as_question and not requests)
        supposing = (at for at, _ in _SUPPOSING.spans(words, start, end) if _supposes(words, at))
        corrects = self._corrects(clauses) or not said.isdisjoint({"actually", "meant", "not"})
        return Sentence(
            start, end, question, inquires, on_business, requests, changes, corrects, next(supposing, end)
        )

    def _corrects(self, clauses: list[tuple[int, int]]) -> bool:
        words = self._words
        previous = self.sentences[-1] if self.sentences else None
        if previous and previous.corrects and previous.end - previous.start < 6:
            return True
        return any(CORRECTIONS.at(words, words.skip(first, COURTESIES - {"sorry"})) for first, _ in clauses)


def _sentences(words: Words) -> Iterator[list[tuple[int, int]]]:
    """The clauses of each sentence. A question tacked on to a statement is a sentence of its own."""
    starts = [
        index for index in range(len(words)) if words.starts_sentence(index) or _starts_clause(words, index)
    ]
    clauses: list[tuple[int, int]] = []
    requested = False
    for start, end in pairwise([*starts, len(words)]):
        joined = requested or words[start].text in ("and", "but", "also")
        if clauses and (
            words.starts_sentence(start) or (joined and _opens_question(words, words.skip(start, _OPENERS)))
        ):
            yield clauses
            clauses, requested = [], False
        clauses.append((start, end))
        requested |= REQUESTS.within(words, start, end) and not _SUPPOSING.within(words, start, end)
    if clauses:
        yield clauses


def _opens_question(words: Words, index: int) -> bool:
    text, following = words[index].text, words[index + 1].text
    if text == "may":
        return following in ("i", "we")
    return (text in QUESTION_WORDS and following != "about") or (
        text in _AUXILIARIES and following in _SUBJECTS
    )


def _supposes(words: Words, index: int) -> bool:
    polite = words[index - 1].text in _BEFORE_POLITE_IF or _POLITE_IF.at(words, index)
    return words[index - 1].text == "what" or not (polite or words[index - 1].text == "i")


def _starts_clause(words: Words, index: int) -> bool:
    word = words[index]
    new_subject = word.text == "and" and words[index + 1].text in ("i", "we", "she", "he", "i'm", "i'd")
    new_question = word.text == "and" and _opens_question(words, index + 1)
    return word.after_pause or word.text in _CONJUNCTIONS or new_subject or new_question


def _tells_of_having(words: Words, start: int, end: int) -> bool:
    tells = any(
        words[at - 1].text not in ("can", "could", "may") for at, _ in _HAVING.spans(words, start, end)
    )
    return tells and (BUSINESS | {"free", "off", "available"}).isdisjoint(words.texts[start:end])


def _aside_from(words: Words, start: int, end: int) -> int:
    """Where a clause starts to tell of something other than what the caller wants; its end if it does not."""
    texts = words.texts[start:end]
    if not BUSINESS.isdisjoint(texts) or CHANGES.within(words, start, end):
        return end
    if _OWN_AFFAIRS.within(words, start, end):
        return start
    if REQUESTS.within(words, start, end):
        return end
    subject = words.skip(start, _OPENERS)
    if words[subject].text in _OTHERS or (
        not _PAST.isdisjoint(texts) and not _NOT_PAST.within(words, start, end)
    ):
        return start
    # "My shift ends at five" and "Danielle has piano at five": what follows the verb is theirs.
    owned = words[subject].text in ("my", "our", "the")
    noun = words[subject + owned]
    if noun.text in GRAMMAR - {"it"} or noun.text in _ABOUT_THE_CALL or noun.digits:
        return end
    for verb in range(subject + owned + 1, min(end, subject + owned + 3)):
        text = words[verb].text
        acts = text.endswith("s") and len(text) > 2 and text not in _NOT_ACTS
        has_affairs = owned or noun.text in RELATIVES or noun.text == "it" or text in ("has", "gets")
        if (acts and has_affairs) or (owned and text == "is"):
            return verb
    return end
