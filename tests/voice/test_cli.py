import asyncio
import json
import os
import socket
import sys
from pathlib import Path

import pytest

from longcall_voice.cli.arguments import COMMANDS

LONGCALL = Path(sys.executable).with_name("longcall")


@pytest.fixture
def longcall(tmp_path):
    (tmp_path / "agent.toml").write_text(
        'instructions = "Answer."\n[slots.day]\ntype = "date"\nrequired = false\n'
    )
    (tmp_path / "call.txt").write_text("Caller: Can we do tomorrow?\nAgent: Yes.\nCaller: Where do I park?\n")
    (tmp_path / "wrong.toml").write_text("instructions = 3")

    async def run(*arguments, typed=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        env = os.environ | {"TWILIO_AUTH_TOKEN": "test-token", "LONGCALL_CACHE": str(tmp_path / "cache")}
        process = await asyncio.create_subprocess_exec(
            LONGCALL, *map(str, arguments), cwd=tmp_path, env=env, **pipes
        )
        out, errors = await process.communicate(typed.encode())
        return process.returncode, out.decode(), errors.decode()

    return run


async def test_replay_prints_a_line_of_json_for_each_transcript(longcall, server):
    options = ["--json", "--today", "2027-01-04", "--llm-url", server.url]
    status, out, errors = await longcall("replay", "agent.toml", "call.txt", "./call.txt", *options)
    first, second = map(json.loads, out.splitlines())
    assert (status, errors) == (0, "")
    assert (first["transcript"], second["transcript"]) == ("call.txt", "./call.txt")
    assert (first["slots"], first["summary"], first["compactions"]) == ({"day": "2027-01-05"}, "", 0)
    assert first["turns"][1]["prompt_tokens"] > 0


async def test_a_caller_s_words_are_printed_whatever_the_locale(longcall, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "call.txt").write_text("Caller: Is Zoë in?\nAgent: Yes.", encoding="utf-8")
    status, out, _ = await longcall("replay", "agent.toml", "call.txt")
    assert (status, "Is Zoë in?" in out) == (0, True)


async def test_chat_answers_each_line_and_shows_no_control_code(longcall, server):
    server.respond = lambda _: "Round the back.\x1b[2J\x9b"
    status, out, _ = await longcall("chat", "agent.toml", "--llm-url", server.url, typed="Where?\n\nSorry?\n")
    assert status == 0
    assert out.count("Round the back.") == 2
    assert not {"\x1b", "\x9b"} & set(out)


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("chat wrong.toml", "wrong.toml: instructions is 3"),
        ("replay agent.toml lost.txt", "cannot read lost.txt"),
        ("replay agent.toml call.txt --today friday", "2027-01-04"),
        ("replay agent.toml call.txt --llm-model lost.gguf", "no model file"),
        ("replay agent.toml call.txt --llm-url http://127.0.0.1:{closed}/v1", "cannot be reached"),
        ("serve agent.toml --port {busy}", "choose another --port"),
        ("serve agent.toml --port 0 --llm-url {llm} --whisper ./lost", "no model file"),
        ("dial http://127.0.0.1:{closed} call.txt", "cannot read the clip"),
    ],
)
async def test_bad_input_gives_one_line_and_a_failing_status(longcall, server, command, complaint):
    with socket.create_server(("127.0.0.1", 0)) as busy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        filled = command.format(busy=busy.getsockname()[1], closed=closed.getsockname()[1], llm=server.url)
        status, _, errors = await longcall(*filled.split())
    assert status != 0
    assert errors.count("\n") == 1
    assert complaint in errors


@pytest.mark.parametrize("command", COMMANDS)
async def test_help_is_quiet_and_loads_no_heavy_library(longcall, monkeypatch, command):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    status, out, errors = await longcall(command, "--help")
    imported = {line.rpartition("|")[2].strip() for line in errors.splitlines()}
    assert (status, out.split()[:3]) == (0, ["usage:", "longcall", command])
    assert all(line.startswith("import time:") for line in errors.splitlines())
    assert "argparse" in imported
    assert not imported & {"pipecat", "numpy", "openai", "fastapi", "sqlalchemy"}
