"""Tokens, resuming and refusals, on the socket itself. No test here gets as far as sending a WebRTC packet."""

import asyncio
import json
from dataclasses import dataclass, field

import httpx2
import pytest
import websockets

from longcall.store.store import Store
from longcall_voice.channels import browser
from longcall_voice.channels.webrtc_ice import Ice
from longcall_voice.server.app import make_app
from longcall_voice.server.serving import listening
from longcall_voice.server.switchboard import Switchboard

TOKEN = "operator-secret"
AGENT = {
    "greeting": "Account?",
    "transfer": "+12025550199",
    "slots": {
        "account": {"type": "digits", "length": 4, "ask": "Account?", "confirm": False},
        "bill": {"type": "digits", "length": 3, "ask": "Which bill?", "confirm": False},
    },
}
AUDIO = "m=audio 9 UDP/TLS/RTP/SAVPF 111\r\n"


@dataclass
class Visitor:
    socket: websockets.ClientConnection
    received: list = field(default_factory=list)

    async def send(self, kind, **fields):
        await self.socket.send(json.dumps({"type": kind, **fields}))

    async def next(self, *kinds, **fields):
        async with asyncio.timeout(30):
            while True:
                self.received.append(message := json.loads(await self.socket.recv()))
                if message["type"] in kinds and fields.items() <= message.items():
                    return message

    async def outcome(self):
        message = await self.next("started", "problem", "ended")
        return message.get("code", message["type"])

    async def say(self, text):
        await self.send("text", text=text)
        await self.next("said", who="caller")
        return (await self.next("said", who="agent"))["text"]


@dataclass
class Worker:
    switchboard: Switchboard
    client: httpx2.AsyncClient
    stack: object
    calls: list = field(default_factory=list)

    async def token(self, **body):
        return (await self.client.post("/api/visitors", json=body)).json()["token"]

    async def connect(self):
        url = str(self.client.base_url.join("/browser/call")).replace("http", "ws")
        opening = websockets.connect(url, origin="https://shop.example", proxy=None)
        return Visitor(await self.stack.enter_async_context(opening))

    async def call(self, token=None, audio=False):
        visitor = await self.connect()
        await visitor.send("hello", token=token or await self.token(), audio=audio)
        return visitor


@pytest.fixture
def worker(stack, open_runtime, tmp_path):
    async def start(*, store=None, max_calls=None, ice=None, **agent):
        opened = await stack.enter_async_context(Store.open(store or tmp_path / "calls.db"))
        switchboard = Switchboard(opened, max_calls=max_calls)
        switchboard.loaded = await open_runtime(**AGENT | agent), None
        app = make_app(switchboard, "twilio", None, token=TOKEN, ice=ice)
        port = await stack.enter_async_context(listening(app, "127.0.0.1", 0))
        headers = {"Authorization": f"Bearer {TOKEN}"}
        client = httpx2.AsyncClient(
            base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=30
        )
        started = Worker(switchboard, await stack.enter_async_context(client), stack)
        switchboard.on_call = started.calls.append
        return started

    return start


async def test_a_token_grants_one_call_on_any_worker_and_reaches_the_start_hook(worker):
    given = []
    first, second = await worker(), await worker(hooks={"start": lambda call: given.append(call.parameters)})
    token = await first.token(parameters={"plan": "gold", "customer": 17})
    assert await (await second.call(token)).outcome() == "started"
    assert given == [{"plan": "gold", "customer": "17"}]
    assert [await (await each.call(token)).outcome() for each in (first, second)] == ["refused", "refused"]


async def test_sockets_that_show_no_token_cannot_crowd_the_server(worker, monkeypatch):
    monkeypatch.setattr(browser, "MOST_UNADMITTED", 2)
    server = await worker()
    *_, last = [await server.connect() for _ in range(3)]
    assert await last.outcome() == "busy"


async def test_no_other_token_starts_a_call(worker):
    server = await worker()
    expired = await server.token(seconds=0.01)
    await asyncio.sleep(0.02)
    for token in (expired, TOKEN, "made-up", "\N{SNOWMAN}\0"):
        assert await (await server.call(token)).outcome() == "refused"
    assert server.calls == []


