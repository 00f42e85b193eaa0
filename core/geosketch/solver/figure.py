"""A graph with its points where the givens put them."""

import numpy as np

from core.geosketch import plane
from core.geosketch.givens import lines_of, read_givens, restated
from core.geosketch.givens.layout import Layout
from core.geosketch.graph import Graph
from core.geosketch.solver import Measurement, measure


def solved_figure(graph: Graph, found: Measurement) -> Graph | None:
    """Turned as the drawing is. It shows what the drawing does, and never the measured value."""
    if not found.at:
        return None
    drawn = np.array([graph.at(name) for name in graph.points])
    solved = np.array([found.at[name] for name in graph.points])
    middle = solved.mean()
    turn = plane.unit(complex(np.vdot(solved - middle, drawn - drawn.mean()))) or 1
    spots = ((solved - middle) * turn * graph.scale).tolist()
    points = {
        name: point.model_copy(update={"x": at.real, "y": at.imag})
        for (name, point), at in zip(graph.points.items(), spots, strict=True)
    }
    circles = tuple(
        circle.model_copy(update={"radius": found.radii[circle.id] * graph.scale})
        for circle in graph.circles
    )
    return graph.model_copy(update={"points": points, "circles": circles, "frame": None})


def to_scale(graph: Graph, question: str) -> Graph | None:
    layout, lines = Layout.of(graph), lines_of(graph, question)
    marked = graph if graph.measures else restated(graph, lines)
    return solved_figure(marked, measure(read_givens(lines, layout), layout))
