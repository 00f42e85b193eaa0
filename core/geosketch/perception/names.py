"""Reads the capital letters beside a figure and gives each to its point."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from core.geosketch.perception.blots import Blot, find_blots
from core.geosketch.perception.figure import Figure
from core.geosketch.perception.ink import Field, Mask, spots_of, spread
from core.geosketch.perception.junctions import Node, reach
from core.geosketch.perception.letters import DIGIT, read_glyphs
from core.geosketch.perception.shapes import Line
from core.geosketch.perception.sheet import SIZE, Sheet
from core.records import LETTERS

Names = dict[int, tuple[str, float]]
"""A name and its probability, by index."""
_UNNAMED = 4.2
"""The cost of leaving a label unused, in the units of a negative log probability."""
_LATIN = "[A-Za-zÀ-ÖØ-öø-ɏ\u0300-\u036f]"
_UNLIKE_THEIR_SMALL_LETTER = [LETTERS.index(letter) for letter in "ABDEFGHLMNQRT"]


@dataclass(frozen=True)
class Label:
    blot: Blot
    odds: Field
    """The probability of each capital letter."""
    primed: bool = False

    def gap(self, spot: complex) -> float:
        """From `spot`: between the distances to its middle and to its nearest ink."""
        ink = np.abs(spots_of(self.blot.mask) + self.blot.corner - spot).min()
        return float(ink + abs(self.blot.middle - spot)) / 2 / self.blot.height


def names_in_text(text: str) -> set[str]:
    """The points that a question mentions: runs of capitals that are not part of a word."""
    text = re.sub(r"Rt(?=\s*△)|S(?=_?\s*[△▱四阴扇])|\\[a-zA-Z]+|[’′]", _keep_primes, text)
    text = re.sub(r"(^|[.?!]\s+)[AI] (?=[a-z]{2})", r"\1", text)
    words = re.findall(rf"(?<!{_LATIN})[A-Z][A-Z']*(?!{_LATIN})", text)
    return {name for word in words for name in re.findall(r"[A-Z]'?", word)}


def _keep_primes(match: re.Match[str]) -> str:
    return "'" if match[0] in "’′" else " "


def _beside_the_figure(sheet: Sheet, figure: Figure) -> Mask:
    """The ink that is left when the strokes are rubbed out, which frees letters that touch them."""
    spots = spots_of(sheet.ink)
    for shape in figure.shapes:
        width = shape.width if isinstance(shape, Line) else sheet.pen
        spots = spots[shape.gaps(spots) > width / 2 + 1.3]
    for dot in figure.dots:
        radius = sheet.depth[round(dot.at.imag), round(dot.at.real)]
        spots = spots[np.abs(spots - dot.at) > radius + 1.5]
    rest = np.zeros_like(sheet.ink)
    rest[spots.imag.astype(int), spots.real.astype(int)] = True
    return rest


def _glyphs(sheet: Sheet, figure: Figure) -> list[Blot]:
    """Candidate glyphs, cut three ways since strokes may touch or split them; the best first."""
    rest = _beside_the_figure(sheet, figure)
    thick = spread(rest.view(np.uint8), 3) > 0
    rejoined = thick | ((spread(rest.view(np.uint8), 2 * round(sheet.pen / 2) + 5) > 0) & sheet.ink)
    found = [*find_blots(sheet.ink), *find_blots(rest), *find_blots(rest, thick)]
    found += find_blots(rest, rejoined)
    unique = {(b.corner, b.height, b.width): b for b in reversed(found)}.values()
    sized = [b for b in unique if 9 <= b.height <= SIZE / 6 and 2 <= b.width < 2 * b.height]
    # Ticks, arrowheads and dashes are centred on a stroke, and letters stand beside it.
    middles = np.array([blot.middle for blot in sized])
    gaps = np.min([np.full(len(sized), np.inf), *(s.gaps(middles) for s in figure.shapes)], axis=0)
    return [blot for blot, gap in zip(sized, gaps, strict=True) if gap > 0.15 * blot.height]


def _overlap(a: Blot, b: Blot, axis: int) -> int:
    """Negative for a gap."""
    first, second = a.box[axis], b.box[axis]
    return int(min(first.stop, second.stop) - max(first.start, second.start))


def read_labels(sheet: Sheet, figure: Figure) -> list[Label]:
    if not (blots := _glyphs(sheet, figure)):
        return []
    odds = read_glyphs([sheet.strength[blot.box] * blot.mask for blot in blots])
    heights = np.array([blot.height for blot in blots])
    telling = odds[:, _UNLIKE_THEIR_SMALL_LETTER].max(axis=1) > 0.9
    if not np.any(telling):
        telling = odds[:, : DIGIT + 1].max(axis=1) > 0.9
    if not np.any(telling):
        return []
    usual = float(np.percentile(heights[telling], 60, method="nearest"))
    fitting = np.exp(-((np.maximum(np.abs(np.log(heights / usual)) - 0.14, 0) / 0.1) ** 2))
    whole = np.array([blot.mask.sum() for blot in blots]) ** 0.5
    loose = [blot for blot in find_blots(sheet.ink) if blot.size < 2 * usual]
    chosen: list[int] = []
    for index in np.argsort(-odds[:, : DIGIT + 2].max(axis=1) * fitting * whole).tolist():
        blot = blots[index]
        if fitting[index] > 0.02 and not any(_same_place(blot, blots[i]) for i in chosen):
            chosen.append(index)
    digits = [blots[i] for i in chosen if odds[i, DIGIT] > 0.8]
    return [
        Label(blots[i], odds[i, :DIGIT] * fitting[i], any(_primes(b, blots[i]) for b in loose))
        for i in chosen
        if not any(_in_one_word(blots[i], digit) for digit in digits)
    ]


def _same_place(a: Blot, b: Blot) -> bool:
    shared = max(0, _overlap(a, b, 0)) * max(0, _overlap(a, b, 1))
    return shared > 0.4 * min(a.width * a.height, b.width * b.height)


def _in_one_word(a: Blot, b: Blot) -> bool:
    return (
        a is not b and _overlap(a, b, 0) > 0.75 * a.height and _overlap(a, b, 1) > -0.3 * a.height
    )


def _primes(mark: Blot, letter: Blot) -> bool:
    offset = (mark.middle - letter.corner - letter.width) / letter.height
    small = 0.2 < mark.height / letter.height < 0.55 and mark.width < 0.9 * mark.height
    return small and -0.05 < offset.real < 0.45 and -0.15 < offset.imag < 0.35


def name_points(sheet: Sheet, figure: Figure, text: str) -> tuple[Figure, Names]:
    """Each node's name and its probability. A label far from every node adds one on a stroke."""
    if not figure.nodes:
        return figure, {}
    labels = read_labels(sheet, figure)
    mentioned = {name[0] for name in names_in_text(text)}
    spelt = _spell(labels, mentioned)
    gaps = np.array([[labels[i].gap(node.at) for node in figure.nodes] for i in spelt], ndmin=2)
    names: Names = {}
    waiting = dict(spelt)
    if spelt:
        doubt = np.array([-np.log(odds) for _, odds in spelt.values()])
        costs = np.minimum(1.3 * gaps**2 + doubt[:, None] / 2, _UNNAMED)
        for row, node in zip(*linear_sum_assignment(costs), strict=True):
            if costs[row, node] < _UNNAMED:
                names[int(node)] = waiting.pop(list(spelt)[row])
    nodes = list(figure.nodes)
    for index, (name, odds) in waiting.items():
        at = _on_a_stroke(labels[index], figure) if odds > 0.9 and len(names) > 1 else None
        if at and all(abs(node.at - at) > 2 * reach(sheet) for node in nodes):
            names[len(nodes)] = name, odds
            nodes.append(Node(at, 0.1))
    if all(odds < 0.9 and name not in mentioned for name, odds in names.values()):
        names = {}
    return replace(figure, nodes=nodes), names


