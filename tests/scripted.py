"""A scripted model, and a scripted OpenAI-compatible server on loopback."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from aiohttp import web

from core.models.base import Request
from core.records import Call

Script = str | Mapping[str, str] | Callable[[Request], str | Call]


class ScriptedModel:
    """Replies with a text, by a function of the request, or by the first key that is in the prompt.

    A function may return `request.call(error="...")`, or a call with `scores`.
    """

    def __init__(self, script: Script = "A", spec: str = "scripted:model") -> None:
        self.spec = spec
        self.requests: list[Request] = []
        self._script = script

    async def complete(self, request: Request) -> Call:
        self.requests.append(request)
        await asyncio.sleep(0)
        script = self._script
        if callable(script):
            reply = script(request)
        elif isinstance(script, str):
            reply = script
        else:
            reply = next(text for key, text in script.items() if key in request.prompt)
        if isinstance(reply, Call):
            return reply
        scores = {choice: float(choice == reply) for choice in request.choices}
        return request.call(response=reply, scores=scores if reply in scores else {})

    async def aclose(self) -> None:
        pass


@dataclass(frozen=True)
class Reply:
    """An HTTP reply. `body` is JSON, or text that is sent as it is."""

    body: Any
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0.0


def completion(content: Any, finish_reason: str = "stop", **message: Any) -> dict[str, Any]:
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def prompt_of(body: Mapping[str, Any]) -> str:
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


class ScriptedServer:
    """`with ScriptedServer(lambda body: "A") as server:` serves at `server.url`."""

    def __init__(self, script: Callable[[dict[str, Any]], str | Reply] = lambda body: "A") -> None:
        self.script = script
        self.bodies: list[dict[str, Any]] = []
        self.headers: list[Mapping[str, str]] = []
        self.most_at_once = 0
        self._at_once = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self) -> None:
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/v1/chat/completions", self._answer)
        app.router.add_get("/v1/models", self._list)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _list(self, request: web.Request) -> web.Response:
        return web.json_response({"data": [{"id": "m"}]})

    async def _answer(self, request: web.Request) -> web.Response:
        body = await request.json()
        self.bodies.append(body)
        self.headers.append(dict(request.headers))
        reply = self.script(body)
        if isinstance(reply, str):
            reply = Reply(completion(reply))
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            await asyncio.sleep(reply.delay)
        finally:
            self._at_once -= 1
        if isinstance(reply.body, str):
            return web.Response(text=reply.body, status=reply.status, headers=reply.headers)
        return web.json_response(reply.body, status=reply.status, headers=reply.headers)
