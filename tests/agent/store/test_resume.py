"""In these tests the first owner stays alive, which is harder than its dying."""

import asyncio
import time

import pytest

from chatter import chatter, last_prompt, talk
from longcall import Agent, Conversation
from longcall.store.faults import Unresumable
from stored_calls import BOTH, ORDER, TODAY, until

SORRY = "Sorry, the line dropped for a moment."


@BOTH
async def test_another_worker_goes_on_from_the_read_back(answer, worker, runtime, kitchen, server):
    await answer(await worker(), *ORDER, caller="+14155550100", parameters={"plan": "gold"})
    async with Conversation(runtime, store=await worker(), call_id="c1") as second:
        assert second.resumed
        assert second.greet().startswith(f"{SORRY} I have size large")
        await second.reply("Yes.")
        await second.reply("Where are you?")
    [(report, call)] = kitchen.reports
    assert (kitchen.orders, kitchen.starts) == ([("large", "+14155550132")], ["c1"])
    assert (report.outcome, call.caller, call.parameters) == ("done", "+14155550100", {"plan": "gold"})
    assert "You take orders at Elm Street." in last_prompt(server)


async def test_resuming_does_not_make_a_call_longer_than_its_limit(answer, worker, runtime, monkeypatch):
    first = await answer(await worker())
    later = time.time() + 100
    monkeypatch.setattr(time, "time", lambda: later)
    second = await answer(await worker())
    assert first.seconds_allowed == 60 * runtime.agent.call.max_minutes
    assert 100 <= first.seconds_allowed - second.seconds_allowed < 200


async def test_a_resumed_call_has_its_summary_notes_records_and_recall(
    answer, worker, open_runtime, kitchen, server
):
    runtime = await open_runtime(kitchen.agent(), window=2048, today=TODAY)
    first = await answer(store := await worker(), *ORDER, "Yes.", runtime=runtime)
    await talk(first, ["I can't eat nuts.", "Did you know that my parrot is called Biscuit?", *chatter(40)])
    await until(lambda: store.entries("c1", after=first.seq - 1))
    async with Conversation(runtime, store=await worker(), call_id="c1") as second:
        assert first.history.compactions and first.history.notes and first.records
        assert (second.history, second.records, second.slots) == (first.history, first.records, first.slots)
        await talk(second, ["What is my parrot called?"])
    assert "Biscuit" in last_prompt(server)


@pytest.mark.parametrize("lines", [ORDER[:2], ORDER])
async def test_a_yes_before_the_read_back_is_heard_again_confirms_nothing(
    answer, worker, runtime, kitchen, lines
):
    first = await answer(await worker(), *lines)
    async with Conversation(runtime, store=await worker(), call_id="c1") as second:
        second.heard(second.say(second.greeting).id, "")
        await second.reply("Yes.")
        assert second.form["phone"].confirmed == first.form["phone"].confirmed
    assert kitchen.orders == []


@BOTH
async def test_an_action_whose_outcome_is_unknown_is_not_run_again(answer, worker, runtime, kitchen):
    first = await answer(await worker(), *ORDER)
    kitchen.may_finish.clear()
    agreeing = asyncio.create_task(first.reply("Yes."))
    await kitchen.working.wait()
    async with Conversation(runtime, store=await worker(), call_id="c1") as second:
        assert "can't tell" in second.greet()
        kitchen.may_finish.set()
        await agreeing
        for line in (*ORDER, "Yes.", "Yes."):
            await second.reply(line)
    assert len(kitchen.orders) == 1
    assert [report.outcome for report, _ in kitchen.reports] == ["unknown"]


async def test_nor_is_a_tool_with_a_side_effect(answer, worker, runtime, kitchen):
    first = await answer(await worker())
    kitchen.may_finish.clear()
    asking = asyncio.create_task(first.reply("Could you ring the bell?"))
    await kitchen.working.wait()
    async with Conversation(runtime, store=await worker(), call_id="c1") as second:
        kitchen.may_finish.set()
        await asking
        second.greet()
        await second.reply("Could you ring the bell?")
        assert (kitchen.rings, second.report().outcome) == (["hall"], "unknown")


