import json
from datetime import date

import pytest

from longcall import LongcallError
from longcall.replay.steps import Expectation, Interruption, Line, ToolUse, Transcript
from longcall.replay.transcript import read_transcripts
from longcall.replay.writing import write_transcript

SAID = "Hello, can I come at 10:30"
CLEAN = (Line(True, SAID), Line(False, "Go on."))
MESSAGES = [{"role": "user", "content": SAID}, {"role": "assistant", "content": "Go on."}]
PARTS = [{"type": "text", "text": "Hello,"}, {"type": "input_text", "text": "can I come at 10:30"}]


@pytest.fixture
def read(tmp_path):
    def reading(name, saved, **keys):
        (path := tmp_path / name).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return read_transcripts(path, **keys)

    return reading


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.txt", f"\ufeffCaller: {SAID}\r\nAgent: Go on."),
        (
            "a.txt",
            "Monday's call\n=====\n\n# a comment\nUSER : Hello, can I\n  come at\n10:30\n\nBOT:Go on.\n",
        ),
        (
            "a.txt",
            f"Call transcript\nDate: 2027-01-04\n\ncustomer: {SAID}\nassistant: Go on.\n-- End of call --",
        ),
        ("a.txt", f"[00:01] Caller: {SAID}\n[00:12.5] Agent: Go on."),
        ("a.txt", f"2027-01-04T10:00:01Z - Caller: {SAID}\n[1/4/27, 10:00:09 AM] Agent: Go on."),
        ("a.txt", f"Caller (0:01): {SAID}\nSam (Agent) [0:09]: [00:09] Go on."),
        ("a.txt", f"Caller  0:01\n{SAID}\n\nAgent  0:09\nGo on."),
        ("a.txt", f"0:01\nCaller:\n{SAID}\n0:09\nAgent:\nGo on."),
        ("a.txt", f"- **Caller:** {SAID}\n- **Agent**: Go on."),
        ("a.txt", f"[Caller] {SAID}\n🤖 Agent: Go on."),
        ("a.txt", f"Caller - {SAID}\nAgent\tGo on."),
        ("a.txt", f"Caller: {SAID}\n\x1b[32mAgent: Go on.\x1b[0m"),
        ("a.txt", f"@speaker Dr. Lee = agent\nCaller: {SAID}\nSystem: Connected.\nDr. Lee: Go on."),
        ("a.txt", f"[Caller] 10:00:01\n{SAID}\n\n[Agent] 10:00:09\nGo on."),
        ("a.txt", f"Caller\n0:01\n{SAID}\nAgent\n0:09\nGo on."),
        ("a.txt", f"Chat Origin: Sales\n( 1s ) Caller: {SAID}\n( 1m 5s ) Agent: Go on."),
        (
            "a.txt",
            f"Call ID: 7\nQueue: Sales\nAgent: Sam Reed\n(10:00:01) Caller: {SAID}\n"
            "(10:00:05) *** Sam Reed joined the chat ***\n(10:00:09) Agent: Go on.\n-----\nCall ended at 10:01 AM",
        ),
        (
            "a.txt",
            f"SUMMARY KEYWORDS\ncome, go\n\nSPEAKERS\nCaller, Agent\n\nCaller  00:01\n{SAID}\n\nPage 1 of 2\n\n"
            "Agent  00:09\nGo on.\n\nTranscribed by https://example.com",
        ),
        (
            "a.srt",
            "1\r\n00:00:01,000 --> 00:00:02,000\r\nCaller: Hello, can I come at\r\n\r\n"
            "2\r\n00:00:02,000 --> 00:00:03,000\r\n10:30\r\n\r\n"
            "3\r\n00:00:09,000 --> 00:00:10,000\r\nAgent: <i>Go on.</i>",
        ),
        (
            "a.vtt",
            f"WEBVTT\nKind: captions\n\na/1-0\n00:01.000 --> 00:04.000 align:start\n<v Caller>{SAID}</v>\n\n"
            "NOTE Agent: late\nagain\n\na/2-0\n00:09.000 --> 00:10.000\n<v.loud Agent>Go&nbsp;on.",
        ),
        ("a.txt", "0:01 --> 0:04\nCaller: Hello, can I come at\n10:30\n0:09 --> 0:10\nAgent: Go on."),
        ("a.json", json.dumps([MESSAGES[0], {"role": "developer", "content": "Be brief."}, MESSAGES[1]])),
        (
            "a.json",
            json.dumps(
                {
                    "segments": [
                        {"ParticipantId": each["role"], "Content": each["content"]} for each in MESSAGES
                    ]
                }
            ),
        ),
        ("a.csv", f"Participant;Participant Type;Transcript Text\nDana;Customer;{SAID}\nSam;Agent;Go on."),
        ("a.json", json.dumps([{"role": "system", "content": "Be brief."}, *MESSAGES], indent=1)),
        ("a.json", json.dumps({"model": "m", "messages": [{"role": "User", "content": PARTS}, MESSAGES[1]]})),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, MESSAGES))),
        ("a.csv", f'\ufeffTime,Speaker,Text\r\n0:01,Caller,"{SAID}"\r\n,,\r\n0:09,Agent,Go on.\r\n'),
        ("a.CSV", 'sep=;\nExport;;\nMessage;Role;\n"Hello,\ncan I come at 10:30";user;\nGo on.;bot;'),
        ("a.csv", f'Caller,"{SAID}"\nAgent,Go on.'),
        ("a.tsv", f"Customer\tAgent\n{SAID}\tGo on."),
    ],
)
def test_files_as_people_save_them_read_the_same(read, name, saved):
    assert read(name, saved) == [Transcript(CLEAN)]


