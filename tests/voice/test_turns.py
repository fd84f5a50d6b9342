import asyncio
from unittest.mock import AsyncMock

import pytest
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import InputDTMFFrame

from longcall.languages import spoken_lines
from longcall.llm.client import ToolCall
from longcall.observations import Trouble, TurnTimed
from longcall_voice.stages.frames import TypedFrame, TypingFrame
from virtual_call import COUGH, Call, on_virtual_time

REPLY = "Our hall opens early every single day. Parking costs nothing there either. Many callers walk over instead."
PHONE = {"greeting": "What is your number?", "slots": {"phone": {"type": "phone"}}}


@on_virtual_time
async def test_the_reply_starts_from_its_first_phrase_and_plays_without_a_gap():
    async with Call(REPLY) as call:
        await call.say("When do you open?")
        paused = call.now
        await call.wait(8)
        # The pause, the transcript, the first token, three more words, and their speech.
        assert [round(start - paused, 1) for start in call.line.starts] == [0.7]
        assert call.turns == [("When do you open?", REPLY)]


@on_virtual_time
async def test_barge_in_stops_the_agent_and_the_history_holds_what_was_heard():
    async with Call(REPLY) as call:
        await call.say("When do you open?")
        await call.wait(2.3)
        assert call.speaking
        await call.say("Wait")
        assert not call.speaking
        await call.say("where are you?")
        await call.wait(8)
        assert call.turns == [
            ("When do you open?", "Our hall opens early every|"),
            ("Wait where are you?", REPLY),
        ]


@on_virtual_time
async def test_a_cough_or_a_backchannel_only_pauses_the_reply():
    async with Call(REPLY) as call:
        await call.say("When do you open?")
        for sound in (COUGH, "Mm-hm."):
            await call.wait(1.6)
            await call.say(sound)
            assert not call.speaking
        await call.wait(8)
        assert call.turns == [("When do you open?", REPLY)]
        assert len(call.llm.requests) == 1


@on_virtual_time
async def test_a_draft_is_neither_heard_nor_kept_when_the_caller_goes_on():
    async with Call(REPLY) as call:
        call.models.sounds_finished = False
        await call.say("I was wondering")
        await call.wait(0.9)
        assert len(call.llm.requests) == 1
        await call.say("where to park.")
        assert call.line.starts == []
        await call.wait(8)
        assert call.turns == [("I was wondering where to park.", REPLY)]


@on_virtual_time
async def test_a_pause_inside_a_number_is_waited_out_and_a_whole_one_is_answered_at_once():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.say("415 555")
        await call.wait(1.5)
        call.models.sounds_finished = False
        await call.say("0132")
        assert len(call.line.starts) == 1
        await call.wait(0.5)
        assert call.speaking
        assert call.conversation.slots == {"phone": "+14155550132"}


@on_virtual_time
async def test_a_yes_over_the_start_of_a_read_back_confirms_nothing():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.say("415 555 0132")
        await call.wait(1)
        await call.say("Yes that's correct")
        await call.wait(1)
        assert not call.conversation.form["phone"].confirmed


async def press(call, keys):
    for key in keys:
        await call.mouth.push_frame(InputDTMFFrame(KeypadEntry(key)))
        await call.wait(0.3)


@on_virtual_time
async def test_keypad_digits_are_a_turn():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await press(call, "4155550132#")
        await call.wait(9)
        assert call.conversation.slots == {"phone": "+14155550132"}
        assert not any(agent.endswith("|") or "catch" in agent for _, agent in call.turns)


@on_virtual_time
async def test_speech_with_no_words_is_asked_about():
    async with Call(REPLY) as call:
        await call.say(COUGH)
        await call.wait(4)
        assert call.turns == [("", "Sorry, I didn't catch that.")]


@on_virtual_time
async def test_a_minute_long_turn_is_transcribed_in_short_pieces_with_nothing_lost():
    words = " ".join(f"w{number}" for number in range(200))
    async with Call(REPLY) as call:
        await call.say(words)
        await call.wait(1)
        assert call.speaking
        assert call.turns[0][0] == words
        assert call.models.longest_transcribed <= 14


@on_virtual_time
async def test_the_goodbye_plays_out_before_the_agent_hangs_up():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.say("Thanks, bye.")
        await call.wait(0.6)
        assert call.speaking
        assert not call.running.done()
        await call.wait(5)
        assert call.running.done()
        assert not call.turns[-1][1].endswith("|")


