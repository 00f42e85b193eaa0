"""The drawing tools: what a person is asked to click, and the action that the clicks make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from core.errors import RegradeError
from core.geosketch import plane
from core.geosketch.actions import ACTIONS
from core.geosketch.draft import Draft
from core.geosketch.graph import Graph
from core.geosketch.parts import Coordinate
from core.geosketch.program import execute
from core.geosketch.proposers.survey import fresh_names

Action = dict[str, Any]
Kind = Literal["point", "line", "circle"]


class Pick(BaseModel, frozen=True):
    """One thing that was clicked, and where."""

    kind: Kind
    names: list[str]
    """A point, a line's two points, or a circle's id."""
    at: tuple[Coordinate, Coordinate]


@dataclass(frozen=True)
class Tool:
    title: str
    asks: tuple[tuple[str, str], ...]
    """For each click, the kinds that will do, and the words that ask for it."""
    action: Callable[..., Action]
    """From the figure and each pick's names."""


def _perpendicular(graph: Graph, point: list[str], line: list[str]) -> Action:
    at, draft = graph.at(point[0]), Draft(graph)
    is_on = draft.near(at, plane.project(at, graph.line((line[0], line[1]))))
    return {"type": "perpendicular" if is_on else "foot", "point": point[0], "line": line}


def _intersect(graph: Graph, line: list[str], other: list[str]) -> Action:
    if len(other) == 1:
        return {"type": "intersect_circle", "line": line, "circle": other[0]}
    return {"type": "intersection", "lines": [line, other]}


def _tangent(graph: Graph, point: list[str], circle: list[str]) -> Action:
    is_on = Draft(graph).lies_on(point[0], graph.circle(circle[0]))
    kind = "tangent_at" if is_on else "tangent_from"
    return {"type": kind, "point": point[0], "circle": circle[0]}


_POINT, _LINE = ("point", "Click the point to draw from."), ("line", "Click the line.")
TOOLS = {
    "segment": Tool(
        "Segment",
        (("point", "Click one end."), ("point", "Click the other end.")),
        lambda _, a, b: {"type": "draw_segment", "points": a + b},
    ),
    "highlight": Tool(
        "Highlight",
        (("line", "Click a segment."),),
        lambda _, line: {"type": "highlight", "segment": line},
    ),
    "midpoint": Tool(
        "Midpoint",
        (("line", "Click a segment."),),
        lambda _, line: {"type": "midpoint", "segment": line},
    ),
    "perpendicular": Tool("Perpendicular", (_POINT, _LINE), _perpendicular),
    "parallel": Tool(
        "Parallel",
        (_POINT, _LINE),
        lambda _, point, line: {"type": "parallel", "point": point[0], "line": line},
    ),
    "intersect": Tool(
        "Intersect",
        (("line", "Click a line."), ("line circle", "Click another line, or a circle.")),
        _intersect,
    ),
    "extend": Tool(
        "Extend",
        (("point", "Click the segment's first end."), ("point", "Click the end to go beyond.")),
        lambda _, a, b: {"type": "extend", "segment": a + b},
    ),
    "copy": Tool(
        "Copy length",
        (
            ("line", "Click the segment whose length to copy."),
            ("point", "Click the point to measure from."),
            ("point", "Click a point to measure toward."),
        ),
        lambda _, length, a, b: {"type": "copy_length", "length": length, "ray": a + b},
    ),
    "bisect": Tool(
        "Bisect angle",
        (
            ("point", "Click a point on one side of the angle."),
            ("point", "Click its vertex."),
            ("point", "Click a point on its other side."),
        ),
        lambda _, a, vertex, b: {"type": "angle_bisector", "angle": a + vertex + b},
    ),
    "reflect": Tool(
        "Reflect",
        (("point", "Click the point to reflect."), ("line", "Click the mirror line.")),
        lambda _, point, line: {"type": "reflect", "point": point[0], "line": line},
    ),
    "circle": Tool(
        "Circle",
        (("point", "Click the centre."), ("point", "Click a point that it passes through.")),
        lambda _, a, b: {"type": "draw_circle", "center": a[0], "through": b[0]},
    ),
    "tangent": Tool(
        "Tangent",
        (_POINT, ("circle", "Click the circle, on the side that the tangent should touch.")),
        _tangent,
    ),
}


def pointed_action(graph: Graph, tool: str, picks: Sequence[Pick], avoid: str = "") -> Action:
    """Its new point gets a name that `graph` and the text `avoid` lack."""
    circles = {circle.id for circle in graph.circles}
    asks = TOOLS[tool].asks if tool in TOOLS else ()
    if (
        len(picks) != len(asks)
        or not asks
        or not all(
            pick.kind in kinds
            and len(pick.names) == 1 + (pick.kind == "line")
            and set(pick.names) <= (circles if pick.kind == "circle" else graph.points.keys())
            for pick, (kinds, _) in zip(picks, asks, strict=True)
        )
    ):
        raise RegradeError("The figure changed while you were pointing. Begin that step again.")
    action = TOOLS[tool].action(graph, *(pick.names for pick in picks))
    fields = ACTIONS[action["type"]].model_fields
    if "name" in fields:
        action["name"] = fresh_names(graph, 1, avoid)[0]
    if "which" not in fields:
        return action

    def from_the_click(choice: Action) -> float:
        made = execute(graph, [{"id": "a", **choice}]).graph
        spot = complex(*picks[-1].at)
        return abs(made.at(action["name"]) - spot) if action["name"] in made.points else 0.0

    return min((action | {"which": which} for which in ("first", "second")), key=from_the_click)
