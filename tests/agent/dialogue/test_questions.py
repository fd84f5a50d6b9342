"""What is being asked for follows from the agent's words, whoever wrote them."""

import pytest

from slots_call import TextCall, dialogue_with


@pytest.fixture
def plain() -> TextCall:
    types = {"first_name": "name", "last_name": "name", "dob": "birthdate", "day": "date", "time": "time"}
    return TextCall(
        dialogue_with(**types, people="number", phone="phone", order_number="digits", zip="postcode")
    )


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("And your date of birth?", ("dob",)),
        ("When were you born?", ("dob",)),
        ("How many people?", ("people",)),
        ("For how many?", ("people",)),
        ("What's the number of guests?", ("people",)),
        ("What's the best number for you?", ("phone",)),
        ("Please give me the order number.", ("order_number",)),
        ("Your postcode, please.", ("zip",)),
        ("Who am I speaking with?", ("first_name", "last_name")),
        ("And your surname?", ("last_name",)),
        ("When would you like to come in?", ("day", "time")),
        ("We close at five on that day. What time suits you?", ("time",)),
        ("We are open every day.", ()),
        ("How many tablets do you take?", ()),
        ("What's the name of the restaurant?", ()),
        ("What time did it start?", ()),
    ],
)
def test_a_question_in_any_wording_names_its_slots(plain, text, asked):
    plain.agent(text)
    assert plain.form.question.asked == asked


def test_a_bare_number_means_whatever_was_just_asked_for(plain):
    for question in ("How many people?", "What time?"):
        plain.agent(question)
        plain.caller("Four.")
    plain.agent("Anything else?")
    plain.caller("Six.")
    assert plain.values == {"people": 4, "time": "16:00"}


def test_a_full_name_fills_both_of_its_slots(plain):
    plain.agent("What's your first name?")
    plain.caller("Ada de Witt.")
    assert plain.values == {"first_name": "Ada", "last_name": "de Witt"}


def test_two_slots_of_one_type_are_told_apart_by_name_and_by_order():
    call = TextCall(dialogue_with(check_in="date", check_out="date"))
    call.caller("I'd like to book from March 3rd to March 6th.")
    assert call.values == {"check_in": "2027-03-03", "check_out": "2027-03-06"}
    call.agent("Anything else?")
    call.caller("Change the check out to March 8th.")
    assert call.values == {"check_in": "2027-03-03", "check_out": "2027-03-08"}


@pytest.mark.parametrize(
    "text",
    [
        "That's 415-555-0132, correct?",
        "I have four one five, five five five, oh one three two. Did I get that right?",
        "4155550132?",
        "Let me read that back: (415) 555-0132.",
        "Just to confirm, is your number 415 555 0132?",
    ],
)
def test_a_read_back_in_any_wording_is_confirmed_by_a_yes(plain, text):
    plain.caller("My number is 415-555-0132.")
    plain.agent(text)
    plain.caller("Yes.")
    assert plain.form["phone"].confirmed


@pytest.mark.parametrize(
    ("text", "cut_off", "answer"),
    [
        ("I have 4 1 5, 5 5 5, 0 1 3 2. Is that", True, "Yes."),
        ("I have 4 1 5, 5 5", True, "Yes."),
        ("I have 415-555-0199. Is that right?", False, "Yes."),
        ("I have 415-555-0132. Are you a new patient?", False, "Yes."),
        ("I have 415-555-0132. Is that right?", False, "Um, yeah, I haven't."),
        ("I have 415-555-0132. Is that right?", False, "OK so when do you close?"),
        ("I have 415-555-0132. Is that right?", False, "No, I was asking about parking fees."),
    ],
)
def test_an_unheard_or_unanswered_read_back_confirms_nothing(plain, text, cut_off, answer):
    plain.caller("My number is 415-555-0132.")
    plain.agent(text, cut_off=cut_off)
    plain.caller(answer)
    assert (plain.values["phone"], plain.form["phone"].confirmed) == ("+14155550132", False)


def test_a_yes_does_not_confirm_a_correction_that_was_never_read_back(read_back):
    read_back.caller("No, it ends in 41.")
    read_back.caller("Yes.")
    assert not read_back.form["phone"].confirmed


def test_a_read_back_that_is_cut_off_can_be_corrected(clinic):
    clinic.caller("My number is 415-555-0132.")
    clinic.agent("I have 4 1 5,", cut_off=True)
    clinic.caller("No, the area code is 650.")
    assert clinic.values == {"phone": "+16505550132"}


def test_a_no_to_several_values_asks_which(booked):
    booked.agent("So that's Tuesday at 3 pm, right?")
    assert booked.talk("No.") == "Sorry about that. Which part should I change?"
    assert booked.talk("The time.") == "Of course. What should the time be?"