async def test_a_visitor_is_told_the_words_of_the_call_and_nothing_else(worker):
    server = await worker(instructions="The discount code is HERON.")
    visitor = await server.call()
    started = await visitor.next("started")
    await visitor.say("Do you sell boats?")
    assert {each["type"] for each in visitor.received} <= {"started", "said", "saying", "ping"}
    assert "HERON" not in json.dumps(visitor.received)

    own = f"/api/console/calls/{started['id']}"
    reads = [
        "/",
        "/metrics",
        "/api/calls",
        "/api/console/calls",
        "/api/console/agent",
        own,
        f"{own}/prompts/1",
    ]
    for token in ("", await server.token(), started["resume"]):
        headers = {"Authorization": f"Bearer {token}".strip()}
        answers = [await server.client.get(path, headers=headers) for path in reads]
        answers += [
            await server.client.post(path, headers=headers)
            for path in ("/api/visitors", "/api/console/token")
        ]
        assert {each.status_code for each in answers} == {401}
    assert (await server.client.get("/")).status_code == 200


@pytest.mark.parametrize(
    ("body", "status"),
    [(b'{"operator": true}', 422), (b'{"seconds": 1e9}', 422), (b"plan=gold", 422), (b" " * 17_000, 413)],
    ids=["operator", "forever", "form", "large"],
)
async def test_a_bad_request_for_a_token_is_refused(worker, body, status):
    assert (await (await worker()).client.post("/api/visitors", content=body)).status_code == status


@pytest.mark.parametrize("store", [None, "none"])
async def test_a_dropped_call_is_resumed_by_its_own_token_until_it_is_over(worker, store):
    ends = []
    first = await worker(
        store=store, max_calls=1, hooks={"end": lambda call, report: ends.append(report.slots)}
    )
    visitor = await first.call()
    started = await visitor.next("started")
    await visitor.say("1234")
    visitor.socket.transport.abort()
    assert await (await first.call(started["id"])).outcome() == "refused"

    again = await first.call(started["resume"])
    assert (await again.next("started"))["id"] == started["id"]
    assert "Which bill?" in (await again.next("said"))["text"]
    await again.say("567")
    await again.send("bye")
    await again.socket.wait_closed()
    assert await (await first.call(started["resume"])).outcome() == "refused"
    assert ends == [{"account": "1234", "bill": "567"}]


async def test_a_resume_elsewhere_closes_a_connection_that_still_looked_alive(worker):
    first, second = await worker(), await worker()
    visitor = await first.call()
    started = await visitor.next("started")
    await visitor.say("1234")
    assert await (await second.call(started["resume"])).outcome() == "started"
    await asyncio.wait_for(visitor.socket.wait_closed(), 30)
    assert second.calls[0].slots == {"account": "1234"}
    assert (await second.switchboard.store.standing(started["id"])).state == "unfinished"


async def test_a_browser_that_missed_the_end_of_its_call_is_told_of_it(worker):
    server = await worker()
    visitor = await server.call()
    started = await visitor.next("started")
    await visitor.say("I want to speak to a human.")
    assert (await visitor.next("ended"))["how"] == "transfer"
    await visitor.socket.wait_closed()
    assert (await (await server.call(started["resume"])).next("ended"))["how"] == "transfer"


async def test_a_token_is_not_used_up_by_a_busy_server_or_by_audio_that_never_comes(worker, monkeypatch):
    monkeypatch.setattr(browser, "CONNECT_SECONDS", 0.05)
    server = await worker(max_calls=1)
    token = await server.token()
    assert await (await server.call(token, audio=True)).outcome() == "no_audio"
    holder = await server.call()
    assert await holder.outcome() == "started"
    assert await (await server.call(token)).outcome() == "busy"
    await holder.send("bye")
    await holder.socket.wait_closed()
    assert await (await server.call(token)).outcome() == "started"


