"""A slot of an agent, joined to its type and to the user's functions."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from loguru import logger

from longcall.mistakes import function_named
from longcall.slots.addresses import Address
from longcall.slots.answers import YesNo
from longcall.slots.birthdates import Birthdate
from longcall.slots.choices import Choice
from longcall.slots.codes import Code
from longcall.slots.dates import Date
from longcall.slots.digits import Digits, Phone
from longcall.slots.emails import Email
from longcall.slots.free_text import Parsed, Text
from longcall.slots.kind import JSON, Kind, wording
from longcall.slots.lexicon import GRAMMAR, RELATIVES
from longcall.slots.lists import ChoiceList
from longcall.slots.names import Name
from longcall.slots.numbers import Money, Number
from longcall.slots.parties import PARTY, Party
from longcall.slots.postcodes import postcode
from longcall.slots.slot import Function, Slot
from longcall.slots.times import Time
from longcall.slots.words import Phrases, Words
from longcall.texts import texts

_KINDS: dict[str, Callable[[str, Slot, str], Kind]] = {
    "name": Name,
    "phone": Phone,
    "email": Email,
    "date": Date,
    "birthdate": Birthdate,
    "time": Time,
    "number": Number,
    "digits": Digits,
    "code": Code,
    "postcode": postcode,
    "address": Address,
    "money": Money,
    "yes_no": YesNo,
    "choice": Choice,
    "text": Text,
}
_BIRTH = Phrases("dob, birth, birthday, birthdate")
# Too common in slots' names to tell one from another.
_GENERIC = GRAMMAR | {"number", "name", "date", "time", "type", "code", "1st", "last", "new", "amount"}


class Field:
    """`own_nouns` name this slot alone; `nouns` add those of its type."""

    def __init__(self, name: str, slot: Slot, locale: str, tools: Mapping[str, Callable[..., Any]]) -> None:
        self.name = name
        self.slot = slot
        self._tools = tools
        self.supplier = self._function("choices_from", slot.choices_from)
        self._validator = self._function("validator", slot.validator)
        self._parser = self._function("parser", slot.parser)
        words = re.sub(r"[_\-\s]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()
        self.kind = self._kind(slot.label or words, locale)
        self.label = slot.label or texts("slots").get(f"label_{words}", words)
        # A slot such as "child name" is for a value that is not the caller's own.
        self.is_anothers = not RELATIVES.isdisjoint(words.replace("'s", "").split())
        telling = [text for text in Words(words).texts if text not in _GENERIC and len(text) > 2]
        own = [words, slot.label, *slot.cues, *telling]
        own += [f"{words} number"] if slot.type in ("digits", "code") else []
        self._own: list[str] = []
        self.add_cues(own)
        self.questions = Phrases(self.kind.questions)
        self.ask_words = Words(slot.ask).texts
        # For a date that closes a stay, the name of the slot that opens it.
        self.opener = ""
        by_default = self.kind.confirmed_by_default and not slot.sensitive
        self.confirm = by_default if slot.confirm is None else slot.confirm

    def add_cues(self, cues: Iterable[str]) -> None:
        self._own += filter(None, cues)
        self.own_nouns = Phrases(self._own)
        nouns = [*self._own, *filter(None, self.kind.nouns.split(","))]
        self.nouns = Phrases([*nouns, *(f"{noun}'s" for noun in nouns)])

    def objection(self, value: JSON) -> str:
        """Why the slot cannot take this value, in words for the caller; empty if it can."""
        if (reason := self.kind.objection(value)) or not self._validator:
            return reason
        try:
            verdict = self._validator(value)
        except ValueError as error:
            verdict = str(error) or False
        except Exception as error:
            self._failed("validator", error)
            verdict = False
        if not isinstance(verdict, str):
            return "" if verdict is None or verdict else wording("refused", label=self.label)
        # The reason is spoken and kept in the history, so it must hold no part of a sensitive value.
        tells = self.slot.sensitive and (str(value) in verdict or re.search(r"\d{3}", verdict))
        return wording("refused", label=self.label) if tells else verdict

    def is_offered(self, value: JSON, offered: tuple[JSON, ...]) -> bool:
        """Known names are only a help to the ear, and an empty offer says nothing."""
        return not offered or self.slot.type == "name" or self.slot.many or value in offered

    def _parse(self, text: str) -> JSON:
        try:
            return self._parser(text) if self._parser else None
        except ValueError:
            return None
        except Exception as error:
            self._failed("parser", error)
            return None

    def _failed(self, role: str, error: Exception) -> None:
        # Only the error's type: its message and traceback may hold what the caller said.
        logger.error("the {} of slots.{} raised {}", role, self.name, type(error).__name__)

    def _kind(self, label: str, locale: str) -> Kind:
        slot = self.slot
        if self._parser:
            parsed = Parsed(label, slot, locale)
            parsed.parser = self._parse
            return parsed
        if slot.many:
            return ChoiceList(label, slot, locale)
        if slot.type == "date" and _BIRTH.within(Words(label)):
            return Birthdate(label, slot, locale)
        if slot.type == "number" and PARTY & set(Words(f"{label} {slot.ask}").texts):
            return Party(label, slot, locale)
        return _KINDS[slot.type](label, slot, locale)

    def _function(self, key: str, given: Function | None) -> Callable[..., Any] | None:
        return None if given is None else function_named(f"slots.{self.name}.{key}", given, self._tools)
