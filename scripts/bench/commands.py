"""Times the commands that need no audio, and a warm server's start and HTTP routes.

Each runs on input of the usual size and on ten times that, against a stand-in LLM that answers at once.
"""

import argparse
import asyncio
import os
import random
import secrets
import socket
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import aiohttp
from twilio.request_validator import RequestValidator

from llm_server import LLMServer
from longcall import Agent, Conversation, Runtime, Store
from longcall_voice.cli.arguments import COMMANDS

LONGCALL = str(Path(sys.executable).with_name("longcall"))
# A long call, and a week of short ones.
TURNS, CALLS = 200, 30
ROUTES = {
    "GET": (
        *("/healthz", "/readyz", "/metrics", "/", "/browser/longcall.js"),
        *("/api/console/agent", "/api/console/calls", "/api/console/calls/long"),
        *("/api/calls", "/api/calls/long"),
        *(f"/api/calls/long/export?format={each}" for each in ("json", "csv", "transcript")),
    ),
    "POST": ("/twilio/voice", "/api/visitors", "/api/console/token"),
}
THINGS = "parking lighting seating heating paperwork reception brochure entrance carpet music".split()  # noqa: SIM905


def questions(turns):
    rng = random.Random(0)
    return [
        f"Has the {rng.choice(THINGS)} changed since the {rng.choice(THINGS)} was done?" for _ in range(turns)
    ]


async def timed(*words, typed=""):
    started = time.perf_counter()
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        LONGCALL, *map(str, words), stdin=pipe, stdout=pipe, stderr=pipe
    )
    _, errors = await process.communicate(typed.encode())
    if process.returncode:
        sys.exit(f"longcall {words[0]} failed: {errors.decode()}")
    return time.perf_counter() - started


async def stocked(path, llm_url, calls, turns):
    """A store with so many short calls, and one long call whose id is "long"."""
    async with (
        Runtime.open(Agent.load("dental"), llm_url=llm_url, live=False) as runtime,
        Store.open(path) as store,
    ):
        for number in range(calls + 1):
            last = number == calls
            async with Conversation(runtime, store=store, call_id="long" if last else None) as conversation:
                for question in questions(turns if last else 5):
                    conversation.caller_said(question)
                    conversation.agent_said("The front desk will know about that.")
                    await asyncio.sleep(0)


async def commands(folder, llm_url, store, turns):
    said, llm = questions(turns), ("--llm-url", llm_url)
    (written := folder / "written.txt").write_text(
        "".join(f"Caller: {each}\nAgent: I see.\n" for each in said)
    )
    (live := folder / "live.txt").write_text("".join(f"Caller: {each}\n" for each in said))
    runs = {
        "replay, the agent's lines given": ("replay", "dental", written, "--json"),
        "replay, a request every turn": ("replay", "dental", live, "--json", *llm),
        "replay --record": ("replay", "dental", live, "--json", "--record", *llm),
        "replay --offline": ("replay", "dental", live, "--json", "--offline"),
        "replay --compare, five strategies": ("replay", "dental", written, "--compare"),
        "plan": ("plan", "--turns", turns),
        "plan TRANSCRIPT": ("plan", written),
        "plan --store": ("plan", "--store", store),
        "calls": ("calls", "--store", store),
        "calls show": ("calls", "show", "long", "--store", store),
        "calls export": ("calls", "export", "--store", store),
    }
    for name, words in runs.items():
        seconds = await timed(*words)
        rate = f"; {turns / seconds:.0f} turns a second, start included" * ("--json" in words)
        print(f"  {name}: {seconds:.2f} s{rate}", flush=True)
    print(f"  chat: {await timed('chat', 'dental', *llm, typed=chr(10).join(said)):.2f} s", flush=True)


async def served(llm_url, store):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token, quiet, started = secrets.token_hex(16), asyncio.subprocess.DEVNULL, time.perf_counter()
    tokens, base = {"LONGCALL_TOKEN": token, "TWILIO_AUTH_TOKEN": token}, f"http://127.0.0.1:{port}"
    words = ("serve", "dental", "--port", str(port), "--llm-url", llm_url, "--store", str(store))
    process = await asyncio.create_subprocess_exec(
        LONGCALL, *words, stdout=quiet, stderr=quiet, env=os.environ | tokens
    )

    async def ask(route, method="GET"):
        form, headers = None, {}
        if route.startswith("/twilio"):
            form = {"CallSid": f"CA{secrets.token_hex(16)}", "From": "+12025550101"}
            headers["X-Twilio-Signature"] = RequestValidator(token).compute_signature(base + route, form)
        began = time.perf_counter()
        async with session.request(method, route, data=form, headers=headers) as response:
            response.raise_for_status()
            await response.read()
        return time.perf_counter() - began

    try:
        async with aiohttp.ClientSession(base, headers={"Authorization": f"Bearer {token}"}) as session:
            while True:
                try:
                    await ask("/readyz")
                    break
                except aiohttp.ClientError:
                    if process.returncode is not None:
                        sys.exit("the server stopped before it was ready")
                    await asyncio.sleep(0.05)
            print(f"  serve: ready in {time.perf_counter() - started:.1f} s")
            for method, routes in ROUTES.items():
                for route in routes:
                    seconds = median([await ask(route, method) for _ in range(3)])
                    print(f"  {method} {route}: {1000 * seconds:.0f} ms", flush=True)
            print(f"  DELETE /api/calls/long: {1000 * await ask('/api/calls/long', 'DELETE'):.0f} ms")
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scales", type=float, nargs="+", default=[1, 10], help="multiples of the usual size"
    )
    options = parser.parse_args()
    # An installed package has its bytecode. In a checkout, the first run must be free to write it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as name:
        folder = Path(name)
        print("The median of three:")
        for words in ([], *([each] for each in COMMANDS)):
            seconds = median([await timed(*words, "--help") for _ in range(3)])
            print(" ", *words, f"--help: {seconds:.2f} s")
        print(f"  init: {median([await timed('init', folder / str(n)) for n in range(3)]):.2f} s")
        start = median([await timed("replay", folder / "0", folder / "0" / "tests") for _ in range(3)])
        print(f"  replay of init's test, start to end: {start:.2f} s", flush=True)
        for scale in options.scales:
            turns, calls, store = int(TURNS * scale), int(CALLS * scale), folder / f"{scale}.db"
            print(f"A call of {turns} turns, and a store that holds it and {calls} short ones:")
            async with LLMServer().running() as llm:
                await stocked(store, llm.url, calls, turns)
                await commands(folder, llm.url, store, turns)
                await served(llm.url, store)
            deleting = await timed("calls", "delete", "--older-than", 1e-6, "--store", store)
            print(f"  calls delete, all the short ones: {deleting:.2f} s")


if __name__ == "__main__":
    asyncio.run(main())
