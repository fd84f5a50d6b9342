"""`longcall calls`, and the options with which other commands open the store."""

import json
import os
import re
import sys
import time
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from longcall.errors import LongcallError
from longcall_voice.cli.arguments import whole

if TYPE_CHECKING:
    from longcall.store.reading import Call
    from longcall.store.store import Store

_SUFFIXES = {".json": "json", ".csv": "csv", ".txt": "transcript", ".wav": "wav"}
_LISTED = 20


def add_store(command: ArgumentParser) -> None:
    add = command.add_argument
    _add_url(command, "where calls are kept: a path, a postgresql:// URL, or none")
    add("--keep-days", metavar="N", type=_days, help="delete calls this long after they end (default: never)")
    add("--webhook", metavar="URL", help="post each ended call here, signed with LONGCALL_WEBHOOK_SECRET")
    add("--record", action="store_true", help="store each call's audio too")


def open_store(options: Namespace) -> AbstractAsyncContextManager["Store"]:
    from longcall.store.store import Store

    return Store.open(
        options.store, keep_days=options.keep_days, webhook=options.webhook, record=options.record
    )


def add_options(command: ArgumentParser) -> None:
    named = {"metavar": "ID", "help": "a call's id, or its first few characters"}
    command.set_defaults(verb=_list, ids=[], format=None, out=None, limit=None, caller="", older_than=None)
    verbs = command.add_subparsers(metavar="[VERB]")

    def verb(name: str, does: Callable[..., Any], purpose: str) -> ArgumentParser:
        # With defaults of its own, a verb would undo the options that come before it.
        added = verbs.add_parser(name, help=purpose, description=purpose, argument_default=SUPPRESS)
        added.set_defaults(verb=does)
        added.add_argument("--store", metavar="URL", help="a path, or a postgresql:// URL")
        return added

    _add_url(command, "a path, or a postgresql:// URL")
    listing = verb("list", _list, "the newest calls (the default)")
    showing = verb("show", _show, "what was said and done in a call")
    exporting = verb("export", _export, "these calls, or with no ID all of them")
    deleting = verb("delete", _delete, "calls, with their prompts and recordings")
    for each, count in ((showing, "+"), (exporting, "*"), (deleting, "*")):
        each.add_argument("ids", nargs=count, **named)  # type: ignore[arg-type]
    for each in (command, listing, showing, exporting):
        each.add_argument("--json", dest="format", action="store_const", const="json", help="print JSON")
    for each in (command, listing, exporting):
        each.add_argument(
            "--limit",
            metavar="N",
            type=whole(1, 10**9, "100"),
            help=f"only the newest N (a list has {_LISTED})",
        )
    for each in (command, listing, exporting, deleting):
        each.add_argument("--caller", metavar="NUMBER", help="only the calls from this number")
    exporting.add_argument(
        "--format", choices=list(_SUFFIXES.values()), help="(default: by --out, else json)"
    )
    exporting.add_argument("--out", metavar="FILE", type=Path, help="(default: standard output)")
    deleting.add_argument("--older-than", metavar="DAYS", type=_days, help="those that ended this long ago")


async def run(options: Namespace) -> None:
    from longcall.store.store import Store

    # As people write it: +1 (415) 555-0132.
    if re.fullmatch(r"\+[\d ().-]+", options.caller):
        options.caller = re.sub(r"[ ().-]", "", options.caller)
    async with Store.open(options.store, upkeep=False) as store:
        await options.verb(store, [await _whole_id(store, each) for each in options.ids], options)


