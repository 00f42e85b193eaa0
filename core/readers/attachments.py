"""Finding the pictures and clips that a file names or embeds. No URL is ever fetched."""

import base64
import binascii
import re
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from core.errors import RegradeError
from core.media import VIDEO_SUFFIXES, MediaStore
from core.readers.cells import as_list
from core.readers.rows import as_text
from core.records import Finding, Media

MISSING_MEDIA = "missing_media"
IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "webp", "gif", "bmp", "tif", "tiff")
MEDIA_SUFFIXES = IMAGE_SUFFIXES + VIDEO_SUFFIXES
_BESIDE = ("", "images", "videos")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ENCODED_STARTS = ("data:", "iVBORw0KGg", "/9j/", "UklGR", "R0lGOD")

Found = tuple[tuple[Media, ...], tuple[Finding, ...]]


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
            path = self._locate(member, where) if _is_name(member) else None
            try:
                media.append(self._load(member, path, joined))
            except RegradeError as error:
                if isinstance(error.__cause__, OSError) and "cannot be written" in str(error):
                    raise
                problems.append(
                    str(error).replace(str(path[0]), path[0].name) if path else str(error)
                )
        if not problems:
            return tuple(media), ()
        finding = Finding(check=MISSING_MEDIA, status="failed", message=" ".join(problems))
        return tuple(media), (finding,)

    def joined(self, name: str) -> tuple[Media, ...]:
        """The `--media` file whose name, with or without its suffix, is `name`."""
        path = self._in_extra(name) if self._extra and name else None
        return (self._add_file(path, joined=True),) if path else ()

    def _load(self, member: Any, found: tuple[Path, bool] | None, joined: bool) -> Media:
        if found:
            return self._add_file(found[0], joined=joined or found[1])
        if _is_name(member):
            name = PurePosixPath(member.replace("\\", "/").partition("?")[0]).name[:200]
            state = "is a URL, which is never fetched" if _URL.match(member) else "was not found"
            raise RegradeError(f"{name} {state}. Import again with --media FOLDER.")
        if isinstance(member, str):
            try:
                member = base64.b64decode(member.rpartition(",")[2] + "==")
            except (binascii.Error, ValueError) as error:
                raise RegradeError("The embedded picture is not valid base64.") from error
        return self._store.add_bytes(member, where="The embedded file", joined=joined)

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
        if candidates and not self._is_remote(name) and not self._is_allowed(candidates[0]):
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
        parts = PurePosixPath(name.lower()).parts
        for start in range(len(parts)):
            if len(paths := self._extra_files.get("/".join(parts[start:]), ())) == 1:
                return paths[0]
        return None

    @cached_property
    def _extra_files(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for path in sorted(self._extra.rglob("*")) if self._extra else ():
            if self._extra and is_media_name(path.name) and self._is_allowed(path):
                parts = path.relative_to(self._extra.parent).as_posix().lower().split("/")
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


def _is_name(member: Any) -> bool:
    return isinstance(member, str) and len(member) < 2048 and not member.startswith(_ENCODED_STARTS)


def _members(value: Any) -> list[str | bytes]:
    """Paths, base64 text or bytes, from a cell, a list or a Hugging Face image."""
    if isinstance(value, bytes):
        return [value]
    if isinstance(value, dict):
        return _members(value.get("bytes") or value.get("path") or value.get("url"))
    if (members := as_list(value)) is not None:
        return [found for member in members for found in _members(member)]
    return [text] if (text := as_text(value).strip()) else []