def test_the_caller_can_accept_what_the_agent_puts_forward(plain):
    plain.caller("I'd like a table.")
    plain.agent("How about Friday?")
    plain.caller("Yes, that works.")
    plain.agent("I have 9:15 or 7:30 pm. Which would you like?")
    plain.caller("The later one.")
    assert plain.values == {"day": "2027-01-08", "time": "19:30"}


def test_one_name_slot_gathers_the_pieces_that_are_asked_for(clinic):
    clinic.agent("What's your name?")
    clinic.caller("Ada.")
    clinic.agent("And your last name?")
    clinic.caller("Quill.")
    assert clinic.values == {"name": "Ada Quill"}


@pytest.mark.parametrize(
    ("kind", "asked"), [("booking", ("ref",)), ("confirmation", ("ref",)), ("area", ()), ("promo", ())]
)
def test_the_only_code_slot_is_asked_for_by_any_usual_name(kind, asked):
    call = TextCall(dialogue_with(ref="code"))
    call.agent(f"What's your {kind} code?")
    assert call.form.question.asked == asked


@pytest.mark.parametrize(
    ("text", "stay"),
    [
        ("March 3rd until the 7th", ["2027-03-03", "2027-03-07"]),
        ("March 28th to the 2nd", ["2027-03-28", "2027-04-02"]),
        ("from Friday to Tuesday", ["2027-01-08", "2027-01-12"]),
        ("Friday through Friday", ["2027-01-08", "2027-01-15"]),
        ("December 28th to January 5th", ["2027-12-28", "2028-01-05"]),
    ],
)
def test_a_stay_ends_after_it_begins(text, stay):
    call = TextCall(dialogue_with(check_in="date", check_out="date"))
    call.caller(f"I'd like to book {text}.")
    assert list(call.values.values()) == stay


@pytest.mark.parametrize(("amount", "said"), [("$105.05", "105 dollars oh 5"), ("$1.50", "1 dollar 50")])
def test_a_sum_is_said_as_people_say_it(amount, said):
    call = TextCall(dialogue_with(budget={"type": "money", "confirm": True}))
    assert said in call.talk(f"My budget is {amount}.")


@pytest.mark.parametrize(
    ("turns", "basket"),
    [
        ("Eggs, six of them", {"eggs": 6}),
        ("Eggs, six, please", {"eggs": 6}),
        ("Eggs, two bread", {"eggs": 1, "bread": 2}),
        ("Two eggs|Bread instead", {"bread": 1}),
        ("Two eggs and flour|Three eggs instead", {"eggs": 3, "flour": 1}),
        ("Two eggs and flour|Bread instead of eggs", {"flour": 1, "bread": 1}),
    ],
)
def test_a_list_takes_a_late_count_and_a_replacement(turns, basket):
    call = TextCall(
        dialogue_with(basket={"type": "choice", "many": True, "choices": ["eggs", "bread", "flour"]})
    )
    call.agent("What would you like in your basket?")
    call.talk(*turns.split("|"))
    assert call.values == {"basket": basket}


@pytest.mark.parametrize(
    ("first", "turns", "values"),
    [
        ("Do you have insurance?", "Yes|Actually, no, I don't have insurance.", {"insurance": False}),
        ("Do you have insurance?", "Yes|No", {"insurance": True, "new_patient": False}),
        ("Do you have insurance?", "Yes|Actually, no.", {"insurance": True, "new_patient": False}),
        ("Do you have insurance?", "Yes|Yes|Sorry, no.", {"insurance": True, "new_patient": False}),
        ("Hello.", "I have insurance", {"insurance": True}),
        ("Hello.", "I'm a new patient and I have no insurance.", {"insurance": False, "new_patient": True}),
        ("Hello.", "What if I don't have insurance?", {}),
        ("Hello.", "I have insurance questions.", {}),
    ],
)
def test_a_yes_or_no_can_be_offered_and_corrected(first, turns, values):
    call = TextCall(
        dialogue_with(
            insurance={"type": "yes_no", "ask": "Do you have insurance?"},
            new_patient={"type": "yes_no", "ask": "Are you a new patient?"},
            name={"type": "name", "ask": "Your name, please?"},
        )
    )
    call.agent(first)
    call.talk(*turns.split("|"))
    assert call.values == values


@pytest.mark.parametrize(
    ("line", "day"),
    [
        ("We have a sale this morning, just for today.", "2027-01-06"),
        ("Would Thursday work instead?", "2027-01-07"),
    ],
)
def test_a_yes_changes_a_value_only_if_the_new_one_was_asked_about(clinic, line, day):
    clinic.talk("Wednesday, please.")
    clinic.agent(f"{line} May I have your name?")
    clinic.caller("Yeah.")
    assert clinic.values["date"] == day
