import random

import pytest

from longcall.agent import Agent
from longcall.dialogue.policy import Dialogue
from slots_call import TextCall, dialogue_with

CHATTER = [
    "Are you open Friday?",
    "Do you close at five?",
    "What time do you open on Saturday?",
    "I was wondering if you're open on Sunday.",
    "She gets out of school at two-thirty.",
    "My shift ends at five.",
    "My daughter has piano on Thursday at five-fifteen.",
    "I have a nine AM call.",
    "I work on Wednesday.",
    "Friday's no good.",
    "Today's fine weather is a relief.",
    "Not Monday.",
    "I can't do Friday.",
    "Friday doesn't work for me.",
    "Any day but Thursday.",
    "What if I came on Wednesday?",
    "If I booked for Friday, would it cost more?",
    "The pain started on Saturday.",
    "I had a check-up last year.",
    "How much is a check-up?",
    "It's not an emergency.",
    "My wife's name is Mary Stone.",
    "Her number is 212-555-0188.",
    "Is your number 212-555-0188?",
    "I'm allergic to penicillin.",
    "I'm Spanish.",
    "This is ridiculous.",
    "No, I take two tablets, four times a day.",
    "No, it ends in two weeks.",
    "Doctor Barry Jones sent me.",
    "My policy is 8842 1190 33, I think, from the old insurer.",
    "I need to get back to work today.",
    "So it's on Thursday, right?",
]


@pytest.mark.parametrize("text", CHATTER)
@pytest.mark.parametrize("question", ["How can I help?", "What day and time suit you?"])
def test_talk_about_a_value_fills_nothing_and_goes_to_the_llm(clinic, question, text):
    clinic.agent(question)
    assert clinic.caller(text).line is None
    assert clinic.values == {}


def test_settled_values_survive_long_chatter(booked):
    before, chance = booked.dialogue.describe(booked.form), random.Random(1)
    for text in chance.choices(CHATTER, k=300):
        booked.talk(text, llm=chance.choice(["I see.", "When did it start?", "Is that right, Ada?"]))
        assert booked.dialogue.describe(booked.form) == before, text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Can we do Thursday?", {"date": "2027-01-07"}),
        ("How about Friday at ten?", {"date": "2027-01-08", "time": "10:00"}),
        ("Do you have anything on Wednesday?", {"date": "2027-01-06"}),
        ("Is 11:15 available?", {"time": "11:15"}),
        ("Would Thursday work?", {"date": "2027-01-07"}),
        ("I was hoping to come in tomorrow.", {"date": "2027-01-05"}),
        ("I have an emergency.", {"visit": "emergency"}),
        ("You can reach me on 415-555-0132.", {"phone": "+14155550132"}),
        ("Can we do Thursday? She gets out of school at two-thirty.", {"date": "2027-01-07"}),
        ("I'm Dan Nolan and my daughter is Danielle.", {"name": "Dan Nolan"}),
        ("Hi, this is Dan, how much is a cleaning?", {"name": "Dan"}),
        ("My cell is 415-555-0132. For her, use my wife's number, 212-555-0188.", {"phone": "+14155550132"}),
        (
            "It's Ada Quill, 415 555 0132, a check-up on the 12th at 9 am please.",
            {
                "name": "Ada Quill",
                "phone": "+14155550132",
                "date": "2027-01-12",
                "time": "09:00",
                "visit": "check-up",
            },
        ),
    ],
)
def test_a_value_offered_before_it_is_asked_for_is_taken(clinic, text, values):
    clinic.caller(text)
    assert clinic.values == values


def test_a_number_that_may_be_anyones_is_asked_about_before_it_replaces_the_callers(booked):
    booked.talk("The pharmacy is on Elm Street. The phone number is 212-555-0188.")
    assert booked.talk("The number is 212-555-0188.").startswith(
        "Should I change your phone number to 2 1 2,"
    )
    booked.talk("No.")
    assert booked.values["phone"] == "+14155550132"


def test_a_yes_to_the_agents_echo_of_another_name_changes_nothing(booked):
    booked.caller("I'm Bea.")
    booked.agent("Bea?")
    booked.caller("Yes.")
    assert booked.values["name"] == "Ada Quill"


