"""Each type, heard as people say it. Today is Monday, 4 January 2027, at 10:00."""

import pytest

from slots_call import TextCall, dialogue_with


def heard(slot: str | dict, text: str, locale: str = "en-US", name: str = "it") -> object:
    table = {"type": slot} if isinstance(slot, str) else slot
    call = TextCall(dialogue_with(locale, **{name: table | {"ask": "Can you tell me?"}}))
    call.agent("Can you tell me?")
    call.caller(text)
    return call.values.get(name)


@pytest.mark.parametrize(
    "text",
    [
        "415-555-0132",
        "4155550132.",
        "(415) 555-0132",
        "415.555.0132",
        "4 1 5, 5 5 5, 0 1 3 2",
        "4-1-5-5-5-5-0-1-3-2",
        "4,155,550,132",
        "415. 555. 0132.",
        "four one five, triple five, oh one three two",
        "Oh, it's four one double five double five zero one thirty-two.",
        "four fifteen, five fifty-five, oh one, thirty-two",
        "415, um, five five five, 0132",
        "for 415 555 O1 32",
        "4 1 5 5 5 5 0 won 3 2",
        "four one five five five five oh one three to",
        "for one five five five five oh one three two",
        "1-415-555-0132",
        "plus one, 415 555 0132",
        "+1 415 555 0132",
        "415 556, sorry, 555 0132",
        "415-555-0123, I mean 0132",
        "415-555-0199, no wait, 415-555-0132",
        "Area code 415, then 555 0132.",
        "It's 415-555-0132, 24 hours a day.",
        "415-555-0132. That's 415-555-0132.",
        "415-555-0132, extension 12",
        "My old number was 415-555-0199 but now it's 415-555-0132.",
        "Don't use 415-555-0199, use 415-555-0132.",
        "If you need me, call 415 555 0132.",
    ],
)
def test_a_phone_number_is_heard_however_it_is_said(text):
    assert heard("phone", text) == "+14155550132"


