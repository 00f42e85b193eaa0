"""One result, ready to be drawn or set as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

MOST_ROWS, MOST_SERIES = 80, 30


class Point(NamedTuple):
    """A fraction, with its 95% interval if it has one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Chart:
    """A row for each label, and in each series a point for each row."""

    kind: Literal["bars", "dots", "stack", "grid"]
    axis: str
    labels: Sequence[str]
    series: dict[str, list[Point | None]]
    notes: Sequence[Sequence[str]] = ()
    """For each row, what it rests on: one text, or in a grid one for each series."""
    down: str = ""
    """What the rows are, unless their labels say."""
    across: str = ""
    """What a grid's series are."""

    @property
    def excess(self) -> str:
        """Why it can't be drawn, if it can't."""
        if len(self.labels) <= MOST_ROWS and len(self.series) <= MOST_SERIES:
            return ""
        return (
            f"A figure holds at most {MOST_ROWS} rows and {MOST_SERIES} series. "
            "Choose a coarser field or fewer runs, or take the table."
        )


@dataclass(frozen=True)
class Exhibit:
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    records: Sequence[dict[str, Any]]
    """The same figures unrounded, as fractions, for CSV."""
    chart: Chart
    text_columns: int = 1
    """How many columns, from the first, hold names and not numbers."""


def in_percent(point: Point | None) -> str:
    if point is None:
        return "–"
    text = f"{100 * point.value:.1f}"
    if point.low is None or point.high is None:
        return text
    return f"{text} [{100 * point.low:.1f}, {100 * point.high:.1f}]"
