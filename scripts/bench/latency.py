"""Latency over the phone socket: longcall beside its peers, with the same Whisper, Piper and LLM.

The bots take it in turn to answer the same call. Ratios are to the faster peer at its defaults.

  questions  recorded questions, answered by the reference LLM
  embedded   the same, answered by the embedded model
  orders     recorded coffee orders, one to a call, which longcall answers with no LLM
"""

import argparse
import asyncio
import json
import re
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
import jiwer
import numpy as np
from text_to_num import alpha2digit

from bots import BOTS, HERE, TOKEN, running
from llm_server import SPEEDS, LLMServer
from longcall.llm.embedded import DEFAULT_MODEL, DEFAULT_WINDOW, embedded_server
from longcall_voice.channels.phone_line import ring
from longcall_voice.speech.sound import read_clip, write_wav

STEPS = ("pause", "transcript", "first_token", "first_phrase", "first_audio")


@dataclass
class Result:
    exchanges: list = field(default_factory=list)
    # What was said, and what the bot took it for.
    said: list = field(default_factory=list)
    heard: list = field(default_factory=list)
    timed: list = field(default_factory=list)
    # For each answered order, whether longcall needed no LLM.
    by_code: list = field(default_factory=list)

    @property
    def latencies(self):
        return [1000 * each.latency for each in self.exchanges if each.latency is not None]


def words(text):
    return alpha2digit(" ".join(re.findall(r"[\w']+", text.lower().replace("-", ""))), "en", threshold=0)


def callers_words(llm):
    """All of them in this call, as the LLM was last given them."""
    messages = llm.requests[-1]["messages"] if llm.requests else []
    return " ".join(each["content"] for each in messages if each["role"] == "user")


async def last_call(bot):
    """longcall's journal of it, by kind of entry."""
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False) as client:
        call_id = (await client.get(f"{bot.url}/api/calls")).json()[0]["id"]
        entries = (await client.get(f"{bot.url}/api/calls/{call_id}")).json()["entries"]
    by_kind = defaultdict(list)
    for entry in entries:
        by_kind[entry["kind"]].append(entry["data"])
    return by_kind


async def call(name, bot, llm, turns, result, recording):
    llm.requests.clear()
    async with ring(bot.url, TOKEN) as line:
        await line.listen(patience=20, quiet=0.6)
        for clip, _ in turns:
            result.exchanges.append(await line.say(clip))
            if len(turns) > 1:
                await line.listen(quiet=1.0 if llm.requests else 2.5)
    await asyncio.sleep(0.7)
    heard = callers_words(llm)
    if name == "longcall":
        entries = await last_call(bot)
        heard = " ".join(each["text"] for each in entries["CallerSaid"])
        result.timed += entries["TurnTimed"]
        if len(turns) == 1 and result.exchanges[-1].latency is not None:
            result.by_code.append(not entries["TurnTimed"][-1]["by_llm"])
    result.said.append(words(" ".join(text for _, text in turns)))
    result.heard.append(words(heard))
    if recording:
        write_wav(recording / f"{name}.wav", line.recording())


def calls_of(options):
    """Each call is a list of (clip, its words). The orders have labels for their slots' words only."""
    if options.turns == "orders":
        folder = options.data / "coffee-orders"
        labels = json.loads((folder / "label.json").read_text())
        paths = sorted(folder.glob("*.flac"))[::-1][options.skip :][: options.clips or 20]
        return [[(read_clip(path), " ".join(labels[path.name]["slots"].values()))] for path in paths]
    folder = options.data / "questions"
    texts = json.loads((folder / "text.json").read_text())
    return [
        [(read_clip(folder / name), text) for name, text in texts.items()][: options.clips]
    ] * options.rounds


def errors(result, turns):
    if turns == "orders":
        missed = [
            word not in heard.split()
            for said, heard in zip(result.said, result.heard, strict=True)
            for word in said.split()
        ]
        return f"slot words missed {100 * np.mean(missed):.1f}%"
    return f"word errors {100 * jiwer.wer(result.said, result.heard):.1f}%" if any(result.heard) else ""


def report(results, turns):
    figures = {name: np.percentile(each.latencies, [50, 95]) for name, each in results.items()}
    peers = [figures[name] for name in ("pipecat", "livekit") if name in figures]
    for name, result in results.items():
        ratios = "  ratio {:.2f}, {:.2f}".format(*figures[name] / np.min(peers, axis=0)) if peers else ""
        print(
            f"{name:14} turns {len(result.exchanges)}  p50 {figures[name][0]:.0f}  p95 {figures[name][1]:.0f} ms"
            f"{ratios}  unanswered {len(result.exchanges) - len(result.latencies)}"
            f"  cut-ins {sum(each.cut_in for each in result.exchanges)}  {errors(result, turns)}"
        )
        print(f"{'':14} {' '.join(f'{each:.0f}' for each in result.latencies)}")
        if any(result.by_code) and peers:
            quick = np.median(
                [each for each, by_code in zip(result.latencies, result.by_code, strict=True) if by_code]
            )
            ratio = quick / np.min(peers, axis=0)[0]
            print(f"{'':14} {sum(result.by_code)} with no LLM: p50 {quick:.0f} ms  ratio {ratio:.2f}")
        if timed := result.timed:
            steps = ", ".join(f"{step} {np.median([each[step] for each in timed]):.0f}" for step in STEPS)
            print(
                f"{'':14} medians: {steps}; by the LLM: {sum(each['by_llm'] for each in timed)} of {len(timed)}"
            )


async def main(options):
    agent = "coffee" if options.turns == "orders" else HERE / "conference.toml"
    calls, results, bots = calls_of(options), {name: Result() for name in options.bots}, {}
    async with AsyncExitStack() as stack:
        llm = await stack.enter_async_context(LLMServer(SPEEDS["reference"]).running())
        behind = dict.fromkeys(results, (llm.url,))
        if options.turns == "embedded":
            server = await stack.enter_async_context(embedded_server(DEFAULT_MODEL, DEFAULT_WINDOW))
            behind = dict.fromkeys(results, (server.url, server.key)) | {"longcall": ()}
        for name in results:
            bots[name] = await stack.enter_async_context(running(name, agent, *behind[name]))
        await asyncio.sleep(3)  # for the fixed lines
        for number, turns in enumerate(calls):
            for name, bot in bots.items():
                if name.endswith("tuned") and number >= len(calls) / 2:
                    continue  # they set no target, so they take half as many calls
                await call(name, bot, llm, turns, results[name], options.record)
    report(results, options.turns)
    for name, result in results.items() if options.words else ():
        print(name, *result.heard, sep="\n  ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("turns", nargs="?", choices=["questions", "embedded", "orders"], default="questions")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--clips", type=int, help="use only so many")
    parser.add_argument(
        "--skip", type=int, default=16, help="orders to leave out: the first 16 were tuned on"
    )
    parser.add_argument("--rounds", type=int, default=2, help="calls with the questions, to each bot")
    parser.add_argument("--bots", nargs="+", choices=BOTS, default=list(BOTS))
    parser.add_argument("--record", type=Path, help="a folder for each bot's last call")
    parser.add_argument("--words", action="store_true", help="print what each bot heard")
    asyncio.run(main(parser.parse_args()))