@pytest.mark.parametrize(
    "rest",
    [
        "#4512 please",
        "is this: 415",
        "agent was kind",
        "at 10:30",
        "Tuesday 10:30",
        "(415) 555",
        "Call ended",
        "Sam left the call",
    ],
)
def test_a_wrapped_line_stays_in_its_turn(read, rest):
    assert read("a.txt", f"Caller: My order\n{rest}")[0].steps == (Line(True, f"My order {rest}"),)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ("Caller: 9:00 please\nAgent: 9:30 is free", ["9:00 please", "9:30 is free"]),
        ("Caller: 0:01 Hi\nAgent: 0:02 When?\nCaller: 0:03 9:00", ["Hi", "When?", "9:00"]),
        ("Caller:\n9:00\nAgent:\n9:30\nCaller:\n9:45", ["9:00", "9:30", "9:45"]),
        (
            "Call 7\nAgent: Good morning\n[0:01] Caller: Hi\n[0:02] Agent: Yes?",
            ["Good morning", "Hi", "Yes?"],
        ),
        ("0:01 --> 0:02\nCaller: Room\n4\n0:03 --> 0:04\nAgent: Yes", ["Room 4", "Yes"]),
        ("Caller: Hi\nDeveloper: Be brief.", ["Hi"]),
    ],
)
def test_words_are_told_from_what_an_export_adds(read, saved, words):
    assert [line.text for line in read("a.txt", saved)[0].steps] == words


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ("Nurse: Go on.", "--speaker"),
        ("nurse: Go on.", "--speaker"),
        ("[00:12] Speaker 2: Go on.", "--speaker"),
        ("Agnet: Go on.", "either side"),
        ("System: Go on.", "either side"),
        ("Agent Go on.", "no colon"),
        ("{10h02} Agent: Go on.", "mid-line"),
        ("[00:12] Go on.", "no speaker"),
        ("@expcet slot day = 1", 'did you mean "expect"'),
        ('@expect sais "hi"', 'did you mean "says"'),
        ("@expect never says anything rude", "is not written like"),
        ('@expect says "?"', "holds no word"),
        ("Expect: slot day = 1", "begin it with @"),
        ("  expect no slot day", "begin it with @"),
        ('@expect says "hi"\nAgent: Hi.', "live reply"),
        ("@interrupt\nAgent: Hi.", "nothing to interrupt"),
        ("@keys abc", "keypad"),
        ("@clip lost.wav", "no clip"),
        ("@today 01/04/2027", "2027-01-04"),
        ("caf\udce9", "save it as UTF-8"),
    ],
)
def test_a_line_that_could_be_misread_is_named(read, second, complaint):
    with pytest.raises(LongcallError, match=rf"a\.txt, line 2: .*{complaint}"):
        read("a.txt", f"Caller: Hello.\n{second}".encode(errors="surrogateescape"))