@pytest.mark.parametrize(
    ("locale", "text", "number"),
    [
        ("en-US", "eight hundred five five five oh one three two", "+18005550132"),
        ("en-US", "one eight hundred five five five one two one two", "+18005551212"),
        ("en-US", "1 415 555 013", None),
        ("en-US", "212 555 twelve hundred", "+12125551200"),
        ("en-US", "plus four four, 20 7946 0123", "+442079460123"),
        ("en-GB", "oh double seven double oh, nine double oh, one two three", "+447700900123"),
        ("en-GB", "020 7946 0123", "+442079460123"),
        ("en-US", "415 555 013", None),
        ("en-US", "415 555 01322", None),
        ("en-GB", "07700 9001", None),
    ],
)
def test_a_phone_number_must_be_whole_for_its_region(locale, text, number):
    assert heard("phone", text, locale) == number


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Maria Okafor.", "Maria Okafor"),
        ("maria okafor", "Maria Okafor"),
        ("Yes, um, it's Maria Okafor, thanks.", "Maria Okafor"),
        ("my name is maria okafor and i need a table", "Maria Okafor"),
        ("This is Dr. Maria Okafor speaking.", "Maria Okafor"),
        ("Okafor. Maria Okafor.", "Maria Okafor"),
        ("Professor Alan Reid.", "Alan Reid"),
        ("Will Young", "Will Young"),
        ("April May", "April May"),
        ("Mary-Jane O'Neil", "Mary-Jane O'Neil"),
        ("Jan van der Berg", "Jan van der Berg"),
        ("José Núñez", "José Núñez"),
        ("Jose\u0301 Nu\u0301n\u0303ez", "José Núñez"),
        ("John F. Doe", "John F Doe"),
        ("Shane Smith, that's S-H-A-Y-N-E.", "Shayne Smith"),
        ("Carmen Rays, C-A-R-M-E-N, R-E-Y-E-S.", "Carmen Reyes"),
        ("Dan Nolen. N as in November, O-L-A-N.", "Dan Nolan"),
        ("Ann Perry, that's B as in boy, E, double R, Y", "Ann Berry"),
        ("Kate. Last name L-O-W-E.", "Kate Lowe"),
        ("First name Kate, last name Lowe.", "Kate Lowe"),
        ("T-O-M, L-E-E", "Tom Lee"),
        ("tango oscar mike", "Tom"),
        ("Catherine Low, with a K.", "Katherine Low"),
        ("Mike Charlie", "Mike Charlie"),
        ("-".join(["Ann"] * 50), None),
        ("It's urgent.", None),
        ("I have a toothache.", None),
        ("Why do you need it?", None),
        ("Hold on a second.", None),
        ("Thank you.", None),
        ("We use Delta Dental.", None),
    ],
)
def test_names(text, name):
    assert heard("name", text) == name


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("It's Jo.Lee@example.com.", "jo.lee@example.com"),
        ("jo dot lee at gmail dot com", "jo.lee@gmail.com"),
        ("My email is jo.lee at gmail.com, thanks", "jo.lee@gmail.com"),
        ("J-O-L-E-E 84 at hotmail dot co dot uk", "jolee84@hotmail.co.uk"),
        ("j as in juliet, o, underscore lee at g mail dot com", "jo_lee@gmail.com"),
        ("mike dash b seventy two at my company dot org", "mike-b72@mycompany.org"),
        ("jolee, J-O-L-E-E, at yahoo dot com", "jolee@yahoo.com"),
        ("You can reach me at jo at example dot com", "jo@example.com"),
        ("jolee, all one word, at gmail dot com", "jolee@gmail.com"),
        ("j.r.smith@gmail.com", "j.r.smith@gmail.com"),
        ("It's a.m.dot.one@x-y.co.uk, thanks", "a.m.dot.one@x-y.co.uk"),
        ("j-p.at.work@example.com", "j-p.at.work@example.com"),
        ("Write j.r.smith@gmail.com", "j.r.smith@gmail.com"),
        ("Reach me at jo@example.com", "jo@example.com"),
        ("J-O-L-E-E@gmail.com", "jolee@gmail.com"),
        ("jo dot lee@gmail.com", "jo.lee@gmail.com"),
        ("tom full stop ward at gmail dot com", "tom.ward@gmail.com"),
        ("kim lo, no dots, at gmail dot com", "kimlo@gmail.com"),
        ("bob minus smith at gmail dot com", "bob-smith@gmail.com"),
        ("jo under score lee at gmail dot com", "jo_lee@gmail.com"),
        ("It's will under score lee at gmail dot com", "will_lee@gmail.com"),
        ("jo lee the number four at gmail dot com", "jolee4@gmail.com"),
        ("sam, the letter b, the number two at gmail dot com", "samb2@gmail.com"),
        ("jo dot lee then the number four at gmail dot com", "jo.lee4@gmail.com"),
        ("I'm at home", None),
    ],
)
def test_emails(text, address):
    assert heard("email", text) == address


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("today", "2027-01-04"),
        ("the day after tomorrow", "2027-01-06"),
        ("Thursday", "2027-01-07"),
        ("Monday", "2027-01-11"),
        ("Friday's fine.", "2027-01-08"),
        ("Friday's no good.", None),
        ("Friday please, and how much does it cost?", "2027-01-08"),
        ("On Friday, when do you close?", None),
        ("this Friday", "2027-01-08"),
        ("next Tuesday", "2027-01-12"),
        ("Tuesday of next week", "2027-01-12"),
        ("a week from Friday", "2027-01-15"),
        ("in three days", "2027-01-07"),
        ("two weeks from now", "2027-01-18"),
        ("the 3rd", "2027-02-03"),
        ("the twenty-first", "2027-01-21"),
        ("the 5th of next month", "2027-02-05"),
        ("March eighth", "2027-03-08"),
        ("Jan. 2nd", "2028-01-02"),
        ("Friday the 15th", "2027-01-15"),
        ("the first of May, twenty twenty-eight", "2028-05-01"),
        ("March 20, 3 pm", "2027-03-20"),
        ("3/4", "2027-03-04"),
        ("2027-02-11", "2027-02-11"),
        ("Tuesday, no, Wednesday", "2027-01-06"),
        ("Not Monday, Tuesday.", "2027-01-05"),
        ("I can't do Monday but Wednesday is fine", "2027-01-06"),
        ("Tuesday in two weeks", "2027-01-19"),
        ("Tuesday, two weeks from now", "2027-01-19"),
        ("in two weeks on Tuesday", "2027-01-19"),
        ("a week on Tuesday", "2027-01-12"),
        ("a week tomorrow", "2027-01-12"),
        ("the first Monday in February", "2027-02-01"),
        ("the second Tuesday of next month", "2027-02-09"),
        ("the last Friday of the month", "2027-01-29"),
        ("the Tuesday after the 15th", "2027-01-19"),
        ("the Friday before March 5th", "2027-02-26"),
        ("Tuesday after lunch", "2027-01-05"),
        ("the Tuesday after Easter", "2027-03-30"),
        ("the Tuesday after the wedding", None),
        ("the fifth Monday in February", None),
        ("a Tuesday in March", None),
        ("Tuesday next month", None),
        ("Friday week, if you can.", "2027-01-15"),
        ("Tuesday fortnight", "2027-01-19"),
        ("tomorrow week", "2027-01-12"),
        ("Wednesday the week after next", "2027-01-20"),
        ("The week after next, on the Wednesday.", "2027-01-20"),
        ("Next week, maybe Thursday.", "2027-01-14"),
        ("I'm away next week, maybe Thursday.", "2027-01-07"),
        ("Thursday, but next week", "2027-01-14"),
        ("the Friday after this one", "2027-01-15"),
        ("Thursday in a couple of weeks", "2027-01-21"),
        ("In three weeks, on a Friday.", "2027-01-29"),
        ("in two weeks and three days", "2027-01-21"),
        ("in a week and a half", None),
        ("a week from the 15th", "2027-01-22"),
        ("for a week from the 15th", "2027-01-15"),
        ("two days before March 5th", "2027-03-03"),
        ("a month from Friday", None),
        ("Next month, on the 15th.", "2027-02-15"),
        ("I'm away next month, the 15th is good.", "2027-01-15"),
        ("In March, on the 9th.", "2027-03-09"),
        ("The 9th, in March.", "2027-03-09"),
        ("March 9th of next year", "2028-03-09"),
        ("Not this Friday, the one after.", None),
        ("March twenty, uh, fifth", "2027-03-25"),
        ("the twenty, um, first", "2027-01-21"),
        ("I'm leaving in two weeks, Friday would be good", "2027-01-08"),
        ("We fly out on the 20th, so Thursday.", "2027-01-07"),
        ("I'm leaving in two weeks", "2027-01-18"),
        ("the twenty, uh, second of March", "2027-03-22"),
        ("February 30th", None),
        ("last Friday", None),
        ("May I think about it?", None),
    ],
)
def test_dates(text, day):
    assert heard("date", text) == day


