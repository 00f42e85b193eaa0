"""Removes dimension lines by their shape, since they may be drawn with the figure's own pen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.geosketch import plane
from core.geosketch.perception.ink import sample
from core.geosketch.perception.shapes import Line
from core.geosketch.perception.sheet import SIZE, Sheet

_FARTHEST = 0.18 * SIZE
_HEAD = 26


def without_dimensions(sheet: Sheet, lines: Sequence[Line]) -> list[Line]:
    """Drops each arrow that runs beside a line, and cuts off the strokes that it points at."""
    measured = {line: side for line in lines if (side := _measured_side(sheet, line, lines))}
    kept = [line for line in lines if line not in measured]
    for arrow, side in measured.items():
        kept = [_cut(line, arrow, side) for line in kept]
    return [line for line in kept if line.length > _HEAD / 2]


def _has_a_head(sheet: Sheet, line: Line) -> bool:
    """Whether it ends in an arrowhead that points at a crossbar."""
    depths = sample(sheet.depth, line.end - line.direction * np.arange(9, _HEAD))
    across = np.arange(-5, 9)[:, None] + 1j * np.array([-10, -7, 7, 10])
    barred = sample(sheet.ink, line.end + line.direction * across).all(axis=1).any()
    return bool(barred and (depths > 0.5 * line.width + 1.7).sum() >= 3)


def _measured_side(sheet: Sheet, arrow: Line, lines: Sequence[Line]) -> Line | None:
    if arrow.dashed or not (_has_a_head(sheet, arrow) or _has_a_head(sheet, arrow.reversed())):
        return None
    others = [line for line in lines if line is not arrow and line.length > _FARTHEST / 2]
    shaft = arrow.path()[_HEAD:-_HEAD]
    if not shaft.size or any(line.gaps(shaft).min() < 4 for line in others):
        return None
    sides = [
        line
        for line in others
        if plane.sine(line.ends, arrow.ends) < 0.06
        and 8 < line.gap(complex(shaft.mean())) < _FARTHEST
        and line.length > 0.9 * arrow.length
    ]
    # An end of a figure's own line lies at a corner; an arrow's lies in the open or on a crossbar.
    corners = [end for line in others for end in line.ends]
    if any(abs(end - corner) < 8 for end in arrow.ends for corner in corners):
        return None
    return min(sides, key=lambda side: side.gap(arrow.start), default=None)


def _cut(line: Line, arrow: Line, side: Line) -> Line:
    if plane.sine(line.ends, arrow.ends) < 0.95:
        return line
    touch = plane.meet(line.ends, arrow.ends)
    if line.gap(touch) > 8 or min(abs(touch - end) for end in arrow.ends) > 10:
        return line
    if abs(line.start - touch) < abs(line.end - touch):
        line = line.reversed()
    root = plane.meet(line.ends, side.ends)
    if abs(line.end - touch) > _FARTHEST / 2:
        return line
    if abs(line.start - root) < _HEAD or plane.along(root, line.ends) < 0:
        return replace(line, end=line.start)
    return replace(
        line,
        end=root,
        dashes=tuple(d for d in line.dashes if plane.along(d, (line.start, root)) < 1),
    )