def center_in_text(figure: Figure, names: Names, text: str) -> Names:
    """A question may speak of circle O where the picture leaves its one centre unlabelled."""
    spoken = set(re.findall(r"(?:[⊙☉圆]|[Cc]ircle)\s*([A-Z])(?![A-Za-z])", text))
    spoken -= {name for name, _ in names.values()}
    if len(spoken) != 1 or len(figure.rings) != 1:
        return {}
    center = int(np.argmin([abs(node.at - figure.rings[0].center) for node in figure.nodes]))
    return {} if center in names else {center: (spoken.pop(), 0.5)}


def _spell(labels: list[Label], mentioned: set[str]) -> Names:
    """A different name for each label that can be read, preferring those the question uses."""
    prior = np.array([1 if letter in mentioned or not mentioned else 0.1 for letter in LETTERS])
    spelt = {}
    for prime in ("", "'"):
        rows = [index for index, label in enumerate(labels) if label.primed == bool(prime)]
        if rows:
            odds = np.stack([labels[index].odds for index in rows])
            costs = np.minimum(-np.log(odds * prior + 1e-9), 6)
            for row, letter in zip(*linear_sum_assignment(costs), strict=True):
                if odds[row, letter] > (0.004 if LETTERS[letter] in mentioned else 0.3):
                    spelt[rows[row]] = LETTERS[letter] + prime, float(odds[row, letter])
    return spelt


def _on_a_stroke(label: Label, figure: Figure) -> complex | None:
    middle = label.blot.middle
    places = [complex(p[np.abs(p - middle).argmin()]) for p in (s.path() for s in figure.shapes)]
    return min((at for at in places if label.gap(at) < 1), key=label.gap, default=None)
