"""Whether a value that was mentioned should go into its slot.

The less the dialogue expects a value, the more the caller's words must show that they mean it: an
answer needs least, an offer more, and a change to a settled value most.
"""

from enum import Enum, auto

from longcall.dialogue.form import Form
from longcall.dialogue.hearing import Hearing, Mention
from longcall.slots.free_text import Text
from longcall.slots.parties import Party
from longcall.slots.words import Phrases, word_set

HOLDS = Phrases(
    "hang on, hold on, one moment, a moment, one second, a second, a sec, one sec, a minute, let me check,"
    " let me see, let me think, let me look, let me find, let me get, not sure, don't know, no idea, pardon"
)
_CLOSINGS = Phrases(
    "that's all, that is all, that's it, that is it, be all, be it, that's everything, that'll do, should do it,"
    " nothing else, nothing more, all set, i'm good, we're good, i'm fine, i'm done, we're done, have a good,"
    " have a great, have a nice, have a lovely, have a wonderful, enjoy, thanks for, thank you for, your help"
)
_OWNING_UP = word_set("actually sorry wait oops said mean meant wrong scratch not")
_SOMEONE_IS = Phrases("he's, she's, they're, he is, she is, they are")
_BEFORE_A_DESCRIPTION = word_set("a an just only actually about nearly almost")
_WHEN = ("date", "time")
# Nobody says one of these in passing.
_DISTINCTIVE = ("phone", "email", "postcode", "address")
# How many words beside the value a sentence may have, and still be about that value.
_FEW, _SEVERAL = 2, 5


class Verdict(Enum):
    LEAVE = auto()
    TAKE = auto()
    ASK = auto()


def judge(mention: Mention, hearing: Hearing, form: Form) -> Verdict:
    field, heard = mention.field, mention.heard
    entry, asked = form[field.name], form.question.awaits(field.name)
    if isinstance(field.kind, Text):
        return _take_if(_answers_freely(mention, hearing, form))
    if field.slot.type == "yes_no" and not field.slot.parser:
        return _take_if(_answers_yes_or_no(mention, hearing, form))
    if is_refused(mention, hearing, form) or is_a_pleasantry(mention, hearing, form):
        return Verdict.LEAVE
    if _is_about_something_else(mention, hearing, asked=asked, filled=entry.filled):
        return Verdict.LEAVE
    beside = hearing.unexplained(mention.sentence)
    if heard.bare and not heard.introduced and _is_only_a_word(mention, hearing, form):
        return Verdict.LEAVE
    is_a_try = heard.value is None and not (heard.options or heard.bounds)
    if heard.bare and not heard.introduced and beside > (_SEVERAL if asked and not is_a_try else 0):
        return Verdict.LEAVE
    if is_a_try:
        return _take_if(asked or heard.introduced or entry.part)
    if heard.bare and not heard.introduced and mention.sentence.start and hearing.unexplained() > _SEVERAL:
        return Verdict.LEAVE
    if not entry.filled or field.slot.many:
        return _take_if(asked or _is_offered(mention, hearing, form))
    if field.slot.type == "name" and heard.value not in (entry.value, None):
        return _rename(mention, hearing, form)
    if field.kind.personal and not asked:
        return _replace_fact(mention, hearing, form)
    return _take_if(asked or _is_a_change(mention, hearing, form))


def is_refused(mention: Mention, hearing: Hearing, form: Form) -> bool:
    """ "No sugar" refuses sugar, but "No small" mends a size that cannot be left out."""
    field, heard, question = mention.field, mention.heard, form.question
    if mention.negated or not hearing.stances.follows_no(heard.start):
        return mention.negated
    entry = form[field.name]
    at_issue = question.options.get(field.name) or ((entry.value,) if entry.filled else ())
    if heard.value in at_issue:
        return field.slot.type == "choice"
    must_be_one = field.slot.required or field.name in (*question.read_back, *question.options)
    return field.slot.type == "choice" and not (at_issue and must_be_one)


