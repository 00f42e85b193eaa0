"""What an overlay must respect in the picture beneath it: its colours and its lettering."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.geosketch import ink, plane
from core.geosketch.drawing.shapes import Shape
from core.geosketch.graph import Graph

PALETTE = ("#0b8a3e", "#8a2be2", "#e8590c")
"""A construction takes the first of these that the picture does not use."""


def ink_of(colors: NDArray[np.int16]) -> NDArray[np.bool_]:
    paper = np.median(colors[::4, ::4].reshape(-1, 3), axis=0).astype(np.int16)
    marked: NDArray[np.bool_] = np.abs(colors - paper).max(axis=2) > 90
    return marked


def unused_color(colors: NDArray[np.int16] | None) -> str:
    if colors is None:
        return PALETTE[0]
    sample = Image.fromarray(colors[::2, ::2].astype(np.uint8)).convert("HSV")
    hues, saturations, values = np.asarray(sample, dtype=np.int16).reshape(-1, 3).T
    vivid = hues[(saturations > 50) & (values > 60)]

    def is_used(color: str) -> bool:
        hue = np.asarray(Image.new("RGB", (1, 1), color).convert("HSV"))[0, 0, 0].item()
        return bool((np.abs((vivid - hue + 128) % 256 - 128) < 32).sum() > 0.001 * len(hues))

    return min(PALETTE, key=is_used)


def around_text(shape: Shape, source: Graph, marked: NDArray[np.bool_], em: float) -> list[Shape]:
    """A straight stroke, broken where it would strike through the picture's lettering."""
    if (shape.kind, shape.role, len(shape.points)) != ("path", "stroke", 2):
        return [shape]
    a, b = shape.points
    lines = [(source.line(stroke.points), low, high) for stroke, low, high in ink.strokes(source)]
    discs = [source.disc(circle.id) for circle in source.circles]
    reach = max(2, round(em * 0.2))

    def is_clear(spot: complex) -> bool:
        x, y = round(spot.real), round(spot.imag)
        patch = marked[max(0, y - reach) : max(0, y + reach), max(0, x - reach) : max(0, x + reach)]
        return (
            not patch.any()
            or min(abs(spot - a), abs(spot - b)) < em * 0.6
            or any(plane.distance(spot, *line) < em * 0.4 for line in lines)
            or any(abs(abs(spot - center) - radius) < em * 0.4 for center, radius in discs)
        )

    count = min(2000, max(2, round(abs(b - a) / 2)))
    spots = [a + (b - a) * index / count for index in range(count + 1)]
    runs = [list(run) for clear, run in itertools.groupby(spots, is_clear) if clear]
    runs = [run for run in runs if abs(run[-1] - run[0]) > em * 0.5]
    # Where most of it lies on ink, that is a photograph or a pattern, and no lettering.
    if sum(map(len, runs)) < 0.5 * count:
        return [shape]
    return [replace(shape, points=(run[0], run[-1])) for run in runs]
