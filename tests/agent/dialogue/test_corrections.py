import pytest

from longcall.agent import Agent
from longcall.dialogue.policy import Dialogue
from slots_call import TextCall, dialogue_with


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("No, it ends in four one.", "+14155550141"),
        ("No, it ends in for one.", "+14155550141"),
        ("It ends in 41.", "+14155550141"),
        ("No, the last digit is 3.", "+14155550133"),
        ("No, the last four are 9876.", "+14155559876"),
        ("No, the area code is 650.", "+16505550132"),
        ("No, the fourth digit is a six.", "+14156550132"),
        ("No, 0123, not 0132.", "+14155550123"),
        ("Not 555, 556.", "+14155560132"),
        ("No, oh one four two.", "+14155550142"),
        ("Yes, except it ends in 41.", "+14155550141"),
        ("No, it's 212-555-0188.", "+12125550188"),
    ],
)
def test_a_piece_of_a_number_is_corrected_and_read_back_again(read_back, text, number):
    assert read_back.talk(text).endswith("Is that right?")
    assert (read_back.values["phone"], read_back.form["phone"].confirmed) == (number, False)


def test_a_denied_number_can_still_be_mended(read_back):
    assert read_back.talk("No.") == "Sorry about that. Could you say your phone number again?"
    assert "phone" not in read_back.values
    read_back.talk("It ends in four one.")
    assert read_back.values["phone"] == "+14155550141"


@pytest.mark.parametrize(
    ("text", "slot", "value"),
    [
        ("Make that Thursday.", "date", "2027-01-07"),
        ("Thursday's fine.", "date", "2027-01-07"),
        ("Thursday works.", "date", "2027-01-07"),
        ("Okay, Thursday, then.", "date", "2027-01-07"),
        ("Thursday it is.", "date", "2027-01-07"),
        ("4 pm will do.", "time", "16:00"),
        ("Actually, can we do the 12th instead?", "date", "2027-01-12"),
        ("Move it from Tuesday to Friday.", "date", "2027-01-08"),
        ("I have a nine AM call. Move my cleaning to ten-thirty.", "time", "10:30"),
        ("Can we change the time to four?", "time", "16:00"),
        ("I need a check-up, not a cleaning.", "visit", "check-up"),
        ("Actually my number ends in 41.", "phone", "+14155550141"),
        ("Sorry, it ends in four one.", "phone", "+14155550141"),
        ("Use my assistant's number instead: 212-555-0188.", "phone", "+12125550188"),
        ("Actually, my name is Ida Quill.", "name", "Ida Quill"),
        ("My last name is spelled Q-U-I-L-L-E.", "name", "Ada Quille"),
        ("Tuesday doesn't work.", "date", None),
    ],
)
def test_a_late_correction_changes_that_slot_alone(booked, text, slot, value):
    expected = booked.values | {slot: value}
    booked.talk(text)
    assert booked.values == {name: each for name, each in expected.items() if each}


@pytest.mark.parametrize(
    ("slot", "first", "correction", "value"),
    [
        ("name", "Shane Hill", "No, S-H-A-Y-N-E.", "Shayne Hill"),
        ("name", "Carl Hill", "Carl with a K.", "Karl Hill"),
        ("name", "Ada Hill", "No, my last name is Hall.", "Ada Hall"),
        ("birthdate", "May 3rd 1984", "No, 1985.", "1985-05-03"),
        ("birthdate", "May 3rd 1984", "No, the 13th.", "1984-05-13"),
        ("name", "Shane Hill", "It's Sean, not Shane.", "Sean Hill"),
        ("date", "Tuesday", "No, next week.", "2027-01-12"),
        ("date", "March 8th", "No, the 9th.", "2027-03-09"),
        ("time", "nine", "No, PM.", "21:00"),
        ("time", "9 pm", "No, nine-thirty.", "21:30"),
        ("code", "A D 1 2", "No, B as in boy, not D.", "AB12"),
        ("email", "jo at gmail dot com", "No, at yahoo dot com.", "jo@yahoo.com"),
        ("email", "jon at gmail dot com", "No, J-O-H-N.", "john@gmail.com"),
        ("address", "14 Elm Street", "No, forty.", "40 Elm Street"),
        ("number", "fifty", "No, fifteen.", 15),
    ],
)
def test_each_type_takes_a_partial_correction(slot, first, correction, value):
    call = TextCall(dialogue_with(it={"type": slot, "ask": "Can you tell me?", "confirm": True}))
    call.agent("Can you tell me?")
    call.talk(first, correction, "Yes.")
    assert (call.values["it"], call.form["it"].confirmed) == (value, True)


def test_a_no_corrects_the_last_answer_not_the_next_question():
    call = TextCall(dialogue_with(people="number", time="time"))
    call.agent("How many people?")
    call.caller("Four.")
    call.agent("What time?")
    call.caller("No, sorry, five.")
    assert call.values == {"people": 5}


def test_put_it_back_restores_the_value_before(booked):
    booked.talk("Make that Thursday.", "Is there a lift?", "Oh, put it back.")
    assert booked.values["date"] == "2027-01-05"