@pytest.mark.parametrize(
    ("locale", "text", "day"),
    [
        ("en-US", "Valentine's Day", "2027-02-14"),
        ("en-US", "new years eve, please", "2027-12-31"),
        ("en-US", "New Year's Day", "2028-01-01"),
        ("en-US", "Christmas Eve at seven", "2027-12-24"),
        ("en-US", "Easter Sunday", "2027-03-28"),
        ("en-US", "Easter Sunday 2038", "2038-04-25"),
        ("en-US", "Easter Sunday 2049", "2049-04-18"),
        ("en-US", "Good Friday", "2027-03-26"),
        ("en-US", "Sounds good Friday", "2027-01-08"),
        ("en-US", "Good, Friday", "2027-01-08"),
        ("en-US", "Mother's Day brunch", "2027-05-09"),
        ("en-GB", "Mother's Day", "2027-03-07"),
        ("en-US", "Thanksgiving", "2027-11-25"),
        ("en-CA", "Thanksgiving", "2027-10-11"),
        ("en-US", "the Friday after Thanksgiving", "2027-11-26"),
        ("en-US", "Black Friday", "2027-11-26"),
        ("en-US", "Memorial Day", "2027-05-31"),
        ("en-AU", "Labour Day", None),
        ("en-US", "Merry Christmas!", None),
        ("en-US", "It's for our Christmas party.", None),
        ("en-US", "Sometime after Christmas.", None),
        ("en-US", "Are you open on Christmas Day?", None),
    ],
)
def test_holidays(locale, text, day):
    assert heard("date", text, locale) == day


