"""Zip and gzip files, read within the limits. Handles the Zstandard members of Inspect's logs."""

import gzip
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import Self

from core.errors import RegradeError
from core.tables import limits

_ZSTANDARD = 93
_CHUNK = 1 << 20


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        *(zipfile.BadZipFile, zlib.error, LZMAError, struct.error),
        *(OSError, EOFError, ValueError, RuntimeError),
    ) as error:
        raise RegradeError(
            f"{path}: the archive is damaged, cut off or encrypted ({error}). Copy it again."
        ) from error


class Archive:
    """A zip file. No member can give more bytes than its entry declares."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path):
            self._zip = zipfile.ZipFile(path)
        self.names = {entry.filename: entry for entry in self._zip.infolist() if entry.filename}

    def __enter__(self) -> Self:
        size = sum(entry.file_size for entry in self.names.values())
        if len(self.names) > limits.MAX_PACKED_FILES:
            raise RegradeError(f"{self.path}: over {limits.MAX_PACKED_FILES:,} files. Split it.")
        limits.check_size(f"{self.path}, unpacked", size, limits.MAX_UNPACKED_BYTES)
        return self

    def __exit__(self, *exception: object) -> None:
        self._zip.close()

    def check_parts(self) -> None:
        for name in self.names:
            self._check_part(name)

    def read(self, name: str) -> bytes:
        self._check_part(name)
        entry = self.names[name]
        with _reading(self.path):
            if entry.compress_type == _ZSTANDARD:
                return self._read_zstandard(entry)
            with self._zip.open(entry) as member:
                return member.read(entry.file_size)

    def unpack(self, folder: Path) -> None:
        """Write the members as plain files under `folder`; a link becomes a small text file."""
        for name, entry in self.names.items():
            inner = PurePosixPath(_member_name(entry).replace("\\", "/"))
            if inner.is_absolute() or ".." in inner.parts or ":" in "".join(inner.parts[:1]):
                raise RegradeError(
                    f"{self.path}: the member {name!r} lies outside the archive's folder. "
                    "Pack the folder again with relative names."
                )
            if entry.is_dir() or "__MACOSX" in inner.parts:
                continue
            with _reading(self.path), self._zip.open(entry) as member:
                (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                with (folder / inner).open("wb") as target:
                    while chunk := member.read(_CHUNK):
                        target.write(chunk)

    def _check_part(self, name: str) -> None:
        size = self.names[name].file_size
        limits.check_size(f"{self.path}, {name}, unpacked", size, limits.MAX_DOCUMENT_BYTES)

    def _read_zstandard(self, entry: zipfile.ZipInfo) -> bytes:
        import zstandard

        with self.path.open("rb") as file:
            file.seek(entry.header_offset + 26)
            file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
            packed = file.read(min(entry.compress_size, limits.MAX_DOCUMENT_BYTES))
        try:
            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            data = reader.read(entry.file_size)
        except zstandard.ZstdError as error:
            raise zipfile.BadZipFile(f"{entry.filename}: {error}") from error
        if zlib.crc32(data) != entry.CRC:
            raise zipfile.BadZipFile(f"bad checksum for {entry.filename}")
        return data


def _member_name(entry: zipfile.ZipInfo) -> str:
    """Many zip tools write UTF-8 names without saying so."""
    try:
        return (
            entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
        )
    except UnicodeError:
        return entry.filename


def gunzip(path: Path, target: Path) -> None:
    with _reading(path), gzip.open(path) as source, target.open("wb") as file:
        while chunk := source.read(_CHUNK):
            file.write(chunk)
            limits.check_size(f"{path}, unpacked", file.tell(), limits.MAX_UNPACKED_BYTES)
