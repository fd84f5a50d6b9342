"""Connects to the user's LLM server, or starts the embedded one."""

import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from longcall.errors import LongcallError
from longcall.llm import embedded
from longcall.llm.client import LLM
from longcall.llm.faults import Names
from longcall.llm.limits import ASSUMED_WINDOW, Limits
from longcall.llm.probe import probe
from longcall.llm.tokens import TokenCounter, load_tokenizer
from longcall.threads import off_loop

if TYPE_CHECKING:
    from longcall.llm.endpoint import Endpoint

logger = logging.getLogger(__name__)

_FIRST = Names("")
_FALLBACK = Names("", "--fallback", "LONGCALL_FALLBACK_API_KEY")


@asynccontextmanager
async def connect(
    url: str | None,
    model: str | None,
    window: int | None,
    tokenizer: str | None = None,
    *,
    fallback: bool = False,
) -> AsyncIterator[LLM]:
    own, names, locate = url is None, _FALLBACK if fallback else _FIRST, None
    async with AsyncExitStack() as stack:
        if url is None:
            starting = embedded.embedded_server(
                model or embedded.DEFAULT_MODEL, window or embedded.DEFAULT_WINDOW
            )
            server = await stack.enter_async_context(starting)
            url, key, model, locate = server.url, server.key, None, server.locate
            tokenizer = tokenizer or (str(server.tokenizer) if server.tokenizer else None)
        else:
            key = api_key(url, names.variable)
        endpoint = await off_loop(_endpoint, url, replace(names, key=key), locate)
        await stack.enter_async_context(endpoint.client)
        facts = await probe(endpoint, model)
        windows = [each for each in (facts.window, window) if each]
        counter = await off_loop(_counter, tokenizer, facts.model if _is_openai(url) else None)
        limits = Limits(min(windows, default=ASSUMED_WINDOW), bool(windows), counter, on_this_machine=own)
        yield LLM(endpoint, facts, limits, embedded.LANES if own else 0)


def connect_fallback(url: str | None, model: str | None) -> AbstractAsyncContextManager[LLM | None]:
    if model and not url:
        raise LongcallError("--fallback-model has no server; add --fallback-url")
    return connect(url, model, None, fallback=True) if url else nullcontext()


def api_key(url: str, variable: str = _FIRST.variable) -> str:
    openais = os.environ.get("OPENAI_API_KEY") if _is_openai(url) else None
    key = (os.environ.get(variable, "").strip() or openais or "").strip() or "none"
    if not (key.isascii() and key.isprintable()):
        raise LongcallError(f"the LLM's key holds a character that no key has; set {variable} anew")
    return key


def _is_openai(url: str) -> bool:
    return url.startswith("https://api.openai.com/") or url == "https://api.openai.com"


def _endpoint(url: str, names: Names, locate: Callable[[], Awaitable[str]] | None) -> "Endpoint":
    import httpx2

    from longcall.llm.endpoint import Endpoint

    try:
        address = httpx2.URL(url.rstrip("/").removesuffix("/chat/completions"))
    except httpx2.InvalidURL:
        address = httpx2.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise LongcallError(f'{names.option}-url is "{url}"; write it like http://localhost:8000/v1')
    shown = str(address.copy_with(userinfo=b"", query=None)).rstrip("/")
    return Endpoint(address, replace(names, url=shown), is_openai=_is_openai(url), locate=locate)


def _counter(tokenizer: str | None, openai_model: str | None) -> TokenCounter:
    if tokenizer:
        return TokenCounter(load_tokenizer(tokenizer))
    if openai_model:
        import tiktoken

        try:
            return TokenCounter(load_tokenizer(f"tiktoken:{tiktoken.encoding_name_for_model(openai_model)}"))
        except (KeyError, LongcallError):
            logger.info("no tiktoken encoding for %s; estimating tokens", openai_model)
    return TokenCounter()
