from dataclasses import replace

import pytest

from longcall import Agent, Conversation

OWN = "+13125550142"


def asked(call, caller_id=OWN):
    call.form = replace(call.form, caller_id=caller_id)
    assert call.talk("I'm Ada Quill.").endswith("What number can we reach you on?")
    return call


@pytest.mark.parametrize(
    "turn",
    [
        "Use the number I'm calling from.",
        "This number is fine.",
        "The one I'm on.",
        "Just this one.",
        "Can you use the phone that I am ringing you on?",
        "Oh, the same number I called from, please.",
        "You can text me on this number, it's my cell.",
        "Just take my caller ID.",
    ],
)
def test_pointing_at_the_calling_number_fills_the_slot_and_is_read_back(clinic, turn):
    assert asked(clinic).talk(turn).endswith("I have 3 1 2, 5 5 5, 0 1 4 2. Is that right?")
    assert clinic.values == {"name": "Ada Quill", "phone": OWN}
    assert not clinic.form["phone"].confirmed


@pytest.mark.parametrize(
    "turn",
    [
        "Not this number.",
        "Don't use the number I'm calling from.",
        "The number I'm calling from is my boss's.",
        "This number, it isn't mine.",
        "The phone I'm on is about to die.",
        "Is this number a mobile?",
        "Use this number, 415 555",
    ],
)
def test_talk_about_the_calling_number_fills_nothing(clinic, turn):
    asked(clinic).talk(turn)
    assert "phone" not in clinic.values


def test_digits_that_are_said_win(clinic):
    asked(clinic).talk("Use this number, it's 415 555 0132.")
    assert clinic.values["phone"] == "+14155550132"


def test_it_is_taken_before_it_is_asked_for_but_this_one_is_not(clinic):
    clinic.form = replace(clinic.form, caller_id=OWN)
    clinic.talk("This one is fine.")
    assert "phone" not in clinic.values
    clinic.talk("I'm Ada Quill, and you can reach me on this number.")
    assert clinic.values == {"name": "Ada Quill", "phone": OWN}


@pytest.mark.parametrize(
    ("turn", "phone"),
    [
        ("This number is fine.", "+14155550132"),
        ("Yes, that's the number I'm calling from.", "+14155550132"),
        ("Yes, use this number.", "+14155550132"),
        ("No, use the one I'm calling from.", OWN),
        ("Actually, just use this number.", OWN),
    ],
)
def test_at_a_read_back_only_a_correction_replaces_the_number(clinic, turn, phone):
    asked(clinic).talk("415 555 0132.", turn)
    assert clinic.values["phone"] == phone


def test_it_outvotes_failed_tries_and_can_itself_be_corrected(clinic):
    asked(clinic).talk("312 555 0143.", "No.", "312 555 0144.", "No.", "The number I'm calling from.")
    assert clinic.values["phone"] == OWN
    clinic.talk("No, 312 555 0145.")
    assert clinic.values["phone"] == "+13125550145"


@pytest.mark.parametrize(
    "caller_id", ["", "anonymous", "client:ada", "+266696687", "+7378742833", "+86282452253", "0000000000"]
)
def test_without_a_usable_caller_id_the_number_is_asked_for(clinic, caller_id):
    reply = asked(clinic, caller_id).talk("The number I'm calling from.")
    assert reply == "Sorry, I can't see the number you're calling from. What number can we reach you on?"
    clinic.talk("415 555 0132.")
    assert clinic.values["phone"] == "+14155550132"


def test_insisting_on_a_hidden_number_does_not_go_round_for_ever(clinic):
    assert "couldn't get your phone number" in asked(clinic, "").talk(*["This number."] * 4)


async def test_a_conversation_takes_it_from_its_caller(open_runtime):
    runtime = await open_runtime(Agent(instructions="Answer the phone.", slots={"phone": {"type": "phone"}}))
    async with Conversation(runtime, caller=OWN) as conversation:
        await conversation.reply("Use the number I'm calling from.")
        assert conversation.slots == {"phone": OWN}
