"""The fault table of docs/models.md: whole spoken calls on virtual time, through the real client."""

import asyncio
import json
import logging
from contextlib import asynccontextmanager
from email.utils import formatdate
from functools import partial
from time import time

import httpx2
import openai
import pytest

from longcall import Conversation, Runtime
from longcall.llm.client import LLM
from longcall.llm.endpoint import Endpoint
from longcall.llm.faults import Names, refusal
from longcall.llm.limits import Limits
from longcall.llm.probe import ServerFacts
from longcall.observations import Trouble
from longcall.texts import texts
from virtual_call import Call, VirtualLoop

ANSWER = "We are on Elm Street, next to the bank."
QUESTION = "Where is your zebra crossing?"
KEY = "a-secret-key"
HOLDING = texts("waiting")["holding"]
APOLOGY = texts("spoken")["trouble"]


def event(delta=None, reason=None):
    return f"data: {json.dumps({'choices': [{'delta': delta or {}, 'finish_reason': reason}]})}\n\n".encode()


def streams(text=ANSWER, *, wait=0.3, each=0.02, then="stop"):
    async def body():
        await asyncio.sleep(wait)
        for word in text.split():
            yield event({"content": f" {word}"})
            await asyncio.sleep(each)
        if then == "drop":
            raise httpx2.ReadError("gone")
        if then in ("stop", "linger"):
            yield event(reason="stop")
        while then in ("hang", "linger"):
            yield b": still here\n\n"
            await asyncio.sleep(1)
        if isinstance(then, bytes):
            yield then

    return lambda: httpx2.Response(200, content=body())


def status(code, message=f"Cannot process '{QUESTION}' with {KEY}", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda: httpx2.Response(code, json={"error": {"message": message}}, headers=named)


def refuses_connections():
    raise httpx2.ConnectError("refused")


class Server:
    """Gives each answer in turn, and the last from then on."""

    def __init__(self, *answers, own=False, **facts):
        self.answers, self.asked, self.bodies = list(answers), [], []
        endpoint = Endpoint(httpx2.URL("http://127.0.0.1/v1"), Names("stand-in", key=KEY), is_openai=False)
        http = httpx2.AsyncClient(transport=httpx2.MockTransport(self._answer))
        endpoint.client = openai.AsyncOpenAI(
            base_url="http://127.0.0.1/v1", api_key=KEY, max_retries=0, http_client=http
        )
        self.llm = LLM(endpoint, ServerFacts("stand-in", None, **facts), Limits(on_this_machine=own))

    def _answer(self, request):
        body = json.loads(request.content)
        if body["max_tokens"] == 1:
            return streams("", wait=0)()
        self.asked.append(asyncio.get_running_loop().time())
        self.bodies.append(body)
        return (self.answers.pop(0) if len(self.answers) > 1 else self.answers[0])()


@asynccontextmanager
async def calling(server, fallback=None, **keys):
    call = Call("", call={"silence_seconds": 600}, **keys)
    call.conversation = Conversation(Runtime(call.agent, server.llm, fallback=fallback and fallback.llm))
    async with call:
        yield call


async def ask(call, question=QUESTION):
    """Returns what the agent said, once it is checked that the line was never dead."""
    await call.say(question)
    silences, since, turns = [], call.now, len(call.turns)
    while len(call.turns) < turns or not (call.turns and call.turns[-1][1]) or not silences:
        await call.wait(0.1)
        if call.speaking:
            silences.append(call.now - since)
            since = call.now
        assert call.now - since < (3.6 if silences else 3)
    return call.turns[-1][1]


@pytest.fixture
def run():
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        yield runner.run


def troubles(call):
    return [each.kind for each in call.conversation.events if isinstance(each, Trouble)]


PASSING = {
    "500": status(500),
    "503": status(503),
    "408": status(408),
    "429": status(429),
    "429 with Retry-After": status(429, retry_after="5"),
    "no first token": streams("", then="hang"),
    "a first word and no more": streams("Well", then="hang"),
    "dribbling": streams("Well I do think that it is not far from here at all", each=1.5),
    "a stall in mid-reply": streams("Yes, let me tell you where", then="hang"),
    "a dropped connection": streams("Yes, let me tell you where", then="drop"),
    "a stream that just ends": streams("Yes, let me tell you where", then=b""),
    "an error in the stream": streams("Yes, let me", then=b'data: {"error": {"message": "zebra"}}\n\n'),
    "broken JSON": streams("Yes, let me", then=b'data: {"choi\n\n'),
    "JSON of another shape": streams("", then=b'data: {"choices": [7]}\n\n'),
    "an empty stream": streams("", then=b""),
    "an empty reply": streams(""),
    "nothing but reasoning": streams("<think> Hm. </think>"),
    "a copy of the prompt": streams("<state> Caller: Hello. Caller: Hello.", then="hang"),
}
LASTING = {"401": status(401), "404": status(404), "400": status(400), "no connection": refuses_connections}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_answered_through(run, fault):
    async def test():
        async with calling(server := Server(fault, streams())) as call:
            assert (await ask(call)).endswith(ANSWER)
            assert (len(server.asked), troubles(call)) == (2, ["llm"])
            assert HOLDING not in str(server.bodies)

    run(test())


@pytest.mark.parametrize("name", [*PASSING, *LASTING])
def test_a_lasting_fault_gets_an_apology_and_the_call_goes_on(run, caplog, name):
    async def test():
        async with calling(server := Server((PASSING | LASTING)[name])) as call:
            assert (await ask(call)).endswith(APOLOGY)
            assert len(server.asked) <= {"no connection": 6, "an empty stream": 20}.get(name, 3)
            assert call.now < 45
            server.answers = [streams()]
            assert (await ask(call)).endswith(ANSWER)

    with caplog.at_level(logging.INFO, "longcall"):
        run(test())
    assert "zebra" not in caplog.text
    assert KEY not in caplog.text


@pytest.mark.parametrize("name", ["503", "429 with Retry-After", "no first token", "dribbling", *LASTING])
def test_the_fallback_answers_and_is_asked_first_for_a_while(run, name):
    async def test():
        first, fallback = Server((PASSING | LASTING)[name]), Server(streams())
        async with calling(first, fallback) as call:
            assert (await ask(call)).endswith(ANSWER)
            first.answers, asked = [streams("I am back.")], len(first.asked)
            assert (await ask(call), len(first.asked)) == (ANSWER, asked)
            await call.wait(30)
            assert await ask(call) == "I am back."

    run(test())


def test_when_both_servers_fail_there_are_three_tries_in_all(run):
    async def test():
        first, fallback = Server(status(500)), Server(streams("", then="hang"))
        async with calling(first, fallback) as call:
            assert (await ask(call)).endswith(APOLOGY)
            assert (len(first.asked), len(fallback.asked)) == (2, 1)

    run(test())


def test_retry_after_is_kept_to_within_a_turn_and_across_turns(run):
    async def test():
        server = Server(status(429, retry_after="4"), status(429, retry_after="40"), streams())
        async with calling(server) as call:
            assert (await ask(call)).endswith(APOLOGY)
            assert await ask(call) == APOLOGY
            assert len(server.asked) == 2
            assert 3.99 < server.asked[1] - server.asked[0] < 4.5
            await call.wait(40)
            assert await ask(call) == ANSWER

    run(test())


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "86400"}, 60),
        *(({"retry-after": odd}, 0) for odd in ("soon", "-3", "nan", "")),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    read = partial(refusal, 429, "", Names(""))
    assert read(headers).retry_after == seconds
    assert 20 < read({"retry-after": formatdate(time() + 50, usegmt=True)}).retry_after <= 50