async def _list(store: "Store", ids: list[str], options: Namespace) -> None:
    from longcall_voice.cli.terminal import plain

    limit = options.limit or _LISTED
    calls = await store.calls(limit + 1, caller=options.caller)
    found, more = calls[:limit], calls[limit:]
    if options.format:
        print(json.dumps(found))
    elif found:
        rows = [("ID", "STARTED", "LENGTH", "TURNS", "CALLER", "STATE", "OUTCOME"), *map(_row, found)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print("\n".join(plain("  ".join(map(str.ljust, row, widths))).rstrip() for row in rows))
    else:
        print("No calls are stored." if not options.caller else "No calls from that number are stored.")
    if more:
        print("There are older calls; --limit shows more.", file=sys.stderr)


async def _show(store: "Store", ids: list[str], options: Namespace) -> None:
    from longcall.store.exports import STORY_KINDS, story
    from longcall_voice.cli.terminal import plain, slots_line

    if options.format:
        await _export(store, ids, options)
        return
    for call in filter(None, [await store.call(each) for each in ids]):
        lines = [("call", "  ".join(filter(None, _row(call)[:3] + _row(call)[4:])))]
        for at, who, text in story(await store.entries(call["id"], kinds=STORY_KINDS)):
            lines.append((who, f"{_length(at - call['started_at'])}  {text}"))
        lines += [
            ("slots", slots_line(call["slots"])),
            *(("record", slots_line(each)) for each in call["records"]),
        ]
        print("\n".join(f"{label:>7}  {plain(text)}" for label, text in lines if text))


async def _export(store: "Store", ids: list[str], options: Namespace) -> None:
    form = options.format or _SUFFIXES.get(options.out.suffix.lower() if options.out else "", "json")
    if form in ("transcript", "wav") and len(ids) != 1:
        raise LongcallError(f"a {form} holds one call; give one ID")
    if form == "wav" and not options.out and sys.stdout.isatty():
        raise LongcallError("sound cannot be shown; add --out FILE.wav")
    with _output(options.out) as out:
        async for piece in _exported(store, ids, form, options):
            out.write(piece)


async def _exported(store: "Store", ids: list[str], form: str, options: Namespace) -> AsyncIterator[bytes]:
    from longcall.store.exports import calls_csv, export, json_lines

    if len(ids) == 1:
        yield await export(store, ids[0], form) or b""
        return
    named = [call for each in ids if (call := await store.call(each))]
    calls = named if ids else await store.calls(options.limit, caller=options.caller)
    if form == "csv":
        yield calls_csv(calls).encode()
    else:
        async for line in json_lines(store, calls):
            yield line


async def _delete(store: "Store", ids: list[str], options: Namespace) -> None:
    if options.limit or sum(map(bool, (ids, options.caller, options.older_than))) != 1:
        raise LongcallError(
            "say which calls to delete, with one of: their IDs, --caller NUMBER, --older-than DAYS"
        )
    if options.older_than:
        count = await store.delete_ended(time.time() - options.older_than * 86400)
    else:
        ids = ids or [call["id"] for call in await store.calls(None, caller=options.caller)]
        count = sum([await store.delete(each) for each in ids])
    print(f"Deleted {count} call{'s' * (count != 1)}.")


async def _whole_id(store: "Store", given: str) -> str:
    from longcall_voice.cli.terminal import plain

    found = [given] if await store.call(given) else await store.ids_beginning(given) if given else []
    if len(found) != 1:
        cause = "more than one call's id begins" if found else "there is no call"
        raise LongcallError(f'{cause} "{plain(given)}"; `longcall calls` lists them')
    return found[0]


@contextmanager
def _output(path: Path | None) -> Iterator[BinaryIO]:
    """A file is private, and replaces an older one only once it is whole."""
    from tempfile import NamedTemporaryFile

    if not path:
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():
            raise LongcallError(f"{path} is not a file; give --out a file's name")
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            try:
                yield file.file  # type: ignore[misc]
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise LongcallError(f"cannot write {path}: {error.strerror}; give --out another file") from None


def _row(call: "Call") -> tuple[str, ...]:
    started = f"{datetime.fromtimestamp(call['started_at']):%Y-%m-%d %H:%M}"
    length = _length(call["ended_at"] - call["started_at"]) if call["ended_at"] else ""
    state, caller = f"{call['state']} {call['transfer_to']}".strip(), call["caller"][:40] or call["channel"]
    return call["id"], started, length, str(call["turns"]), caller, state, call["outcome"]


def _length(seconds: float) -> str:
    return str(timedelta(seconds=max(0, round(seconds))))


def _add_url(command: ArgumentParser, purpose: str) -> None:
    default = "(default: LONGCALL_STORE, else a SQLite file in your data folder)"
    command.add_argument(
        "--store", metavar="URL", default=os.environ.get("LONGCALL_STORE"), help=f"{purpose} {default}"
    )


def _days(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise ArgumentTypeError(f'"{text}" is not a number of days above 0, such as 30')
