"""The way to a server: its address, key and proxy."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from core.errors import RegradeError
from core.models.base import KeyRefusedError, UnusableModelError
from core.models.server.faults import Fault
from core.models.server.proxy import proxy_for
from core.models.settings import DEFAULT_KEY_VARIABLE, ModelSettings

SHORTEST_HIDDEN_KEY = 8
"""A shorter key, such as "x", is a placeholder: hiding it would mangle replies."""
CONNECT_SECONDS = 15


class TryFailedError(Exception):
    def __init__(self, message: str, *, again: bool = True, connected: bool = True) -> None:
        super().__init__(message)
        self.again = again
        self.connected = connected


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: bytes


class Connection:
    """The key lives only in this object and in the header of its requests."""

    def __init__(self, base_url: str, settings: ModelSettings) -> None:
        self._base = _parse(base_url)
        self._completions = self._at("chat/completions")
        self.where = str(self._base.with_user(None).with_query(None))
        self.reached = False
        self._settings = settings
        self._key = read_key(settings)
        self._proxy = proxy_for(self._base)
        self._session: aiohttp.ClientSession | None = None

    async def post(self, body: Mapping[str, Any]) -> Response:
        return await self._send("POST", self._completions, data=json.dumps(body).encode())

    async def list_models(self) -> list[str]:
        """Costs nothing, and shows that the server is there and takes the key. Closes after."""
        try:
            response = await self._send("GET", self._at("models"))
        except TryFailedError as error:
            raise self.unreachable(str(error)) from None
        finally:
            await self.aclose()
        if (
            response.status != 200
            and (fault := self.fault(response)).trouble(answered=False) == "key"
        ):
            raise self.key_refused(f"{self.where} answered {response.status} ({fault.said}).")
        try:
            return [str(model["id"]) for model in json.loads(response.data)["data"]]
        except (ValueError, LookupError, TypeError):
            return []

    async def aclose(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    def fault(self, response: Response) -> Fault:
        return Fault.read(response.status, self.hide_key(response.data.decode(errors="replace")))

    def hide_key(self, text: str) -> str:
        """Some servers quote the key that they were sent."""
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_HIDDEN_KEY else text

    def unreachable(self, cause: str) -> UnusableModelError:
        return UnusableModelError(
            f"{self.where} cannot be reached: {cause}. Start the server or check --base-url, "
            "then run the same command."
        )

    def key_refused(self, words: str) -> KeyRefusedError:
        variable = self._settings.api_key_env
        source = f"in {variable}" if variable and not self._settings.api_key else "given"
        if self._key:
            return KeyRefusedError(
                f"{words} Check the API key {source}, and what it may use.", words
            )
        return KeyRefusedError(f"{words} No API key was {source}. Supply one.", words)

    def _at(self, path: str) -> URL:
        return self._base.with_path(f"{self._base.path.rstrip('/')}/{path}", keep_query=True)

    async def _send(self, method: str, url: URL, **options: Any) -> Response:
        try:
            async with self._open().request(method, url, allow_redirects=False, **options) as reply:
                self.reached = True
                return Response(reply.status, reply.headers, await reply.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise TryFailedError(str(error), connected=False) from error
        except TimeoutError as error:
            raise TryFailedError(f"No reply within {self._settings.timeout:g} s") from error
        except aiohttp.ClientError as error:
            raise TryFailedError(f"The connection broke ({type(error).__name__})") from error

    def _open(self) -> aiohttp.ClientSession:
        if self._session is None:
            headers = {"Content-Type": "application/json"}
            if self._key and not self._base.user:
                headers["Authorization"] = f"Bearer {self._key}"
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                headers=headers,
                timeout=aiohttp.ClientTimeout(self._settings.timeout, sock_connect=CONNECT_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
                proxy=self._proxy,
            )
        return self._session


def read_key(settings: ModelSettings) -> str:
    """The key, or "" for a server that needs none."""
    variable = settings.api_key_env
    if settings.api_key is not None:
        key = settings.api_key.get_secret_value().strip()
    else:
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and variable not in (None, DEFAULT_KEY_VARIABLE):
            # Not quoted: people put the key itself here by mistake.
            unset = "The variable that --api-key-env names is not set."
            advice = "Export the key in a variable, and give that variable's name."
            raise KeyRefusedError(f"{unset} {advice}", unset)
    if not (key.isascii() and key.isprintable()):
        raise RegradeError("The API key holds a line break or a non-ASCII character. Copy it anew.")
    return key


def _parse(base_url: str) -> URL:
    problem = RegradeError("--base-url is no HTTP address. Write it as http://HOST:PORT/v1.")
    try:
        url = URL(base_url.strip())
    except ValueError as error:
        raise problem from error
    if url.scheme not in ("http", "https") or not url.host:
        raise problem
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.with_path(path, keep_query=True)
