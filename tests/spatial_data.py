"""A tiny spatial dataset: one 400 by 300 picture, in which a cat is left of a bed."""

import json

from PIL import Image

from core.boxes import Box
from core.records import Run
from core.runs.method import ItemSource
from core.scoring.answers import score_response
from core.spatial.items import load_items

BOXES = {"cat": [((20, 100, 120, 200), 0.6)], "bed": [((250, 100, 390, 220), 0.4)]}


class ScriptedDetector:
    name = "scripted"

    def __init__(self, **boxes):
        self.boxes, self.asked = BOXES | boxes, []

    def __call__(self, image, nouns):
        self.asked.append(list(nouns))
        return {
            noun: [Box(xyxy=c, score=s, source="detector") for c, s in self.boxes.get(noun, [])]
            for noun in nouns
        }


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_dataset(folder, *rows):
    """Each row is a caption and a label, and perhaps a picture's name."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for name, colour in (("room.png", "tan"), ("yard.png", "green")):
        Image.new("RGB", (400, 300), colour).save(folder / "images" / name)
    columns = ("caption", "label", "image")
    values = [dict(zip(columns, (*row, "room.png"), strict=False)) for row in rows]
    return write_jsonl(folder / "rows.jsonl", values)


def write_boxes(folder):
    objects = [
        {"category": noun, "bbox": [left, top, right - left, bottom - top]}
        for noun, [((left, top, right, bottom), _)] in BOXES.items()
    ]
    return write_jsonl(folder / "boxes.jsonl", [{"image": "room.png", "objects": objects}])


def build(workspace, dataset, detector=None, root=None, **settings):
    """The dataset's items, by id."""
    source = ItemSource(
        dataset, workspace.media, workspace.cache_dir, settings, notes=workspace.notes, root=root
    )
    return {item.id: item for item in load_items(source, detector or ScriptedDetector())}


def answer_all(study, run, items, reply, model="scripted"):
    """Store a run in which `reply(item)` is each response."""
    attempts = [score_response(item, run, reply(item)) for item in items]
    study.workspace.write_whole([Run(name=run, model=model), *items, *attempts])
    study.refresh()
