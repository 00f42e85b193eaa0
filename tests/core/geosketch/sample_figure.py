"""One figure on which every action can be checked by hand."""

from typing import Any

from core.geosketch.graph import Graph, parse_graph
from core.geosketch.program import Result, execute, numbered

# ABCD is a 3-4-5 rectangle in circle c, of radius 250. P lies outside, 650 from the centre O.
POINTS = {
    "A": [0, 0],
    "B": [400, 0],
    "C": [400, 300],
    "D": [0, 300],
    "O": [200, 150],
    "P": [850, 150],
}


def figure(**changes: Any) -> Graph:
    segments = [["A", "B"], ["B", "C"], ["C", "D"], ["D", "A"]]
    circles = [{"id": "c", "center": "O", "through": "A"}]
    return parse_graph({"points": POINTS, "segments": segments, "circles": circles} | changes)


def act(kind: str, **fields: Any) -> dict[str, Any]:
    """An action. Two or three capitals stand for the array of those points."""

    def spread(value: Any) -> Any:
        if isinstance(value, list):
            return [spread(part) for part in value]
        is_names = isinstance(value, str) and len(value) > 1 and value.isupper()
        return list(value) if is_names else value

    return {"type": kind} | {name: spread(value) for name, value in fields.items()}


def run(*actions: dict[str, Any], graph: Graph | None = None) -> Result:
    return execute(graph or figure(), numbered(list(actions)))
