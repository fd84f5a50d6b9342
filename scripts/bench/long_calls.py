"""Builds long calls from the public data. A call is a list of (caller, agent) exchanges."""

import json
import random
import re
import tomllib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from longcall import Agent

INSTRUCTIONS = "You answer the phone for a health centre's help line."
_INTERVAL = re.compile(r'xmin = ([\d.]+)\s+xmax = [\d.]+\s+text = "(.*)"')
_SGD_QUESTIONS = {
    "restaurant_name": "Which restaurant did I ask for?",
    "location": "Which town did I want to eat in?",
    "city": "Where was I looking for a therapist?",
    "transfer_amount": "How much money did I want to transfer?",
    "recipient_name": "Who was I sending money to?",
    "account_balance": "What did you say my balance was?",
    "therapist_name": "What was the name of the counsellor that you suggested?",
}


@dataclass(frozen=True)
class Question:
    text: str
    answer: str


def agent(**memory):
    return Agent(instructions=INSTRUCTIONS, memory=memory)


def full_history(**memory):
    return agent(strategy="window", max_tokens=10**9, **memory)


def planted(part):
    return tomllib.loads(Path(__file__).with_name("planted.toml").read_text(encoding="utf-8"))[part]


def half(items, part):
    return items[part == "check" :: 2]


def consultations(data):
    calls = []
    for patient in sorted((data / "consultations").glob("*_patient.TextGrid")):
        files = {"caller": patient, "agent": patient.with_name(patient.name.replace("patient", "doctor"))}
        timed = sorted(
            (float(start), speaker, text)
            for speaker, path in files.items()
            for start, raw in _INTERVAL.findall(path.read_text(encoding="utf-8"))
            if (text := " ".join(re.sub(r"<[^>]*>", "", raw).split()))
        )
        runs = [(who, " ".join(each[2] for each in run)) for who, run in groupby(timed, lambda each: each[1])]
        said = [text for _, text in runs[runs[0][0] == "agent" :]]
        calls.append(list(zip(said[::2], said[1::2], strict=False)))
    return calls


def sgd(data):
    return json.loads((data / "sgd" / "dialogues.json").read_bytes())


def exchanges(dialogue):
    said = [turn["utterance"] for turn in dialogue["turns"]]
    return list(zip(said[::2], said[1::2], strict=False))


def sgd_questions(dialogue):
    given = {}
    for turn in dialogue["turns"]:
        for action in (action for frame in turn["frames"] for action in frame["actions"]):
            value, slot = next(iter(action["values"]), ""), action["slot"]
            told = action["act"] == ("INFORM" if turn["speaker"] == "USER" else "OFFER")
            if told and slot in _SGD_QUESTIONS and value in turn["utterance"]:
                given[slot] = Question(_SGD_QUESTIONS[slot], value)
    return list(given.values())


def long_call(data, part, number, turns=400, constraints_from=0):
    """Consultations and one SGD dialogue of each service, with planted lines.

    Returns the exchanges, the questions about them, and the key words of the constraints and rejections.
    """
    rng, items = random.Random(f"{part}{number}"), planted(part)
    by_service = groupby(sorted(half(sgd(data), part), key=lambda d: d["services"]), lambda d: d["services"])
    dialogues = [rng.choice(list(group)) for _, group in by_service]
    pieces, pool = list(map(exchanges, dialogues)), half(consultations(data), part)
    rng.shuffle(pool)
    while sum(map(len, pieces)) < turns:
        pieces.append(pool.pop())
    last = pieces.pop()
    rng.shuffle(pieces)
    call = [exchange for piece in pieces for exchange in piece]
    facts = items["facts"][number % 4 :: 4]
    for fact in facts:
        call.insert(rng.randrange(len(call)), (fact["says"], "I see."))
    early = items["constraints"][number % 10 :: 10] + items["rejections"][number % 10 :: 10]
    for line in early:
        call.insert(constraints_from + rng.randrange(15), (line["says"], "Understood."))
    questions = [Question(fact["question"], fact["key"]) for fact in facts]
    questions += [question for dialogue in dialogues for question in sgd_questions(dialogue)]
    return call + last, questions, [line["key"] for line in early]


async def load(conversation, call):
    """Plays the exchanges as a transcript would, with no replies requested."""
    for caller, said in call:
        conversation.caller_started()
        await conversation.settle()
        conversation.caller_said(caller)
        conversation.agent_said(said)
    conversation.caller_started()
    await conversation.settle()