def events_of(call, kind):
    found = []
    call.conversation.listeners.append(lambda event: isinstance(event, kind) and found.append(event))
    return found


@on_virtual_time
async def test_each_answer_reports_where_its_time_went():
    async with Call(REPLY) as call:
        timed = events_of(call, TurnTimed)
        await call.say("When do you open?")
        await call.wait(2)
        assert timed == [TurnTimed(96, 296, 596, 706, 706, by_llm=True)]


@on_virtual_time
async def test_a_silent_caller_is_asked_again_then_told_goodbye():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(80)
        assert [round(start) for start in call.line.starts] == [0, 11, 34, 67]
        assert call.turns[0][1].count("What is your number?") == 3
        assert call.conversation.ended == "hang_up"


@on_virtual_time
async def test_a_read_back_can_still_be_confirmed_after_a_silence():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.say("415 555 0132")
        await call.wait(26)
        assert "can't hear you" in call.turns[-1][1]
        await call.say("Yes.")
        await call.wait(1)
        assert call.conversation.form["phone"].confirmed


@on_virtual_time
async def test_a_caller_who_asks_for_a_moment_is_given_a_minute():
    async with Call("Of course.") as call:
        await call.say("Hold on, let me find my card.")
        await call.wait(55)
        assert len(call.line.starts) == 1


@on_virtual_time
async def test_a_noisy_line_is_not_asked_about_for_ever():
    async with Call(REPLY, call={"silence_seconds": 3, "silence_prompts": 0}) as call:
        for _ in range(10):
            await call.say(COUGH)
            await call.wait(2.5)
        assert call.turns[0][1].count("catch") == 3
        assert call.conversation.ended == "hang_up"


@on_virtual_time
async def test_a_call_ends_at_its_limit_even_while_the_caller_talks():
    async with Call(REPLY, call={"max_minutes": 0.1}) as call:
        await call.say("and " * 50)
        assert call.running.done()
        assert call.turns[-1][1].endswith("Goodbye.")


@on_virtual_time
async def test_a_turn_with_no_pause_is_answered_after_five_minutes():
    async with Call("I see.") as call:
        await call.say("more " * 1012)
        assert [round(start) for start in call.line.starts] == [301]


@on_virtual_time
async def test_a_failure_of_whisper_costs_one_turn():
    async with Call(REPLY) as call:
        troubles, transcribe = events_of(call, Trouble), call.models.transcribe
        call.models.transcribe = AsyncMock(side_effect=RuntimeError)
        await call.say("When do you open?")
        await call.wait(3)
        call.models.transcribe = transcribe
        await call.say("When do you open?")
        await call.wait(8)
        assert call.turns == [("", "Sorry, I didn't catch that."), ("When do you open?", REPLY)]
        assert troubles == [Trouble("speech_to_text")]


@on_virtual_time
async def test_a_read_back_that_piper_failed_to_say_is_not_taken_as_heard():
    async with Call(REPLY, **PHONE) as call:
        troubles, speak = events_of(call, Trouble), call.models.speak

        async def fails_on_digits(text, *rest, **keys):
            if any(map(str.isdigit, text)):
                raise RuntimeError
            return await speak(text, *rest, **keys)

        call.models.speak = fails_on_digits
        await call.wait(2)
        await call.say("415 555 0132")
        await call.wait(5)
        assert "trouble" in call.turns[-1][1]
        await call.say("Yes.")
        await call.wait(1)
        assert not call.conversation.form["phone"].confirmed
        assert troubles[0] == Trouble("text_to_speech")


def slow_store(call):
    call.conversation.stored = lambda: asyncio.sleep(1)


@on_virtual_time
async def test_an_answer_over_the_last_syllables_is_not_taken_for_silence():
    long_reply = f"{REPLY} {REPLY} {REPLY}"
    async with Call(long_reply, greeting="Hello, how can I help you?") as call:
        await call.wait(1.5)
        await call.say("When do you open?")
        await call.wait(20)
        assert call.turns == [("", "Hello, how can I help you?"), ("When do you open?", long_reply)]


@on_virtual_time
async def test_a_noise_between_keys_is_not_asked_about():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await press(call, "415")
        await call.say(COUGH)
        await call.wait(1.5)
        assert len(call.line.starts) == 1
        await press(call, "5550132")
        assert call.conversation.slots == {"phone": "+14155550132"}


