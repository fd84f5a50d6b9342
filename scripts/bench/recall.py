"""What is still in the prompt after 400 turns, and how long the answer to a question about it takes.

The call is loaded as a transcript; each question is then put to the server at its real speed, and withdrawn.
"""

import argparse
import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from pathlib import Path
from unittest.mock import patch

from llm_server import SPEEDS, LLMServer
from long_calls import agent, load, long_call
from longcall import Conversation, Runtime


async def ask(conversation, question):
    """The prompt's text and size, and the seconds to the first word."""
    conversation.caller_started()
    await conversation.settle()
    started = time.perf_counter()
    reply = conversation.draft(question)
    await anext(aiter(reply))
    seconds = time.perf_counter() - started
    conversation.discard(reply.id)
    if reply.error:
        raise reply.error
    return (
        " ".join(str(each["content"]) for each in reply.prompt.request.messages),
        reply.prompt.tokens,
        seconds,
    )


async def measure(options, name):
    found, kept, sizes, waits = [], [], [], []
    async with AsyncExitStack() as stack:
        server = LLMServer(SPEEDS.get(name))
        url = None if name == "embedded" else (await stack.enter_async_context(server.running())).url
        runtime = await stack.enter_async_context(Runtime.open(agent(), llm_url=url))
        # Each call begins with a few real turns, from which longcall learns the server's speed.
        async with Conversation(runtime) as conversation:
            said = [caller for caller, _ in long_call(options.data, "tune", 0)[0]]
            for caller in ["Hello.", *sorted(said, key=len)[-2:], "Thank you."]:
                await conversation.reply(caller)
        for number in range(options.calls):
            call, questions, early = long_call(
                options.data, options.part, number, constraints_from=options.constraints_from
            )
            async with Conversation(runtime) as conversation:
                # Loading is not timed, so the stand-in answers at once and nothing is warmed or learnt.
                with (
                    patch.object(server, "speed", SPEEDS["instant"]),
                    patch.object(runtime.llm.limits.pace, "observe"),
                    patch.dict(vars(runtime.server), warms=False),
                ):
                    await load(conversation, call)
                for question in questions:
                    prompt, size, seconds = await ask(conversation, question.text)
                    found.append(question.answer in prompt)
                    sizes.append(size)
                    waits.append(seconds)
                    if options.misses and not found[-1]:
                        print("missed:", question.text, "|", question.answer)
                prompt, _, _ = await ask(conversation, "Thank you, that is all.")
                kept += [key in prompt for key in early]
                if options.misses:
                    print(*(f"lost: {key}\n" for key in early if key not in prompt), end="")
    print(
        f"{name:10} answer in the prompt {sum(found)}/{len(found)} ({statistics.mean(found):.0%})  "
        f"constraints and rejections {sum(kept)}/{len(kept)} ({statistics.mean(kept):.0%})  "
        f"largest prompt {max(sizes)}  median first word {1000 * statistics.median(waits):.0f} ms"
    )


async def main(options):
    for name in options.servers:
        await measure(options, name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--part", choices=["tune", "check"], default="check")
    parser.add_argument("--calls", type=int, default=10)
    parser.add_argument("--servers", nargs="+", choices=[*SPEEDS, "embedded"], default=["reference", "slow"])
    parser.add_argument("--constraints-from", type=int, default=0, help="the turn where they begin")
    parser.add_argument("--misses", action="store_true")
    asyncio.run(main(parser.parse_args()))
