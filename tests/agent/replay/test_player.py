from datetime import date

import pytest
from aiohttp import web

from chatter import chatter, last_prompt
from llm_server import LLMServer
from longcall import Agent, LongcallError
from longcall.replay.checking import described
from longcall.replay.comparing import compare
from longcall.replay.player import Player, Replies
from longcall.replay.transcript import read_transcripts


def order_coffee(size: str) -> dict:
    return {"id": "C1"}


AGENT = Agent(
    instructions="You take orders.",
    greeting="Hello, Kettle Lane.",
    slots={"size": {"type": "choice", "choices": ["small", "large"], "ask": "Which size?"}},
    actions={
        "order": {"needs": ["size"], "run": order_coffee, "read_back": "One {size} cup. Shall I order it?"}
    },
)
PLAIN = Agent(instructions="You answer the phone.", memory={"max_tokens": 400})


@pytest.fixture
def run(tmp_path):
    async def running(text, agent=AGENT, name="call.txt", **replies):
        (path := tmp_path / name).write_text(text)
        async with Player(agent, Replies(**replies), today=date(2027, 1, 4)) as player:
            return await player.play(read_transcripts(path)[0])

    return running


@pytest.fixture(autouse=True)
def no_embedded_model(monkeypatch):
    def start(*_):
        raise AssertionError("the embedded model was started")

    monkeypatch.setattr("longcall.llm.embedded.embedded_server", start)


async def test_each_expectation_passes_when_true_and_fails_when_false(run):
    true = ["slot size = Large", 'says "nope" or "DONE"', 'does not say "large cup"', 'never says "small"']
    true += ["ran order once", "prompt under 900", 'prompt has "large"', 'prompt lacks "tea"', "no llm"]
    false = ["slot size = small", "no slot size", 'says "don"', 'does not say "done"', "ran order 2 times"]
    false += ["did not run order", "prompt under 20", 'prompt has "tea"', 'prompt lacks "large"']
    false += ["outcome unfinished", 'never says "large cup"']
    expected = "".join(f"@expect {each}\n" for each in [*true, "outcome done", *false])
    played = await run(f"Caller: A large one.\nCaller: Yes.\n{expected}")
    assert [each.expected.removesuffix(" tokens") for each in played.failures] == false
    assert described("call.txt", played.failures[0]).split("\n")[:2] == [
        "call.txt, line 13, after turn 2:",
        "    caller  Yes.",
    ]
    assert (played.failures[0].found, played.failures[-1].turn) == ("slot size = large", 1)


async def test_a_name_that_the_agent_lacks_is_an_error(run):
    with pytest.raises(LongcallError, match=r'line 2: there is no slot "sise"; did you mean "size"'):
        await run("Caller: Hi.\n@expect no slot sise")


async def test_an_interrupted_read_back_confirms_nothing(run):
    played = await run('Caller: A large one.\n@interrupt after "large"\nCaller: Yes.\n@interrupt after "tea"')
    assert played.turns[0].agent.endswith("One large")
    assert played.records == []
    assert [each.expected for each in played.failures] == ['interrupt after "tea"']


async def test_keys_and_the_day_reach_the_dialogue(run):
    agent = Agent(
        instructions="Ask.", slots={"day": {"type": "date"}, "sure": {"type": "yes_no", "ask": "Sure?"}}
    )
    played = await run("@today 2030-05-01\nCaller: Tomorrow.\nAgent: Sure?\n@keys 2#\nAgent: Fine.", agent)
    assert played.slots == {"day": "2030-05-02", "sure": False}


async def test_a_transcript_s_tool_result_reaches_the_llm(run, server):
    call = (
        '{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get", "arguments": "{}"}}]}'
    )
    text = f'{{"role": "user", "content": "Where?"}}\n{call}\n{{"role": "tool", "content": "In Reno"}}'
    played = await run(
        f'{text}\n{{"role": "@expect", "content": "no llm"}}', PLAIN, "a.jsonl", llm_url=server.url
    )
    assert "In Reno" in last_prompt(server)
    assert [each.found for each in played.failures] == ["the LLM was asked"]


