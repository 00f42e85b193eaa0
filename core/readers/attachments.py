"""Finding the pictures and clips that a file names or embeds. No URL is ever fetched."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from core.errors import RegradeError
from core.media import VIDEO_SUFFIXES, MediaStore
from core.records import Finding, Media
from core.tables.cells import as_list
from core.tables.rows import as_text

MISSING_MEDIA = "missing_media"
IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "webp", "gif", "bmp", "tif", "tiff")
MEDIA_SUFFIXES = IMAGE_SUFFIXES + VIDEO_SUFFIXES
_BESIDE = ("", "images", "videos")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ENCODED_STARTS = ("data:", "iVBORw0KGg", "/9j/", "UklGR", "R0lGOD")

Found = tuple[tuple[Media, ...], tuple[Finding, ...]]


class _Unusable(Exception):
    """Why a question lacks its picture."""


class Attachments:
    """Looks beside the file, then in the `--media` folder, whose finds count as joined."""

    def __init__(
        self, store: MediaStore, folder: Path, *, root: Path | None, extra: Path | None = None
    ) -> None:
        self._store = store
        self._folder = folder
        self._root = root.resolve() if root else None
        self._extra = extra
        self._add_file = lru_cache(maxsize=4096)(store.add_file)

    def carried(self, value: Any, where: str, *, joined: bool = False) -> Found:
        """What a cell embeds or names; whatever is missing or unreadable becomes a finding."""
        media, problems = [], []
        for member in _members(value):
            try:
                media.append(self._load(member, where, joined))
            except _Unusable as problem:
                problems.append(str(problem))
        if not problems:
            return tuple(media), ()
        finding = Finding(check=MISSING_MEDIA, status="failed", message=" ".join(problems))
        return tuple(media), (finding,)

    def joined(self, name: str) -> tuple[Media, ...]:
        """The `--media` file whose name, with or without its suffix, is `name`."""
        path = self._in_extra(name) if self._extra and name else None
        return (self._add_file(path, joined=True),) if path else ()

    def _load(self, member: str | bytes, where: str, joined: bool) -> Media:
        if isinstance(member, bytes) or len(member) > 2048 or member.startswith(_ENCODED_STARTS):
            with _decoding(where):
                data = member if isinstance(member, bytes) else _from_base64(member)
                return self._store.add_bytes(data, where="The embedded file", joined=joined)
        if found := self._locate(member, where):
            with _decoding(where):
                return self._add_file(found[0], joined=joined or found[1])
        name = PurePosixPath(member.replace("\\", "/").partition("?")[0]).name[:200]
        state = "is a URL, which is never fetched" if _URL.match(member) else "was not found"
        raise _Unusable(f"{name} {state}. Import again with --media FOLDER.")

    def _locate(self, name: str, where: str) -> tuple[Path, bool] | None:
        """The file, and whether only `--media` has it."""
        name = unquote(name.partition("?")[0]) if _URL.match(name) else name.replace("\\", "/")
        bare = PurePosixPath(name).name
        candidates = [] if _URL.match(name) else [self._folder / sub / name for sub in _BESIDE]
        candidates += [self._folder / sub / bare for sub in _BESIDE[1:] if self._is_remote(name)]
        for path in candidates:
            if self._is_allowed(path) and _is_file(path):
                return path, False
        if self._extra and (extra := self._in_extra(name)):
            return extra, True
        if not self._is_remote(name) and not self._is_allowed(self._folder / name):
            raise RegradeError(
                f"{where}: {name[:200]!r} lies outside the upload. "
                "Put the file in the zip, and name it relative to the table."
            )
        return None

    @staticmethod
    def _is_remote(name: str) -> bool:
        """A URL, or a path on the machine that wrote the file."""
        return name.startswith("/") or name[1:3] == ":/" or _URL.match(name) is not None

    def _is_allowed(self, path: Path) -> bool:
        try:
            return self._root is None or path.resolve().is_relative_to(self._root)
        except (OSError, ValueError, RuntimeError):
            return True  # No file can have such a name, so none will be found.

    def _in_extra(self, name: str) -> Path | None:
        """The one file that shares the longest ending with `name`."""
        parts = name.lower().split("/")
        for start in range(len(parts)):
            if len(paths := self._extra_files.get("/".join(parts[start:]), [])) == 1:
                return paths[0]
        return None

    @cached_property
    def _extra_files(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        # A folder outside the upload is one that the user named, beside a zip.
        is_named = self._extra is not None and not self._is_allowed(self._extra)
        for path in sorted(self._extra.rglob("*")) if self._extra else ():
            if is_media_name(path.name) and (is_named or self._is_allowed(path)):
                parts = path.absolute().as_posix().lower().split("/")
                for start in range(len(parts)):
                    ending = "/".join(parts[start:])
                    files.setdefault(ending, []).append(path)
                    files.setdefault(ending.rpartition(".")[0], []).append(path)
        return files


def is_media_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in MEDIA_SUFFIXES and "." in name


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


@contextmanager
def _decoding(where: str) -> Iterator[None]:
    """A damaged picture is its question's fault. One over the limit, or a full disk, is not."""
    try:
        yield
    except RegradeError as error:
        cause = error.__cause__
        if isinstance(cause, OSError | ValueError | SyntaxError | EOFError) and not getattr(
            cause, "errno", None
        ):
            raise _Unusable(str(error)) from error
        raise RegradeError(f"{where}: {error}") from error


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text.rpartition(",")[2] + "==")
    except ValueError as error:
        raise _Unusable("The embedded picture is not valid base64.") from error


def _members(value: Any) -> list[str | bytes]:
    """Paths, base64 text or bytes, from a cell, a list or a Hugging Face image."""
    if isinstance(value, bytes):
        return [value]
    if isinstance(value, dict):
        return _members(value.get("bytes") or value.get("path") or value.get("url"))
    if (members := as_list(value)) is not None:
        return [found for member in members for found in _members(member)]
    return [text] if (text := as_text(value).strip()) else []
