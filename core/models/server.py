"""A model behind an OpenAI-compatible server: vLLM, llama.cpp, DashScope, OpenAI."""

import asyncio
import json
import os
import random
import re
import time
import urllib.request
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import aiohttp
from yarl import URL

from core.errors import RegradeError
from core.media import MediaStore
from core.models import chat, hub
from core.models.base import Request
from core.models.pacing import Pacer, retry_after
from core.models.settings import DEFAULT_KEY_VARIABLE, ModelSettings
from core.records import Call

LONGEST_BACKOFF = 30.0
LONGEST_PAUSE = 600.0
"""A server that asks for a longer one stops the run, which can be resumed later."""
OUTAGE_CALLS = 20
"""So many calls in a row that cannot connect stop the run."""
SHORTEST_HIDDEN_KEY = 8
"""A shorter key, such as "x", is a placeholder: hiding it would mangle replies."""

_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such) model|not a valid model|pinned to"
    r"|\bmodel\b.{0,200}?\b(not found|not exist)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"(invalid|incorrect).api.key|api.key.(is )?(not valid|invalid)", re.I)
_REFUSALS = {
    "max_tokens": re.compile("max_completion_tokens"),
    "temperature": re.compile(r"unsupported.*temperature|temperature.*(not |un)support", re.I),
    "seed": re.compile(r"\bseed\b"),
    "response_format": re.compile(r"response.format|json.schema|json.object|guided|grammar", re.I),
}
"""Request fields that some servers refuse, and how their errors say so."""


class _TryFailedError(Exception):
    def __init__(self, message: str, *, again: bool, connected: bool = True) -> None:
        super().__init__(message)
        self.again = again
        self.connected = connected


