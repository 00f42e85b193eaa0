"""A person's corrections to a graph's points."""

from typing import Any, Literal

from pydantic import BaseModel

from core.errors import RegradeError
from core.geosketch.graph import Graph, parse_graph
from core.geosketch.parts import Coordinate, Name

_NOT_POINTS = ("id", "type", "kind", "text", "source", "circle")


class Edit(BaseModel, frozen=True, extra="forbid"):
    do: Literal["put", "rename", "remove", "join"]
    """`put` moves or adds a point; `join` draws the segment to another, or rubs it out."""
    point: Name
    at: tuple[Coordinate, Coordinate] = (0.0, 0.0)
    to: Name | None = None


def apply_edit(graph: Graph, edit: Edit) -> Graph:
    value, name = graph.model_dump(mode="json"), edit.point
    if edit.do == "put":
        moved = {"x": edit.at[0], "y": edit.at[1], "source": "edited", "confidence": 1}
        value["points"][name] = value["points"].get(name, {"named": False}) | moved
    elif name not in graph.points:
        raise RegradeError(f"There is no point {name}.")
    elif edit.do == "remove":
        value = _without(graph, value, name)
    elif edit.to is None:
        raise RegradeError(f"To {edit.do} {name}, give the other name.")
    elif edit.do == "join":
        kept = [s for s in value["segments"] if set(s["points"]) != {name, edit.to}]
        added = [{"points": [name, edit.to], "source": "edited"}]
        value["segments"] = kept + (added if kept == value["segments"] else [])
    else:
        # A name that is in use is swapped: perception often confuses two neighbours.
        names = {name: edit.to, edit.to: name}
        points = {names.get(old, old): point for old, point in value.pop("points").items()}
        points[edit.to] |= {"source": "edited", "named": True, "confidence": 1}
        value = renamed(value, names) | {"points": points}
    return parse_graph(value)


def renamed(value: Any, names: dict[str, str]) -> Any:
    """The JSON of actions, or of a graph's parts, with its points called otherwise."""
    if isinstance(value, dict):
        return {k: v if k in _NOT_POINTS else renamed(v, names) for k, v in value.items()}
    if isinstance(value, list):
        return [renamed(part, names) for part in value]
    return names.get(value, value) if isinstance(value, str) else value


def _without(graph: Graph, value: dict[str, Any], name: str) -> dict[str, Any]:
    """The graph less a point and all that rests on it. A circle through it keeps its radius."""
    del value["points"][name]
    for circle in value["circles"]:
        if circle["through"] == name:
            circle |= {"through": None, "radius": graph.disc(circle["id"])[1]}
    lost = [circle.id for circle in graph.circles if circle.center == name]

    def stands(part: Any) -> bool:
        on_lost = isinstance(part, dict) and part.get("circle") in lost
        return not on_lost and renamed(part, {name: ""}) == part

    lists = {k: list(filter(stands, v)) for k, v in value.items() if isinstance(v, list)}
    return value | lists | {"goal": value["goal"] if stands(value["goal"]) else None}
