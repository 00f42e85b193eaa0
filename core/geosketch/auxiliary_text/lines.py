"""Clauses about straight lines: a pattern each, and the actions it stands for."""

import re

from core.geosketch.auxiliary_text.grammar import (
    POINT,
    Clauses,
    Match,
    last_strands,
    lines_in,
    paired,
    points_in,
    start_and_end,
    starts,
)
from core.geosketch.auxiliary_text.writer import Strand, UnclearError, Writer

CLAUSES = Clauses()


@CLAUSES.add(r"(?:连接|作(?=<Ls>(?:$|[,;。])))(?P<lines><Ls>)")
def _connect(writer: Writer, match: Match) -> None:
    writer.strands = [writer.connect(*pair) for pair in lines_in(match, "lines")]


@CLAUSES.add(r"作(?P<kind>直线|射线)(?P<line><L>)(?![⊥∥])")
def _draw_line(writer: Writer, match: Match) -> None:
    start, end = points_in(match, "line")
    writer.add("draw_line" if match["kind"] == "直线" else "draw_ray", points=[start, end])
    writer.strands = [Strand(start, end)]


@CLAUSES.add(r"过(?:圆心)?(?P<points><Ps>)")
def _through(writer: Writer, match: Match) -> None:
    writer.through = points_in(match, "points")


@CLAUSES.add(r"作?(?:直线|射线|弦)?(?P<new><L>)(?P<kind>[⊥∥]|垂直|平行)(?P<line><T>)")
@CLAUSES.add(r"作?(?P<line><Ls>)的(?P<kind>垂|平行)线段?(?P<new><L>)?")
@CLAUSES.add(r"向(?P<line><Ls>)作(?P<kind>垂)线段?(?P<new><L>)?")
def _through_a_point(writer: Writer, match: Match) -> None:
    kind = "parallel" if match["kind"] in ("∥", "平行") else "perpendicular"
    for line in lines_in(match, "line"):
        for start, end in starts(writer, points_in(match, "new"), line):
            writer.open(kind, start, end, point=start, line=line)
    writer.through = []


@CLAUSES.add(r"作(?:△(?:<P>){3}的)?(?P<line><L>)上的高线?(?P<new><L>)")
@CLAUSES.add(r"作△(?P<corners>(?:<P>){3})的(?P<kind>高线?|中线|角平分线)(?P<new><L>)")
@CLAUSES.add(r"作(?P<line><L>)上的(?P<kind>中线)(?P<new><L>)")
def _cevian(writer: Writer, match: Match) -> None:
    apex, name = points_in(match, "new")
    base = points_in(match, "line") or [p for p in points_in(match, "corners") if p != apex]
    if len(base) != 2:
        raise UnclearError(f"{apex} is not a corner of that triangle")
    match match.groupdict().get("kind"):
        case "中线":
            writer.add("midpoint", segment=base, name=name)
            writer.connect(apex, name)
        case "角平分线":
            writer.add("angle_bisector", angle=[base[0], apex, base[1]], name=name)
        case _:
            writer.add("foot", point=apex, line=base, name=name)
    writer.strands = [Strand(apex, name)]


@CLAUSES.add(r"作∠(?P<angle>(?:<P>){3})的角?平分线(?P<new><L>)?")
@CLAUSES.add(r"作(?P<new><L>)平分∠(?P<angle>(?:<P>){3})")
def _bisect_angle(writer: Writer, match: Match) -> None:
    angle = points_in(match, "angle")
    end = next((name for name in points_in(match, "new") if name != angle[1]), None)
    writer.open("angle_bisector", angle[1], end, angle=angle)


@CLAUSES.add(r"作(?P<line><L>)的(?:垂直平分线|中垂线)(?P<new><L>)?")
def _bisect_segment(writer: Writer, match: Match) -> None:
    (a, b), named = points_in(match, "line"), points_in(match, "new")
    later = re.search(rf"(?:交(?:{a}{b}|{b}{a})于|垂足为)({POINT})", match.string)
    middle = later[1] if later else named[0] if named else writer.spare_name()
    end = next((name for name in named[::-1] if name != middle), None)
    writer.open("perpendicular_bisector", middle, end, segment=[a, b])


@CLAUSES.add(r"(?:于|垂足(?:分别)?[为是]?|切点(?:分别)?[为是]|切[⊙圆]<P>?于)(?P<names><Ps>)")
def _feet(writer: Writer, match: Match) -> None:
    names = points_in(match, "names")
    for strand, name in zip(last_strands(writer, len(names)), names, strict=True):
        writer.name_foot(strand, name)


@CLAUSES.add(
    r"(?P<back>反向)?延长(?P<line><L>)?,?[至到](?P<name><P>),?使(?P<left><L>)=(?P<right><L>)",
    r"在(?P<line><L>)的(?P<back>反向)?延长线上(?:截?取|找)(?P<name><P>),?使(?P<left><L>)=(?P<right><L>)",
    r"在(?P<line><L>)的(?P<back>反向)?延长线上截?取(?P<left><L>)=(?P<right><L>)",
    r"(?P<back>反向)?延长(?P<line><L>)?[至到](?P<name><P>)",
    r"倍长(?:中线)?(?P<line><L>)[至到](?P<name><P>)",
)
def _extend_to(writer: Writer, match: Match) -> None:
    pair = points_in(match, "line") or _ends(writer, last_strands(writer)[0])
    start, end = pair[::-1] if match.groupdict().get("back") else pair
    name, origin, length = _equal_lengths(writer, match, [start, end])
    if origin in (None, end):
        writer.add("extend", segment=[start, end], name=name, length=length)
    else:
        writer.add("copy_length", ray=[origin, end], length=length, name=name)
    writer.strands = [Strand(start, name)]


