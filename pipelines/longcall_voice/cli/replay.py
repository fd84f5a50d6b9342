"""`longcall replay`."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING

from longcall.errors import LongcallError
from longcall.replay.speakers import Side, declaration
from longcall_voice.cli.arguments import add_agent, add_llm

if TYPE_CHECKING:
    from longcall.replay.player import Player
    from longcall.replay.playing import Played
    from longcall.replay.steps import Transcript


def add_options(command: ArgumentParser) -> None:
    add_agent(command)
    add = command.add_argument
    add(
        "transcripts",
        metavar="TRANSCRIPT",
        nargs="+",
        help="a text, JSON, JSON Lines or CSV file, or a folder",
    )
    add_llm(command)
    add("--json", action="store_true", help="print one line of JSON for each transcript")
    add("-q", "--quiet", action="store_true", help="print only failures and the total")
    add("--today", metavar="DATE", type=_day, help="the day of a call that names none, such as 2027-01-04")
    add_speakers(command)
    add("--record", action="store_true", help="keep the LLM's replies beside each transcript")
    add("--offline", action="store_true", help="use recorded replies, and never start a model")
    add("--compare", action="store_true", help="play under every memory strategy, and print a table")
    add("--whisper", metavar="MODEL", default="base", help="what hears clips (%(default)s)")


def add_speakers(command: ArgumentParser) -> None:
    purpose = "a speaker's side: caller, agent or skip; may be repeated"
    command.add_argument(
        "--speaker", metavar="NAME=SIDE", type=_speaker, action="append", default=[], help=purpose
    )


def _speaker(text: str) -> tuple[str, Side]:
    try:
        return declaration(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _day(text: str) -> date:
    from longcall.replay.directives import day_of

    try:
        return day_of(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


async def run(options: Namespace) -> None:
    from longcall.agent import Agent
    from longcall.languages import language_of
    from longcall.replay.player import Player, Replies
    from longcall.replay.transcript import files_in, read_transcripts
    from longcall_voice.clips import Ears

    agent, speakers = Agent.load(options.agent), dict(options.speaker)
    transcripts = [
        each for file in files_in(options.transcripts) for each in read_transcripts(file, speakers)
    ]
    replies = Replies(
        llm_url=options.llm_url,
        llm_model=options.llm_model,
        context_window=options.context_window,
        fallback_url=options.fallback_url,
        fallback_model=options.fallback_model,
        record=options.record,
        offline=options.offline,
    )
    ears = Ears(options.whisper, language_of(agent))
    async with Player(agent, replies, today=options.today, transcribe=ears) as player:
        player.check(transcripts)
        if options.compare:
            await _compare(player, transcripts, agent.memory.strategy, options)
        else:
            await _play(player, transcripts, options)


async def _play(player: "Player", transcripts: Sequence["Transcript"], options: Namespace) -> None:
    from longcall.replay.checking import described

    expectations, failures = 0, []
    for transcript in transcripts:
        played = await player.play(transcript)
        expectations += played.expectations
        failures += [described(transcript.name, failure) for failure in played.failures]
        if options.json:
            print(json.dumps({"transcript": transcript.name, **asdict(played)}, default=str), flush=True)
        elif not options.quiet:
            _show(transcript.name, played)
    _fail_on(failures)
    if not options.json and (expectations or options.quiet):
        print(f"{_counted(expectations, 'expectation')} met in {_counted(len(transcripts), 'call')}")


async def _compare(
    player: "Player", transcripts: Sequence["Transcript"], own: str, options: Namespace
) -> None:
    from longcall.replay.comparing import compare
    from longcall_voice.cli.columns import print_columns

    standings = await compare(player, transcripts)
    if options.json:
        print("\n".join(json.dumps(asdict(each)) for each in standings))
    else:
        head = [
            "Strategy",
            "Expectations met",
            "Compactions",
            "Median prompt",
            "Largest prompt",
            "Tokens sent",
        ]
        rows = [
            [
                each.strategy + " (yours)" * (each.strategy == own),
                f"{each.met} of {each.expectations}",
                *(
                    f"{n:,}"
                    for n in (each.compactions, each.median_prompt, each.largest_prompt, each.tokens_sent)
                ),
            ]
            for each in standings
        ]
        print_columns([head, *rows])
    _fail_on(next(each.failures for each in standings if each.strategy == own))


def _fail_on(failures: Sequence[str]) -> None:
    from longcall_voice.cli.terminal import plain

    sys.stdout.flush()
    for failure in failures:
        print("", *map(plain, failure.split("\n")), sep="\n", file=sys.stderr)
    if failures:
        raise LongcallError(f"{_counted(len(failures), 'expectation')} failed")


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _show(name: str, played: "Played") -> None:
    from longcall_voice.cli.terminal import show, slots_line

    show("call", name)
    for turn in played.turns:
        show("caller", turn.caller)
        show("agent", turn.agent)
    show("slots", slots_line(played.slots) or "none")
    for record in played.records:
        show("record", slots_line(record))
    for note in played.notes:
        show("note", f"{note['kind']}: {note['text']}")
    largest = max((turn.prompt_tokens for turn in played.turns), default=0)
    prompts = f"the largest prompt had {largest} tokens" if largest else "no turn needed the LLM"
    show("memory", f"{_counted(played.compactions, 'compaction')}; {prompts}")
    if played.summary:
        show("summary", played.summary)
