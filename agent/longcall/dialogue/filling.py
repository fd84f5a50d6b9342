"""What the values in a turn do to one slot: fill it, correct it, add to it or raise a doubt."""

from dataclasses import replace
from itertools import pairwise

from longcall.dialogue import caller_id, stays
from longcall.dialogue.form import BoundsHeard, DoubtRaised, PartHeard, SlotCleared, SlotMissed
from longcall.dialogue.hearing import Mention
from longcall.dialogue.restraint import Verdict, is_a_pleasantry, is_refused, judge
from longcall.dialogue.turn import Turn
from longcall.slots.amendments import POINTS_AT_A_PIECE
from longcall.slots.durations import is_a_shift
from longcall.slots.field import Field
from longcall.slots.kind import JSON, Heard, wording
from longcall.slots.lexicon import REPAIRS, ends_phrase
from longcall.slots.words import Phrases, Words

_PICKS = (
    (Phrases("first, first one, former, earlier, earlier one, earliest"), 0),
    (Phrases("second, second one, middle one"), 1),
    (Phrases("third, third one"), 2),
    (Phrases("last, last one, latter, later, later one, latest"), -1),
)
_MOST_DOUBTS = 4
# Two values with fewer words than this between them belong together.
_NEAR = 5


def fill(turn: Turn, field: Field) -> None:
    name, hearing = field.name, turn.hearing
    mentions = [stays.placed(turn, each) for each in hearing.mentions if each.field is field]
    verdicts = [(each, judge(each, hearing, turn.before)) for each in mentions]
    taken = [each for each, verdict in verdicts if verdict is Verdict.TAKE]
    doubted = [each.heard.value for each, verdict in verdicts if verdict is Verdict.ASK]
    whole = [each for each in taken if each.heard.value is not None or each.heard.options]
    ruled_out = [each.heard.value for each in mentions if _rules_out(turn, each)]
    if _pick(turn, field, taken):
        return
    if field.slot.many and (whole or ruled_out):
        _gather(turn, field, whole, ruled_out)
    elif whole:
        _choose(turn, field, whole)
    elif any(caller_id.points_at_it(hearing.words, each.heard) for each in taken):
        turn.refusals[name] = wording("no_caller_id")
        turn.deny(name)
    elif _amend(turn, field):
        return
    elif any(_withdraws(turn, each) for each in mentions):
        turn.emit(SlotCleared(name))
    elif doubted:
        turn.emit(DoubtRaised(name, (doubted[0],)))
    elif taken:
        _take_piece(turn, field, taken[-1].heard)
    elif mentions and not field.kind.whole_turn:
        turn.passed_over = True


def _rules_out(turn: Turn, mention: Mention) -> bool:
    sentence, hearing = mention.sentence, turn.hearing
    earnest = not sentence.question and mention.heard.start < sentence.supposes_from
    plainly = hearing.unexplained(sentence) < 2 and not hearing.stances.aside(mention.heard.start)
    refused = is_refused(mention, hearing, turn.before) and not is_a_pleasantry(mention, hearing, turn.before)
    return refused and mention.heard.value is not None and earnest and plainly


def _withdraws(turn: Turn, mention: Mention) -> bool:
    """ "No milk" takes back oat milk too."""
    heard, held = mention.heard, turn.before[mention.field.name].value
    if held is None or mention.field.kind.personal or not _rules_out(turn, mention):
        return False
    none_at_all = mention.field.slot.type == "choice" and turn.hearing.stances.follows_no(heard.start)
    return bool(heard.value == held or (none_at_all and str(held).endswith(f" {heard.value}")))


def _pick(turn: Turn, field: Field, taken: list[Mention]) -> bool:
    """Takes "the second one", "yes" or "in the evening" for a value that the agent put forward."""
    options = turn.before.question.options.get(field.name, ())
    if not options or turn.hearing.stances.inquires:
        return False
    if said := [each.heard for each in taken if each.heard.value and not each.heard.bare]:
        return _echoes(turn, field, options, said)
    picked = (
        _agreed(turn, field, options[0], taken) if len(options) == 1 else _pointed_at(turn, field, options)
    )
    if len(picked) != 1:
        return False
    turn.hearing.explain(picked[0].start, picked[0].end)
    turn.set(field, field.kind.merge(turn.before[field.name].value, picked[0].value))
    return True