@on_virtual_time
async def test_the_limit_ends_a_call_whose_reply_is_waiting_for_the_store():
    async with Call(REPLY, call={"max_minutes": 0.035}) as call:
        slow_store(call)
        await call.say("When do you open?")
        await call.wait(15)
        assert call.running.done()
        assert call.turns[-1][1].endswith("Goodbye.")


@on_virtual_time
async def test_a_caller_who_speaks_while_their_keys_are_being_stored_is_not_talked_over():
    async with Call(REPLY, **PHONE) as call:
        slow_store(call)
        await call.wait(2)
        await press(call, "415")
        await call.wait(3)
        await call.say("Sorry I have pressed the wrong")
        assert not call.speaking


@pytest.mark.parametrize("words", ["Thank you.", "Okay, thanks.", "Great, thank you very much, bye."])
@on_virtual_time
async def test_thanks_over_the_last_words_do_not_call_off_a_transfer(words):
    async with Call(REPLY, transfer="+14155550100") as call:
        await call.say("Let me speak to a human.")
        await call.wait(1)
        assert call.speaking
        await call.say(words)
        await call.wait(8)
        assert call.conversation.ended == "transfer"


@on_virtual_time
async def test_no_turn_is_taken_once_the_last_words_have_been_heard():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.say("Thanks, bye.")
        await call.wait(0.6)
        while call.line.plays_until - call.now > 0.19 or not call.speaking:
            await call.wait(0.02)
        await call.mouth.push_frame(TypedFrame("415 555 0132"))
        await call.wait(3)
        assert (call.conversation.ended, call.conversation.slots) == ("hang_up", {})


@on_virtual_time
async def test_a_turn_ends_when_smart_turn_fails():
    async with Call(REPLY) as call:
        call.models.analyze_end_of_turn = AsyncMock(side_effect=RuntimeError)
        await call.say("When do you open?")
        await call.wait(8)
        assert call.turns == [("When do you open?", REPLY)]


@on_virtual_time
async def test_a_hung_whisper_costs_one_turn():
    async with Call(REPLY) as call:
        call.models.transcribe = lambda *_: asyncio.Event().wait()
        await call.say("When do you open?")
        paused = call.now
        await call.wait(34)
        assert [round(start - paused) for start in call.line.starts][:5] == [5, 10, 15, 20, 25]
        assert call.turns == [("", "Sorry, I didn't catch that.")]


@on_virtual_time
async def test_a_read_back_is_confirmed_by_a_yes_that_whisper_was_slow_over():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.say("415 555 0132")
        await call.wait(9)
        call.models.transcribe, said = lambda *_: asyncio.sleep(7, "Yes."), len(call.line.starts)
        await call.say("Yes.")
        await call.wait(6)
        assert len(call.line.starts) == said + 1
        await call.wait(8)
        assert len(call.line.starts) == said + 2
        assert call.conversation.form["phone"].confirmed


@on_virtual_time
async def test_while_piper_hangs_the_caller_hears_fixed_lines():
    async with Call(REPLY) as call:
        lines, speak = spoken_lines(call.agent), call.models.speak
        call.models.is_fixed = lambda text: bool(text) and text in f"{lines['holding']} {lines['trouble']}"

        async def hangs(text, *rest, **keys):
            return await (
                speak(text, *rest, **keys) if call.models.is_fixed(text) else asyncio.Event().wait()
            )

        call.models.speak = hangs
        await call.say("When do you open?")
        paused = call.now
        await call.wait(38)
        assert [round(start - paused) for start in call.line.starts] == [6, 11, 16, 21, 26, 31]
        assert call.turns == [("When do you open?", lines["trouble"])]


@on_virtual_time
async def test_keys_that_the_caller_gave_up_on_do_not_cut_off_the_answer_to_their_words():
    async with Call(REPLY, **PHONE) as call:
        await call.wait(2)
        await call.mouth.push_frame(InputDTMFFrame(KeypadEntry("4")))
        await call.say("When do you open?")
        await call.wait(9)
        assert [caller for caller, _ in call.turns] == ["", "When do you open?"]
        assert call.turns[1][1].startswith(REPLY)


@on_virtual_time
async def test_a_click_before_the_words_is_not_answered():
    async with Call(REPLY) as call:
        call.models.words.append(COUGH)
        await call._send(1, 0.12)
        await call.wait(1)
        await call.say("When do you open?")
        assert call.line.starts == []
        await call.wait(8)
        assert call.turns == [("When do you open?", REPLY)]


