"""What every action has: an id, its wording, and its effect on a draft."""

from abc import abstractmethod

from pydantic import BaseModel, Field

from core.geosketch import plane
from core.geosketch.draft import Draft, RefusalError
from core.geosketch.parts import Name, Pair
from core.geosketch.relations import Intersection, spell


class BaseAction(BaseModel, frozen=True, extra="forbid"):
    id: str = Field(min_length=1, max_length=64)

    @abstractmethod
    def apply(self, draft: Draft) -> None:
        """Check the preconditions, change the draft, and claim the postconditions."""

    @abstractmethod
    def describe(self) -> str:
        """The instruction as a textbook would give it."""


class LineAction(BaseAction, frozen=True):
    """Draws a line from a point, as far as a new point on it."""

    name: Name
    meets: Pair | None = Field(default=None, description="`name` is where it meets this line.")

    def draw(self, draft: Draft, start: str, direction: complex, called: str) -> None:
        origin = draft.graph.at(start)
        line = (origin, origin + plane.unit(direction) * draft.scale * 0.4)
        draft.used_lines.append(line)
        end = draft.crossing(line, called, self.meets) if self.meets else line[1]
        if self.meets and draft.same(end, origin):
            raise RefusalError(
                f"{called} meets {spell(self.meets)} at {start} itself. Name another line."
            )
        draft.place(self.name, end)
        draft.connect(start, self.name)
        if self.meets:
            draft.reach(self.meets, self.name)
            draft.claim(Intersection(point=self.name, lines=((start, self.name), self.meets)))

    @property
    def ending(self) -> str:
        return f", meeting {spell(self.meets)} at {self.name}." if self.meets else "."


def toward_figure(draft: Draft, start: complex, direction: complex) -> complex:
    """`direction` or its opposite: between the strokes that leave `start`, else over the figure."""
    graph = draft.graph
    lines = [graph.line(stroke.points) for stroke in graph.segments]
    arms = [plane.unit(a + b - 2 * start) for a, b in lines if start in (a, b)]
    middle = sum(map(graph.at, graph.points)) / len(graph.points)
    for pull in (sum(arms, 0j), (middle - start) / draft.scale):
        if abs(lean := plane.dot(pull, plane.unit(direction))) > 1e-3:
            return direction if lean > 0 else -direction
    return direction
