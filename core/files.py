"""Writing files so that a crash leaves all of one or none of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from core.errors import RegradeError


def write_error(path: Path, error: OSError) -> RegradeError:
    return RegradeError(
        f"{path}: cannot be written ({error.strerror or error}). Nothing saved earlier is lost. "
        "Free some disk space or fix the folder's permissions, then try again."
    )


def sync_folder(folder: Path) -> None:
    """Make a new file's name durable. Windows can neither open a folder nor needs to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A file that appears at `path`, flushed to disk, only if the block ends without an error."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise write_error(path, error) from error