def is_a_pleasantry(mention: Mention, hearing: Hearing, form: Form) -> bool:
    """The day in "that's all for today" or "have a good Monday" is no wish."""
    field, start, sentence, words = mention.field, mention.heard.start, mention.sentence, hearing.words
    if field.slot.type not in _WHEN or field.name in form.question.asked:
        return False
    if form.question.anything_else and words.texts[start - 1 : start + 1] == ("not", "today"):
        return True
    ends = (end for _, end in _CLOSINGS.spans(words, max(sentence.start, start - 2 * _SEVERAL), start))
    leads_up = any(not any(words[at].after_pause for at in range(end, start + 1)) for end in ends)
    return leads_up and not (sentence.changes or sentence.question or sentence.on_business)


def _is_about_something_else(mention: Mention, hearing: Hearing, *, asked: bool, filled: bool) -> bool:
    heard, sentence = mention.heard, mention.sentence
    if heard.start > sentence.supposes_from and (filled or not mention.field.kind.personal):
        return True
    if mention.borrowed:
        filed_under = (
            "under" in hearing.words.texts[max(sentence.start, heard.start - _SEVERAL) : heard.start]
        )
        return not (sentence.changes or filed_under or (not filled and (asked or sentence.requests)))
    if mention.field.kind.personal and (
        heard.introduced or (asked and not heard.bare and not sentence.inquires)
    ):
        return False
    if heard.introduced or sentence.inquires:
        return sentence.inquires
    if (asked or (filled and sentence.corrects)) and _describes(mention, hearing):
        return False
    kind = mention.field.slot.type
    ownable = (
        kind == "choice"
        or (kind == "number" and asked)
        or hearing.slots_in(sentence) > 1 + (kind in ("date", "time"))
    )
    return hearing.stances.aside(heard.start) or (hearing.stances.having(heard.start) and not ownable)


def _describes(mention: Mention, hearing: Hearing) -> bool:
    """ "He's a puppy" and "she's five" answer a question about someone else, but not "how many of you?"."""
    field, words = mention.field, hearing.words
    lead = words.skip(mention.heard.start - 1, _BEFORE_A_DESCRIPTION, step=-1) + 1
    fits = field.slot.type in ("choice", "number") and not isinstance(field.kind, Party)
    return fits and _SOMEONE_IS.before(words, lead) > 0


def _is_only_a_word(mention: Mention, hearing: Hearing, form: Form) -> bool:
    """The "second" of "wait a second" is no day, nor the "check" of "I need to check" a check-up."""
    field, heard, words = mention.field, mention.heard, hearing.words
    if field.slot.type not in ("date", "choice"):
        return False
    if any(start <= heard.start < end for start, end in HOLDS.spans(words)):
        return True
    uninvited = form[field.name].filled and field.name not in (*form.question.asked, *form.question.options)
    no_article = (
        field.slot.type == "date" and words[heard.start].ordinal and words[heard.start - 1].text != "the"
    )
    return (uninvited or no_article) and hearing.unexplained(mention.sentence) > 0


def _is_offered(mention: Mention, hearing: Hearing, form: Form) -> bool:
    field, sentence = mention.field, mention.sentence
    if (
        sentence.on_business
        or field.slot.type in _DISTINCTIVE
        or (field.kind.personal and mention.heard.introduced)
    ):
        return True
    beside = hearing.unexplained(sentence)
    if sentence.requests:
        return (
            beside <= (_SEVERAL if field.slot.type != "date" else _FEW + 1) or hearing.slots_in(sentence) > 1
        )
    # Choices are the agent's own words, so "a latte" is an order even where its verb was misheard.
    ordered = field.slot.type == "choice" and hearing.words[mention.heard.start - 1].text in ("a", "an")
    room = _FEW if mention.heard.introduced or ordered or hearing.slots_in(sentence) > 1 else 0
    return beside <= room and not form.question.elsewhere


