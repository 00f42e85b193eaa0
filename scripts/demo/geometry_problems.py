"""The demo's own geometry problems. Each figure is to scale, and its answer is computed."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.geosketch.graph import Graph, parse_graph
from core.geosketch.plane import meet


@dataclass(frozen=True)
class Exercise:
    group: str
    question: str
    answer: float
    graph: Graph
    unit: str = ""


def _polar(radius: float, degrees: float) -> complex:
    return cmath.rect(radius, math.radians(degrees))


def _figure(
    points: dict[str, complex], sides: str, measures: dict[str, float], goal: str, **more: Any
) -> Graph:
    """`points` have y up. A measure of two letters is a length, one of three an angle."""
    kind, _, about = goal.partition(" ")
    return parse_graph(
        {
            "points": {name: [at.real, -at.imag] for name, at in points.items()},
            "segments": [list(side) for side in sides.split()],
            "measures": [
                {
                    "kind": "angle" if names[2:] else "length",
                    "points": list(names),
                    "text": f"{value:g}{'°' if names[2:] else ''}",
                }
                for names, value in measures.items()
            ],
            "goal": {"kind": kind, "points": list(about)},
            "circles": [{"id": "O", "center": "O", "through": "A"}] if "O" in points else [],
            **more,
        }
    )


def _parallel(first: str, second: str) -> dict[str, Any]:
    return {"type": "parallel", "lines": [list(first), list(second)]}


def _right_triangles(half: float, height: float) -> Iterator[Exercise]:
    """Problems that an auxiliary line reduces to a right triangle with these legs."""
    slant = math.hypot(half, height)
    points = {"A": height * 1j, "B": -half + 0j, "C": half + 0j}
    graph = _figure(points, "AB BC CA", {"AB": slant, "AC": slant, "BC": 2 * half}, "area ABC")
    yield Exercise("triangle", "Find the area of △ABC.", half * height, graph)

    points = {"O": 0j, "A": complex(-height, -half), "B": complex(height, -half)}
    graph = _figure(points, "AB", {"AB": 2 * height}, "other AB")
    question = f"Circle O has radius {slant:g}. How far is chord AB from the centre?"
    yield Exercise("circle", question, half, graph)

    points = {"O": 0j, "A": cmath.rect(half, math.acos(half / slant)), "P": slant + 0j}
    graph = _figure(points, "PA PO", {"PA": height, "PO": slant}, "length OA")
    yield Exercise("circle", "PA touches circle O at A. Find the radius.", half, graph)

    top = height + 2
    points = {"A": complex(half, height), "B": 0j, "C": top + 2 * half + 0j}
    points["D"] = points["A"] + top
    lengths = {"AD": top, "BC": top + 2 * half, "AB": slant, "CD": slant}
    graph = _figure(points, "AB BC CD DA", lengths, "area ABCD", relations=[_parallel("AD", "BC")])
    yield Exercise(
        "quadrilateral", "Find the area of trapezoid ABCD.", (top + half) * height, graph
    )

    points = {"A": half * 1j, "B": 0j, "C": height + 0j, "D": complex(height, half)}
    graph = _figure(points, "AB BC CD DA", {"AB": half, "BC": height}, "length AC")
    yield Exercise("quadrilateral", "ABCD is a rectangle. Find AC.", slant, graph)

    points = {"A": complex(height * 0.6, height * 1.2), "B": 0j, "C": 2 * height + 0j}
    points |= {"M": points["A"] / 2, "N": (points["A"] + points["C"]) / 2}
    middles = [
        {"type": "midpoint", "point": name, "segment": ["A", end]} for name, end in ("MB", "NC")
    ]
    graph = _figure(points, "AB BC CA", {"BC": 2 * height}, "length MN", relations=middles)
    yield Exercise("triangle", "M and N are the midpoints of AB and AC. Find MN.", height, graph)


def _angles(first: float, second: float) -> Iterator[Exercise]:
    """Angle chases from two acute angles."""
    upper, lower = _polar(3, 180 - first), _polar(2.6, 180 + second)
    points = {"A": upper, "B": complex(2, upper.imag), "C": lower, "D": complex(2, lower.imag)}
    given = {"BAE": first, "DCE": second}
    parallel = [_parallel("AB", "CD")]
    graph = _figure(points | {"E": 0j}, "AB CD AE EC", given, "angle AEC", relations=parallel)
    yield Exercise("parallels", "AB ∥ CD. Find ∠AEC.", first + second, graph, "°")

    points = {"O": 0j, "A": -1 + 0j, "B": 1 + 0j, "C": _polar(1, 2 * first), "D": _polar(1, 290)}
    graph = _figure(points, "AB AC AD CD", {"CAB": first}, "angle ADC")
    yield Exercise("circle", "AB is a diameter. Find ∠ADC.", 90 - first, graph, "°")

    touch, apart = _polar(1, 90 - second / 2), 1 / math.sin(math.radians(second / 2))
    points = {"O": 0j, "A": touch, "B": touch.conjugate(), "C": _polar(1, 170), "P": apart + 0j}
    graph = _figure(points, "PA PB CA CB", {"APB": second}, "angle ACB")
    question = "PA and PB touch circle O at A and B. Find ∠ACB."
    yield Exercise("circle", question, 90 - second / 2, graph, "°")

    points = {"O": 0j, "A": _polar(1, 180 + first), "B": _polar(1, -first), "C": _polar(1, 100)}
    graph = _figure(points, "OA AB CA CB", {"OAB": first}, "angle ACB")
    yield Exercise("circle", "O is the centre. Find ∠ACB.", 90 - first, graph, "°")

    apex = meet((0j, _polar(1, second)), (1 + 0j, 1 + _polar(1, 180 - first)))
    points = {"A": apex, "B": 0j, "C": 1 + 0j}
    graph = _figure(points, "AB BC CA", {"ABC": second, "ACB": first}, "angle BAC")
    yield Exercise("triangle", "Find ∠BAC.", 180 - first - second, graph, "°")

    base, side = first / 2.5, second / 5
    points = {"A": _polar(side, 30), "B": 0j, "C": base + 0j, "D": base + _polar(side, 30)}
    given = {"AB": side, "BC": base, "ABC": 30}
    parallel = [_parallel("AD", "BC"), _parallel("AB", "DC")]
    graph = _figure(points, "AB BC CD DA", given, "area ABCD", relations=parallel)
    yield Exercise("quadrilateral", "Find the area of parallelogram ABCD.", base * side / 2, graph)


def exercises() -> list[Exercise]:
    return [*_right_triangles(3, 4), *_angles(35, 50), *_right_triangles(8, 15), *_angles(40, 60)]
