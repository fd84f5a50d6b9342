"""English words that several grammars need to know."""

from longcall.slots.words import FILLERS, Phrases, Words, word_set

HESITATIONS = FILLERS
COURTESIES = HESITATIONS | word_set(
    "oh well so ok alright right yes yeah yep yup sure hi hello hey please thanks thank great perfect"
    " good fine cool lovely sorry certainly absolutely"
)
GRAMMAR = word_set(
    "a an the this that these those there here it it's that's there's here's what's i i'm i'd i'll i've me"
    " my mine myself we we're we'd we'll we've us our you you're you've your he he's she she's him her his"
    " they they're them their is are am was were be been being do does did have has had can could would"
    " should shall might must will won't can't couldn't wouldn't don't doesn't didn't isn't aren't wasn't"
    " haven't hasn't not no nope nah and or but if then than because as at by for from in into of on onto"
    " to with without about around after before until under over up out off what when where which who why"
    " how just also too only very really actually maybe perhaps probably instead again now still any some"
    " all both each let's it'll that'll that'd"
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
RELATIVES = word_set(
    "wife husband partner spouse girlfriend boyfriend fiance fiancee son daughter mother mom mum father dad"
    " sister brother friend colleague coworker boss assistant neighbor neighbour cousin aunt uncle niece"
    " nephew grandmother grandma grandfather grandpa grandson granddaughter kid child baby roommate"
)
BUSINESS = word_set(
    "book booked booking bookings reserve reserved reservation reservations appointment appointments table"
    " tables order schedule scheduled slot seats seating cancel"
)
REPAIRS = Phrases(
    "sorry, no, no sorry, no wait, wait, i mean, i meant, actually, correction, or rather, oops"
)

_MAY_FOLLOW_A_VALUE = (
    GRAMMAR
    | COURTESIES
    | frozenset(WEEKDAYS)
    | word_set(
        "today tomorrow tonight next works work sounds suits available free sharp ish preferably inside"
        " outside indoors outdoors"
    )
) - word_set("of out")


def ends_phrase(words: Words, index: int) -> bool:
    """Whether the number or name before this word stands alone, unlike the two of "two weeks"."""
    word = words[index]
    return not word.text or word.after_pause or word.text in _MAY_FOLLOW_A_VALUE
