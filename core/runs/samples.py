"""The built-in dataset: questions about drawn shapes, whose keys are true by construction."""

import json
import random
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from core.errors import RegradeError
from core.files import whole_file

SHAPES = "shapes"
PICTURES = 8
_SIZE, _RADIUS = 512, 62
_COLOURS = {"red": "#d92b2b", "green": "#22a04a", "blue": "#2458d6", "yellow": "#f2c414"}
_SIDES = {"circle": 0, "square": 4, "triangle": 3}


def find_dataset(path: Path, cache_dir: Path) -> Path:
    """The path itself, or the built-in dataset where no file has its name."""
    if path.exists():
        return path
    if path == Path(SHAPES):
        return write_shapes(cache_dir / "datasets" / SHAPES)
    raise RegradeError(f"{path}: no such file or folder. Check --dataset, or try {SHAPES}.")


def write_shapes(folder: Path) -> Path:
    """Three questions on each picture, the same every time. Returns the plain JSONL file."""
    rows = []
    for number in range(PICTURES):
        chance = random.Random(number)
        count = 2 + number % 2
        shapes, colours = chance.sample(list(_SIDES), count), chance.sample(list(_COLOURS), count)
        with whole_file(folder / f"{number}.png") as file:
            _draw(shapes, colours, chance).save(file, "PNG")
        for row in _questions(shapes, colours, chance):
            rows.append({"id": f"{number}-{row['group']}", "image": f"{number}.png", **row})
    path = folder / f"{SHAPES}.jsonl"
    with whole_file(path) as file:
        file.writelines(json.dumps(row).encode() + b"\n" for row in rows)
    return path


def _draw(shapes: list[str], colours: list[str], chance: random.Random) -> Image.Image:
    """From left to right, each at its own height."""
    image = Image.new("RGB", (_SIZE, _SIZE), "white")
    pen = ImageDraw.Draw(image)
    for column, (shape, colour) in enumerate(zip(shapes, colours, strict=True)):
        centre = (_SIZE * (column + 0.5) / len(shapes), chance.randint(100, _SIZE - 100))
        if _SIDES[shape]:
            pen.regular_polygon((centre, _RADIUS * 1.25), _SIDES[shape], fill=_COLOURS[colour])
        else:
            pen.circle(centre, _RADIUS, fill=_COLOURS[colour])
    return image


def _questions(
    shapes: list[str], colours: list[str], chance: random.Random
) -> list[dict[str, Any]]:
    first, second = chance.sample(range(len(shapes)), 2)
    return [
        {
            "group": "colour",
            "question": f"What colour is the {shapes[first]}?",
            "options": list(_COLOURS),
            "answer": colours[first],
        },
        {
            "group": "position",
            "kind": "yes_no",
            "question": f"Is the {shapes[first]} to the left of the {shapes[second]}?",
            "answer": "yes" if first < second else "no",
        },
        {
            "group": "count",
            "kind": "number",
            "question": "How many shapes are there?",
            "answer": str(len(shapes)),
        },
    ]
