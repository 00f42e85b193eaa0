"""Indexing videos, trees and captions into a workspace."""

import functools
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from annotations.exchange.importing import write_staged
from annotations.store.workspace import Workspace
from core.errors import RegradeError
from core.media import VIDEO_SUFFIXES, MediaStore
from core.records import Record
from core.video.trees import tree_files
from core.video.trees.cards import CardWriter
from core.video.trees.decode import stated_duration
from core.video.trees.index import DEFAULT_FPS, DEFAULT_MODEL, cut_video, with_pictures
from core.video.trees.subtitles import Cue, read_cues, subtitles_beside, with_subtitles
from core.video.trees.tree import Tree, Trees, clock, tree_note
from tracks.video.work import Work

_SHORTFALL = 2.0
"""Seconds by which the pictures may end before the file says, as when its sound runs on."""


@dataclass(frozen=True)
class IndexOptions:
    model: str = DEFAULT_MODEL
    max_tokens: int | None = None
    fps: float = DEFAULT_FPS
    video_id: str | None = None
    subtitles: Path | None = None
    video: Path | None = None
    """The video that a tree or captions describe."""
    encoding: str | None = None
    replace: bool = False


def indexable_files(path: Path) -> list[Path]:
    """A file itself. In a folder: its trees; else its videos; else its JSON captions."""
    if not path.exists():
        raise RegradeError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return [path]
    files = sorted(f for f in path.rglob("*") if f.is_file() and not f.name.startswith("."))
    found = (
        [file for file in files if file.name == tree_files.TREE_FILE]
        or [file for file in files if file.suffix[1:].lower() in VIDEO_SUFFIXES]
        or [file for file in files if file.suffix.lower() == ".json"]
    )
    if not found:
        raise RegradeError(f"{path} holds no video, tree.json or captions. Name the file itself.")
    return found


def index_file(workspace: Workspace, path: Path, options: IndexOptions, work: Work) -> Tree:
    """Build or read one tree and store it. Indexing the same video again resumes or repeats it."""
    if options.video_id is not None and not options.video_id.strip():
        raise RegradeError("--id is empty. Give the id that the video's questions use.")
    is_video = path.suffix.lower() not in tree_files.SUFFIXES
    if is_video and options.video:
        raise RegradeError(f"{path} is a video itself. Use --video only with a tree or captions.")
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RegradeError(f"{path}: cannot be read ({error.strerror}).") from error
    subtitles = options.subtitles or (subtitles_beside(path) if is_video else None)
    cues = read_cues(subtitles, options.encoding) if subtitles else None
    if subtitles and not options.subtitles:
        work.say(f"Using the subtitles in {subtitles.name}.")
    job = _Indexing(workspace, path, options, work, digest, cues)
    return job.video() if is_video else job.file()


@dataclass(frozen=True)
class _Indexing:
    workspace: Workspace
    path: Path
    options: IndexOptions
    work: Work
    digest: str
    cues: list[Cue] | None

    def video(self) -> Tree:
        options, work, name = self.options, self.work, self.path.name
        writer = CardWriter(work.models.open(options.model), options.max_tokens)
        work.progress(f"Cutting {name}", 0, 1)
        tree = self._admitted(cut_video(self.path, options.video_id or self.path.stem, options.fps))
        if (stated := stated_duration(self.path) or 0) > tree.duration + _SHORTFALL:
            work.say(
                f"{self.path}: its pictures end at {clock(tree.duration)} of {clock(stated)}. "
                "The file may be cut off; only that part is indexed."
            )
        work.expect(*writer.calls(tree), f"to {options.model} for the cards of {name}")
        tree = with_pictures(tree, self.path, self.workspace.media)
        progress = functools.partial(work.progress, f"Describing {name}")
        tree = work.run(writer.write(tree, work.models.limits.at_once(options.model), progress))
        self.workspace.write_whole([tree_note(tree)])
        return tree

    def file(self) -> Tree:
        options, read = self.options, []

        def records(media: MediaStore) -> Iterator[Record]:
            tree = tree_files.read_tree(
                self.path, media, video_id=options.video_id, encoding=options.encoding
            )
            tree = self._admitted(tree)
            read.append(with_pictures(tree, options.video, media) if options.video else tree)
            yield tree_note(read[0])

        write_staged(self.workspace, records)
        return read[0]

    def _admitted(self, tree: Tree) -> Tree:
        """The tree with its subtitles, unless it would unseat one that questions may point into."""
        earlier = Trees(self.workspace.notes).get(tree.video_id)
        if earlier and not self.options.replace:
            spans = [{name: node.span for name, node in t.nodes.items()} for t in (earlier, tree)]
            if spans[0] != spans[1] or earlier.digest not in ("", self.digest):
                raise RegradeError(
                    f"{self.path}: the workspace has a different tree for {tree.video_id!r}. "
                    "Give this one another name with --id NAME, or pass --replace; "
                    "questions made from the old tree then point at the new one's nodes."
                )
        if self.cues is not None:
            if late := sum(cue.start >= tree.duration for cue in self.cues):
                self.work.say(f"Subtitles after the video's end, left out: {late:,}.")
            tree = with_subtitles(tree, self.cues)
        return tree.model_copy(update={"digest": self.digest})
