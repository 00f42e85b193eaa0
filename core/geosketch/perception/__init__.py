"""A graph from a picture alone: strokes by skeleton and RANSAC, names by a small network."""

from itertools import combinations, count

import numpy as np
from PIL import Image

from core.geosketch import plane
from core.geosketch.graph import Graph
from core.geosketch.parts import Arc, Circle, Point, Stroke
from core.geosketch.perception.figure import Figure, find_figure
from core.geosketch.perception.junctions import reach
from core.geosketch.perception.names import center_in_text, name_points
from core.geosketch.perception.sheet import Sheet, prepare
from core.geosketch.relations import OnCircle, OnLine, Relation
from core.media import upright_rgb

_MOST_POINTS = 150
"""More than this is a grid or a texture, not a figure."""


def perceive(image: Image.Image, text: str = "") -> Graph:
    """The figure in `image`, in its pixels. The question's `text` helps to read doubtful names.

    Every pair of points on one drawn line is a segment. Points without a name are P1, P2 and so on.
    """
    image = upright_rgb(image)
    sheet = prepare(image)
    if sheet is None or len((figure := find_figure(sheet)).nodes) > _MOST_POINTS:
        return Graph(points={}, frame=image.size)
    figure, read = name_points(sheet, figure, text)
    spare = (f"P{number}" for number in count(1))
    known = read | center_in_text(figure, read, text)
    names = [known[i][0] if i in known else next(spare) for i in range(len(figure.nodes))]
    points = {}
    for index, (name, node) in enumerate(zip(names, figure.nodes, strict=True)):
        at = sheet.to_picture(node.at)
        sure = min(1.0, 0.55 + 0.3 * node.weight) * (read[index][1] ** 0.25 if index in read else 1)
        points[name] = Point(
            x=round(at.real, 2),
            y=round(at.imag, 2),
            source="perceived",
            confidence=round(sure, 2),
            named=index in read,
            drawn=node.drawn or index in known,
        )
    segments, on_lines = _straight_parts(sheet, figure, names)
    circles, arcs, on_circles = _round_parts(sheet, figure, names)
    return Graph(
        points=dict(sorted(points.items(), key=lambda entry: (len(entry[0]), entry[0]))),
        segments=tuple(segments),
        circles=tuple(circles),
        arcs=tuple(arcs),
        relations=(*on_lines, *on_circles),
        frame=image.size,
    )


def _straight_parts(
    sheet: Sheet, figure: Figure, names: list[str]
) -> tuple[list[Stroke], list[Relation]]:
    spots = np.array([node.at for node in figure.nodes])
    segments: dict[frozenset[str], Stroke] = {}
    relations: list[Relation] = []
    for line in figure.lines:
        on = np.flatnonzero(line.gaps(spots) < 0.75 * reach(sheet)).tolist()
        row = [names[i] for i in sorted(on, key=lambda i: plane.along(spots[i], line.ends))]
        sure = round(line.confidence, 2)
        for pair in combinations(row, 2):
            stroke = Stroke(points=pair, source="perceived", confidence=sure)
            segments.setdefault(frozenset(pair), stroke)
        relations += [
            OnLine(
                type="on_segment",
                point=name,
                line=(row[0], row[-1]),
                source="perceived",
                confidence=sure,
            )
            for name in row[1:-1]
        ]
    return list(segments.values()), relations


def _round_parts(
    sheet: Sheet, figure: Figure, names: list[str]
) -> tuple[list[Circle], list[Arc], list[Relation]]:
    spots = np.array([node.at for node in figure.nodes])

    def name_at(spot: complex) -> str:
        return names[int(np.abs(spots - spot).argmin())]

    circles: list[Circle] = []
    arcs: list[Arc] = []
    relations: list[Relation] = []
    for ring in sorted(figure.rings, key=lambda ring: -ring.radius):
        center, sure = name_at(ring.center), round(ring.confidence, 2)
        earlier = sum(circle.center == center for circle in circles)
        circle = Circle(
            id=f"{center}_{earlier + 1}" if earlier else center,
            center=center,
            radius=ring.radius / sheet.zoom,
            drawn=ring.is_whole,
            source="perceived",
            confidence=sure,
        )
        circles.append(circle)
        if not ring.is_whole:
            ends = name_at(ring.ends[0]), name_at(ring.ends[1])
            arcs.append(Arc(circle=circle.id, points=ends, source="perceived", confidence=sure))
        relations += [
            OnCircle(point=names[index], circle=circle.id, source="perceived", confidence=sure)
            for index in np.flatnonzero(ring.gaps(spots) < 0.75 * reach(sheet))
        ]
    return circles, arcs, relations