@pytest.mark.parametrize(
    ("locale", "text", "day"),
    [
        ("en-US", "March fourth, nineteen eighty-five", "1985-03-04"),
        ("en-US", "3/4/85", "1985-03-04"),
        ("en-GB", "3/4/85", "1985-04-03"),
        ("en-US", "25/12/1990", "1990-12-25"),
        ("en-US", "oh three, oh four, eighty-five", "1985-03-04"),
        ("en-US", "03041985", "1985-03-04"),
        ("en-GB", "the ninth of the sixth, nineteen oh five", "1905-06-09"),
        ("en-GB", "2nd May 2000 and 3", "2003-05-02"),
        ("en-US", "I was born on June 5th, two thousand and one.", "2001-06-05"),
        ("en-US", "June 5th, '09", "2009-06-05"),
        ("en-US", "June 5th, 2031", None),
    ],
)
def test_birthdates(locale, text, day):
    assert heard("birthdate", text, locale) == day


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("quarter to five", "16:45"),
        ("a quarter past nine in the evening", "21:15"),
        ("half past ten", "10:30"),
        ("half two", "14:30"),
        ("ten to three", "14:50"),
        ("twenty-five past 4", "16:25"),
        ("nine-fifteen", "09:15"),
        ("Three-forty-five.", "15:45"),
        ("nine oh five", "09:05"),
        ("3.30 p.m.", "15:30"),
        ("930", "09:30"),
        ("18:00", "18:00"),
        ("noon", "12:00"),
        ("12 a.m.", "00:00"),
        ("quarter to one", "12:45"),
        ("two o'clock", "14:00"),
        ("7 in the morning", "07:00"),
        ("eight tonight", "20:00"),
        ("three", "15:00"),
        ("in half an hour", "10:30"),
        ("in an hour and twenty minutes", "11:20"),
        ("in an hour and a quarter", "11:15"),
        ("In an hour, 4 people.", "11:00"),
        ("in three quarters of an hour", "10:45"),
        ("quarter to twelve in the morning", "11:45"),
        ("ten to twelve in the evening", "23:50"),
        ("twelve midnight", "00:00"),
        ("twelve thirty tonight", "00:30"),
        ("8, p.m.", "20:00"),
        ("ten of five", "16:50"),
        ("Uh, four, uh, thirty.", "16:30"),
        ("At 7, 15 people.", "19:00"),
        ("Morning. Eight tonight, please.", "20:00"),
        ("Not in the morning, three o'clock.", "15:00"),
        ("I work in the morning, so six thirty.", "18:30"),
        ("Before work in the morning, seven.", "07:00"),
        ("I'm not working in the morning, so seven.", "07:00"),
        ("Five and twenty past three", "15:25"),
        ("five-and-twenty to four", "15:35"),
        ("three forty, uh, five", "15:45"),
        ("twenty, uh, five past three", "15:25"),
        ("Four, um, twenty.", "16:20"),
        ("At seven thirty, uh, four people.", "19:30"),
        ("before eleven", None),
        ("25:00", None),
        ("one moment", None),
    ],
)
def test_times(text, time):
    assert heard("time", text) == time


