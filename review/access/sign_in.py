"""Signing in with a name and a password, on the app's own page."""

import hashlib
import secrets
import threading
import time
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from core.files import whole_file
from core.records import fingerprint
from review.access.users import Users
from review.markup import render, standalone_styles

LIFETIME = 30 * 24 * 3600


class _SignIn(BaseModel, frozen=True):
    name: str
    stamp: str
    expires: float


_FILE = TypeAdapter(dict[str, _SignIn])


class SignIns:
    """Who is signed in. The workspace keeps a hash of each token, so they outlive a restart."""

    def __init__(self, users: Users, folder: Path) -> None:
        self.users, self._path, self._lock = users, folder / "sign-ins.json", threading.Lock()
        # Cookies are shared by all ports of a host, and so by the apps of other workspaces.
        self.cookie = f"regrade_sign_in_{fingerprint(str(folder.resolve()))[:8]}"
        try:
            self._open = _FILE.validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            self._open = {}

    def name_of(self, request: HTTPConnection) -> str | None:
        found = self._open.get(_hashed(request.cookies.get(self.cookie, "")))
        if found and found.expires > time.time() and found.stamp == self.users.stamp(found.name):
            return found.name
        return None

    def begin(self, name: str, password: str) -> str | None:
        """The token for the cookie, if the password is right."""
        if not self.users.accepts(name, password):
            return None
        token = secrets.token_urlsafe(32)
        entry = _SignIn(name=name, stamp=self.users.stamp(name), expires=time.time() + LIFETIME)
        with self._lock:
            self._store(self._open | {_hashed(token): entry})
        return token

    def end(self, name: str) -> None:
        """Sign a person out of all their browsers."""
        with self._lock:
            self._store({key: one for key, one in self._open.items() if one.name != name})

    def _store(self, entries: dict[str, _SignIn]) -> None:
        self._open = {key: one for key, one in entries.items() if one.expires > time.time()}
        with whole_file(self._path) as file:
            file.write(_FILE.dump_json(self._open))


class SignInPages:
    """Middleware that takes over Gradio's `/login` and `/logout`, and `/` for the signed out.

    Its addresses are relative, so they hold behind a proxy that changes the host or the path.
    """

    def __init__(self, app: ASGIApp, sign_ins: SignIns) -> None:
        self._app, self._sign_ins = app, sign_ins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._answer(Request(scope, receive)) if scope["type"] == "http" else None
        await (response or self._app)(scope, receive, send)

    async def _answer(self, request: Request) -> Response | None:
        path = request.scope["path"].rstrip("/")
        if path not in ("", "/login", "/logout"):
            return None
        if path == "/login" and request.method == "POST":
            return await self._sign_in(request)
        name = self._sign_ins.name_of(request)
        if path == "/logout" and name:
            await run_in_threadpool(self._sign_ins.end, name)
        if path:
            return _home(request)
        return None if name else _page(request)

    async def _sign_in(self, request: Request) -> Response:
        form = await request.form(max_files=0)
        name, password = str(form.get("username", "")).strip(), str(form.get("password", ""))
        own = request.headers.get("sec-fetch-site") != "cross-site"
        token = await run_in_threadpool(self._sign_ins.begin, name, password) if own else None
        # Scripts get the answers that Gradio's route gives.
        by_hand = "text/html" in request.headers.get("accept", "")
        if not token:
            refusal = JSONResponse({"detail": "Incorrect credentials."}, 400)
            return _page(request, refused=name) if by_hand else refusal
        response = _home(request) if by_hand else JSONResponse({"success": True})
        secure = request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")
        response.set_cookie(self._sign_ins.cookie, token, LIFETIME, secure=secure, httponly=True)
        return response


def _home(request: Request) -> Response:
    return RedirectResponse(f"./?{request.url.query}".rstrip("?"), 303)


def _page(request: Request, refused: str | None = None) -> Response:
    page = render("sign_in.html", css=standalone_styles(), query=request.url.query, refused=refused)
    return HTMLResponse(page, 200 if refused is None else 400, {"Cache-Control": "no-store"})


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
