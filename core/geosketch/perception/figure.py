"""The shapes and points in a sheet."""

from dataclasses import dataclass

import numpy as np

from core.geosketch.perception.blots import Blot, find_blots, union
from core.geosketch.perception.dimensions import without_dimensions
from core.geosketch.perception.junctions import Node, find_dots, find_nodes
from core.geosketch.perception.letters import DIGIT, read_glyphs
from core.geosketch.perception.lines import find_dashed_lines, find_solid_lines
from core.geosketch.perception.marks import figure_lines, figure_rings
from core.geosketch.perception.rings import find_rings
from core.geosketch.perception.shapes import Line, Ring, Shape, Trace
from core.geosketch.perception.sheet import SIZE, Sheet
from core.records import LETTERS

_LARGEST_LETTER = 0.15 * SIZE
_MOST_LINES = 60


@dataclass(frozen=True)
class Figure:
    lines: list[Line]
    rings: list[Ring]
    dots: list[Node]
    nodes: list[Node]

    @property
    def shapes(self) -> list[Shape]:
        return [*self.lines, *self.rings]


def find_figure(sheet: Sheet) -> Figure:
    blots, shape = find_blots(sheet.ink), sheet.ink.shape
    large = union([blot for blot in blots if blot.size > _LARGEST_LETTER], shape)
    trace = Trace.of(sheet.skeleton & large)
    rings = find_rings(sheet, trace)
    lines = find_solid_lines(sheet, trace, rings)
    small = {index: blot for index, blot in enumerate(blots) if blot.size <= _LARGEST_LETTER}
    dashes = {index: dash for index, blot in small.items() if (dash := blot.as_dash())}
    if len(dashes) > 1:
        letters = union(_letters(sheet, [b for i, b in small.items() if i not in dashes]), shape)
        dashed = find_dashed_lines(sheet, sheet.ink & ~letters, list(dashes.values()))
        lines = [a for a in lines if not any(b.gaps(np.array(a.ends)).max() < 4 for b in dashed)]
        lines += dashed
    lines = sorted(lines, key=lambda line: -line.length)[:_MOST_LINES]
    rings = figure_rings(sheet, lines, rings)
    dots = find_dots(sheet, [*lines, *rings])
    lines = figure_lines(sheet, without_dimensions(sheet, lines), rings, dots)
    return Figure(lines, rings, dots, find_nodes(sheet, lines, rings, dots))


def _letters(sheet: Sheet, blots: list[Blot]) -> list[Blot]:
    """Those that read clearly as a letter or a digit, except the ones that crossing dashes form."""
    if not blots:
        return []
    odds = read_glyphs([sheet.strength[blot.box] * blot.mask for blot in blots])[:, : DIGIT + 1]
    odds[:, [LETTERS.index(letter) for letter in "ILTVXY"]] = 0
    return [blot for blot, best in zip(blots, odds.max(axis=1), strict=True) if best > 0.8]