def test_a_time_is_no_correction_to_a_number(read_back):
    read_back.talk("Actually, can I come at 10:45?")
    assert (read_back.values["phone"], read_back.values["time"]) == ("+14155550132", "10:45")


def test_an_answer_about_the_past_books_nothing(clinic):
    clinic.agent("When did the pain start?")
    clinic.caller("Tuesday.")
    assert clinic.values == {}


def test_two_values_are_asked_about_and_one_is_picked(clinic):
    reply = clinic.talk("Tuesday or Wednesday would be fine.")
    assert reply == "Did you mean Tuesday, January 5th or Wednesday, January 6th?"
    assert clinic.values == {}
    clinic.talk("The second one.")
    assert clinic.values == {"date": "2027-01-06"}


def test_a_weekday_that_contradicts_its_date_is_asked_about(clinic):
    assert (
        clinic.talk("Friday the 14th, please.")
        == "Did you mean Thursday, January 14th or Friday, January 15th?"
    )
    clinic.talk("Friday.")
    assert clinic.values == {"date": "2027-01-15"}


def test_an_hour_that_the_slot_allows_twice_is_asked_about():
    call = TextCall(dialogue_with(time={"type": "time", "min": "07:00", "max": "22:00"}))
    assert call.talk("Can I book at eight?") == "Did you mean 8 AM or 8 PM?"
    call.talk("In the evening.")
    assert call.values == {"time": "20:00"}


def test_a_bound_narrows_the_question_and_fills_nothing(clinic):
    assert clinic.talk("I need the morning, before eleven.") == "What time before 11 AM would you like?"
    assert clinic.dialogue.describe(clinic.form) == ("time: before 11 AM",)
    clinic.talk("Seven.")
    assert clinic.values == {"time": "07:00"}


def test_another_name_is_asked_about_before_it_replaces_a_settled_one(booked):
    assert booked.talk("This is Bea Marsh.") == "Should I change your name to Bea Marsh?"
    assert booked.values["name"] == "Ada Quill"
    booked.talk("Yes.")
    assert booked.values["name"] == "Bea Marsh"


def test_a_weekday_falls_in_the_week_that_was_asked_for(clinic):
    clinic.talk("I'd like to come sometime next week.", "Tuesday.")
    assert clinic.values == {"date": "2027-01-12"}


def test_a_price_that_could_be_two_sums_is_asked_about():
    call = TextCall(dialogue_with(budget="money"))
    assert call.talk("My budget is two fifty.") == "Did you mean 2 dollars 50 or 250 dollars?"
    call.talk("The second.")
    assert call.values == {"budget": 250}


@pytest.mark.parametrize(
    "turns",
    [
        "A latte with sugar|Actually, no sugar.",
        "A latte please|No milk.",
        "A latte please|No milk or sugar.",
        "A latte with oat milk|No milk.",
        "A latte without milk or sugar",
        "A latte please, I'm allergic to soy milk.",
        "A latte please, I'm intolerant to whole milk.",
        "A latte please, I have a soy milk allergy.",
        "A latte please|I hate honey",
        "A latte please, I avoid sugar.",
        "A latte please, I can't drink milk.",
        "A mocha please|No latte.",
    ],
)
def test_a_refused_choice_is_left_out(turns):
    call = TextCall(Dialogue(Agent.load("coffee")))
    call.talk(*turns.split("|"))
    assert call.values == {"drink": "latte"}


@pytest.mark.parametrize("chatter", [(), ("Where do I park?",)])
@pytest.mark.parametrize(
    "text",
    [
        "No, that's all for today.",
        "That's all I need today.",
        "Have a good night tonight",
        "have a good Monday",
        "No, I'm good for today, thanks.",
    ],
)
def test_closing_words_change_no_date(read_back, chatter, text):
    read_back.talk("Yes.", "Tuesday at 3 pm.", *chatter, llm="Behind us. Anything else?")
    before = read_back.values
    read_back.talk(text)
    assert read_back.values == before


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Friday.", "2027-01-05"),
        ("No, Friday.", "2027-01-05"),
        ("Sorry, I meant Friday.", "2027-01-08"),
        ("No, but can we do Friday?", "2027-01-08"),
    ],
)
def test_a_no_to_anything_else_is_no_correction(booked, text, day):
    booked.agent("Anything else?")
    booked.talk(text)
    assert booked.values["date"] == day
