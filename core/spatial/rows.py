"""VSR rows and users' captions, and seeded samples of them."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.errors import RegradeError
from core.spatial.captions import Refusal, parse_caption
from core.spatial.relations import GROUPS, Triple
from core.tables.columns import listing, simple_name
from core.tables.containers import read_rows
from core.tables.rows import Row, as_flag, as_id, as_text

_COLUMNS = {
    "id": ("id", "question_id", "sample_id", "编号"),
    "caption": ("caption", "statement", "sentence", "text", "question", "描述"),
    "label": ("label", "answer", "key", "答案"),
    "image": ("image", "image_path", "file_name", "img", "picture", "图片"),
}


@dataclass(frozen=True)
class CaptionRow:
    """A caption about a picture, with its graph or the reason that it has none."""

    index: int
    """Counts from 0."""
    id: str
    caption: str
    graph: Triple | Refusal
    label: bool | None
    image: Any
    """The cell that names or holds the picture."""
    others: dict[str, Any]
    where: str


def read_captions(path: Path) -> list[CaptionRow]:
    """Every row of a table or JSON file. Only `caption` is needed."""
    rows = [_caption_row(index, row) for index, row in enumerate(read_rows(path))]
    if not rows:
        raise RegradeError(f"{path} has no rows. Give each row a caption, an image and a label.")
    first: dict[str, CaptionRow] = {}
    for row in rows:
        if (earlier := first.setdefault(row.id, row)) is not row:
            raise RegradeError(
                f"{row.where}: the id {row.id!r} is also that of {earlier.where}. "
                "Give each row its own id, or remove the id column."
            )
    return rows


def _caption_row(index: int, row: Row) -> CaptionRow:
    present = {simple_name(column): column for column in reversed(row)}
    columns = {
        field: present[name]
        for field, names in _COLUMNS.items()
        for name in map(simple_name, reversed(names))
        if name in present
    }
    cells = {field: row[column] for field, column in columns.items()}
    if "caption" not in cells:
        raise RegradeError(f"{row.where}: no caption. Add a `caption` column. {listing(list(row))}")
    label = as_flag(cells.get("label"))
    if label is None and as_text(cells.get("label")).strip():
        raise RegradeError(
            f"{row.where}: the label {cells['label']!r} is neither true nor false. "
            "Use 1 or 0, true or false, yes or no, or leave it empty."
        )
    caption = as_text(cells["caption"]).strip()
    return CaptionRow(
        index=index,
        id=as_id(cells.get("id")) or str(index),
        caption=caption,
        graph=parse_caption(caption),
        label=label,
        image=cells.get("image"),
        others={name: value for name, value in row.items() if name not in columns.values()},
        where=row.where,
    )


def sample_rows(
    rows: Sequence[CaptionRow], count: int | None, *, balance: bool, seed: int
) -> list[CaptionRow]:
    """All rows, or a sample of the supported ones, in the file's order.

    A balanced sample takes from each group in turn and, within one, true and false captions in
    turn while both last. Without a count it is the largest that the smallest group allows.
    """
    if count is None and not balance:
        return list(rows)
    supported = [(row, row.graph) for row in rows if isinstance(row.graph, Triple)]
    random.Random(seed).shuffle(supported)
    if not balance:
        return sorted((row for row, _ in supported[:count]), key=lambda row: row.index)
    groups = []
    for turn, group in enumerate(GROUPS):
        members = [row for row, triple in supported if triple.group == group]
        labels = (True, False, None) if turn % 2 else (False, True, None)
        groups.append(_in_turn([[row for row in members if row.label is one] for one in labels]))
    available = len(GROUPS) * min(map(len, groups))
    if (count or 1) > available:
        sizes = ", ".join(f"{name} {len(g)}" for name, g in zip(GROUPS, groups, strict=True))
        way_out = f"Ask for at most {available} rows" if available else "Add rows of every group"
        raise RegradeError(
            f"Too few rows for a balanced sample: {sizes}. {way_out}, or do not balance."
        )
    return sorted(_in_turn(groups)[: count or available], key=lambda row: row.index)


def _in_turn(lists: Sequence[Sequence[CaptionRow]]) -> list[CaptionRow]:
    return [row for turn in itertools.zip_longest(*lists) for row in turn if row is not None]
