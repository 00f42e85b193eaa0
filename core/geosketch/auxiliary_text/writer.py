"""Collects a text's actions. A line stays open, since the next words may say where it ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.geosketch import plane
from core.geosketch.graph import Graph
from core.geosketch.program import execute
from core.records import LETTERS

Action = dict[str, Any]
_CHOICES = {"which", "other_than", "nearest", "farthest"}


class UnclearError(Exception):
    """Why a clause cannot be turned into actions."""


@dataclass
class Strand:
    """The line that the last clause spoke of."""

    start: str
    end: str | None
    opening: Action | None = None
    """The action that makes `end`, while it is not yet said where that lies."""
    rises: bool = False
    """Whether the text puts its foot at `start`."""
    extended: bool = False
    """Whether the text is about its part beyond `end`."""


class Writer:
    def __init__(self, text: str, graph: Graph | None) -> None:
        self.rest = text
        """The text from the current clause on."""
        self.graph = graph
        self.strands: list[Strand] = []
        self.through: list[str] = []
        """The points of the last 过…, which the following lines pass through."""
        self._actions: list[Action] = []
        self._open: list[Strand] = []
        taken = {*text, *(graph.points if graph else ())}
        names = [*LETTERS[12:], *LETTERS[:12]]
        self._spare: Iterator[str] = (
            name for name in names if name not in taken and name not in "IO"
        )

    def add(self, kind: str, **fields: object) -> Action:
        action = {"type": kind, **{name: value for name, value in fields.items() if value}}
        self._actions.append(action)
        return action

    def spare_name(self) -> str:
        if (name := next(self._spare, None)) is None:
            raise UnclearError("no letter is left for a point that it does not name")
        return name

    def is_known(self, name: str) -> bool:
        made = any(action.get("name") == name for action in self._actions)
        return made or bool(self.graph and name in self.graph.points)

    def is_outside(self, point: str, circle: str | None, otherwise: bool = False) -> bool:
        graph = self.graph
        if not (graph and point in graph.points and graph.circles):
            return otherwise
        discs = [
            graph.disc(c.id) for c in graph.circles if not circle or circle in (c.id, c.center)
        ]
        return all(abs(graph.at(point) - at) > 1.08 * radius for at, radius in discs)

    def _comes_later(self, name: str | None) -> bool:
        """Whether words not yet written down make this point, as in …交⊙O于C."""
        return bool(name and re.search(rf"[于为](?:[A-Z]'?[、,])*{name}(?![A-Z'\d])", self.rest))

    def connect(self, start: str, end: str) -> Strand:
        if not any(set(action.get("points", ())) == {start, end} for action in self._actions):
            self.add("draw_segment", points=[start, end])
        return Strand(start, end)

    def open(self, kind: str, start: str, end: str | None, **fields: object) -> None:
        """Begin a line. Lines begun one after another are ended together, by 分别."""
        strand = Strand(start, end, self.add(kind, **fields))
        self.strands = [*(s for s in self.strands if s.opening), strand]
        self._open.append(strand)

    def close(
        self, strand: Strand, name: str | None = None, meets: list[str] | None = None
    ) -> None:
        """Fix where an open line ends: where it meets `meets`, or else at its natural end."""
        if (action := strand.opening) is None:
            return
        if name == strand.start and strand.end and "line" in action:
            action["point"] = strand.start = strand.end
        if name is None and self._comes_later(strand.end):
            strand.end = None
        strand.end = name or strand.end or self.spare_name()
        strand.opening = None
        if action["type"] == "perpendicular_bisector":
            action |= {"name": strand.start, "end": strand.end}
        else:
            action["name"] = strand.end
        if action["type"] == "perpendicular" and not strand.rises and self._drops(action, meets):
            action["type"] = "foot"
        elif meets:
            action["meets"] = meets

    def _drops(self, action: Action, meets: list[str] | None) -> bool:
        """Whether a perpendicular comes from off its line and ends on it."""
        if action["point"] in action["line"] or set(meets or action["line"]) != set(action["line"]):
            return False
        names = (action["point"], *action["line"])
        if meets or not self.graph or not all(name in self.graph.points for name in names):
            return True
        point, a, b = map(self.graph.at, names)
        return plane.distance(point, (a, b)) > 0.015 * self.graph.scale

    def meet_line(self, strand: Strand, line: list[str], name: str) -> None:
        action = strand.opening
        if action and set(line) == set(action.get("segment", ())):
            self.name_foot(strand, name)
            return
        if action and (
            strand.end is None
            or name in (strand.start, strand.end)
            or self._comes_later(strand.end)
        ):
            self.close(strand, name, line)
            return
        self.close(strand)
        pair = [strand.start, strand.end]
        if strand.extended:
            self.add("extend", segment=pair, meets=line, name=name)
        else:
            self.add("intersection", lines=[pair, line], name=name)

    def name_foot(self, strand: Strand, name: str) -> None:
        """于H or 垂足为H, after a perpendicular."""
        action = strand.opening or {}
        match action.get("type"):
            case "perpendicular_bisector":
                strand.start = name
            case "perpendicular" | "tangent_at" if name == strand.start:
                strand.rises = True
            case "perpendicular":
                self.meet_line(strand, action["line"], name)
            case "tangent_from":
                self.close(strand, name)
            case None if name in (strand.start, strand.end):
                pass
            case _:
                raise UnclearError("no perpendicular or tangent comes before it")

    def meet_circle(self, strand: Strand, circle: str | None, names: list[str]) -> None:
        self.close(strand)
        choices = ["first", "second"] if len(names) == 2 else [strand.extended and "second"]
        for name, which in zip(names, choices, strict=False):
            line = [strand.start, strand.end]
            self.add("intersect_circle", line=line, circle=circle, name=name, which=which)

    def finish(self) -> list[Action]:
        for strand in self._open:
            self.close(strand)
        program: list[Action] = []
        for number, action in enumerate(self._actions, 1):
            action = {"id": f"a{number}", **action}
            if (
                action["type"] in ("intersect_circle", "tangent_from")
                and not action.keys() & _CHOICES
            ):
                action["which"] = self._choose(program, action)
            program.append(action)
        return program

    def _choose(self, earlier: list[Action], action: Action) -> str:
        """Of two solutions, the one that is no point yet, and lies between the line's ends."""

        def cost(which: str) -> tuple[bool, bool]:
            assert self.graph
            result = execute(self.graph, [*earlier, action | {"which": which}])
            if not result.ok:
                return True, True
            figure, made = result.graph, result.graph.at(action["name"])
            others = [
                n for n, point in figure.points.items() if point.named and n != action["name"]
            ]
            taken = any(abs(figure.at(name) - made) < 0.04 * figure.scale for name in others)
            place = plane.along(made, figure.line(action["line"])) if "line" in action else 0.5
            return taken, not 0 < place < 1

        inward = "line" in action and action["line"][1] == action.get("circle")
        choices = ("first", "second") if inward else ("second", "first")
        return min(choices, key=cost) if self.graph else choices[0]
