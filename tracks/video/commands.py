"""`regrade video`: build, list, show and search the trees that video questions rest on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.model_flags import NO_FLAGS, ModelFlags, takes_model_flags
from cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    open_workspace,
    text_table,
    warn,
)
from core.errors import RegradeError

if TYPE_CHECKING:
    from annotations.store.workspace import Workspace
    from core.video.trees.tree import Node, Tree
    from tracks.video.work import Work

group = typer.Typer(
    help="Index videos as trees of scenes, events and frames.", no_args_is_help=True
)
app = typer.Typer()
app.add_typer(group, name="video")

VideoArgument = Annotated[str, typer.Argument(metavar="VIDEO", help="An indexed video's id.")]
_COLUMNS = (
    "id",
    "duration",
    "scenes",
    "events",
    "frames",
    "pictures",
    "subtitles",
    "clip",
    "model",
)


@contextmanager
def working(workspace: "Workspace", flags: ModelFlags, *, lines: bool = False) -> "Iterator[Work]":
    """A command's models. Its progress is a bar on a terminal, and with `lines` also printed."""
    from tqdm import tqdm

    from tracks.video.work import Work

    def say(message: str) -> None:
        bar.clear()
        warn(message)

    def progress(doing: str, done: int, total: int) -> None:
        if not done:
            bar.set_description_str(doing, refresh=False)
            bar.reset(total)
        elif lines:
            say(f"[{done}/{total}] {doing}")
        bar.update(done - bar.n)

    models = flags.models(workspace)
    with tqdm(disable=None, leave=False) as bar, Work(models, say, progress) as work:
        yield work


def _summary(tree: "Tree") -> dict[str, Any]:
    nodes = tree.nodes.values()
    counts = [len(tree.level(level)) for level in (1, 2, 3)]
    has = [sum(bool(n.frame) for n in nodes), any(n.subtitle for n in nodes), bool(tree.clip)]
    values = [tree.video_id, tree.duration, *counts, *has, tree.model or None]
    return dict(zip(_COLUMNS, values, strict=True))


def _table(summaries: list[dict[str, Any]]) -> str:
    def cell(value: object) -> object:
        return ("yes" if value else "no") if isinstance(value, bool) else value

    return text_table(_COLUMNS, ([cell(value) for value in row.values()] for row in summaries))


@group.command()
@takes_model_flags
def index(
    file: Annotated[
        Path,
        typer.Argument(
            help="A video, a tree.json, captions (JSON, WebVTT, SRT), or a folder of them."
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="The vision model for the cards; SmolVLM-256M by default."
        ),
    ] = None,
    fps: Annotated[
        float, typer.Option(min=0, max=30, help="Frames a second; each event has at least one.")
    ] = 0.25,
    subtitles: Annotated[
        Path | None, typer.Option(help="SRT or WebVTT; by default the file beside the video.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(help="The video that a tree or captions describe.")
    ] = None,
    video_id: Annotated[
        str | None, typer.Option("--id", help="The video's id; by default from the file.")
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(min=1, help="For a reply: 64 for hf:, 2048 for openai:."),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Of subtitles and captions.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a different tree of the same id.")
    ] = False,
    flags: ModelFlags = NO_FLAGS,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Build a video's tree. If it is stopped, the same command goes on from where it was."""
    from core.video.trees.index import DEFAULT_MODEL
    from tracks.video.indexing import IndexOptions, index_file, indexable_files

    files = indexable_files(file)
    if len(files) > 1 and (video_id or subtitles or video):
        raise RegradeError(
            f"{file} holds {len(files)} files to index, but --id, --subtitles and --video "
            "are for one. Name that file."
        )
    if not fps >= 0:
        raise RegradeError("--fps is not a number. Give one from 0 to 30.")
    options = IndexOptions(
        model=model or DEFAULT_MODEL,
        max_tokens=max_tokens,
        fps=fps,
        video_id=video_id,
        subtitles=subtitles,
        video=video,
        encoding=encoding,
        replace=replace,
    )
    with open_workspace(workspace) as opened, working(opened, flags) as work:
        summaries = [_summary(index_file(opened, path, options, work)) for path in files]
    emit(summaries if file.is_dir() else summaries[0], as_json, lambda: _table(summaries))


@group.command("list")
def list_trees(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List the indexed videos."""
    from core.video.trees.tree import Trees

    with open_workspace(workspace) as opened:
        summaries = [_summary(tree) for tree in Trees(opened.notes).values()]
    none = "No video is indexed. Use `regrade video index FILE`."
    emit(summaries, as_json, lambda: _table(summaries) if summaries else none)


@group.command()
def show(
    video: VideoArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Print a video's tree; with --json, in the layout of tree.json."""
    from core.video.trees.tree import Trees, clock_span
    from core.video.trees.tree_files import tree_document

    with open_workspace(workspace) as opened:
        tree = Trees(opened.notes).require(video)

    def lines(nodes: "list[Node]", indent: str) -> Iterator[str]:
        for node in nodes:
            yield f"{indent}{tree.short_id(node)}  {clock_span(node.span)}"
            yield from (f"{indent}  {name}: {text}" for name, text in node.fields.items())
            yield from lines(tree.children(node), f"{indent}    ")

    emit(tree_document(tree), as_json, lambda: "\n".join(lines(tree.roots, "")))


@group.command()
def search(
    video: VideoArgument,
    query: Annotated[str, typer.Argument(help="Words, and perhaps a time such as 01:05.")],
    limit: Annotated[int, typer.Option(min=1)] = 5,
    level: Annotated[
        int | None, typer.Option(min=1, max=3, help="Only scenes (1), events (2) or frames (3).")
    ] = None,
    embedder: Annotated[
        str | None, typer.Option(help="A sentence-transformers model, or `none` for words alone.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Search a video's tree as the agent does."""
    from core.video.agents.search import Searcher
    from core.video.embedding import DEFAULT_EMBEDDER, open_embedder
    from core.video.trees.tree import Trees, clock_span

    with open_workspace(workspace) as opened:
        tree = Trees(opened.notes).require(video)
    embed = open_embedder(opened.cache_dir, embedder or DEFAULT_EMBEDDER)
    hits = Searcher(tree, embed).search(query, limit, level=level)
    found = [
        {"id": n.id, "level": n.level, "start": n.start, "end": n.end, "text": n.text}
        | {"score": round(hit.score, 4)}
        for hit in hits
        for n in [hit.node]
    ]
    rows = [
        (tree.short_id(h.node), clock_span(h.node.span), h.node.card.summary[:80]) for h in hits
    ]
    emit(found, as_json, lambda: text_table(("node", "time", "summary"), rows))
