"""Drawn scenes with known boxes: balanced sets of any size, in the layout of VSR."""

import itertools
import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.files import whole_file
from core.spatial.painting import HEIGHT, SHELF, TABLE, WALLS, WIDTH, Placed, paint
from core.spatial.relations import Triple

EXTENTS = {
    "apple": 125,
    "ball": 135,
    "banana": 150,
    "bottle": 200,
    "car": 170,
    "cat": 200,
    "clock": 150,
    "cup": 130,
    "duck": 135,
    "lamp": 205,
    "potted plant": 195,
    "teapot": 165,
    "teddy bear": 175,
}
"""Each object's usual size in pixels."""
CONTAINERS = {"basket": 42, "cage": 22, "jar": 14}
"""How far above its base each container holds things."""
_SMALL = ("apple", "ball", "clock", "cup", "duck", "teddy bear")
# Any eight scenes in a row hold each group twice, once true and once false; sixteen hold each
# relation so.
_CLAIMS = [
    (relation, label)
    for relations, labels in [
        (("left of", "above", "inside", "near"), (True, False, True, False)),
        (("right of", "below", "outside", "far from"), (False, True, False, True)),
        (("left of", "above", "inside", "near"), (False, True, False, True)),
        (("right of", "below", "outside", "far from"), (True, False, True, False)),
    ]
    for relation, label in zip(relations, labels, strict=True)
]


@dataclass(frozen=True)
class Scene:
    """Two objects in a room, and a caption about them that is plainly true or plainly false."""

    id: str
    triple: Triple
    label: bool
    objects: tuple[Placed, Placed]
    """The caption's subject, then its object."""
    wall: int


def generate_scenes(count: int, seed: int = 0) -> Iterator[Scene]:
    """A longer set with the same seed starts with the same scenes."""
    for index, (relation, label) in zip(range(count), itertools.cycle(_CLAIMS)):
        rng = random.Random(f"{seed}/{index}")
        claim = Triple(subject="", relation=relation, object="")
        subject, target = _arrange(relation if label else claim.flipped().relation, rng)
        yield Scene(
            id=f"scene-{seed}-{index:03d}",
            triple=Triple(subject=subject.noun, relation=relation, object=target.noun),
            label=label,
            objects=(subject, target),
            wall=rng.randrange(len(WALLS)),
        )


def write_scenes(scenes: Iterable[Scene], folder: Path) -> Path:
    """Write `images/`, `boxes.jsonl` and the dataset `rows.jsonl`, whose path is returned."""
    with whole_file(folder / "rows.jsonl") as rows, whole_file(folder / "boxes.jsonl") as boxes:
        for scene in scenes:
            image = f"{scene.id}.png"
            with whole_file(folder / "images" / image) as file:
                paint(scene.objects, scene.wall).save(file, "PNG")
            row = {
                "id": scene.id,
                "image": f"images/{image}",
                "caption": scene.triple.sentence,
                "label": int(scene.label),
                "relation": scene.triple.relation,
            }
            objects = [_coco_object(placed) for placed in scene.objects]
            known = {"image": image, "width": WIDTH, "height": HEIGHT, "objects": objects}
            rows.write(json.dumps(row).encode() + b"\n")
            boxes.write(json.dumps(known).encode() + b"\n")
    return folder / "rows.jsonl"


def _coco_object(placed: Placed) -> dict[str, Any]:
    return {"category": placed.noun, "bbox": [*placed.xyxy[:2], *placed.size]}


def _arrange(relation: str, rng: random.Random) -> tuple[Placed, Placed]:
    """A subject and an object that stand in `relation`, well clear of every threshold."""
    if relation in ("inside", "outside"):
        return _with_container(relation == "inside", rng)
    first, second = rng.sample(sorted(EXTENTS), 2)

    def place(noun: str, x: int, base: int = TABLE, largest: int = 230) -> Placed:
        return Placed(noun, x, base, min(largest, round(EXTENTS[noun] * rng.uniform(0.95, 1.1))))

    if relation in ("above", "below"):
        x = rng.randint(190, 450)
        bases = (SHELF, TABLE) if relation == "above" else (TABLE, SHELF)
        return (
            place(first, x + rng.randint(-15, 15), bases[0], 172),
            place(second, x + rng.randint(-15, 15), bases[1], 172),
        )
    side = {"left of": -1, "right of": 1}.get(relation) or rng.choice((-1, 1))
    if relation == "near":
        one, other = place(first, 0), place(second, 0)
        reach = (one.size[0] + other.size[0]) // 4 + rng.randint(2, 6)
        middle = rng.randint(230, 410)
        return (
            Placed(first, middle + side * reach, TABLE, one.extent),
            Placed(second, middle - side * reach, TABLE, other.extent),
        )
    reach, largest = (rng.randint(228, 236), 150) if relation == "far from" else (150, 230)
    middle = WIDTH // 2 + (0 if relation == "far from" else rng.randint(-40, 40))
    return (
        place(first, middle + side * reach, TABLE, largest),
        place(second, middle - side * reach, TABLE, largest),
    )


def _with_container(inside: bool, rng: random.Random) -> tuple[Placed, Placed]:
    noun, holder = rng.choice(_SMALL), rng.choice(sorted(CONTAINERS))
    side = rng.choice((-1, 1))
    x = WIDTH // 2 + side * (rng.randint(0, 90) if inside else rng.randint(110, 140))
    container = Placed(holder, x, TABLE, rng.randint(270, 290))
    if inside:
        return Placed(noun, x, TABLE - CONTAINERS[holder], rng.randint(145, 158)), container
    return Placed(noun, x - side * rng.randint(270, 300), TABLE, rng.randint(135, 150)), container