@BOTH
async def test_the_old_owner_writes_nothing_runs_nothing_and_reports_nothing(
    answer, worker, runtime, kitchen
):
    async with Conversation(runtime, store=await worker(), call_id="c1") as first:
        await talk(first, ORDER)
        await answer(store := await worker())
        before = await store.entries("c1")
        await first.reply("Yes.")
        await first.reply("Could you ring the bell?")
        assert first.superseded.is_set()
    assert (kitchen.orders, kitchen.rings, kitchen.reports) == ([], [], [])
    assert await store.entries("c1") == before
    assert await store.standing("c1") == ("unfinished", "", 1)


async def test_an_idle_owner_learns_of_the_takeover(answer, worker, monkeypatch):
    monkeypatch.setattr("longcall.store.journal._HEARTBEAT_SECONDS", 0.02)
    first = await answer(await worker())
    await answer(await worker())
    await until(first.superseded.is_set)


@BOTH
async def test_of_workers_that_resume_together_one_is_left(answer, worker, runtime, kitchen, stack):
    await answer(await worker(), *ORDER)
    rivals = [Conversation(runtime, store=await worker(), call_id="c1", resume=True) for _ in range(3)]
    await asyncio.gather(*map(stack.enter_async_context, rivals))
    for each in rivals:
        each.greet()
    await asyncio.gather(*(each.reply("Yes.") for each in rivals))
    assert len(kitchen.orders) == 1
    assert sum(not each.superseded.is_set() for each in rivals) == 1


async def test_a_sensitive_value_is_stored_nowhere_and_asked_for_anew(answer, worker, open_runtime, kitchen):
    given = []
    agent = kitchen.agent(
        slots={"pin": kitchen.agent().slots["pin"]},
        verification=None,
        actions={"pay": {"when": "pay", "needs": "pin", "run": lambda pin: given.append(pin)}},
    )
    runtime = await open_runtime(agent)
    await answer(await worker(), "I want to pay.", "7391", "Is 7391 a good PIN to have?", runtime=runtime)
    second = await answer(store := await worker(), runtime=runtime)
    assert second.greeting == f"{SORRY} What's your PIN?"
    await talk(second, ["7391", "Yes.", "Where are you, and who else knows 7391?"])
    assert given == ["7391"]
    await until(lambda: store.entries("c1", after=second.seq - 1))
    entries = await store.entries("c1")
    assert "Prompted" in {each["kind"] for each in entries}
    assert "7391" not in str([each["data"] for each in entries if each["kind"] != "Prompted"])
    assert "7391" not in str([each["data"].get("messages") for each in entries])


async def test_what_the_start_hook_knows_of_a_secret_is_not_stored(answer, store, open_runtime, kitchen):
    def start(call):
        call.record("card", "1", pin=call.parameters["pin"])
        return {"slots": {"pin": "7391"}, "variables": {"branch": "PIN 7391"}}

    runtime = await open_runtime(kitchen.agent(hooks={"start": start}))
    await answer(store, "Where are you?", runtime=runtime, parameters={"pin": "7391"})
    kept = [{**each["data"], "pressure": 0} for each in await store.entries("c1")]
    assert "7391" not in str([kept, (await store.call("c1"))["records"]])


@pytest.mark.parametrize(
    ("change", "resumes"),
    [
        ({"greeting": "Hello."}, True),
        ({"instructions": "You sell cars."}, False),
        ({"actions": {}}, False),
    ],
)
async def test_only_the_same_agent_resumes_a_call(answer, worker, open_runtime, kitchen, change, resumes):
    await answer(store := await worker(), *ORDER)
    other = await open_runtime(kitchen.agent(**change))
    if resumes:
        assert (await answer(await worker(), runtime=other)).resumed
    else:
        with pytest.raises(Unresumable, match="another agent"):
            await answer(await worker(), runtime=other)
    assert (await store.standing("c1")).resumes == resumes


async def test_an_agent_with_a_name_may_change_its_instructions(answer, store, open_runtime, kitchen):
    await answer(store, runtime=await open_runtime(kitchen.agent(name="kitchen")))
    reworded = await open_runtime(kitchen.agent(name="kitchen", instructions="Take orders."))
    assert (await answer(store, runtime=reworded)).resumed


