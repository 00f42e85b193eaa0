"""A projection's interval: for one look, for any number of looks, and after more labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from core.causes import NAMED
from core.stats import ALPHA, Z95

HALF_WIDTH = 0.02
"""The precision that a review aims for, unless another is asked."""
_RATES = np.geomspace(1e-7, 20, 1000)
"""Labels for each case and unit of weight, in reviews of every length."""
_TUNING = 8.2 / 200
"""Makes the interval for any number of looks tightest around 200 labels."""


class Span(BaseModel, frozen=True):
    low: float
    high: float


class Stop(BaseModel, frozen=True):
    half_width: float
    needed: int
    """About how many more labels bring the anytime interval within that; 0 once it is."""


class Grounds(BaseModel, frozen=True):
    """What a projection rests on, and what can be made of it."""

    sample: int
    basis: Literal["answers", "questions"]
    covers: tuple[str, ...]
    """The causes whose undiscovered cases the interval allows for."""
    anytime: Span
    """Holds at every look at once, and so wherever the review stops."""
    stop: Stop

    def describe(self) -> str:
        unit = "cases" if self.basis == "answers" else "shared questions"
        scoring = NAMED["rescore"] in self.covers
        covers = "and scoring errors" if scoring else "but only the scoring errors found so far"
        return f"from {self.sample:,} {unit}; allows for question defects {covers}"

    def stopping(self) -> str:
        goal, span = f"±{100 * self.stop.half_width:g} points", self.anytime
        advice = (
            f"about {self.stop.needed:,} more labels for" if self.stop.needed else "stop: within"
        )
        return f"{span.low:.1%} to {span.high:.1%} however often you look; {advice} {goal}"


@dataclass(frozen=True)
class Part:
    """What one stratum's unreviewed cases add to the variance of a score."""

    size: int
    sampled: int
    weight: float
    observed: float
    """The variance of what one sampled case does to the score."""
    least: float
    """The sample's sum of squares is taken to be this at least, since it can miss a rare fault."""

    @classmethod
    def of(cls, size: int, weight: float, effects: NDArray[Any], least: float) -> "Part":
        observed = float(effects.var(ddof=1)) if len(effects) > 1 else float(effects @ effects)
        return cls(size, len(effects), weight, observed, float(least))

    def scaled(self, factor: float) -> "Part":
        return replace(self, observed=self.observed * factor**2, least=self.least * factor**2)

    def variance(self, sampled: Any) -> Any:
        each = np.maximum(self.observed, self.least / np.maximum(sampled - 1, 1))
        return each * self.size * (self.size - sampled) / np.maximum(sampled, 1)


def spread(parts: Sequence[Part]) -> float:
    return float(sum(part.variance(part.sampled) for part in parts) ** 0.5)


@dataclass(frozen=True)
class Projection:
    """What a full review would give, with a 95% interval for one look."""

    value: float
    low: float
    high: float
    parts: Sequence[Part]
    sample: int
    size: int
    shared: bool
    """Whether the sample is the benchmark's questions rather than the run's own answers."""
    scoring: bool
    """Whether it allows for scoring errors that have not been found yet."""

    def anytime(self, least: float = 0.0) -> Span:
        factor = float(_widening(self.sample, self.size))
        # A run's own interval is skewed as its errors are; a shared one is even about its middle.
        centre = (self.low + self.high) / 2 if self.shared else self.value
        low, high = (centre + factor * (end - centre) for end in (self.low, self.high))
        return Span(low=max(least, low), high=min(1.0, high))

    def within(self, half_width: float) -> bool:
        """The stopping rule."""
        return bool((self.high - self.low) / 2 * _widening(self.sample, self.size) <= half_width)

    def grounds(self, half_width: float = HALF_WIDTH, least: float = 0.0) -> Grounds:
        return Grounds(
            sample=self.sample,
            basis="questions" if self.shared else "answers",
            covers=(NAMED["defect"], NAMED["rescore"])[: 1 + self.scoring],
            anytime=self.anytime(least),
            stop=Stop(half_width=half_width, needed=self._needed(half_width)),
        )

    def _needed(self, half_width: float) -> int:
        if self.within(half_width):
            return 0
        plans = [
            np.clip((_RATES * p.size * p.weight).round(), p.sampled, p.size) for p in self.parts
        ]
        more = sum(plan - part.sampled for part, plan in zip(self.parts, plans, strict=True))
        variance = sum(part.variance(plan) for part, plan in zip(self.parts, plans, strict=True))
        widths = (self.high - self.low) / 2 * np.sqrt(variance) / (spread(self.parts) or 1)
        enough = widths * _widening(self.sample + more, self.size) <= half_width
        return max(1, int(np.asarray(more)[enough.argmax()]))


def _widening(sample: Any, size: int) -> Any:
    """Robbins' normal-mixture boundary over 1.96, on the clock of sampling without replacement."""
    time = _TUNING * np.maximum(sample, 1) * size / np.maximum(size - sample, 1)
    return np.sqrt((1 + 1 / time) * np.log((1 + time) / ALPHA**2)) / Z95