async def test_the_fallback_answers_when_the_first_server_fails(run, server, stack):
    server.respond = lambda _: web.Response(status=500)
    second = await stack.enter_async_context(LLMServer(respond=lambda _: "From the second.").running())
    servers = {"llm_url": server.url, "fallback_url": second.url}
    assert (await run("Caller: Why?", PLAIN, **servers)).turns[0].agent == "From the second."
    with pytest.raises(LongcallError, match="one model's replies"):
        await run("Caller: Why?", PLAIN, record=True, **servers)


async def test_a_recording_gives_the_same_call_offline_until_it_is_stale(run, server):
    text = "".join(f"Caller: {line}\n" for line in chatter(14))
    with pytest.raises(LongcallError, match=r"turn 1: .*no recording.*--record"):
        await run(text, PLAIN, offline=True)
    recorded = await run(text, PLAIN, llm_url=server.url, record=True)
    asked = len(server.requests)
    assert recorded.compactions
    assert await run(text, PLAIN) == recorded
    assert len(server.requests) == asked
    with pytest.raises(LongcallError, match=r"turn 15: .*stale, because the prompt here"):
        await run(f"{text}Caller: Why?", PLAIN)
    with pytest.raises(LongcallError, match=r"stale, because the agent's instructions"):
        await run(text, PLAIN.model_copy(update={"instructions": "Be curt."}))


async def test_comparing_from_a_recording_names_the_command_that_records_every_strategy(
    run, server, tmp_path
):
    await run("".join(f"Caller: {line}\n" for line in chatter(14)), PLAIN, llm_url=server.url, record=True)
    transcripts = read_transcripts(tmp_path / "call.txt")

    async def compared(**replies):
        async with Player(PLAIN, Replies(**replies), today=date(2027, 1, 4)) as player:
            return await compare(player, transcripts)

    with pytest.raises(
        LongcallError, match=r"no reply to this prompt of the \w+ strategy.*--compare --record"
    ):
        await compared()
    assert await compared(llm_url=server.url, record=True) == await compared(offline=True)


async def test_strategies_are_compared_on_what_they_keep(tmp_path):
    lines = ["I am allergic to penicillin.", *chatter(20)]
    text = "".join(f"Caller: {line}\nAgent: I see.\n" for line in lines)
    (path := tmp_path / "call.txt").write_text(f'{text}@expect prompt has "penicillin"')
    async with Player(PLAIN, Replies()) as player:
        standings = {each.strategy: each for each in await compare(player, read_transcripts(path))}
    assert (standings["window"].met, standings["hybrid"].met) == (0, 1)
    assert 0 < standings["state"].median_prompt < standings["window"].largest_prompt


async def test_a_time_may_be_expected_on_either_clock(run):
    agent = Agent(instructions="You book tables.", slots={"time": {"type": "time", "confirm": True}})
    true, false = ["20:30", "8:30 PM", "8:30pm", "08:30 p.m."], ["8:30", "8:30 AM", "8 PM", "20:31"]
    expected = "".join(f"@expect slot time = {each}\n" for each in true + false)
    played = await run(f"Caller: At 8:30 PM.\n{expected}", agent)
    assert [each.expected for each in played.failures] == [f"slot time = {each}" for each in false]


async def test_a_warning_about_the_agent_is_given_once_for_all_transcripts(tmp_path, caplog):
    (path := tmp_path / "call.txt").write_text("Caller: Hallo.\nAgent: Hallo.")
    agent = Agent(instructions="You take orders.", locale="de-DE", tools=[order_coffee])
    async with Player(agent, Replies(offline=True)) as player:
        for _ in range(3):
            await player.play(read_transcripts(path)[0])
    assert caplog.text.count("cannot call tools") == caplog.text.count("know English only") == 1