@CLAUSES.add(
    r"在(?:射线)?(?P<line><L>)上(?:截?取|找)(?:(?P<name><P>),?使)?(?P<left><L>)=(?P<right><L>)",
)
def _lay_off(writer: Writer, match: Match) -> None:
    line = points_in(match, "line")
    name, origin, length = _equal_lengths(writer, match, line)
    writer.add("copy_length", ray=[origin, line[origin != line[1]]], length=length, name=name)


def _equal_lengths(
    writer: Writer, match: Match, line: list[str]
) -> tuple[str, str | None, list[str] | None]:
    """Of "BM=BE": the new point, the point it is measured from, and the length to copy."""
    name = match.groupdict().get("name")
    if not (left := points_in(match, "left")):
        return str(name), None, None
    right = points_in(match, "right")
    if name in right or (name is None and all(p in line or writer.is_known(p) for p in left)):
        left, right = right, left
    name = name or start_and_end(writer, left, line)[1]
    if name not in left or name in right:
        raise UnclearError(f"the equation does not give a length from {name}")
    return name, left[left[0] == name], right


def _ends(writer: Writer, strand: Strand) -> list[str]:
    writer.close(strand)
    return [strand.start, str(strand.end)]


@CLAUSES.add(
    r"(?P<back>反向)?延长(?P<lines><Ls>)?(?=,?(?:分别|使其?|使?它们|两线)?[交与])(?:,?使其?)?"
)
def _extend(writer: Writer, match: Match) -> None:
    pairs = lines_in(match, "lines") or [_ends(writer, last_strands(writer)[0])]
    step = -1 if match["back"] else 1
    writer.strands = [Strand(pair[::step][0], pair[::step][1], extended=True) for pair in pairs]


@CLAUSES.add(r"(?:交|与)(?P<lines><T>(?:[、,]<T>)*)(?:分别)?(?:于|交于)(?P<names><Ps>)")
def _meet_lines(writer: Writer, match: Match) -> None:
    lines, names = lines_in(match, "lines"), points_in(match, "names")
    if len(lines) == 1 < len(names):
        for strand, name in zip(last_strands(writer, len(names)), names, strict=True):
            writer.meet_line(strand, lines[0], name)
        return
    [strand] = last_strands(writer)
    strand.extended &= len(lines) == 1
    for line, name in paired(lines, names):
        writer.meet_line(strand, line, name)


@CLAUSES.add(r"(?:两线)?(?:交于|的?交点[为是]?)(?P<name><P>)")
def _meet_each_other(writer: Writer, match: Match) -> None:
    first, second = last_strands(writer, 2)
    if second.opening:
        first, second = second, first
    writer.meet_line(first, _ends(writer, second), match["name"])


@CLAUSES.add(r"[^A-Z,]*?形(?P<corners>(?:<P>){4,})的?对角线交于(?P<name><P>)")
def _diagonals(writer: Writer, match: Match) -> None:
    corners = points_in(match, "corners")
    half, odd = divmod(len(corners), 2)
    if odd:
        raise UnclearError("a polygon with an odd number of corners has no main diagonals")
    lines = [[corners[index], corners[index + half]] for index in range(half)]
    writer.add("intersection", lines=lines[:2], name=match["name"])
    for line in lines[2:]:
        writer.connect(*line)


@CLAUSES.add(r"(?P<lines><T>(?:[、,与]<T>)?)(?=(?:分别)?(?:交|与|的交点))")
def _subject(writer: Writer, match: Match) -> None:
    writer.strands = [
        Strand(start, end, extended=match[0].endswith(f"{end}的延长线"))
        for start, end in lines_in(match, "lines")
    ]


@CLAUSES.add(r"[取作](?P<lines><Ls>)的?中点(?:分别)?为?(?P<names><Ps>)")
@CLAUSES.add(r"(?P<lines><Ls>)的?中点(?:分别)?为?(?P<names><Ps>)")
@CLAUSES.add(r"取?(?P<names><Ps>)(?:分别)?[为是](?P<lines><Ls>)的?中点")
def _midpoints(writer: Writer, match: Match) -> None:
    for line, name in paired(lines_in(match, "lines"), points_in(match, "names")):
        writer.add("midpoint", segment=line, name=name)


@CLAUSES.add(r"作(?P<point><P>)关于(?:直线)?(?P<mirror><L>|<P>)的对称点(?P<name><P>)")
def _reflect(writer: Writer, match: Match) -> None:
    mirror = points_in(match, "mirror")
    about = {"line": mirror} if len(mirror) == 2 else {"center": mirror[0]}
    writer.add("reflect", point=match["point"], name=match["name"], **about)
