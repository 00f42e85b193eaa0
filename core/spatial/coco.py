"""Boxes that come with a dataset: a COCO instances file, or one row for each picture."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from core.boxes import Box, Size, clip
from core.errors import RegradeError
from core.spatial.captions import plain_words
from core.tables.containers import read_rows
from core.tables.rows import Row, make_row

_SHAPE = 'Each row needs "image" and "objects": [{"category": …, "bbox": [x, y, width, height]}].'


@dataclass(frozen=True)
class Annotated:
    """One picture's objects: category, corners and score."""

    objects: tuple[tuple[str, tuple[float, ...], float], ...]
    size: Size | None
    where: str

    def boxes(self, noun: str, size: Size) -> list[Box]:
        """A noun's boxes on the picture, which may have been scaled since it was annotated."""
        width, height = self.size or size
        across, down = size[0] / width, size[1] / height
        if not math.isclose(across, down, rel_tol=0.02):
            raise RegradeError(
                f"{self.where}: the boxes are for a {width}×{height} picture, but it is "
                f"{size[0]}×{size[1]} when upright. Annotate the upright picture."
            )
        boxes = []
        for category, (left, top, right, bottom), score in self.objects:
            scaled = (left * across, top * down, right * across, bottom * down)
            if category == noun and (corners := clip(scaled, size)):
                boxes.append(Box(xyxy=corners, score=score))
        return boxes


class GivenBoxes:
    """Annotations, looked up by a picture's path or, failing that, by its file name."""

    def __init__(self, path: Path) -> None:
        self._by_path: dict[tuple[str, ...], Annotated] = {}
        self._by_name: dict[str, list[Annotated]] = defaultdict(list)
        for row in _picture_rows(path):
            try:
                name, annotated = PureWindowsPath(row["image"]), _annotated(row)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                cause = f"{error} is missing" if isinstance(error, KeyError) else error
                raise RegradeError(f"{row.where}: unreadable boxes ({cause}). {_SHAPE}") from error
            if self._by_path.setdefault(name.parts, annotated) is not annotated:
                raise RegradeError(
                    f"{row.where}: {row['image']} has boxes in an earlier row too. Merge the rows."
                )
            self._by_name[name.name].append(annotated)
        if not self._by_path:
            raise RegradeError(f"{path} holds no boxes. {_SHAPE}")

    def get(self, image: str) -> Annotated | None:
        name = PureWindowsPath(image)
        namesakes = self._by_name.get(name.name, [])
        return self._by_path.get(name.parts) or (namesakes[0] if len(namesakes) == 1 else None)


def _annotated(row: Row) -> Annotated:
    form = row.get("format") or "xywh_pixels"
    if form not in ("xywh_pixels", "xyxy_pixels"):
        raise ValueError(f"the format {form!r} is neither xywh_pixels nor xyxy_pixels")
    listed = row["objects"]
    objects = []
    for entry in json.loads(listed) if isinstance(listed, str) else listed:
        if not isinstance(entry["category"], str):
            raise ValueError(f"the category {entry['category']!r} is no name")
        try:
            x, y, a, b = map(float, entry["bbox"])
        except (TypeError, ValueError) as error:
            raise ValueError(f"{entry['bbox']} is not four numbers") from error
        right, bottom = (x + a, y + b) if form == "xywh_pixels" else (a, b)
        score = float(1 if entry.get("score") is None else entry["score"])
        if not all(map(math.isfinite, (x, y, a, b))) or right < x or bottom < y:
            raise ValueError(f"{entry['bbox']} is no box")
        if not 0 <= score <= 1:
            raise ValueError(f"the score {score} is not between 0 and 1")
        if not entry.get("iscrowd"):
            objects.append((plain_words(entry["category"]), (x, y, right, bottom), score))
    width, height = (int(float(row.get(side) or 0)) for side in ("width", "height"))
    return Annotated(tuple(objects), (width, height) if min(width, height) > 0 else None, row.where)


def _picture_rows(path: Path) -> Iterator[Row]:
    document = _document(path)
    if "annotations" in document:
        yield from _instance_rows(document, str(path))
    elif "objects" in document:
        yield make_row(document, str(path), "record", 1)
    else:
        yield from read_rows(path)


def _instance_rows(instances: Mapping[str, Any], file: str) -> Iterator[Row]:
    try:
        names = {category["id"]: category["name"] for category in instances["categories"]}
        objects = defaultdict(list)
        for entry in instances["annotations"]:
            objects[entry["image_id"]].append(entry | {"category": names[entry["category_id"]]})
        for number, image in enumerate(instances["images"], 1):
            values = image | {"image": image["file_name"], "objects": objects[image["id"]]}
            yield make_row(values, file, "image", number)
    except (KeyError, TypeError) as error:
        raise RegradeError(
            f"{file}: not a whole COCO file ({error} is missing or unknown). "
            "It needs images, annotations and categories."
        ) from error


def _document(path: Path) -> Mapping[str, Any]:
    """The file, if it is one JSON object. `read_rows` reads any other, or explains its fault."""
    try:
        document = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}
