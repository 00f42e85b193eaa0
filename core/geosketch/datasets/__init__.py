"""Geometry problems from Geometry3K, GeoLaux, bare pictures and plain datasets."""

from collections.abc import Collection, Iterator
from pathlib import Path

from core.errors import RegradeError
from core.geosketch.datasets import geolaux, geometry3k, pictures
from core.geosketch.datasets.problem import Entry, Problem, confined, read_picture
from core.geosketch.perception import perceive
from core.geosketch.perception.names import names_in_text
from core.media import MediaStore
from core.readers.source import ReadOptions

__all__ = ["Problem", "load_problems", "problem_ids"]


def load_problems(
    path: Path,
    root: Path | None = None,
    *,
    media: MediaStore | None = None,
    options: ReadOptions | None = None,
    only: Collection[str] | None = None,
) -> Iterator[Problem]:
    """The problems at `path`, or those whose ids are in `only`, each built when it is asked for.

    Where the source gives no coordinates, the graph is perceived from the picture.
    No file outside `root` is read. A plain dataset's pictures are copied into `media`.
    """
    for problem, load in _entries(path, root, media, options):
        if only is None or problem in only:
            yield _with_a_graph(load())


def problem_ids(path: Path, root: Path | None = None) -> list[str]:
    """The ids at `path`, without the work of building any graph."""
    return [problem for problem, _ in _entries(path, root, None, None)]


def _entries(
    path: Path, root: Path | None, media: MediaStore | None, options: ReadOptions | None
) -> Iterator[Entry]:
    if not confined(path, root).exists():
        raise RegradeError(f"{path}: there is no such file or folder. Check the path.")
    if folders := geometry3k.problem_folders(path):
        return geometry3k.entries(folders, root)
    if file := geolaux.find_file(path):
        return geolaux.entries(file, root)
    if files := pictures.bare_pictures(path):
        return pictures.picture_entries(files, root)
    return pictures.row_entries(path, media, root, options)


def _with_a_graph(problem: Problem) -> Problem:
    if problem.graph is not None or problem.image is None:
        return problem
    graph = perceive(read_picture(problem.image), problem.text)
    remarks = [problem.reason, problem.reason and "The graph is perceived from the picture."]
    if not graph.segments and not graph.circles:
        reason = f"{problem.reason or ''} No line or circle was found in the picture."
        return problem.model_copy(update={"reason": reason.strip()})
    if missing := sorted(names_in_text(problem.text) - graph.points.keys()):
        remarks.append(f"The question names {', '.join(missing)}, not found in the picture.")
    reason = " ".join(filter(None, remarks))
    return problem.model_copy(
        update={"graph": graph, "complete": not missing, "reason": reason or None}
    )
