"""`longcall serve`."""

import os
import secrets
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from urllib.parse import quote, urlsplit

from longcall.agent import Agent
from longcall.errors import LongcallError
from longcall_voice.cli.arguments import add_agent, add_llm, open_runtime, url, whole
from longcall_voice.cli.calls import add_store, open_store
from longcall_voice.cli.speech import add_speech, open_speech
from longcall_voice.server.console.options import add_browser, ice_settings


def add_options(command: ArgumentParser) -> None:
    add_agent(command)
    add_llm(command)
    add_speech(command)
    add = command.add_argument
    add("--host", default="127.0.0.1", help="(%(default)s)")
    add("--port", type=int, default=8000, help="(%(default)s)")
    add("--public-url", metavar="URL", type=_public_url, help="the address that Twilio is given")
    add("--max-calls", metavar="N", type=whole(1, 10**6, "10"), help="calls at once (5 for each core)")
    add(
        "--drain-seconds",
        metavar="N",
        type=whole(0, 10**6, "600"),
        default=600,
        help="how long calls may go on after SIGTERM, before they are handed over (%(default)s)",
    )
    add_browser(command)
    add_store(command)


async def run(options: Namespace) -> None:
    agent = Agent.load(options.agent)
    given_auth, account_sid, given_token = (
        os.environ.get(name, "").strip()
        for name in ("TWILIO_AUTH_TOKEN", "TWILIO_ACCOUNT_SID", "LONGCALL_TOKEN")
    )
    if not (given_token.isascii() and given_token.isprintable()):
        raise LongcallError(
            "LONGCALL_TOKEN cannot be sent in a header; use only ASCII letters, digits and signs"
        )
    if account_sid and not account_sid.startswith("AC"):
        raise LongcallError("TWILIO_ACCOUNT_SID does not begin with AC; copy the Account SID, or unset it")
    ice = ice_settings(options)
    auth_token, token = given_auth or secrets.token_hex(16), given_token or secrets.token_urlsafe(24)

    from longcall_voice.server.app import make_app
    from longcall_voice.server.logs import log_as_json
    from longcall_voice.server.serving import listening, loaded, until_drained
    from longcall_voice.server.switchboard import Switchboard

    log_as_json(verbose=options.verbose)
    async with open_store(options) as store:
        switchboard = Switchboard(store, max_calls=options.max_calls)
        app = make_app(
            switchboard, auth_token, options.public_url, account_sid=account_sid, token=token, ice=ice
        )
        async with (
            listening(app, options.host, options.port) as port,
            loaded(switchboard, open_runtime(agent, options), partial(open_speech, options=options)),
        ):
            host = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(options.host, options.host)
            local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            address = options.public_url or local
            lines = [f"Ready. Twilio's voice webhook is {address}/twilio/voice"]
            if given_token:
                lines += [f"The console is at {local}/"]
            else:
                lines += [f"The console is at {local}/#token={quote(token)}"]
                lines += [
                    "LONGCALL_TOKEN is not set, so one was made up for this run:",
                    f"  LONGCALL_TOKEN={token}",
                ]
            if not given_auth:
                lines += ["TWILIO_AUTH_TOKEN is not set, so Twilio cannot ring. To ring it yourself:"]
                lines += [f"  TWILIO_AUTH_TOKEN={auth_token} longcall dial {address} CLIP.wav"]
            print(*lines, sep="\n", flush=True)
            await until_drained(switchboard, options.drain_seconds)


def _public_url(text: str) -> str:
    """The webhook's own address, as Twilio's console shows it, stands for the server's."""
    parts = urlsplit(url(text))
    if not parts.hostname or parts.query or parts.fragment:
        raise ArgumentTypeError(f'"{text}" is not an address like https://agent.example.com')
    return text.rstrip("/").removesuffix("/twilio/voice")
