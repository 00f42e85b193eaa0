"""Places text clear of other text, and as clear as it can of strokes and of the picture's ink."""

import cmath
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from core.geosketch import plane
from core.geosketch.drawing.shapes import Box, Shape

_DIRECTIONS = [cmath.rect(1, math.tau * index / 24) for index in range(24)]


@dataclass(frozen=True)
class Wish:
    """Text that belongs to a place, and the way that it would like to lean from there."""

    text: str
    anchor: complex
    lean: complex
    step: int = 0
    firmness: float = 0.3
    """What leaning the opposite way costs, where crossing a stroke costs about 4."""
    reach: int = 4
    """How many rings of places it tries, each further out."""


def text_box(text: str, center: complex, em: float) -> Box:
    """A box that holds `text` in DejaVu Sans."""
    widths = (
        1.0 if letter in "MWmw%@" or ord(letter) > 0x2000 else
        0.36 if letter in "IJijl'.,:()/ " else
        0.78 if letter.isupper() or letter in "+=<>" else 0.64
        for letter in text
    )  # fmt: skip
    half = complex(sum(widths) * em / 2, em * 0.5)
    return (center - half).real, (center - half).imag, (center + half).real, (center + half).imag


def place_labels(
    wishes: Iterable[Wish],
    strokes: Iterable[Shape],
    points: list[complex],
    em: float,
    ink: NDArray[np.bool_] | None,
) -> list[Shape]:
    """`ink` marks the picture's pixels that are not its background."""
    outlines = [
        shapely.Point(shape.points[0].real, shape.points[0].imag).buffer(shape.radius).exterior
        if shape.kind == "circle"
        else shapely.LineString([(point.real, point.imag) for point in shape.points])
        for shape in strokes
        if shape.kind in ("path", "circle")
    ]
    obstacles = shapely.STRtree(outlines)
    taken: list[Box] = []
    placed = []

    def cost(wish: Wish, center: complex, ring: int) -> float:
        box = text_box(wish.text, center, em)
        crossed = len(obstacles.query(shapely.box(*box), "intersects"))
        own = abs(center - wish.anchor)
        rivals = sum(abs(center - p) < own and abs(p - wish.anchor) > em * 0.3 for p in points)
        leaning = 1 - plane.dot(plane.unit(center - wish.anchor), plane.unit(wish.lean))
        inked = _share(ink, box)
        return (
            ring * 4.4 / wish.reach
            + crossed * 4
            + rivals * 2
            + leaning * wish.firmness
            + inked * 70
        )

    for wish in wishes:
        free: list[tuple[complex, int]] = []
        for ring in itertools.count():
            if ring >= wish.reach and free:
                break
            free += [
                (center, ring)
                for center in _ring(wish, ring, em)
                for box in [text_box(wish.text, center, em)]
                if not any(_overlap(box, other, em) for other in taken)
            ]
        center, _ = min(free, key=lambda spot: cost(wish, *spot))
        taken.append(text_box(wish.text, center, em))
        placed.append(Shape("text", (center,), step=wish.step, text=wish.text))
    return placed


def _ring(wish: Wish, ring: int, em: float) -> Iterator[complex]:
    """Centres that keep the text's edge at one distance from its anchor."""
    _, _, right, bottom = text_box(wish.text, 0j, em)
    gap = em * (0.3 + 0.4 * ring * max(1, ring - wish.reach))
    for turn in _DIRECTIONS:
        way = turn * (plane.unit(wish.lean) or 1)
        edge = min(right / max(abs(way.real), 1e-9), bottom / max(abs(way.imag), 1e-9))
        yield wish.anchor + way * (edge + gap)


def _overlap(a: Box, b: Box, em: float) -> bool:
    across, down = em * 0.25, em * 0.05
    return (
        a[0] - across < b[2] and b[0] - across < a[2] and a[1] - down < b[3] and b[1] - down < a[3]
    )


def _share(ink: NDArray[np.bool_] | None, box: Box) -> float:
    if ink is None:
        return 0.0
    left, top, right, bottom = (max(0, round(edge)) for edge in box)
    inside = ink[max(0, top - 1) : bottom + 1, max(0, left - 2) : right + 2]
    return float(inside.sum()) / ((box[2] - box[0]) * (box[3] - box[1]))
