"""`longcall plan`."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from typing import TYPE_CHECKING

from longcall.planning.overflow import WORKING_DAYS, Bill, Load, overflow, sent_whole, wide_enough
from longcall_voice.cli.arguments import amount, tokens, whole
from longcall_voice.cli.columns import print_columns
from longcall_voice.cli.replay import add_speakers

if TYPE_CHECKING:
    from longcall.llm.tokens import TokenCounter
    from longcall.planning.measuring import Measured

_COUNTED = (
    "Costs are of prompt tokens at full price: a reply to every turn, and the requests that compact.\n"
    "The strategies' figures are estimates that count summary, notes and recall as full."
)


def add_options(command: ArgumentParser) -> None:
    add, usual, none_or_more = command.add_argument, Load(), partial(tokens, least=0)
    add("transcripts", metavar="TRANSCRIPT", nargs="*", help="calls to measure --turn and --turns on")
    add("--store", metavar="URL", nargs="?", const="", help="measure stored calls; with no URL, your own")
    add("--agent", metavar="AGENT", help="measure --system on this agent, and use its [memory]")
    add("--window", "--context-window", metavar="N", type=tokens, help=f"the model's window ({usual.window})")
    add("--reserve", metavar="N", type=none_or_more, help=f"tokens kept free for a reply ({usual.reserve})")
    add("--system", metavar="N", type=none_or_more, help=f"tokens of instructions and tools ({usual.system})")
    add("--turn", metavar="N", type=tokens, help=f"tokens in a turn, its answer included ({usual.turn})")
    add("--turns", metavar="N", type=whole(1, 100_000, "140"), help=f"turns in a call ({usual.turns})")
    add("--calls-per-day", metavar="N", type=amount, help=f"calls on a working day ({usual.calls_per_day})")
    add("--price", metavar="P", type=amount, help=f"of a thousand prompt tokens ({usual.price})")
    add(
        "--wider", metavar="N", type=tokens, help="a window to compare (default: doubled until the call fits)"
    )
    add("--wider-price", metavar="P", type=amount, help="the price with that window (default: the same)")
    add_speakers(command)
    add("--json", action="store_true", help="print one line of JSON")


async def run(options: Namespace) -> None:
    from longcall.llm.tokens import TokenCounter, load_tokenizer
    from longcall.memory.settings import STRATEGIES, MemorySettings
    from longcall.planning.measuring import system_size
    from longcall.planning.strategies import estimate

    settings, counter, found = MemorySettings(), TokenCounter(), {}
    if options.agent:
        from longcall.agent import Agent

        settings = (agent := Agent.load(options.agent)).memory
        counter = TokenCounter(load_tokenizer(settings.tokenizer)) if settings.tokenizer else counter
        found["system"] = system_size(agent, options.window or Load().window, counter)
    if measured := await _measured(options, counter):
        found |= {"turn": measured.median_turn, "turns": measured.long_call_turns}
    given = {each.name: value for each in fields(Load) if (value := getattr(options, each.name)) is not None}
    load = Load(**found | given)
    price = load.price if options.wider_price is None else options.wider_price
    wider = replace(load, window=options.wider or wide_enough(load), price=price)
    bills = [sent_whole("whole call", load), sent_whole("wider window", wider)]
    bills += [await estimate(load, settings.model_copy(update={"strategy": name})) for name in STRATEGIES]
    if options.json:
        extra = {"measured": measured and asdict(measured), "costs": list(map(asdict, bills))}
        print(json.dumps(asdict(load) | asdict(overflow(load)) | extra))
    else:
        origins = dict.fromkeys(found, "measured")
        if measured and measured.assumed_answer:
            origins["turn"] = f"measured, with {measured.assumed_answer} assumed for the answer"
        _show(load, origins | dict.fromkeys(given, ""), bills)


async def _measured(options: Namespace, counter: "TokenCounter") -> "Measured | None":
    from longcall.planning.measuring import measure, stored_calls
    from longcall.replay.transcript import files_in, read_transcripts

    if options.store is None and not options.transcripts:
        return None
    speakers = dict(options.speaker)
    calls = [
        list(each.steps)
        for file in files_in(options.transcripts)
        for each in read_transcripts(file, speakers)
    ]
    if options.store is not None:
        calls += await stored_calls(options.store or None)
    return measure(calls, counter)


def _show(load: Load, origins: dict[str, str], bills: Sequence[Bill]) -> None:
    result = overflow(load)
    print_columns(
        [
            [f"--{name.replace('_', '-')}", f"{value:,.10g}", origins.get(name, "default")]
            for name, value in asdict(load).items()
        ]
    )
    print("\nSending the whole call, and summarising it when the window is full:")
    print_columns(
        [
            ["  Last turn that fits", f"{result.last_turn_that_fits:,}"],
            ["  Turns to spare", f"{result.turns_to_spare:,}"],
            [f"  Context at turn {load.turns:,}, in tokens", f"{result.last_turn_context:,}"],
            [
                f"  Share of the working window of {load.working_window:,}",
                f"{result.share_of_working_window:.0%}",
            ],
            ["  Compactions per call", f"{result.compactions_per_call:,}"],
            ["  Cost of one compaction", _money(result.cost_per_compaction)],
            [
                f"  Cost of compactions a month ({WORKING_DAYS} days)",
                _money(result.compaction_cost_per_month),
            ],
        ]
    )
    head = [
        ["", "", "Largest", "Compactions", "Compactions", "In all", "In all"],
        ["", "Window", "prompt", "a call", "a month", "a call", "a month"],
    ]
    rows = [
        [
            each.name if at < 2 else f"longcall {each.name}",
            *(f"{n:,}" for n in (each.window, each.largest_prompt, each.compactions)),
            *map(_money, (each.compaction_cost_per_month, each.cost_per_call, each.cost_per_month)),
        ]
        for at, each in enumerate(bills)
    ]
    print()
    print_columns(head + rows)
    print(f"\n{_COUNTED}")


def _money(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 or not amount else f"{amount:.{2 if amount >= 1 else 4}f}"