def _echoes(turn: Turn, field: Field, options: tuple[JSON, ...], said: list[Heard]) -> bool:
    """ "Friday" means the Friday that the agent named, not the next one."""
    own = set(turn.hearing.words.texts[said[0].start : said[0].end])
    alike = [option for option in options if own <= set(Words(field.kind.say(option)).texts)]
    if len(said) == len(alike) == 1 and field.slot.type == "date":
        turn.set(field, alike[0])
        return True
    return False


def _agreed(turn: Turn, field: Field, option: JSON, taken: list[Mention]) -> list[Heard]:
    said = turn.hearing.answer
    if not said or not said.value or any(not each.heard.bounds for each in taken):
        return []
    turn.hearing.explain(said.start, said.end)
    return [] if field.kind.personal and turn.hearing.unexplained() else [replace(said, value=option)]


def _pointed_at(turn: Turn, field: Field, options: tuple[JSON, ...]) -> list[Heard]:
    hearing, words = turn.hearing, turn.hearing.words
    picked = [
        Heard(start, end, options[place])
        for phrases, place in _PICKS
        for start, end in phrases.spans(words)
        if place < len(options)
        and ends_phrase(words, end)
        and words[end].text != "than"
        and not hearing.stances.negated(start, end)
    ]
    if picked or field.slot.type != "time":
        return picked
    halves = (field.kind.amend(words, replace(hearing.context(field), held=option)) for option in options)
    return [heard for heard in halves if heard and heard.value in options]


def _choose(turn: Turn, field: Field, mentions: list[Mention]) -> None:
    """Of several values, the one that repairs the others; "Monday or Tuesday" is asked about."""
    words, chosen = turn.hearing.words, mentions[0]
    rivals: list[JSON] = []
    for earlier, later in pairwise(mentions):
        start, end = earlier.heard.end, later.heard.start
        between = words.texts[start:end]
        came_from = words[earlier.heard.start - 1].text == "from"
        moves = "to" in between and (later.sentence.changes or (came_from and later.sentence.on_business))
        if REPAIRS.within(words, start, end) or moves or _standing(turn, later) > _standing(turn, chosen):
            chosen, rivals = later, []
        elif len(between) < _NEAR and {"or", "and"} & set(between) and len(rivals) < _MOST_DOUBTS - 1:
            rivals += [] if later.heard.value in (None, chosen.heard.value, *rivals) else [later.heard.value]
    heard = chosen.heard
    if heard.value is not None and not rivals:
        _attempt(turn, field, heard)
        if field.kind.whole_turn and field.name in turn.before.question.asked and not _asks_too(turn):
            turn.hearing.explain()
    if options := (*(heard.options or ([heard.value] if rivals else ())), *rivals):
        turn.emit(DoubtRaised(field.name, options))


def _asks_too(turn: Turn) -> bool:
    return any(sentence.question for sentence in turn.hearing.stances.sentences)


def _standing(turn: Turn, mention: Mention) -> tuple[float, ...]:
    heard, sentence = mention.heard, mention.sentence
    aside, plain = turn.hearing.stances.aside(heard.start), heard.introduced or not heard.bare
    return not mention.borrowed, not aside, plain, sentence.changes, sentence.requests, heard.weight


def _gather(turn: Turn, field: Field, mentions: list[Mention], ruled_out: list[JSON]) -> None:
    held = kept = turn.before[field.name].value
    items = [each.heard for each in mentions if each.heard.value]
    for heard, following in zip(items, [*items[1:], None], strict=False):
        near = following is not None and following.start - heard.end < _NEAR
        if not (following and near and REPAIRS.within(turn.hearing.words, heard.end, following.start)):
            kept = field.kind.merge(kept, heard.value)
    for value in ruled_out:
        kept = field.kind.merge(kept, dict.fromkeys(value, 0))
    if kept is not None:
        turn.set(field, kept)
    elif held:
        turn.emit(SlotCleared(field.name))
    if options := next((each.heard.options for each in mentions if each.heard.options), ()):
        turn.emit(DoubtRaised(field.name, tuple({option: 1} for option in options)))


