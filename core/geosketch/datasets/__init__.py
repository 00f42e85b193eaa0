"""Geometry problems from Geometry3K, GeoLaux, bare pictures and plain datasets."""

from collections.abc import Collection, Iterator
from pathlib import Path

from core.errors import RegradeError
from core.geosketch.datasets import geolaux, geometry3k, pictures
from core.geosketch.datasets.problem import Entry, Problem, confined
from core.media import MediaStore

__all__ = ["Problem", "load_problems", "problem_ids"]


def load_problems(
    path: Path,
    root: Path | None = None,
    *,
    media: MediaStore | None = None,
    only: Collection[str] | None = None,
) -> Iterator[Problem]:
    """The problems at `path`, or those whose ids are in `only`, each built when it is asked for.

    No file outside `root` is read. A plain dataset's pictures are copied into `media`.
    """
    for problem, load in _entries(path, root, media):
        if only is None or problem in only:
            yield load()


def problem_ids(path: Path, root: Path | None = None) -> list[str]:
    """The ids at `path`, without the work of building any graph."""
    return [problem for problem, _ in _entries(path, root, None)]


def _entries(path: Path, root: Path | None, media: MediaStore | None) -> Iterator[Entry]:
    if not confined(path, root).exists():
        raise RegradeError(f"{path}: there is no such file or folder. Check the path.")
    if folders := geometry3k.problem_folders(path):
        return geometry3k.entries(folders, root)
    if file := geolaux.find_file(path):
        return geolaux.entries(file, root)
    if files := pictures.bare_pictures(path):
        return pictures.picture_entries(files, root)
    return pictures.row_entries(path, media, root)