async def test_ice_servers_are_told_only_to_the_holder_of_a_token(worker):
    plain, relayed = await worker(), await worker(ice=Ice(turn=("turn:relay.test",), secret="shared"))
    assert (await (await plain.call(audio=True)).next("ice"))["servers"] == []
    (server,) = (await (await relayed.call(audio=True)).next("ice"))["servers"]
    assert server["urls"] == "turn:relay.test" and "shared" not in json.dumps(server)
    assert (await (await relayed.call("made-up", audio=True)).next("ice", "problem"))["code"] == "refused"


async def test_bad_offers_are_refused_with_the_reason(worker):
    server = await worker()
    offers = {
        "": "one audio track",
        AUDIO * 2: "one audio track",
        f"{AUDIO}m=video 9 UDP/TLS/RTP/SAVPF 96\r\n": "one audio track",
        f"v=0\r\n{AUDIO}": "not a session description",
        "m=audio": "not a session description",
        f"{AUDIO}a={'x' * 40_000}": "at most 32,000",
    }
    for sdp, reason in offers.items():
        visitor = await server.call(audio=True)
        await visitor.send("offer", sdp=sdp)
        assert reason in (await visitor.next("problem", "answer"))["message"]
    assert server.calls == []


async def test_bad_messages_end_only_their_own_call(worker):
    server = await worker(max_calls=20)
    bystander = await server.call()
    texts = [json.dumps({"type": "text", "text": text}) for text in ("x" * 2001, 5, "\ud800")]
    for message in [
        "",
        "{",
        "[]",
        "[" * 9000,
        b"\0",
        '{"type": "nope"}',
        '{"type": "offer", "sdp": ""}',
        *texts,
    ]:
        for visitor in (await server.connect(), await server.call()):
            await visitor.socket.send(message)
            assert (await visitor.next("problem"))["code"] == "bad_message"
    assert "Which bill?" in await bystander.say("1234")


async def test_a_typed_call_has_the_agents_maximum_length(worker):
    visitor = await (await worker(call={"max_minutes": 0.002})).call()
    assert (await visitor.next("ended"))["how"] == "hang_up"
    assert "I have to end this call" in visitor.received[-2]["text"]


async def test_a_yes_typed_before_the_read_back_is_shown_agrees_to_nothing(worker):
    paid = []
    one = await worker(actions={"pay": {"needs": ["account", "bill"], "run": lambda bill: paid.append(bill)}})
    visitor = await one.call()
    await visitor.next("said", who="agent")
    await visitor.say("1234")
    for text in ("567", "Yes."):
        await visitor.send("text", text=text)
    for _ in range(2):
        assert (await visitor.next("said", who="agent"))["text"].endswith("Shall I go ahead?")
    assert paid == []
    await visitor.say("Yes.")
    assert paid == ["567"]


async def test_messages_that_await_a_reply_at_a_hang_up_are_kept_and_fill_no_slot(worker):
    may_pay = asyncio.Event()

    async def pay(bill):
        await may_pay.wait()

    one = await worker(actions={"pay": {"needs": ["account", "bill"], "run": pay}})
    visitor = await one.call()
    await visitor.next("said", who="agent")
    await visitor.say("1234")
    await visitor.say("567")
    await visitor.send("text", text="Yes.")
    await visitor.next("said", who="caller")
    await visitor.send("text", text="Pay bill 568 too.")
    await visitor.send("text", text="Yes.")
    await visitor.send("bye")
    await visitor.next("ended")
    may_pay.set()
    assert one.calls[0].history.turns[-1].caller.endswith("Pay bill 568 too. Yes.")
    assert one.calls[0].slots["bill"] == "567"


async def test_only_the_pages_own_files_are_served(worker):
    client = (await worker()).client
    page = await client.get("/", headers={"Authorization": ""})
    assert "default-src 'none'" in page.headers["content-security-policy"]
    for path in ("/console/..%2Findex.html", "/console/%2E%2E", "/console/routes.py"):
        assert (await client.get(path)).status_code == 404
