"""The built benchmark as a plain dataset, which any workflow or other tool can read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from core.files import whole_file
from core.media import MediaStore
from core.records import Item
from core.spatial.box_graph import BoxGraph


def export_benchmark(items: Iterable[Item], media: MediaStore, folder: Path) -> Path:
    """Write `benchmark.jsonl`, whose path is returned, and the pictures in `images/`."""
    with whole_file(folder / "benchmark.jsonl") as file:
        for item in items:
            for picture in item.media:
                if not (target := folder / "images" / picture.name).exists():
                    with whole_file(target) as copy:
                        copy.write(media.path(picture).read_bytes())
            file.write(json.dumps(_row(item), ensure_ascii=False).encode() + b"\n")
    return folder / "benchmark.jsonl"


def _row(item: Item) -> dict[str, Any]:
    graph = BoxGraph.of(item)
    sightings = graph.sightings if graph else {}
    return {
        "id": item.id,
        "question": item.question,
        "kind": item.kind,
        "answer": next(iter(item.accepted), None),
        "image": next((f"images/{picture.name}" for picture in item.media), None),
        "group": item.tags["group"],
        "task": item.tags["task"],
        "cluster": item.cluster,
        "dataset_key": next(iter(item.keys.get("dataset", ())), None),
        "visual_key": next(iter(item.keys.get("visual", ())), None),
        "graph": item.context["graph"],
        "proposed_graph": item.context.get("proposed"),
        "boxes": {noun: seen.box.xyxy if seen.box else None for noun, seen in sightings.items()},
        "geometry": graph.verdict.reason if graph else None,
    }
