"""Builds the benchmark: captions and boxes in, one item for each task out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from core.errors import RegradeError
from core.models.detector import Detector, OwlVit, detect
from core.readers.attachments import Attachments
from core.records import Finding, Item, Media
from core.runs.method import ItemSource
from core.spatial.box_graph import REDRAWN, BoxGraph, with_graph
from core.spatial.captions import Refusal
from core.spatial.coco import GivenBoxes
from core.spatial.geometry import Sighting, choose_box
from core.spatial.relations import Triple
from core.spatial.rows import CaptionRow, read_captions, sample_rows
from core.spatial.settings import Settings
from core.spatial.tasks import CONFLICT_TASKS, Task, build_tasks


def load_items(source: ItemSource, detector: Detector | None = None) -> Iterator[Item]:
    """A picture's items come together, so that a model reads each picture once."""
    builder = _Builder(source, detector)
    settings = builder.settings
    rows = read_captions(source.path)
    by_picture: dict[object, list[CaptionRow]] = defaultdict(list)
    for row in sample_rows(rows, settings.rows, balance=settings.balance, seed=source.seed):
        by_picture[row.image if isinstance(row.image, str) else row.index].append(row)
    for together in by_picture.values():
        yield from builder.items(together)


class _Builder:
    def __init__(self, source: ItemSource, detector: Detector | None) -> None:
        self.source = source
        self.settings = settings = Settings.of(source.settings)
        self.detector = detector or (OwlVit(settings.detector) if settings.detector else None)
        self.given = GivenBoxes(self._path("boxes", settings.boxes)) if settings.boxes else None
        folder = source.path.parent
        if settings.image_dir:
            folder = self._path("image_dir", settings.image_dir)
        self.attachments = Attachments(source.media, folder, root=source.root)
        self.redrawn = source.notes(REDRAWN)
        self.needs_picture = any(task not in CONFLICT_TASKS for task in settings.tasks)

    def _path(self, setting: str, value: str) -> Path:
        """A path as typed, else from the dataset's folder; for an upload, only from there."""
        root, beside = self.source.root, self.source.path.parent / value
        for path in [beside] if root else [Path(value).expanduser(), beside]:
            if (root is None or path.resolve().is_relative_to(root.resolve())) and path.exists():
                return path
        raise RegradeError(
            f"The setting {setting} names {value}, which was not found. "
            f"Give its path from the folder of {self.source.path.name}."
        )

    def items(self, rows: Sequence[CaptionRow]) -> Iterator[Item]:
        """The items of rows that share a picture."""
        media, problems = self.attachments.carried(rows[0].image, rows[0].where)
        picture = media[0] if len(media) == 1 and media[0].is_image else None
        triples = [row.graph for row in rows if isinstance(row.graph, Triple)]
        nouns = sorted({noun for triple in triples for noun in (triple.subject, triple.object)})
        found = self._sight(picture, rows[0].image, nouns) if picture and nouns else {}
        for row in rows:
            base = _row_item(row, picture)
            if isinstance(row.graph, Refusal):
                yield base.model_copy(update={"unsupported": row.graph.reason})
            elif picture is None and self.needs_picture:
                yield base.model_copy(update={"unsupported": _no_picture(row, problems)})
            else:
                for task in build_tasks(row.graph, row.label, self.settings.tasks):
                    item = _task_item(base, row.caption, row.graph, task)
                    if picture:
                        graph = self._graph(picture, row.graph, task, found)
                        item = with_graph(item, graph.with_notes(picture, self.redrawn))
                    yield item

    def _sight(self, picture: Media, name: object, nouns: Sequence[str]) -> dict[str, Sighting]:
        size = picture.width, picture.height
        if annotated := self.given.get(name) if self.given and isinstance(name, str) else None:
            boxes = {noun: annotated.boxes(noun, size) for noun in nouns}
        elif self.detector and self.needs_picture:
            boxes = detect(self.detector, picture, nouns, self.source.media, self.source.cache_dir)
        else:
            return dict.fromkeys(nouns, Sighting(reason="No boxes were looked for."))
        return {n: choose_box(n, boxes[n], size, self.settings.thresholds) for n in nouns}

    def _graph(
        self, picture: Media, caption: Triple, task: Task, found: Mapping[str, Sighting]
    ) -> BoxGraph:
        is_conflict = task.name in CONFLICT_TASKS
        return BoxGraph(
            triple=caption if is_conflict else task.triple,
            proposed=task.triple if is_conflict else None,
            size=(picture.width, picture.height),
            limits=self.settings.thresholds,
            found={noun: found[noun] for noun in (caption.subject, caption.object)},
        )


def _no_picture(row: CaptionRow, problems: Sequence[Finding]) -> str:
    if not problems:
        return "The row needs exactly one picture, in an `image` column."
    name = Path(row.image[:200]).name if isinstance(row.image, str) else "Its picture"
    return f"{name} was not found or cannot be read. Name its folder with --set image_dir=FOLDER."


def _row_item(row: CaptionRow, picture: Media | None) -> Item:
    """A row as it stands, before it is made into tasks."""
    others = json.loads(json.dumps(row.others, default=str), parse_constant=lambda _: None)
    return Item(
        id=row.id,
        question=row.caption,
        kind="yes_no",
        media=(picture,) if picture else (),
        keys={} if row.label is None else {"dataset": ("yes" if row.label else "no",)},
        cluster=picture.digest[:16] if picture else f"row {row.id}",
        provenance=others | {"row": row.index, "caption": row.caption, "label": row.label},
    )


def _task_item(base: Item, caption: str, triple: Triple, task: Task) -> Item:
    context: dict[str, Any]
    claim = ", ".join(task.triple.as_list())
    if task.name in CONFLICT_TASKS:
        question = f"Does the graph ({claim}) conflict with this caption? “{caption}”"
        context = {
            "caption": caption,
            "graph": triple.model_dump(),
            "proposed": task.triple.model_dump(),
        }
    elif task.name == "structured_srg_check":
        question = f"Does the graph ({claim}) hold in the picture?"
        context = {"graph": task.triple.model_dump()}
    else:
        statement = caption if task.name == "original" else task.triple.sentence
        question = f"Is this true of the picture? “{statement}”"
        context = {"caption": statement, "graph": task.triple.model_dump()}
    return base.model_copy(
        update={
            "id": ":".join(filter(None, (base.id, task.name, task.variant))),
            "question": question,
            "keys": {"dataset": (task.key,)} if task.key else {},
            "tags": {"group": triple.group, "task": task.name, "relation": task.triple.relation},
            "context": context,
        }
    )
