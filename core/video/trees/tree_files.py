"""Trees from files: `tree.json`, a caption for each second, or timed descriptions."""

import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from core.errors import RegradeError
from core.media import VIDEO_SUFFIXES, MediaStore
from core.tables.json_files import read_document
from core.tables.rows import TableOptions
from core.video.trees import subtitles
from core.video.trees.clip import store_clip
from core.video.trees.segment import Changes, blank_nodes, scenes_and_events
from core.video.trees.subtitles import Cue
from core.video.trees.tree import Card, Node, Tree, strings_in
from core.video.words import sentences, terms

TREE_FILE = "tree.json"
SUFFIXES = (".json", *subtitles.SUFFIXES)
_SUMMARIES = ("scene_summary", "event_description", "frame_summary", "summary")
_PICTURES = ("jpg", "jpeg", "png", "webp")


def read_tree(
    path: Path,
    media: MediaStore,
    *,
    video_id: str | None = None,
    root: Path | None = None,
    encoding: str | None = None,
) -> Tree:
    """The tree that a file holds or implies, with any frames and video that lie beside it.

    No file outside `root` is read, where one is given.
    """
    if path.suffix.lower() in subtitles.SUFFIXES:
        return tree_of_captions(
            video_id or path.stem, subtitles.read_cues(path, encoding), str(path)
        )
    try:
        document = read_document(path, TableOptions(encoding=encoding))
    except OSError as error:
        raise RegradeError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if isinstance(document, dict) and "nodes" in document:
        named = str(document.get("videoID") or document.get("video_id") or "")
        default = path.absolute().parent.name if path.name == TREE_FILE else path.stem
        tree = _stated_tree(document, named or default, path)
        tree = _with_files_beside(tree, path, media, root)
        return tree.model_copy(update={"video_id": video_id or tree.video_id})
    video_id = video_id or re.sub(r"_cap(tions?)?$", "", path.stem)
    return tree_of_captions(video_id, _timed_captions(document, path), str(path))


def tree_document(tree: Tree) -> dict[str, Any]:
    """A tree in the layout of `tree.json`."""
    nodes = {}
    for name, node in tree.nodes.items():
        card = node.card.model_dump(exclude_defaults=True, exclude={"summary", "extra"})
        nodes[name] = node.extra | {
            "level": node.level,
            "time_range": list(node.span),
            "card": {_SUMMARIES[node.level - 1]: node.card.summary} | card | node.card.extra,
            "subtitle": node.subtitle,
            "children_ids": list(node.children),
        }
    return tree.extra | {
        "videoID": tree.video_id,
        "duration_seconds": tree.duration,
        "nodes": nodes,
    }


def _stated_tree(document: Mapping[str, Any], video_id: str, path: Path) -> Tree:
    if not isinstance(document["nodes"], dict) or not document["nodes"]:
        raise RegradeError(f"{path}: `nodes` must be an object from each node's id to the node.")
    nodes = {}
    for name, fields in document["nodes"].items():
        try:
            nodes[name] = _stated_node(name, fields)
        except ValueError as error:
            raise RegradeError(
                f"{path}, node {name}: {_reason(error)}. A node needs `level` (1 to 3), "
                "`time_range` ([start, end] in seconds) and `card`."
            ) from error
    known = ("videoID", "video_id", "duration_seconds", "nodes")
    try:
        return Tree(
            video_id=video_id,
            duration=document.get("duration_seconds") or max(node.end for node in nodes.values()),
            nodes=nodes,
            extra={name: value for name, value in document.items() if name not in known},
        )
    except ValidationError as error:
        raise RegradeError(
            f"{path}: {_reason(error)}. Correct `children_ids` or `duration_seconds`."
        ) from error


def _reason(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])


def _stated_node(name: str, fields: object) -> Node:
    if not isinstance(fields, dict):
        raise ValueError("it is not an object")
    rest = dict(fields)
    span, level = rest.pop("time_range", None), rest.pop("level", None)
    if not isinstance(span, list) or len(span) != 2:
        raise ValueError(f"its time range is {json.dumps(span)}")
    return Node.model_validate(
        {
            "id": name,
            "level": int(level) if isinstance(level, str) and level.isdecimal() else level,
            "start": span[0],
            "end": span[1],
            "card": _stated_card(rest.pop("card", None)),
            "subtitle": " ".join(strings_in(rest.pop("subtitle", None))),
            "children": rest.pop("children_ids", None) or (),
            "extra": rest,
        }
    )


def _stated_card(card: object) -> Card:
    if not isinstance(card, dict):
        return Card(summary=" ".join(strings_in(card)))
    rest = dict(card)

    def take(*names: str) -> list[str]:
        return list(strings_in([rest.pop(name, None) for name in names]))

    return Card(
        summary=" ".join(take(*_SUMMARIES)),
        key_entities=tuple(take("key_entities")),
        spatial_layout="; ".join(take("spatial_layout")),
        visible_text="; ".join(take("visible_text")),
        extra=rest,
    )


