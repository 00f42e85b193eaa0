"""A reviewer redraws a box, and the visual labels that rest on it follow."""

from collections.abc import Sequence

from annotations.store.lookups import items_in_cluster, runs_on
from annotations.study.amendments import AMENDED_KEYS
from annotations.study.snapshot import Snapshot
from annotations.study.study import Study
from core.boxes import Box, clip
from core.errors import RegradeError
from core.records import Item, Record
from core.spatial.box_graph import REDRAWN, BoxGraph, redrawn_name, with_graph
from core.spatial.geometry import Sighting

MIN_SIDE = 2
"""In pixels. Anything smaller is a slip of the hand."""


def redraw_box(study: Study, uid: str, noun: str, corners: Sequence[float], author: str) -> int:
    """Give a noun this box, from one corner to the opposite one, in the item's picture.

    Returns how many questions' visual labels changed, as do the two functions below.
    """
    _, graph = _find(study, uid, noun)
    x0, y0, x1, y1 = corners
    xyxy = clip((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)), graph.size)
    if xyxy is None or min(xyxy[2] - xyxy[0], xyxy[3] - xyxy[1]) < MIN_SIDE:
        raise RegradeError(
            f"The {noun}'s box is under {MIN_SIDE} pixels wide or high, or outside the picture. "
            "Drag from one corner of the object to the opposite corner."
        )
    sighting = Sighting(box=Box(xyxy=xyxy, source="reviewer", author=author))
    return _store(study, uid, noun, sighting, author)


def remove_box(study: Study, uid: str, noun: str, author: str) -> int:
    """Record that the picture does not show the noun, which leaves no visual label."""
    sighting = Sighting(reason=f"{author} found no {noun} in the picture.")
    return _store(study, uid, noun, sighting, author)


def restore_box(study: Study, uid: str, noun: str, author: str) -> int:
    """Go back to the detector's or the dataset's box."""
    return _store(study, uid, noun, None, author)


def _find(study: Study, uid: str, noun: str) -> tuple[Item, BoxGraph]:
    item = study.workspace.items([uid]).get(uid)
    graph = BoxGraph.of(item) if item else None
    if item is None or graph is None:
        raise RegradeError("This is not a spatial case of this workspace. Reload the page.")
    if noun not in graph.found:
        nouns = " or ".join(graph.found)
        raise RegradeError(f"The caption does not mention {noun!r}. Draw the {nouns}.")
    return item, graph


def _store(study: Study, uid: str, noun: str, value: Sighting | None, author: str) -> int:
    """Write the note and every item of the picture that it bears on, all or none."""
    workspace = study.workspace
    with study.changing() as now:
        item, _ = _find(study, uid, noun)
        picture = item.media[0]
        note = REDRAWN.note(redrawn_name(picture, noun), value, author)
        notes = {**workspace.notes(REDRAWN), note.name: value}
        records: list[Record] = [note]
        changed = 0
        for before in workspace.items(items_in_cluster(workspace, item.cluster)).values():
            graph = BoxGraph.of(before)
            if graph is None or noun not in graph.found:
                continue
            graph = graph.with_notes(picture, notes)
            after = with_graph(before, graph)
            records.append(after)
            changed += after.keys != before.keys
            if after.uid in now.amended_keys and not graph.redrawn and _scored_by_own(now, after):
                records.append(AMENDED_KEYS.note(after.uid, None, author))
            elif after.accepted != before.accepted:
                records.append(AMENDED_KEYS.note(after.uid, after.accepted, author))
        workspace.write_whole(records)
    return changed


def _scored_by_own(study: Snapshot, item: Item) -> bool:
    """Whether no run was scored while a redrawn box gave the item other keys."""
    boards = map(study.board, runs_on(study.workspace, [item.uid]))
    return all(b.source_keys(row) == item.accepted for b in boards for row in b.rows[item.uid])
