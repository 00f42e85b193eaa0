"""Builds a graph from a Geometry3K annotation and lays it on the picture."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import Annotated, NamedTuple

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field

from core.geosketch import plane
from core.geosketch.datasets.alignment import LEAST_ON_INK, Paper
from core.geosketch.datasets.derive import derive_points
from core.geosketch.datasets.logic_forms import POINT_NAME, names_in, parse
from core.geosketch.datasets.statements import Statements
from core.geosketch.graph import MAX_POINTS, Graph
from core.geosketch.parts import Arc, Circle, Name, Pair, Point, Stroke
from core.geosketch.perception.ink import along_circle, along_segment
from core.geosketch.relations import OnCircle, Relation, Tangent

_Pixel = Annotated[float, Field(allow_inf_nan=False, ge=-1e6, le=1e6)]


class Annotation(BaseModel, frozen=True):
    """A `logic_form.json`."""

    point_positions: dict[Name, tuple[_Pixel, _Pixel]] = Field(max_length=MAX_POINTS // 2)
    line_instances: tuple[str, ...] = ()
    circle_instances: tuple[str, ...] = ()
    diagram_logic_form: tuple[str, ...] = ()
    text_logic_form: tuple[str, ...] = ()
    dissolved_text_logic_form: tuple[str, ...] = ()


class Built(NamedTuple):
    graph: Graph | None
    complete: bool
    remarks: list[str]


def build_graph(annotation: Annotation, image: Image.Image, question: str) -> Built:
    stated = {name: complex(*xy) for name, xy in annotation.point_positions.items()}
    strays = _strays(stated, math.hypot(*image.size))
    stated = {name: at for name, at in stated.items() if name not in strays}
    segments = _segments(annotation.line_instances)
    centers = [name for name in annotation.circle_instances if POINT_NAME.fullmatch(name)]
    drawn = [parse(text) for text in annotation.diagram_logic_form]
    told = annotation.dissolved_text_logic_form or annotation.text_logic_form
    forms = [*drawn, *map(parse, told)]
    statements = Statements(stated, segments, forms)
    relations = list(dict.fromkeys(r for form in forms for r in statements.relations(form)))

    needed = {*strays, *centers, *(name for pair in segments for name in pair)}
    needed.update(name for form in drawn for name in names_in(form))
    derived = derive_points(sorted(needed - stated.keys()), stated, relations)
    for name in _strays(stated | derived, math.hypot(*image.size)):
        derived.pop(name, None)
    at = stated | derived
    remarks = [
        f"The stated position of {name} is far outside the picture"
        + (", so it is derived from the relations." if name in derived else ".")
        for name in strays
    ]
    if len(at) < 2 and not any(center in at for center in centers):
        return Built(None, False, [f"{'Only one point' if at else 'No point'} has a position."])
    if missing := sorted(needed - at.keys()):
        remarks.append(f"No position is stated for {', '.join(missing)}, and no relations fix one.")

    segments = [pair for pair in segments if all(name in at for name in pair)]
    relations = [r for r in relations if all(name in at for name in r.names())]
    rims = _rims([name for name in centers if name in at], relations, at)
    paper = Paper(image)
    shift, misfit = _align(paper, at, segments, rims)
    if misfit:
        remarks.append(misfit)
    at = {name: position + shift for name, position in at.items()}
    circles, arcs = _circles(rims, at, None if misfit else paper)
    ids = {circle.id for circle in circles}
    if unsized := sorted(rims.keys() - ids):
        remarks.append(f"Nothing gives the radius of circle {', '.join(unsized)}.")

    statements = Statements(at, segments, forms)
    measures = dict.fromkeys(m for form in drawn if (m := statements.measure(form)))
    if goal := statements.goal(forms, question):
        placed = tuple(name for name in goal.points if name in at)
        goal = goal if placed == goal.points else goal.model_copy(update={"points": ()})
    graph = Graph(
        points={
            name: Point(
                x=round(position.real, 2),
                y=round(position.imag, 2),
                source="derived" if name in derived else "stated",
            )
            for name, position in at.items()
        },
        segments=tuple(Stroke(points=pair) for pair in segments),
        circles=tuple(circles),
        arcs=tuple(arcs),
        relations=tuple(
            r for r in relations if not isinstance(r, OnCircle | Tangent) or r.circle in ids
        ),
        measures=tuple(m for m in measures if all(name in at for name in m.points)),
        goal=goal,
        frame=None if misfit else image.size,
    )
    return Built(graph, not missing and not unsized, remarks)


def _strays(points: Mapping[str, complex], diagonal: float) -> list[str]:
    """The points that are too far from the others for one picture to hold them all."""
    if len(points) < 3:
        return []
    xs, ys = zip(*((at.real, at.imag) for at in points.values()), strict=True)
    middle = complex(median(xs), median(ys))
    far = [name for name, at in points.items() if abs(at - middle) > diagonal]
    return far if 2 * len(far) < len(points) else []


def _segments(instances: Sequence[str]) -> list[Pair]:
    pairs: dict[frozenset[str], Pair] = {}
    for text in instances:
        if len(names := POINT_NAME.findall(text)) == len(set(names)) == 2:
            pairs.setdefault(frozenset(names), (names[0], names[1]))
    return list(pairs.values())


def _center_of(circle: str) -> str:
    return circle.partition("_")[0]


def _rims(
    centers: Sequence[str], relations: Sequence[Relation], at: Mapping[str, complex]
) -> dict[str, list[str]]:
    """The points on each circle."""
    rims: dict[str, list[str]] = {center: [] for center in centers}
    for relation in relations:
        if isinstance(relation, OnCircle) and (center := _center_of(relation.circle)) in at:
            rim = rims.setdefault(relation.circle, [])
            if at[relation.point] != at[center]:
                rim.append(relation.point)
    return rims


def _stated_radius(circle: str, rim: Sequence[str], at: Mapping[str, complex]) -> float | None:
    return median(abs(at[name] - at[_center_of(circle)]) for name in rim) if rim else None


def _align(
    paper: Paper,
    at: Mapping[str, complex],
    segments: Sequence[Pair],
    rims: Mapping[str, Sequence[str]],
) -> tuple[complex, str | None]:
    """The shift into the picture's pixels, or why there is none."""
    if not paper.could_hold(list(at.values())):
        return 0, "The coordinates span more than the picture, so it is redrawn, not overlaid."
    straight = [along_segment(at[a], at[b], 2) for a, b in segments]
    round_ = [
        along_circle(at[_center_of(circle)], radius, max(12, round(radius * 3)))
        for circle, rim in rims.items()
        if (radius := _stated_radius(circle, rim, at))
    ]
    if not straight and not round_:
        return 0, "It states no line or circle to lay on the picture."
    fit = paper.fit(straight + round_)
    # A circle is often stated where only an arc is drawn, so the lines alone may vouch for a fit.
    lines_on_ink = paper.on_ink(np.concatenate(straight) + fit.shift).mean() if straight else 0
    if fit.on_ink >= LEAST_ON_INK or lines_on_ink > 0.95:
        return fit.shift, None
    return 0, (
        f"The coordinates do not match the picture (at best {fit.on_ink:.0%} of the figure "
        "lies on ink), so it is redrawn, not overlaid."
    )