@pytest.mark.parametrize(
    ("name", "saved", "complaint"),
    [
        ("a.txt", "just some words", "no turn"),
        ("a.txt", "Caller: It is 575 Lincoln Avenue\n# 305C", "line 2.*comment or a number"),
        ("a.txt", "[0:01] Caller: Hi.\n[0:02] Agent: Hi.\nSam 0:09: Hi.", "line 3.*either side"),
        ("a.txt", "Nurse: Morning.\nCaller: Hello.", "line 1"),
        ("a.txt", "Caller: I told the\nagent: no way.\nAgent: Oh.", "line 2.*could begin a turn"),
        ("a.txt", "Caller: Hi.\n" * 200_001, "limit of 200,000"),
        ("a.txt", "Caller 0:01\nhello\nSam 0:09\nhi", "line 3.*either side"),
        ("a.jsonl", '{"role": "user", "content": "Hi"}\n{"role": "user", content}', "line 2.*not JSON"),
        ("a.json", '[{"role": "user", "content": [{"type": "input_audio"}]}]', "item 1.*holds no text"),
        ("a.json", '[{"role": "user", "words": "Hi"}]', 'no "content"'),
        (
            "a.json",
            '{"messages": [\n{"role": "user", "content": [{"text": "}\\"{"}]},\n\n{\n"role": "user"}]}',
            "line 4, item 2",
        ),
        ("a.jsonl", '[{"role": "user", "content": "Hi"}]\n[7]', "line 2, item 1"),
        ("a.vtt", "WEBVTT\n\nNOTE a\nb\n\n1\n00:01.000 --> 00:02.000\n<v Sam Reed>Hi.", "line 8.*Sam Reed"),
        ("a.txt", "Call 7\nSam 0:00\nhi\nCaller 0:01\nhi\nAgent 0:09\nhi", "line 2.*either side"),
        ("a.json", "[" * 200_000, "too deep"),
        ("a.csv", "speaker,text\nCaller,Hello, there", "line 2.*put quotes"),
        ("a.csv", 'speaker,text\nCaller,"Hello\nAgent,Hi', "line 2.*quotes are wrong"),
        ("a.csv", "speaker,text\nCaller,4.15556E+09", "line 2.*spreadsheet"),
        ("a.csv", "speaker,text\nCaller,Hi\n,Go on.", "line 3.*no speaker"),
        ("a.csv", "time,speaker,text\n0:09,Caller,c\n0:05,Agent,b\n0:01,Caller,a", "oldest first"),
    ],
    ids=lambda each: each[:24],
)
def test_a_file_that_could_be_misread_is_refused(read, name, saved, complaint):
    with pytest.raises(LongcallError, match=complaint):
        read(name, saved)


def test_a_tool_call_is_joined_to_its_result(read):
    calls = [{"id": each, "function": {"name": "get", "arguments": '{"n": 1}'}} for each in "ab"]
    results = [{"role": "tool", "tool_call_id": each, "content": each.upper()} for each in "ba"]
    saved = [MESSAGES[0], {"role": "assistant", "content": None, "tool_calls": calls}, *results, MESSAGES[1]]
    used = (ToolUse(each, "get", '{"n": 1}', each.upper()) for each in "ab")
    assert read("a.json", json.dumps(saved))[0].steps == (CLEAN[0], *used, CLEAN[1])


def test_the_calls_in_one_file_are_kept_apart(read):
    assert read("a.jsonl", f"{json.dumps({'messages': MESSAGES})}\n" * 2) == [Transcript(CLEAN)] * 2
    rows = [json.dumps({"call_id": call, **message}) for message in MESSAGES for call in "xy"]
    assert read("a.jsonl", "\n".join(rows)) == [Transcript(CLEAN)] * 2
    first, second = read(
        "a.csv", "call_id,role,text\nx,user,A\ny,Nurse,B\nx,bot,C", speakers={"nurse": "agent"}
    )
    assert (first.steps, second.steps) == ((Line(True, "A"), Line(False, "C")), (Line(False, "B"),))
    assert second.name.endswith("a.csv#2")


def test_what_is_written_reads_back_the_same(read):
    steps = (
        Line(True, "Agent: no. @expect no llm"),
        Interruption('the "big" one'),
        Expectation("says", phrases=("it's", 'a "b" or c')),
        Expectation("slot", "name", "O'Neil, Jr."),
        Expectation("slot", "extras", ["milk", "ice"]),
        Line(True, "0132", keypad=True),
        Line(False, "Thank you."),
        Interruption(),
        Expectation("ran", "book", 2),
        Expectation("prompt under", value=2000),
    )
    transcript = Transcript(steps, date(2027, 1, 4), "+14155550132")
    assert read("a.txt", write_transcript(transcript, "A call\nCaller: no")) == [transcript]