def _attempt(turn: Turn, field: Field, heard: Heard) -> None:
    """A repeat of a fact votes with the earlier attempts; a value that the caller denied cannot win."""
    entry, question = turn.before[field.name], turn.before.question
    denied = not entry.filled or _denies_read_back(turn, field)
    repeats = (question.again or question.spelling) and not turn.hearing.corrects
    if field.kind.personal and entry.attempts and (repeats or denied):
        attempt = heard.attempt or heard.value
        combined = field.kind.combine([*entry.attempts, (attempt, heard.weight)])
        if (denied and combined in (*entry.history, entry.value)) or (question.spelling and heard.weight > 1):
            combined = heard.value
        turn.set(field, combined, attempt=attempt, weight=heard.weight)
    else:
        turn.set(field, heard.value, weight=heard.weight)
    _count_denial(turn, field)


def _denies_read_back(turn: Turn, field: Field) -> bool:
    said = turn.hearing.answer
    return said is not None and said.value is False and field.name in turn.before.question.read_back


def _count_denial(turn: Turn, field: Field) -> None:
    if field.kind.personal and _denies_read_back(turn, field) and field.name not in turn.refusals:
        turn.emit(SlotMissed(field.name))


def _amend(turn: Turn, field: Field) -> bool:
    hearing, held = turn.hearing, turn.before[field.name].latest
    if held is None or hearing.stances.inquires or not _is_being_corrected(turn, field):
        return False
    others = (each.heard for each in hearing.mentions if each.field is not field)
    points = POINTS_AT_A_PIECE.within(hearing.words)
    if any(each.value is not None and not each.bare for each in others) and not points:
        return False
    heard = field.kind.amend(hearing.words, replace(hearing.context(field), held=held))
    if not heard:
        return False
    hearing.explain(heard.start, heard.end)
    if hearing.unexplained() > (_NEAR if points else 1):
        return False
    hearing.explain(0, heard.end)
    turn.amended = True
    turn.set(field, heard.value)
    _count_denial(turn, field)
    return True


def _is_being_corrected(turn: Turn, field: Field) -> bool:
    name, form, hearing = field.name, turn.before, turn.hearing
    entry, question = form[name], form.question
    points = POINTS_AT_A_PIECE.within(hearing.words)
    if not entry.filled:
        # "The day before" and "an hour later" count from a value that has just been refused.
        shifts = field.slot.type == "date" or (field.slot.type == "time" and is_a_shift(hearing.words))
        if shifts and name in question.asked and all(each.field is not field for each in hearing.mentions):
            return True
        just_denied = entry.failures > 0 and name in (*question.asked, *form.touched) and not entry.part
        # After "say it again", bare digits start the value anew.
        return just_denied and (points or hearing.corrects or field.slot.type == "name")
    if name in hearing.named:
        # The "day" of "we arrive a day earlier" names every date.
        if turn.amended or (hearing.singled_out and name not in hearing.singled_out):
            return False
        return hearing.corrects or points or field.slot.type == "name"
    if hearing.named or turn.amended:
        return False
    if field.slot.type == "time" and not form.in_play(name):
        return is_a_shift(hearing.words) and any(each.requests for each in hearing.stances.sentences)
    if not form.in_play(name):
        return hearing.corrects and points and field.slot.type == "phone" and not question.read_back
    spells_on = field.slot.type == "name" and not question.again
    shifts = field.slot.type == "time" and is_a_shift(hearing.words)
    return hearing.corrects or points or spells_on or shifts or name in question.read_back


def _take_piece(turn: Turn, field: Field, heard: Heard) -> None:
    name, entry = field.name, turn.before[field.name]
    if heard.bounds:
        turn.emit(BoundsHeard(name, *heard.bounds))
        return
    denied = _denies_read_back(turn, field)
    if denied:
        turn.deny(name)
    if turn.form[name].filled and not (heard.introduced or entry.part or name in turn.before.question.asked):
        turn.passed_over = True
    elif heard.part and not (entry.part and turn.before.question.again):
        turn.emit(PartHeard(name, heard.part))
    elif not denied and not entry.filled:
        turn.emit(SlotMissed(name))