@pytest.mark.parametrize(
    ("kind", "name", "text", "number"),
    [
        ("number", "count", "a hundred and twenty", 120),
        ("number", "count", "one-twenty", 120),
        ("number", "count", "1,250", 1250),
        ("number", "count", "two point five", 2.5),
        ("number", "count", "half a dozen", 6),
        ("number", "count", "zero", 0),
        ("number", "count", "fifty, wait, no, fifteen", 15),
        ("number", "count", "one second", None),
        ("number", "count", "on August 23", None),
        ("number", "nights", "three nights", 3),
        ("number", "age", "I'm forty-two years old", 42),
        ("number", "people", "two adults and three children", 5),
        ("number", "people", "me, my wife and our two kids", 4),
        ("number", "people", "just me", 1),
        ("number", "people", "four of us at 7", 4),
        ("money", "budget", "$1,200.50", 1200.5),
        ("money", "budget", "thirteen dollars ninety-nine", 13.99),
        ("money", "budget", "twelve dollars and five cents", 12.05),
        ("number", "count", "minus five", -5),
        ("number", "count", "It's -5", -5),
        ("money", "budget", "minus five dollars", None),
        ("money", "budget", "a dollar fifty", 1.5),
        ("money", "budget", "fifty euros", None),
        ("money", "budget", "£50", None),
        ("money", "budget_in_euros", "fifty euros", 50),
        ("money", "budget", "about five grand", 5000),
        ("money", "budget", "one point five million", 1500000),
        ("money", "budget", "half a million", 500000),
        ("money", "budget", "a million and a half", 1500000),
        ("money", "budget", "$2M", 2000000),
        ("money", "budget", "a couple hundred dollars", 200),
        ("money", "budget", "a few hundred dollars", None),
        ("money", "budget", "two grand five hundred", 2500),
        ("money", "budget", "15 hundred dollars", 1500),
        ("money", "budget", "a dollar and a half", 1.5),
        ("money", "budget", "two to three thousand", None),
        ("money", "budget", "twenty or twenty-five dollars", None),
        ("money", "budget", "two fifty thousand", None),
        ("number", "count", "a dozen and a half", 18),
        ("number", "count", "three and a quarter", 3.25),
        ("number", "count", "point five", 0.5),
        ("number", "count", "two point oh five", 2.05),
        ("number", "count", "one oh five", 105),
        ("number", "count", "1 1/2", None),
        ("number", "people", "Four people, two adults and two children.", 4),
        ("number", "people", "Five of us, me, my wife and three kids.", 5),
        ("number", "people", "four of us plus two kids", 6),
        ("number", "people", "two families of four", 8),
        ("number", "count", "Twenty, uh, five", 25),
        ("number", "count", "a hundred and, um, twenty", 120),
        ("number", "count", "two, uh, hundred", 200),
        ("number", "count", "Thirty, uh, thirty", 30),
        ("number", "count", "20, uh, 5", None),
        ("number", "count", "four, uh, five", None),
        ("money", "budget", "forty, um, five dollars", 45),
        ("money", "budget", "two hundred, uh, fifty dollars", 250),
        ("money", "budget", "two hundred, uh, three hundred dollars", None),
        ("money", "budget", "thirteen dollars, uh, ninety-nine", None),
        ("money", "budget", "Between 200 and 300 dollars", None),
        ("money", "budget", "between two hundred and three hundred dollars", None),
        ("money", "budget", "200 to 300 dollars", None),
        ("money", "budget", "from $200 to $300", None),
        ("money", "budget", "$200-$300", None),
        ("money", "budget", "200 or 300", None),
        ("number", "count", "between 200 and 300", None),
        ("number", "count", "200 to 300", None),
        ("number", "count", "200 or 300", None),
        ("number", "count", "20-30", None),
        ("number", "people", "four or five people", None),
        ("number", "people", "6 to 8 people", None),
        ("number", "people", "At 7, uh, 4 people", 4),
        ("number", "people", "Three adults and two five-year-olds", 5),
        ("number", "people", "two adults and a 6 month old baby", 3),
        ("number", "people", "me, my wife and our three-year-old", 3),
        ("number", "people", "two adults and two kids, a five-year-old and a six-year-old", 4),
        ("number", "people", "Change it from 7 to 9 people", 9),
        ("number", "people", "a table for 4 - 7pm", 4),
        ("number", "people", "for four, uh, six people", None),
        ("number", "people", "two adults and two or three kids", None),
        ("number", "people", "two adults and five-year-old twins", 4),
        ("number", "count", "Thirty, uh, one moment", None),
        ("money", "budget", "1.5 million", 1_500_000),
    ],
)
def test_numbers_and_money(kind, name, text, number):
    value = heard(kind, text, name=name)
    assert (value, type(value)) == (number, type(number))