def _is_a_change(mention: Mention, hearing: Hearing, form: Form) -> bool:
    field, sentence = mention.field, mention.sentence
    beside = hearing.unexplained(sentence)
    alone = not beside and not form.question.elsewhere
    if sentence.changes:
        return beside < _SEVERAL or sentence.on_business
    if sentence.requests:
        return beside < _FEW or (
            beside < _SEVERAL and sentence.on_business and not form[field.name].confirmed
        )
    if field.slot.type in _WHEN and not form.in_play(field.name):
        owns_up = not _OWNING_UP.isdisjoint(hearing.words.texts)
        corrects = sentence.corrects and (owns_up or not form.question.anything_else)
        return alone and (corrects or (hearing.stances.accepted(mention.heard.end) and not sentence.question))
    return alone and (sentence.corrects or not form[field.name].confirmed)


def _replace_fact(mention: Mention, hearing: Hearing, form: Form) -> Verdict:
    """ "My number is ..." replaces the caller's number; "The number is ..." may be anyone's."""
    sentence, heard = mention.sentence, mention.heard
    alone = not hearing.unexplained(sentence) and not form.question.elsewhere
    lead = hearing.words.texts[max(sentence.start, heard.start - 6) : heard.start]
    own = heard.introduced and not {"my", "our", "i"}.isdisjoint(lead)
    corrected = sentence.corrects and (alone or form.in_play(mention.field.name))
    if own or sentence.changes or corrected or (alone and form.in_play(mention.field.name)):
        return Verdict.TAKE
    differs = heard.value not in (None, form[mention.field.name].value)
    return Verdict.ASK if differs and not (heard.bare or hearing.unexplained()) and alone else Verdict.LEAVE


def _rename(mention: Mention, hearing: Hearing, form: Form) -> Verdict:
    """Names turn up in all talk, so a settled one changes only when the caller says that it should."""
    name, sentence, heard = mention.field.name, mention.sentence, mention.heard
    entry = form[name]
    pointed = heard.introduced or hearing.corrects or name in form.question.asked or heard.weight >= 1
    if (
        form.in_play(name)
        and not entry.confirmed
        and pointed
        and (heard.introduced or hearing.unexplained() < _FEW)
    ):
        return Verdict.TAKE
    if (sentence.corrects or sentence.changes) and (name in hearing.named or name in form.question.read_back):
        return _take_if(hearing.unexplained(sentence) < _FEW)
    held, said = set(entry.value.split()), set(heard.value.split())
    if held < said:
        return _take_if(heard.introduced)
    # What follows a yes is small talk, unless it is put forward as a name.
    agrees = hearing.answer is not None and hearing.answer.value is True
    plainly = (heard.introduced or (form.question.awaits(name) and not agrees)) and not hearing.unexplained()
    return Verdict.ASK if plainly and not said < held else Verdict.LEAVE


def _answers_yes_or_no(mention: Mention, hearing: Hearing, form: Form) -> bool:
    """One that was not asked for must be a statement, or second thoughts about the last answer."""
    heard, sentence, question = mention.heard, mention.sentence, form.question
    if mention.field.name in question.asked:
        # The "no" of "No, I don't have insurance" is about insurance, whatever was asked.
        others = (
            each for each in hearing.mentions if each.field.slot.type == "yes_no" and each is not mention
        )
        leads_in = any((each.heard.start, each.heard.value) == (heard.end, heard.value) for each in others)
        return not (heard.bare and leads_in)
    if not heard.bare:
        return not sentence.question and heard.start < sentence.supposes_from
    owns_up = not _OWNING_UP.isdisjoint(hearing.words.texts[: heard.end]) and heard.end == len(hearing.words)
    answers_another = question.read_back or question.options or not question.asked
    just_given = form.recent == (mention.field.name,) and heard.value is not None
    return owns_up and just_given and not answers_another


def _answers_freely(mention: Mention, hearing: Hearing, form: Form) -> bool:
    others = [each for each in hearing.mentions if not each.field.kind.whole_turn]
    pointed = any(each.heard.introduced or hearing.corrects or each.field.kind.personal for each in others)
    about_another = pointed and not hearing.unexplained()
    stalls = HOLDS.within(hearing.words) and len(hearing.words) < 8
    asks = hearing.stances.sentences[0].question
    return mention.field.name in form.question.asked and not (about_another or asks or stalls)


def _take_if(condition: object) -> Verdict:
    return Verdict.TAKE if condition else Verdict.LEAVE