def test_a_wish_to_change_a_value_asks_for_the_new_one(booked):
    assert booked.talk("I need to change my name.") == "Of course. What should your name be?"
    booked.talk("Bea Marsh.")
    assert booked.values["name"] == "Bea Marsh"


@pytest.mark.parametrize(
    ("slot", "attempts", "value"),
    [
        ("phone", ["020 7946 0923", "020 7946 0128", "020 7146 0123"], "+442079460123"),
        ("birthdate", ["3 May 1984", "3rd of May 1984", "13 May 1984"], "1984-05-03"),
        ("birthdate", ["27 May 1980", "7 May 1984"], "1984-05-27"),
        ("postcode", ["L S 1 4 D Y", "L S 1 4 B Y", "L S 7 4 D Y"], "LS1 4DY"),
        ("name", ["Ada Quill", "Ada Quill", "a d a q u I ll ll"], "Ada Quill"),
        ("name", ["Kathy Moss", "Kathy Moss", "c a th y m o s s"], "Cathy Moss"),
        ("name", ["Ada Quill", "Quill"], "Ada Quill"),
        ("name", ["Jon Moss", "John Moss"], "John Moss"),
    ],
)
def test_repeated_attempts_are_combined(slot, attempts, value):
    call = TextCall(dialogue_with("en-GB", it={"type": slot, "ask": "Can you tell me?"}))
    call.agent("Can you tell me?")
    for attempt in attempts:
        call.caller(attempt)
        call.agent("Could you say that again?")
    assert call.values["it"] == value


def test_corrected_values_are_struck_from_old_text(booked):
    text = "Ada Quill (415-555-0132, or four one five 555 0132) wants Tuesday at 3 pm. Ada parks on floor 3."
    assert booked.dialogue.without_outdated(booked.form, text) is text
    booked.talk("My number is 212-555-0188.", "Yes.", "Make it Friday.", "Actually, my name is Ida Quill.")
    assert booked.dialogue.without_outdated(booked.form, text) == (
        "[outdated] ([outdated], or [outdated]) wants [outdated] at 3 pm. [outdated] parks on floor 3."
    )
    booked.talk("Put the date back the way it was.")
    assert "Tuesday" in booked.dialogue.without_outdated(booked.form, text)


def test_a_list_is_built_and_changed_by_item():
    items = ["eggs", "flour", "maple syrup", "maple candy", "sourdough loaf", "sourdough rolls"]
    call = TextCall(
        dialogue_with(
            basket={"type": "choice", "many": True, "choices": items, "ask": "What would you like?"}
        )
    )
    for text, basket in [
        ("I need a dozen eggs and two bags of flour.", {"eggs": 12, "flour": 2}),
        ("Actually, make that three.", {"eggs": 12, "flour": 3}),
        ("Double the eggs.", {"eggs": 24, "flour": 3}),
        ("Take off the flour.", {"eggs": 24}),
        ("Put it back.", {"eggs": 24, "flour": 3}),
        ("How much is the maple candy?", {"eggs": 24, "flour": 3}),
        ("Swap the eggs for maple syrup.", {"flour": 3, "maple syrup": 1}),
        ("Add another maple syrup.", {"flour": 3, "maple syrup": 2}),
        ("Change the flour back to one.", {"flour": 1, "maple syrup": 2}),
        ("And sourdough rolls, no, the sourdough loaf.", {"flour": 1, "maple syrup": 2, "sourdough loaf": 1}),
        ("I don't want the flour.", {"maple syrup": 2, "sourdough loaf": 1}),
    ]:
        call.talk(text)
        assert call.values == {"basket": basket}, text


def test_put_it_back_undoes_the_whole_of_the_last_change():
    call = TextCall(Dialogue(Agent.load("coffee")))
    call.talk("A large latte", "Actually make it a small mocha", "Put it back")
    assert call.values == {"drink": "latte", "size": "large"}
    call.talk("Make it a medium", "Put it back")
    assert call.values == {"drink": "latte", "size": "large"}


@pytest.mark.parametrize(
    ("slot", "old", "new", "refusal"),
    [
        (["almond milk", "oat milk"], "almond milk", "oat milk", "I'm allergic to almond milk"),
        (["almond milk", "oat milk"], "almond milk", "oat milk", "No almond milk, ever."),
        (["Dr. Perry", "Dr. Shah"], "Dr. Perry", "Dr. Shah", "I never want to see Dr. Perry again"),
        (["Perry", "Shah"], "Perry", "Shah", "She never wants to see Dr. Perry again"),
        ("date", "Monday", "Friday", "I can't do Monday"),
    ],
)
def test_a_refusal_of_a_corrected_value_is_not_struck(slot, old, new, refusal):
    table = {"type": slot} if isinstance(slot, str) else {"type": "choice", "choices": slot}
    call = TextCall(dialogue_with(it=table))
    call.talk(f"I'd like {old}", f"Make that {new}")
    assert call.dialogue.without_outdated(call.form, refusal) == refusal
    assert call.dialogue.without_outdated(call.form, f"I want {old}") == "I want [outdated]"
