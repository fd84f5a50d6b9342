"""The `longcall` command. Each subcommand is a module with `add_options(command)` and `run(options)`."""

import asyncio
import logging
import os
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from io import TextIOWrapper

from longcall.errors import LongcallError
from longcall_voice.cli.arguments import parse


def main() -> None:
    # NumPy's idle threads would spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The locale's encoding may lack a letter of a caller's name.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    options = parse(sys.argv[1:])
    _set_up_logs(verbose=options.verbose)
    try:
        asyncio.run(_run(options))
    except LongcallError as error:
        sys.exit(f"longcall: {' '.join(str(error).split())}")
    except KeyboardInterrupt:
        sys.exit(130)
    except asyncio.CancelledError:
        sys.exit(0 if options.command == "serve" else 143)
    except BrokenPipeError:
        os._exit(141)


async def _run(options: Namespace) -> None:
    task = asyncio.current_task()
    assert task is not None
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await options.run(options)


def _set_up_logs(*, verbose: bool) -> None:
    from loguru import logger

    logging.basicConfig(format="%(levelname)s %(message)s")
    for package in ("longcall", "longcall_voice"):
        logging.getLogger(package).setLevel(logging.INFO if verbose else logging.WARNING)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    logger.remove()
    # `diagnose` would print the values of variables, callers' words among them.
    logger.add(
        sys.stderr, level="WARNING" if verbose else "ERROR", format="{level} {message}", diagnose=False
    )