@pytest.mark.parametrize("healthy", [streams(wait=1.8, each=0.06), streams(then="linger"), streams(then=b"")])
def test_a_healthy_turn_gets_no_holding_line(run, healthy):
    async def test():
        async with calling(server := Server(healthy)) as call:
            assert (await ask(call), len(server.asked), troubles(call)) == (ANSWER, 1, [])

    run(test())


@pytest.mark.parametrize(("wait", "kind"), [(4, "own"), (25, "own"), (25, "loads_on_demand")])
def test_the_embedded_model_and_one_that_is_being_loaded_are_waited_for(run, wait, kind):
    async def test():
        async with calling(server := Server(streams(wait=wait), **{kind: True})) as call:
            said = await ask(call)
            assert said.startswith(HOLDING)
            assert (said.endswith(ANSWER), len(server.asked), troubles(call)) == (True, 1, [])

    run(test())


def test_the_fallback_is_asked_only_when_the_embedded_model_is_very_late(run):
    async def test():
        first, fallback = Server(streams(wait=8), streams(wait=50), own=True), Server(streams("Spare here."))
        async with calling(first, fallback) as call:
            assert (await ask(call)).endswith(ANSWER)
            assert (await ask(call)).endswith("Spare here.")

    run(test())


def test_a_server_that_is_always_slow_is_dropped_only_once(run):
    async def test():
        async with calling(server := Server(streams(wait=5))) as call:
            for _ in range(3):
                assert (await ask(call)).endswith(ANSWER)
            assert len(server.asked) == 4

    run(test())


def test_an_overflow_is_reported_and_costs_no_try(run):
    async def test():
        too_long = status(400, "maximum context length is 500 tokens")
        async with calling(Server(too_long, status(500), status(500), streams())) as call:
            assert (await ask(call), troubles(call)) == (ANSWER, ["overflow", "llm", "llm"])

    run(test())


def test_the_slots_go_on_without_the_llm(run):
    async def test():
        slots = {"day": {"type": "date", "ask": "Which day?"}}
        async with calling(Server(status(500)), slots=slots) as call:
            assert await ask(call) == f"{texts('waiting')['cannot_answer']} Which day?"
            await ask(call, "Tomorrow")
            assert "day" in call.conversation.slots

    run(test())


def test_the_third_apology_in_a_row_is_a_transfer(run):
    async def test():
        async with calling(Server(status(500)), transfer="+14155550100") as call:
            assert [await ask(call) for _ in range(3)] == [
                APOLOGY,
                APOLOGY,
                texts("waiting")["trouble_transfer"],
            ]
            assert call.conversation.ended == "transfer"

    run(test())


def test_without_a_live_caller_a_slow_reply_is_only_waited_for(run):
    async def test():
        runtime = Runtime(Call("").agent, Server(streams(wait=18)).llm, live=False)
        async with Conversation(runtime) as conversation:
            assert (await conversation.reply(QUESTION)).text == ANSWER

    run(test())


def test_a_model_that_said_nothing_is_asked_in_other_words(run):
    async def test():
        copies = streams(f"<state> Caller: Hello. </state> {ANSWER}")
        async with calling(server := Server(copies)) as call:
            assert (await ask(call)).endswith(ANSWER)
        first, second = (body["messages"][-1]["content"] for body in server.bodies)
        assert second == f"{first}\n{texts('model')['speak_up']}"

    run(test())