class ServerModel:
    """The key lives only in this object and in the header of its requests."""

    def __init__(
        self, spec: str, name: str, base_url: str, media: MediaStore, settings: ModelSettings
    ) -> None:
        self.spec = spec
        self._name = name
        self._settings = settings
        self._url = _endpoint(base_url)
        self._where = str(self._url.with_user(None).with_query(None))
        self._key = read_key(settings)
        self._image_part = lru_cache(32)(partial(chat.image_part, media))
        self._pacer = Pacer(settings.requests_per_minute)
        self._session: aiohttp.ClientSession | None = None
        self._refused: set[str] = set()
        self._reached = False
        self._answered = False
        self._unreached_calls = 0

    async def complete(self, request: Request) -> Call:
        settings = self._settings
        for tries in range(1, settings.retries + 2):
            try:
                return await self._try(request)
            except _TryFailedError as error:
                failure = error
            if not failure.again or tries > settings.retries:
                break
            wait = min(LONGEST_BACKOFF, settings.backoff * 2 ** min(tries - 1, 20))
            await asyncio.sleep(wait * random.uniform(0.5, 1))
        message = self._hide_key(str(failure))[:400]
        if not failure.connected:
            self._unreached_calls += 1
            if not self._reached or self._unreached_calls >= OUTAGE_CALLS:
                raise RegradeError(
                    f"{self._where} cannot be reached: {message}. Start the server or check "
                    "--base-url, then run the same command."
                )
        return request.call(error=message + (f" (tried {tries} times)" if tries > 1 else ""))

    async def aclose(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    async def _try(self, request: Request) -> Call:
        """One try, sent again at once without any optional field that the server refuses."""
        while True:
            body = self._body(request)
            await self._pacer.turn()
            start = time.perf_counter()
            status, headers, data = await self._post(body)
            if status == 200:
                return self._call(request, data, time.perf_counter() - start)
            said = self._hide_key(chat.error_text(data))[:300]
            if status not in (400, 422) or not self._adapt(body, said):
                raise self._failure(status, headers, said)

    def _body(self, request: Request) -> dict[str, Any]:
        content: Any = request.prompt
        if request.images:
            try:
                pictures = [self._image_part(media) for media in request.images]
            except OSError as error:
                message = "A picture is missing from the workspace's media."
                raise _TryFailedError(message, again=False) from error
            content = [*pictures, {"type": "text", "text": request.prompt}]
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        body: dict[str, Any] = {
            "model": self._name,
            "messages": [{"role": "user", "content": content}],
            limit: request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
        }
        if request.json_schema is not None:
            body["response_format"] = chat.schema_format(request.json_schema)
        sent = {field: value for field, value in body.items() if field not in self._refused}
        return sent | self._settings.extra_body

    def _adapt(self, body: Mapping[str, Any], said: str) -> bool:
        for field, refusal in _REFUSALS.items():
            if field in body and field not in self._settings.extra_body and refusal.search(said):
                if field == "max_tokens" and re.search(r"too large|context", said):
                    continue
                if field not in self._refused and field != "max_tokens":
                    hub.notices.get()(f"The server refuses {field}; requests go without it.")
                self._refused.add(field)
                return True
        return False

    async def _post(self, body: Mapping[str, Any]) -> tuple[int, Mapping[str, str], bytes]:
        try:
            async with self._connect().post(
                self._url, data=json.dumps(body).encode(), allow_redirects=False
            ) as response:
                self._reached, self._unreached_calls = True, 0
                return response.status, response.headers, await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise _TryFailedError(str(error), again=True, connected=False) from error
        except TimeoutError as error:
            message = f"No reply within {self._settings.timeout:g} s"
            raise _TryFailedError(message, again=True) from error
        except aiohttp.ClientError as error:
            message = f"The connection broke ({type(error).__name__})"
            raise _TryFailedError(message, again=True) from error

    def _connect(self) -> aiohttp.ClientSession:
        if self._session is None:
            headers = {"Content-Type": "application/json"}
            if self._key and not self._url.user:
                headers["Authorization"] = f"Bearer {self._key}"
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                headers=headers,
                timeout=aiohttp.ClientTimeout(self._settings.timeout, sock_connect=15),
                cookie_jar=aiohttp.DummyCookieJar(),
                proxy=_proxy(self._url),
            )
        return self._session

    def _call(self, request: Request, data: bytes, latency: float) -> Call:
        try:
            fields = chat.read_completion(data)
        except chat.BrokenReplyError as error:
            raise _TryFailedError(f"The reply is {error}", again=True) from error
        for text in ("response", "reasoning"):
            fields[text] = self._hide_key(fields[text])
        self._answered = True
        prices = self._settings
        cost = fields["prompt_tokens"] * prices.input_price
        cost += fields["completion_tokens"] * prices.output_price
        return request.call(**fields, latency=latency, cost=cost / 1e6)

    def _failure(self, status: int, headers: Mapping[str, str], said: str) -> Exception:
        """A `RegradeError` where every other call would fail in the same way."""
        head = f"{self._where} answered {status} ({said})."
        # Once the key has worked, a 403 is about this one prompt, as from a content filter.
        denied = status == 401 or (status == 403 and not self._answered)
        if denied or (status == 400 and _BAD_KEY.search(said)):
            variable = self._settings.api_key_env
            source = f"in {variable}" if variable and not self._settings.api_key else "given"
            if self._key:
                return RegradeError(f"{head} Check the API key {source}, and what it may use.")
            return RegradeError(f"{head} No API key was {source}. Supply one.")
        if status in (404, 405) or (status in (400, 422, 500) and _NO_SUCH_MODEL.search(said)):
            return RegradeError(
                f"{head} Check the model's name, {self._name!r}, and that --base-url ends as the "
                "server expects, usually in /v1."
            )
        if 300 <= status < 400:
            return RegradeError(f"{head} It redirects; give --base-url the final address.")
        if status == 402 or "insufficient_quota" in said:
            return RegradeError(f"{head} Add credit, then run the same command to resume.")
        again = status in (408, 409, 425, 429) or status >= 500
        if again and (seconds := retry_after(headers)) is not None:
            if seconds > LONGEST_PAUSE:
                return RegradeError(
                    f"{head} It asks for a pause of {seconds / 60:.0f} minutes. "
                    "Run the same command then to resume."
                )
            self._pacer.pause(seconds)
        return _TryFailedError(f"HTTP {status}: {said}", again=again)

    def _hide_key(self, text: str) -> str:
        """Some servers quote the key that they were sent."""
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_HIDDEN_KEY else text


def read_key(settings: ModelSettings) -> str:
    """The key, or "" for a server that needs none."""
    variable = settings.api_key_env
    if settings.api_key is not None:
        key = settings.api_key.get_secret_value().strip()
    else:
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and variable not in (None, DEFAULT_KEY_VARIABLE):
            # Not quoted: people put the key itself here by mistake.
            raise RegradeError(
                "The variable that --api-key-env names is not set. Export the key in a variable, "
                "and give that variable's name."
            )
    if not (key.isascii() and key.isprintable()):
        raise RegradeError("The API key holds a line break or a non-ASCII character. Copy it anew.")
    return key


def _endpoint(base_url: str) -> URL:
    problem = RegradeError("--base-url is no HTTP address. Write it as http://HOST:PORT/v1.")
    try:
        url = URL(base_url.strip())
    except ValueError as error:
        raise problem from error
    if url.scheme not in ("http", "https") or not url.host:
        raise problem
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.with_path(f"{path}/chat/completions", keep_query=True)


def _proxy(url: URL) -> str | None:
    """Looked up once; aiohttp's `trust_env` would do so in a thread for every request."""
    host = url.host or ""
    if host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(url.scheme)
