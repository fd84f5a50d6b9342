"""Finds the turns in JSON or JSON Lines: OpenAI's chat messages and Responses items, and their near relations."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from longcall.replay.steps import Misread, Row, ToolUse

_LISTS = (
    *("messages", "conversation", "conversations", "transcript", "turns", "utterances", "segments"),
    *("input", "items", "data"),
)
_SPEAKERS = ("role", "speaker", "from", "author", "sender", "participantrole", "participantid")
_CALL_IDS = ("conversation_id", "session_id", "call_sid", "call_id")
_TEXTS = ("content", "text", "message", "utterance", "value", "transcript", "refusal")
_CALLS = ("function_call", "tool_use")
_RESULTS = ("function_call_output", "tool_result")
_UNSPOKEN = ("reasoning", "thinking", "redacted_thinking")
_SPACE = re.compile(r"\s*")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}]', re.DOTALL)

Placed = tuple[str, Any]


class _Object(dict[str, Any]):
    def __init__(self, pairs: Iterable[tuple[str, Any]], line: int) -> None:
        super().__init__(pairs)
        self.line = line


def message_rows(text: str) -> list[list[Row]]:
    """The rows of each call. A file holds messages, or calls that each hold messages."""
    items = list(_documents(text))
    if len(items) == 1:
        items = _opened(*items[0]) or items
    calls = [_opened(place, item) for place, item in items]
    if not any(calls):
        return [_Call().rows(messages) for messages in _by_call(items)]
    for (place, _), messages in zip(items, calls, strict=True):
        if not messages:
            raise Misread(
                place, 'this holds no "messages", though others in the file do; add them, or remove it'
            )
    return [_Call().rows(messages) for messages in calls]


def _documents(text: str) -> Iterator[Placed]:
    lines, line, start, end = _object_lines(text), 1, 0, 0
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=lambda pairs: _Object(pairs, next(lines)))
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            begun = f", in the value that begins on line {line}" * (1 < line < error.lineno)
            raise Misread(
                f"line {error.lineno}", f"this is not JSON ({error.msg}{begun}); correct it"
            ) from None
        except (RecursionError, ValueError):
            raise Misread(f"line {line}", "this JSON is too deep, or a number too long; correct it") from None
        yield f"line {line}", document


def _object_lines(text: str) -> Iterator[int]:
    """The line on which each object opens, in the order that they close, which is when the decoder makes them."""
    opened, line, counted = [], 1, 0
    for mark in _STRING_OR_BRACE.finditer(text):
        if mark[0] == "{":
            line, counted = line + text.count("\n", counted, mark.start()), mark.start()
            opened.append(line)
        elif mark[0] == "}":
            yield opened.pop()


def _opened(place: str, item: Any) -> list[Placed]:
    """The messages in an item that is not one itself."""
    if isinstance(item, Mapping) and not _first(item, ("role", "speaker")):
        item = next((each for key in _LISTS if isinstance(each := _first(item, (key,)), list)), None)
    return [
        (f"line {each.line}, item {n}" if isinstance(each, _Object) else f"{place}, item {n}", each)
        for n, each in enumerate(item if isinstance(item, list) else (), 1)
    ]


def _by_call(messages: Sequence[Placed]) -> Iterable[list[Placed]]:
    """A message that names no call is in that of the one before. On a tool's result, `call_id` is the tool call's."""
    calls: dict[str, list[Placed]] = {}
    name = ""
    for place, message in messages:
        spoken = isinstance(message, Mapping) and _first(message, _SPEAKERS) not in (None, "tool", "function")
        if spoken and (named := _first(message, _CALL_IDS)) is not None:
            name = str(named)
            calls.setdefault(name, calls.pop("", []))
        calls.setdefault(name, []).append((place, message))
    return calls.values()


def _first(item: Mapping[str, Any], keys: Sequence[str]) -> Any:
    lowered = {name.strip().lower(): value for name, value in item.items()}
    return next((lowered[key] for key in keys if lowered.get(key) is not None), None)


class _Call:
    def __init__(self) -> None:
        self._rows: list[Row] = []
        # Where each tool call that has no result yet stands.
        self._waiting: list[int] = []

    def rows(self, messages: Sequence[Placed]) -> list[Row]:
        for place, message in messages:
            if not isinstance(message, Mapping):
                raise Misread(place, 'this is no message; write it like {"role": "user", "content": "Hello"}')
            self._take(place, message)
        return self._rows

    def _take(self, place: str, message: Mapping[str, Any]) -> None:
        speaker, content = _first(message, _SPEAKERS), _first(message, _TEXTS)
        if self._took_tool(place, message) or message.get("type") in _UNSPOKEN:
            return
        if not isinstance(speaker, str) or not speaker.strip():
            raise Misread(place, 'this message has no "role"; add "user" or "assistant"')
        role = speaker.strip().lower()
        if role in ("tool", "function"):
            self._answered(place, message.get("tool_call_id"), message.get("name"), content)
            return
        asked = message.get("tool_calls") or message.get("function_call") or []
        if content is None and isinstance(message.get("audio"), Mapping):
            content = message["audio"].get("transcript")
        if content is None and not asked:
            raise Misread(place, 'this message has no "content"; add it, or remove the message')
        words = self._words(place, content)
        # Where no turn has begun, "system" is the prompt and never the agent.
        if self._rows or role not in ("system", "developer"):
            self._rows.append(Row(place, speaker.strip(), words))
        for call in asked if isinstance(asked, list) else [asked]:
            self._asked(place, call)

    def _words(self, place: str, content: Any) -> str:
        words = []
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, Mapping):
                if self._took_tool(place, part) or part.get("type") in _UNSPOKEN:
                    continue
                kind, part = part.get("type", "nameless"), _first(part, ("text", "transcript", "refusal"))
                if not isinstance(part, str):
                    raise Misread(
                        place, f'its "{kind!s:.30}" part holds no text; put its words there, or remove it'
                    )
            elif isinstance(part, list | bool):
                raise Misread(place, "its content is neither text nor a list of parts; correct it")
            words.append("" if part is None else str(part))
        return " ".join(words)

    def _took_tool(self, place: str, item: Mapping[str, Any]) -> bool:
        if item.get("type") in _CALLS:
            self._asked(place, item)
        elif item.get("type") in _RESULTS:
            self._answered(
                place, _first(item, ("call_id", "tool_use_id")), None, _first(item, ("output", "content"))
            )
        else:
            return False
        return True

    def _asked(self, place: str, call: Any) -> None:
        function = call.get("function", call) if isinstance(call, Mapping) else None
        if not isinstance(function, Mapping) or not function.get("name"):
            raise Misread(place, 'a tool call has no "name"; add it')
        arguments = _first(function, ("arguments", "input")) or {}
        try:
            arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            raise Misread(place, "a tool call's arguments are not JSON; correct them") from None
        call_id = _first(call, ("call_id", "id")) or f"call{len(self._rows):05}"
        self._waiting.append(len(self._rows))
        self._rows.append(
            Row(place, "", "", ToolUse(str(call_id), str(function["name"]), _text(arguments), ""))
        )

    def _answered(self, place: str, call_id: object, name: object, result: Any) -> None:
        for at in self._waiting:
            tool = self._rows[at].tool
            assert tool is not None
            if tool.id == str(call_id) if call_id else name in (None, tool.name):
                self._rows[at] = replace(self._rows[at], tool=replace(tool, result=_text(result)))
                self._waiting.remove(at)
                return
        raise Misread(
            place, "this tool result answers no tool call before it; add the call, or remove the result"
        )


def _text(value: Any) -> str:
    if (
        isinstance(value, list)
        and value
        and all(isinstance(each, Mapping) and "text" in each for each in value)
    ):
        return " ".join(str(each["text"]) for each in value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