@pytest.mark.parametrize("pause", [0, 0.2, 0.6], ids=["speaking", "being transcribed", "drafted"])
@pytest.mark.parametrize("words", ["I am also calling about", " ".join(f"w{n}" for n in range(48))])
@on_virtual_time
async def test_the_words_before_a_hang_up_are_kept(words, pause):
    async with Call(REPLY) as call:
        call.models.sounds_finished = False
        await call.say("When do you open?")
        await call.wait(9)
        await call.say(words)
        await call.wait(pause)
        assert len(call.turns) == 1
    assert call.turns == [("When do you open?", REPLY), (words, "")]


@on_virtual_time
async def test_a_hung_whisper_holds_up_no_hang_up_and_the_words_up_to_the_last_pause_are_kept():
    async with Call(REPLY) as call:
        call.models.sounds_finished = False
        await call.say("I was wondering")
        await call.wait(0.6)
        call.models.transcribe = lambda *_: asyncio.Event().wait()
        await call.say("where to")
        left = call.now
    assert call.now - left < 2.5
    assert call.turns == [("I was wondering", "")]


@on_virtual_time
async def test_a_yes_cut_off_by_a_hang_up_agrees_to_nothing():
    ran = []
    order = {"when": "order", "run": lambda: ran.append(1)}
    async with Call(REPLY, actions={"order": order}) as call:
        await call.say("I'd like to order.")
        await call.wait(6)
        assert call.turns[-1][1].endswith("Shall I go ahead?")
        await call.say("Yes.")
    assert (call.turns[-1], ran) == (("Yes.", ""), [])


@pytest.mark.parametrize("keyed", [False, True])
@on_virtual_time
async def test_a_sensitive_value_cut_off_by_a_hang_up_is_masked(keyed):
    pin = {"type": "digits", "length": 6, "sensitive": True}
    async with Call(REPLY, greeting="What is your PIN?", slots={"pin": pin}) as call:
        await call.wait(2)
        await (press(call, "7391") if keyed else call.say("It is 7391"))
    assert "[redacted]" in call.turns[-1][0]
    assert "7391" not in repr(call.conversation.events)


@on_virtual_time
async def test_a_hang_up_repeats_no_turn_and_keeps_no_backchannel():
    async with Call(REPLY) as call:
        await call.say("When do you open?")
        await call.wait(2.3)
        await call.say("Mm-hm.")
    assert [caller for caller, _ in call.turns] == ["When do you open?"]


@pytest.mark.parametrize(
    ("words", "seconds", "runs"),
    [
        ("Wait.", 3.5, 0),
        ("No wait please do not do that after all.", 1.5, 0),
        (COUGH, 3.5, 1),
        (f"{COUGH} " * 6, 1.5, 1),
    ],
)
@on_virtual_time
async def test_a_tool_that_waits_for_the_store_does_not_run_after_a_barge_in(words, seconds, runs):
    rung = []

    async def ring_bell():
        rung.append(True)

    async def asks_for_the_tool(request, outcome):
        del call.llm.stream
        outcome.tool_calls[0] = ToolCall("1", "ring_bell", "{}")
        yield ""

    async with Call(REPLY, tools=[ring_bell]) as call:
        call.llm.stream = asks_for_the_tool
        call.conversation._ledger.may_act = lambda: asyncio.sleep(seconds, True)
        await call.say("Could you ring the bell?")
        await call.wait(1)
        await call.say(words)
        await call.wait(12)
        [ran] = [ran for turn in call.conversation.history.turns for ran in turn.tools]
        assert (len(rung), "interrupted" in ran.result) == (runs, not runs)
        assert call.turns[-1][1].endswith(REPLY)


@on_virtual_time
async def test_a_caller_who_types_is_not_prompted_until_a_minute_after_their_last_key():
    async with Call(REPLY) as call:
        for _ in range(20):
            await call.wait(5)
            await call.mouth.push_frame(TypingFrame())
        await call.wait(59)
        assert call.line.starts == []
        await call.wait(5)
        assert call.turns == [("", "Sorry, I can't hear you.")]


@on_virtual_time
async def test_a_typed_turn_gives_time_for_the_next_and_a_spoken_one_ends_that():
    async with Call("I see.") as call:
        await call.mouth.push_frame(TypedFrame("Hello there."))
        await call.wait(55)
        await call.say("Hello again.")
        await call.wait(15)
        assert [agent for _, agent in call.turns] == ["I see.", "I see. Sorry, I can't hear you."]