async def test_a_call_that_is_over_or_unknown_is_not_resumed(answer, store, runtime):
    with pytest.raises(Unresumable, match="no stored call"):
        await answer(store, resume=True)
    async with Conversation(runtime, store=store, call_id="c1"):
        pass
    with pytest.raises(Unresumable, match="is over"):
        await answer(store)


async def test_a_new_call_whose_id_is_taken_harms_neither(answer, store, runtime):
    first = await answer(store, *ORDER)
    async with Conversation(runtime, store=store, call_id="c1", resume=False) as second:
        await second.reply("Where are you?")
    assert sorted(each["turns"] for each in await store.calls()) == [1, 3]
    assert (await first.reply("Yes.")).text.startswith("That's done.")


@pytest.mark.parametrize(
    ("line", "suspended", "state"),
    [
        ("Goodbye.", False, ("hang_up", "")),
        ("Goodbye.", True, ("hang_up", "")),
        ("I want to speak to a person.", False, ("transfer", "+14155550177")),
        ("A large one.", False, ("caller_left", "")),
        ("A large one.", True, ("unfinished", "")),
    ],
)
async def test_any_worker_can_tell_how_a_call_stands(worker, open_runtime, kitchen, line, suspended, state):
    hooks = {"end": lambda report: kitchen.reports.append(report), "transfer": lambda report: "+14155550177"}
    runtime = await open_runtime(kitchen.agent(transfer="+14155550199", hooks=hooks))
    async with Conversation(runtime, store=await worker(), call_id="c1") as conversation:
        await conversation.reply(line)
        if suspended:
            conversation.suspend()
    assert (await (await worker()).standing("c1"))[:2] == state
    assert len(kitchen.reports) == (state[0] != "unfinished")


@pytest.mark.parametrize(
    ("heard", "line"),
    [
        ("We open at nine. Would you like the address too?", "Would you like the address too?"),
        ("So it is the blue one. Is that right?", "So it is the blue one. Is that right?"),
        ("We open at nine.", "Please go on."),
        ("", "Could you say that again?"),
    ],
)
async def test_with_no_slots_it_goes_on_from_the_last_words(answer, store, open_runtime, heard, line):
    runtime = await open_runtime(Agent(instructions="You answer the phone."))
    first = await answer(store, runtime=runtime)
    first.caller_said("When do you open?")
    first.agent_said(heard)
    assert (await answer(store, runtime=runtime)).greeting == f"{SORRY} {line}"


async def test_a_call_lost_before_its_first_words_is_greeted(answer, store, runtime, kitchen):
    async with Conversation(runtime, store=store, call_id="c1") as first:
        first.suspend()
    assert ((await answer(store)).greeting, kitchen.starts) == ("Elm Street, how can I help?", ["c1"])


async def test_a_look_up_that_was_running_is_done_again_and_told(answer, worker, open_runtime, kitchen):
    async def find():
        kitchen.working.set()
        await kitchen.may_finish.wait()
        return [{"id": "1", "size": "large"}]

    agent = kitchen.agent(
        records={"order": {"find": find}}, actions={"check": {"when": "check", "tells": "order"}}
    )
    first = await answer(store := await worker(), runtime=(runtime := await open_runtime(agent)))
    kitchen.may_finish.clear()
    asking = asyncio.create_task(first.reply("Check my order."))
    await until(lambda: store.entries("c1", kinds=["WorkBegun"]))
    async with Conversation(runtime, store=await worker(), call_id="c1") as second:
        opening = second.say(second.greeting)
        kitchen.may_finish.set()
        assert "large" in "".join([text async for text in opening])
    await asking


@pytest.mark.parametrize("before", [1, 2])
async def test_a_resumed_call_knows_the_number_that_it_came_from(answer, worker, runtime, before):
    lines = (ORDER[0], "The number I'm calling from.")
    await answer(await worker(), *lines[:before], caller="+13125550142")
    async with Conversation(runtime, store=await worker(), call_id="c1", caller="+14155550100") as second:
        second.greet()
        for line in lines[before:]:
            await second.reply(line)
        assert second.slots == {"size": "large", "phone": "+13125550142"}
