"""The control for a sketch: the same construction with one endpoint swapped for another point."""

import itertools
import random
from collections.abc import Iterator
from typing import Any

from core.geosketch import ink
from core.geosketch.editing import renamed
from core.geosketch.program import Result, execute

_NOT_ENDPOINTS = ("id", "type", "name", "end", "circle", "circles", "side", "which")
_MOST_TRIES = 200


def counterfactual(result: Result, seed: int = 0) -> Result | None:
    """A verified program that draws something else; None if no swap gives one."""
    graph = result.source
    # A marked relation is about the true construction, and would refuse every other.
    kept = [a for a in result.actions if isinstance(a, dict) and a["type"] != "mark_relation"]
    drawn = [name for name, point in graph.points.items() if point.drawn]
    actions: list[Any] = [_as_segment(action, result) for action in kept]
    single = list(_swaps(actions, drawn))
    # Where no one change will do, as for a bare triangle's altitude, two points trade places.
    traded = [renamed(actions, {a: b, b: a}) for a, b in itertools.combinations(drawn[:20], 2)]
    for swaps in (single, traded):
        random.Random(seed).shuffle(swaps)
    for swapped in single[:_MOST_TRIES] + traded:
        other = execute(graph, swapped, "counterfactual")
        if other.ok and _differs(other, result):
            return other
    return None


def _as_segment(action: dict[str, Any], result: Result) -> dict[str, Any]:
    """A radius or a chord as a plain segment, whose ends may then leave the circle."""
    if action["type"] == "chord":
        return {"id": action["id"], "type": "draw_segment", "points": action["points"]}
    if action["type"] == "radius":
        circles = result.graph.circles
        named = [c for c in circles if action.get("circle") in (c.id, c.center)] or circles
        points = [named[0].center, action["point"]]
        return {"id": action["id"], "type": "draw_segment", "points": points}
    return action


def _swaps(value: Any, points: list[str]) -> Iterator[Any]:
    """Every copy of a JSON value with one point's name changed."""
    if isinstance(value, str):
        yield from (point for point in points if point != value)
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from ([*value[:index], new, *value[index + 1 :]] for new in _swaps(part, points))
    elif isinstance(value, dict):
        for key in (key for key in value if key not in _NOT_ENDPOINTS):
            yield from ({**value, key: new} for new in _swaps(value[key], points))


def _differs(other: Result, true: Result) -> bool:
    """Whether it shows the same kind of thing somewhere else, within a figure's width."""
    graph, known = other.graph, true.graph
    made = [name for name in graph.points if name not in true.source.points]
    reach = [min(abs(graph.at(n) - graph.at(p)) for p in true.source.points) for n in made]
    if max(reach, default=0) > 0.5 * graph.scale:
        return False
    if known.segments != true.source.segments:
        return any(ink.undrawn(known, graph.line(s.points)) for s in graph.segments if s.is_new)
    if graph.segments != known.segments:
        return False
    moved = any(abs(graph.at(n) - known.at(n)) > 0.05 * graph.scale for n in made)
    marked = [{frozenset(names) for names in g.highlights} for g in (graph, known)]
    strokes = [(g.lines, g.rays, g.circles) for g in (graph, known)]
    return moved or marked[0] != marked[1] or strokes[0] != strokes[1]
