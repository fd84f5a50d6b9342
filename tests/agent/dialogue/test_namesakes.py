"""An agent that takes two names: the caller's, and that of whoever the visit is for."""

from datetime import date

import pytest

from longcall import Agent
from slots_call import TextCall, dialogue_with

SLOTS = {
    "pet_name": {"type": "name", "ask": "What's your pet's name?"},
    "name": {"type": "name", "ask": "What's your name?"},
    "animal": {"type": "choice", "choices": ["dog", "cat"], "ask": "What kind of animal is it?"},
    "day": {"type": "date", "ask": "What day suits you?"},
}
DETAILS = ("I'd like to book my dog in on Friday.", "Rex.", "Bo Diaz.")


def answered(question, turn, **slots):
    call = TextCall(dialogue_with(**slots or SLOTS))
    call.agent(question)
    call.talk(turn)
    return call.values


@pytest.mark.parametrize(
    ("turn", "names"),
    [
        ("Her name is Clover.", {"pet_name": "Clover"}),
        ("My dog's name is Clover.", {"pet_name": "Clover"}),
        ("She's Clover.", {"pet_name": "Clover"}),
        ("he's called clover", {"pet_name": "Clover"}),
        ("We call him Captain Jack.", {"pet_name": "Captain Jack"}),
        ("Oh, I'm Sam Ortiz by the way.", {"name": "Sam Ortiz"}),
        ("My name is Sam Ortiz and her name is Clover.", {"name": "Sam Ortiz", "pet_name": "Clover"}),
        ("My wife's name is Ann Cole.", {}),
        ("She's sick.", {}),
    ],
)
def test_a_name_goes_to_the_slot_of_its_owner(turn, names):
    values = answered("What's your pet's name?", turn)
    assert {slot: value for slot, value in values.items() if slot != "animal"} == names


@pytest.mark.parametrize(
    ("turn", "pet"),
    [
        ("I'm Jo Park, and I'd like to book my cat Milo in.", "Milo"),
        ("Book my cat Milo Friday at 2.", "Milo"),
        ("Book my cat May 5th.", None),
    ],
)
def test_a_name_beside_the_pet_is_taken_unasked(turn, pet):
    assert answered("How can I help?", turn).get("pet_name") == pet


@pytest.mark.parametrize("turn", ["Her name is Lily.", "She's called Lily.", "My daughter's name is Lily."])
def test_a_childs_name_is_not_the_callers(turn):
    assert answered("What's your child's name?", turn, name="name", child_name="name") == {
        "child_name": "Lily"
    }


def test_a_description_of_someone_else_answers_a_question_about_them():
    assert answered("What kind of animal is it?", "He's a dog.") == {"animal": "dog"}
    assert answered("How old is she?", "She's five.", age={"type": "number", "ask": "How old is she?"}) == {
        "age": 5
    }
    assert answered("How many people?", "She's five.", people="number") == {}


@pytest.fixture
def earlier():
    """The visits that a look-up finds."""
    return []


def opening_hours() -> str:
    """When the practice is open."""
    return "nine to five"


@pytest.fixture(params=[[], [opening_hours]], ids=["no tools", "a tool"])
async def vet(call, server, earlier, request):
    server.respond = lambda _: "There is no fee."
    agent = Agent(
        instructions="You answer the phone at a vet's.",
        slots=SLOTS,
        tools=request.param,
        records={"visit": {"say": "a visit for {pet_name} on {day}", "find": lambda name: earlier}},
        actions={
            "book": {"when": "book", "needs": list(SLOTS), "run": lambda: None, "makes": "visit"},
            "move": {"when": "move", "needs": "day", "run": lambda: None, "changes": "visit"},
            "cancel": {"when": "cancel", "run": lambda: None, "removes": "visit"},
        },
    )
    return await call(agent, today=date(2027, 1, 4))


async def talk(conversation, *turns):
    return [(await conversation.reply(turn)).text for turn in turns][-1]


def visits(conversation):
    return [(each["pet_name"], each["name"], each["day"]) for each in conversation.records]


async def test_the_pets_name_is_corrected_at_the_read_back(vet):
    await talk(vet, *DETAILS, "Wait, his name is Max actually.", "Yes.")
    assert visits(vet) == [("Max", "Bo Diaz", "2027-01-08")]


async def test_a_name_that_is_booked_does_not_seem_to_change(vet):
    assert "can't change it" in await talk(vet, *DETAILS, "Yes.", "Sorry, his name is Max.", "Yes.")
    assert vet.slots["pet_name"] == "Rex"


async def test_a_caller_who_corrects_their_own_name_is_told_that_the_booking_keeps_the_old_one(vet):
    assert "can't change it" in await talk(vet, *DETAILS, "Yes.", "Actually, my name is Bo Dean.")
    assert (vet.slots["name"], visits(vet)) == ("Bo Dean", [("Rex", "Bo Diaz", "2027-01-08")])


@pytest.fixture
async def two_pets(vet):
    await talk(vet, *DETAILS, "Yes.", "Can I also book my cat in on Thursday?", "Luna.", "Yes.")
    return vet


async def test_a_second_booking_asks_whom_it_is_for(two_pets):
    assert visits(two_pets) == [("Rex", "Bo Diaz", "2027-01-08"), ("Luna", "Bo Diaz", "2027-01-07")]


async def test_a_question_at_a_cancellations_read_back_is_answered(two_pets):
    reply = await talk(two_pets, "Cancel Rex's.", "Is there a cancellation fee?")
    assert reply.startswith("There is no fee.") and reply.endswith("Shall I cancel it?")


@pytest.mark.parametrize(
    ("turn", "days"),
    [
        ("Can I move it to Wednesday instead?", ["2027-01-06", "2027-01-07"]),
        ("Move Luna's to Wednesday instead.", ["2027-01-08", "2027-01-06"]),
    ],
)
async def test_moving_it_instead_means_the_record_that_was_to_be_cancelled(two_pets, turn, days):
    await talk(two_pets, "Cancel Rex's.", turn, "Yes.")
    assert [day for *_, day in visits(two_pets)] == days


async def test_a_yes_with_a_further_request_loses_neither(two_pets):
    reply = await talk(two_pets, "Cancel Rex's.", "Yes, and can I move Luna's to Wednesday?")
    assert reply.endswith("Shall I cancel it?") and len(two_pets.records) == 2
    await talk(two_pets, "Yes.", "Yes.")
    assert visits(two_pets) == [("Luna", "Bo Diaz", "2027-01-06")]


async def test_a_yes_that_another_request_overtakes_is_said_to_have_done_nothing(two_pets):
    reply = await talk(two_pets, "Cancel Rex's.", "Yes, or move it to Wednesday.")
    assert reply.startswith("I haven't gone ahead") and "Wednesday" in reply


async def test_a_correction_is_of_the_booking_just_made(vet, earlier):
    earlier.append({"id": "A2", "pet_name": "Luna", "name": "Bo Diaz", "day": "2027-01-14"})
    await talk(vet, *DETAILS, "Yes.", "Actually, Thursday.", "Yes.")
    assert visits(vet) == [("Rex", "Bo Diaz", "2027-01-07")]


@pytest.mark.parametrize(("turn", "booked"), [("Sure, why not.", 1), ("Sorry, why not?", 0)])
async def test_why_not_agrees_after_a_yes(vet, turn, booked):
    await talk(vet, *DETAILS, turn)
    assert len(vet.records) == booked
