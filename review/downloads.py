"""A file as the answer to one of the page's calls."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse


def download(name: str, write: Callable[[Path], object]) -> FileResponse:
    """What `write` puts in an empty folder: the one file, or else all of it as NAME.zip."""
    scratch = tempfile.TemporaryDirectory(prefix="regrade-export-")
    (folder := Path(scratch.name) / name).mkdir()
    try:
        write(folder)
        files = list(folder.iterdir())
        single = len(files) == 1 and files[0].is_file()
        path = files[0] if single else Path(shutil.make_archive(str(folder), "zip", folder))
    except BaseException:
        scratch.cleanup()
        raise
    return FileResponse(path, filename=path.name, background=BackgroundTask(scratch.cleanup))