def _with_files_beside(tree: Tree, path: Path, media: MediaStore, root: Path | None) -> Tree:
    """Files are picked from a listing, so that no id in the tree can point outside the folder."""

    def listed(folder: Path) -> dict[str, Path]:
        files = (file for file in folder.glob("*") if file.is_file())
        return {f.name: f for f in files if not root or f.resolve().is_relative_to(root.resolve())}

    frames, nodes = listed(path.parent / "frames"), dict(tree.nodes)
    for node in tree.level(3):
        names = (f"{stem}.{end}" for stem in (tree.short_id(node), node.id) for end in _PICTURES)
        if file := next((frames[name] for name in names if name in frames), None):
            nodes[node.id] = node.model_copy(update={"frame": media.add_file(file, joined=True)})
    beside = listed(path.parent)
    names = (f"{stem}.{end}" for stem in (tree.video_id, "video") for end in VIDEO_SUFFIXES)
    video = next((beside[name] for name in names if name in beside), None)
    clip = store_clip(video, media) if video else None
    return tree.model_copy(update={"nodes": nodes, "clip": clip})


def _timed_captions(document: object, path: Path) -> list[Cue]:
    """Each caption lasts until the next, but no longer than the usual gap between two."""
    shape = 'Give a tree.json, or captions by second such as {"0": "A dog runs.", "1": "…"}.'
    if not isinstance(document, dict | list):
        raise RegradeError(f"{path}: neither a tree nor captions. {shape}")
    captions = {}
    for second, text in document.items() if isinstance(document, dict) else enumerate(document):
        if not re.fullmatch(r"\d{1,7}(\.\d+)?", str(second).strip()):
            raise RegradeError(f"{path}: {second!r} is not a time in seconds. {shape}")
        if not isinstance(text, str | None):
            raise RegradeError(f"{path}: the caption at second {second} is not text. {shape}")
        captions[float(second)] = (text or "").strip()
    times = sorted(captions)
    gaps = sorted(later - time for time, later in itertools.pairwise(times)) or [1.0]
    usual = gaps[len(gaps) // 2]
    return [
        Cue(time, min(later, time + usual), captions[time])
        for time, later in itertools.pairwise([*times, math.inf])
        if captions[time]
    ]


def tree_of_captions(video_id: str, captions: Sequence[Cue], where: str) -> Tree:
    """A frame for each caption, grouped where the words change. No model is needed.

    An event's or a scene's summary is the opening sentence of its most typical caption.
    """
    if not captions:
        raise RegradeError(f"{where}: it holds no caption. Give a file with at least one.")
    bags = [Counter(terms(cue.text)) for cue in captions]

    def change(reach: int) -> list[float]:
        return [
            1 - _likeness(_merged(bags[max(0, at - reach) : at]), _merged(bags[at : at + reach]))
            for at in range(len(bags))
        ]

    duration = max(cue.end for cue in captions)
    starts = [cue.start for cue in captions]
    # Two captions of one picture already differ by about a half.
    sudden, lasting = ([max(0.0, value - 0.45) for value in change(reach)] for reach in (1, 5))
    events = scenes_and_events(Changes(duration, starts, sudden, lasting))
    waiting = list(reversed(captions))
    layout = []
    for scene in events:
        slots: dict[tuple[float, float], list[tuple[float, float]]] = {span: [] for span in scene}
        for span in scene:
            while waiting and (waiting[-1].start < span[1] or span[1] == duration):
                cue = waiting.pop()
                slots[span].append((cue.start, cue.end))
        layout.append({span: frames for span, frames in slots.items() if frames})
    blank = Tree(
        video_id=video_id,
        duration=duration,
        nodes=blank_nodes(video_id, [scene for scene in layout if scene]),
    )
    frames = [name for name, node in blank.nodes.items() if node.level == 3]
    position = {name: at for at, name in enumerate(frames)}
    nodes = {}
    for name, node in blank.nodes.items():
        under = [position[leaf.id] for leaf in blank.leaves(node)]
        whole = _merged([bags[at] for at in under])
        text = captions[max(under, key=lambda at: _likeness(bags[at], whole))].text
        summary = text if node.level == 3 else sentences(text)[0]
        nodes[name] = node.model_copy(update={"card": Card(summary=summary)})
    return Tree(video_id=video_id, duration=duration, nodes=nodes)


def _merged(bags: Sequence[Counter[str]]) -> Counter[str]:
    return Counter(term for bag in bags for term in bag)


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    norm = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(count * other[term] for term, count in one.items()) / norm if norm else 0.0