def _circles(
    rims: Mapping[str, Sequence[str]], at: Mapping[str, complex], paper: Paper | None
) -> tuple[list[Circle], list[Arc]]:
    circles, arcs = [], []
    for circle, rim in rims.items():
        center = at[_center_of(circle)]
        radius = _stated_radius(circle, rim, at)
        radius = (paper and paper.radius_about(center, radius)) or radius
        if radius:
            parts = []
            if paper and paper.on_ink(along_circle(center, radius, 120)).mean() < 0.8:
                parts = list(_drawn_arcs(circle, radius, rim, at, paper))
            arcs += parts
            circles.append(
                Circle(id=circle, center=_center_of(circle), radius=radius, drawn=not parts)
            )
    return circles, arcs


def _drawn_arcs(
    circle: str, radius: float, rim: Sequence[str], at: Mapping[str, complex], paper: Paper
) -> Iterator[Arc]:
    center = at[_center_of(circle)]
    names = sorted(rim, key=lambda name: plane.turn(center, center + 1, at[name]))
    for a, b in pairwise([*names, names[0]] if len(names) > 1 else []):
        turns = np.linspace(0, plane.turn(center, at[a], at[b]), 30)
        spots = center + radius * plane.unit(at[a] - center) * np.exp(1j * turns)
        if paper.on_ink(spots).mean() > 0.85:
            yield Arc(circle=circle, points=(a, b), source="perceived")
