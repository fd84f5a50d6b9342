import json

import pytest

from chatter import chatter
from longcall import Conversation, LongcallError, Store
from longcall.llm.tokens import TokenCounter
from longcall.memory.settings import STRATEGIES
from longcall.replay.steps import Line
from longcall_voice.cli.arguments import parse
from planner import compared

CHECK = "--reserve 2,000 --system 5k --turn 1000 --turns 140 --calls-per-day 12 --price 1.5"


@pytest.fixture
def plan(capsys):
    async def planning(words):
        options = parse(["plan", *words.split()])
        await options.run(options)
        out = capsys.readouterr().out
        return json.loads(out) if options.json else out

    return planning


async def test_the_worked_example(plan):
    found = await plan(f"--window 128000 {CHECK} --json")
    assert (found["last_turn_that_fits"], found["turns_to_spare"]) == (121, 0)
    assert (found["last_turn_context"], found["share_of_working_window"]) == (145_000, 1.1508)
    assert (found["compactions_per_call"], found["cost_per_compaction"]) == (1, 189)
    assert found["compaction_cost_per_month"] == 47_628
    whole, wider, *strategies = found["costs"]
    assert whole["reply_tokens"] == sum(5000 + 1000 * turn for turn in [*range(1, 122), *range(1, 20)])
    assert (wider["window"], wider["compactions"]) == (256_000, 0)
    assert [each["name"] for each in strategies] == list(STRATEGIES)
    assert all(each["largest_prompt"] <= 7000 for each in strategies)
    assert "47,628" in await plan(f"--window 128000 {CHECK}")


@pytest.mark.parametrize(
    ("window", "wanted"), [(32_000, (25, 0, 5)), (147_000, (140, 0, 0)), (150_000, (143, 3, 0))]
)
async def test_other_windows(plan, window, wanted):
    found = await plan(f"--window {window} {CHECK} --json")
    assert (found["last_turn_that_fits"], found["turns_to_spare"], found["compactions_per_call"]) == wanted


async def test_a_window_that_holds_no_turn_is_refused(plan):
    with pytest.raises(LongcallError, match="not even one turn fits"):
        await plan(f"--window 7999 {CHECK}")


async def test_transcripts_and_a_store_measure_alike(plan, tmp_path, open_runtime):
    runtime, said = await open_runtime(), [["one", "one two three", "one two"], ["one two"]]
    async with Store.open(tmp_path / "calls.db") as store:
        for number, lines in enumerate(said):
            (tmp_path / f"{number}.txt").write_text(
                "".join(f"Caller: {line}\nAgent: Yes\n" for line in lines)
            )
            async with Conversation(runtime, store=store) as conversation:
                for line in lines:
                    conversation.caller_said(line)
                    conversation.agent_said("Yes")
    wanted = {"calls": 2, "median_turn": TokenCounter().text("one two Yes") + 12, "long_call_turns": 3}
    wanted["assumed_answer"] = 0
    assert (await plan(f"{tmp_path} --json"))["measured"] == wanted
    assert (await plan(f"--store {tmp_path}/calls.db --json"))["measured"] == wanted


async def test_answers_are_assumed_where_only_the_caller_speaks(plan, tmp_path):
    (tmp_path / "a.txt").write_text("Caller: one\nCaller: one two three\nCaller: one two")
    found = await plan(f"{tmp_path} --json")
    assert (found["turn"], found["turns"]) == (TokenCounter().text("one two") + 12 + 30, 3)
    assert "30 assumed for the answer" in await plan(str(tmp_path))
    assert "assumed" not in await plan(f"{tmp_path} --turn 50")


@pytest.mark.parametrize("strategy", ["window", "summary"])
async def test_the_estimate_is_near_a_real_replay(strategy):
    answer = "That is a good question, and the front desk will know much more about it than I do."
    lines = [line for text in chatter(50) for line in (Line(True, text), Line(False, answer))]
    bill, sent, compactions = await compared(lines, strategy)
    assert bill.reply_tokens + bill.compaction_tokens == pytest.approx(sent, rel=0.25)
    assert bill.compactions == pytest.approx(compactions, abs=1)