@pytest.mark.parametrize(
    ("slot", "locale", "text", "value"),
    [
        ("digits", "en-US", "double oh seven, four two", "00742"),
        ({"type": "digits", "length": 6}, "en-US", "12 34 5", None),
        ("code", "en-US", "It's A B 1 2 C.", "AB12C"),
        ("code", "en-US", "My code is XK4-92Q, thanks.", "XK492Q"),
        ("code", "en-US", "abc123", "ABC123"),
        ("address", "en-GB", "12-14 High Street", "12-14 High Street"),
        ("address", "en-GB", "twelve to fourteen High Street", "12-14 High Street"),
        ("address", "en-GB", "3/27 High Street", "3/27 High Street"),
        ("address", "en-GB", "1-2-3 High Street", "123 High Street"),
        ("address", "en-US", "P.O. Box 12", "PO Box 12"),
        ("code", "en-US", "bravo seven x-ray nine", "B7X9"),
        ("code", "en-US", "D as in boy, 4, M for mother, double 2", "B4M22"),
        ("code", "en-US", "I don't have it here.", None),
        ({"type": "code", "pattern": r"[A-Z]{2}\d{3}"}, "en-US", "bee kay for oh nine", "BK409"),
        ("postcode", "en-US", "nine four one oh seven", "94107"),
        ("postcode", "en-US", "02134-1234", "02134-1234"),
        ("postcode", "en-GB", "It's SW1A 2AA.", "SW1A 2AA"),
        ("postcode", "en-GB", "lima sierra one, for delta why", "LS1 4DY"),
        ("postcode", "en-GB", "M1 2ND", "M1 2ND"),
        ("postcode", "en-CA", "k 1 a 0 b 1", "K1A 0B1"),
        (
            "address",
            "en-US",
            "It's 12 Elm Street, apartment 4B, Springfield.",
            "12 Elm Street, Apartment 4B, Springfield",
        ),
        ("address", "en-US", "thirty-eight forty willow lane", "3840 Willow Lane"),
        ("address", "en-US", "350 5th Avenue, and my name is Jo", "350 5th Avenue"),
        ("text", "en-US", "Um, my back tooth hurts.", "my back tooth hurts"),
        ("address", "en-GB", "Flat 3 27 Mill Lane, Stoke-on-Trent.", "Flat 3 27 Mill Lane, Stoke-on-Trent"),
        ("text", "en-US", "What do you mean?", None),
    ],
)
def test_codes_addresses_and_text(slot, locale, text, value):
    assert heard(slot, text, locale) == value


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Yes, please.", True),
        ("Uh-huh.", True),
        ("I do.", True),
        ("I have insurance.", True),
        ("Yes, no problem.", True),
        ("No worries, yes I have.", True),
        ("Nope.", False),
        ("Yeah, no.", False),
        ("No, I haven't.", False),
        ("I don't have insurance.", False),
        ("Um, yeah, I haven't.", None),
        ("Yeah, I don't have any", None),
        ("No idea.", None),
        ("I don't know.", None),
        ("OK so what does it cost?", None),
    ],
)
def test_yes_and_no(text, answer):
    assert heard("yes_no", text, name="insurance") is answer


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("a checkup", "check-up"),
        ("two check ups", "check-up"),
        ("just a scale and polish", "cleaning"),
        ("the canal", "root canal"),
        ("route canal", "root canal"),
        ("a cleaning, actually no, a check-up", "check-up"),
        ("not a cleaning", None),
        ("a cleaning or a check-up", None),
    ],
)
def test_choices(text, choice):
    choices = ["cleaning", "check-up", "root canal"]
    assert (
        heard({"type": "choice", "choices": choices, "synonyms": {"cleaning": ["scale and polish"]}}, text)
        == choice
    )
