"""Clauses about circles: a pattern each, and the actions it stands for."""

from core.geosketch.auxiliary_text.grammar import (
    Clauses,
    Match,
    circle_in,
    last_strands,
    lines_in,
    points_in,
    start_and_end,
    starts,
)
from core.geosketch.auxiliary_text.writer import Strand, UnclearError, Writer

CLAUSES = Clauses()


@CLAUSES.add(r"作<C>?的?切线(?P<new><L>)?(?=(?:,?切(?:点为|[⊙圆]<P>?于)(?P<touch><P>))?)")
def _tangent(writer: Writer, match: Match) -> None:
    for start, end in starts(writer, points_in(match, "new"), []):
        outside = writer.is_outside(start, circle_in(match), match["touch"] not in (None, start))
        kind = "tangent_from" if outside else "tangent_at"
        writer.open(kind, start, end, point=start, circle=circle_in(match))
    writer.through = []


@CLAUSES.add(r"(?:交|与)<C>(?:于|交于)(?P<names><Ps>)")
def _meet_circle(writer: Writer, match: Match) -> None:
    names = points_in(match, "names")
    if len(names) > 1 and len(writer.strands) == len(names):
        for strand, name in zip(last_strands(writer, len(names)), names, strict=True):
            writer.meet_circle(strand, circle_in(match), [name])
    elif len(names) > 2:
        raise UnclearError("a line meets a circle at no more than two points")
    else:
        writer.meet_circle(last_strands(writer)[0], circle_in(match), names)


@CLAUSES.add(r"在(?P<side>[优劣])?弧(?P<arc><L>)上任?意?[取找]任?意?(?P<name><P>)")
@CLAUSES.add(r"[取作](?P<side>[优劣])?弧(?P<arc><L>)的?(?P<middle>中点)(?P<name><P>)")
@CLAUSES.add(r"取?(?P<name><P>)[为是](?P<side>[优劣])?弧(?P<arc><L>)的?(?P<middle>中点)")
def _on_arc(writer: Writer, match: Match) -> None:
    writer.add(
        "point_on_arc",
        arc=points_in(match, "arc"),
        name=match["name"],
        side="major" if match["side"] == "优" else "minor",
        # Any point is taken off the middle, lest the figure suggest equal chords.
        fraction=0.5 if "middle" in match.groupdict() else 0.42,
    )


@CLAUSES.add(r"作<C>?的?(?P<kind>直径|半径|弦)(?P<lines><Ls>)(?![⊥∥])")
def _in_a_circle(writer: Writer, match: Match) -> None:
    writer.strands = []
    for pair in lines_in(match, "lines"):
        start, end = start_and_end(writer, pair, [])
        writer.strands.append(Strand(start, end))
        if match["kind"] == "直径":
            writer.add("diameter", point=start, name=end, circle=circle_in(match))
        elif match["kind"] == "弦":
            writer.add("chord", points=pair, circle=circle_in(match))
        else:
            writer.add("radius", point=pair[1], circle=pair[0])
    writer.through = []


@CLAUSES.add(r"作△?(?P<points>(?:<P>){3})的外接圆(?:⊙?(?P<name><P>)|,设?圆心为(?P<center><P>))?")
def _circumcircle(writer: Writer, match: Match) -> None:
    name = match["name"] or match["center"] or writer.spare_name()
    writer.add("circumcircle", points=points_in(match, "points"), name=name)


@CLAUSES.add(r"以(?P<center><P>)为圆心,?以?(?P<radius><L>)的?长?为半径作(?:⊙<P>|圆<P>?)")
def _circle_about(writer: Writer, match: Match) -> None:
    center, radius = match["center"], points_in(match, "radius")
    if center not in radius:
        raise UnclearError(f"the radius does not start at {center}")
    writer.add("draw_circle", center=center, through=radius[radius[0] == center])


@CLAUSES.add(r"以(?P<line><L>)为直径作(?:[⊙圆](?P<name><P>)|圆)")
def _circle_on(writer: Writer, match: Match) -> None:
    line, name = points_in(match, "line"), match["name"] or writer.spare_name()
    writer.add("midpoint", segment=line, name=name)
    writer.add("draw_circle", center=name, through=line[0])


@CLAUSES.add(r"取?(?:圆的)?圆心为?(?P<name><P>)")
def _center(writer: Writer, match: Match) -> None:
    writer.add("center", name=match["name"])
