"""What a question gives away to a judge who has no video."""

import asyncio
import itertools
from dataclasses import dataclass
from statistics import fmean, median

from core.checks.shuffle import reorder_options
from core.records import Item
from core.video.verifying.judges import Panel

LEAST_ORDERS = 4
WINS = 0.75
"""The share of orders that the key must win. Random guessing among four does so 5% of the time."""
PLAUSIBILITY_RATIO = 4 / 3
"""Of the key to the median distractor. From the tuning part of `benchmarks.video.verifiers`."""


@dataclass(frozen=True)
class BlindTrial:
    key: int
    orders: int
    wins: int
    shares: list[float]
    """Each option's mean probability of being picked from the list."""
    plausibility: list[float]
    """Each option's probability of seeming a possible answer, when shown alone."""

    @property
    def picked(self) -> bool:
        """The key wins most orders, with a share two thirds of the way from chance to 1."""
        count = len(self.shares)
        sure = self.shares[self.key] >= (2 * count + 1) / (3 * count)
        return sure and self.wins >= WINS * self.orders

    @property
    def stands_out(self) -> bool:
        """Most distractors can be ruled out. A small judge sees this better than it picks."""
        others = (score for at, score in enumerate(self.plausibility) if at != self.key)
        return self.plausibility[self.key] > PLAUSIBILITY_RATIO * median(others)

    @property
    def implausible(self) -> list[int]:
        most = self.plausibility[self.key] / PLAUSIBILITY_RATIO
        return [at for at, score in enumerate(self.plausibility) if score < most]


async def blind_trial(item: Item, key: int, panel: Panel) -> BlindTrial:
    orders = _orders(len(item.options))
    shown = (reorder_options(item, order).options for order in orders)
    guesses = await asyncio.gather(*(panel.guess(item.question, options) for options in shown))
    rounds = [
        [share for _, share in sorted(zip(order, guess, strict=True))]
        for order, guess in zip(orders, guesses, strict=True)
    ]
    wins = sum(row[key] > max(row[:key] + row[key + 1 :]) for row in rounds)
    shares = [fmean(column) for column in zip(*rounds, strict=True)]
    alone = await asyncio.gather(*(panel.plausible(item.question, o) for o in item.options))
    return BlindTrial(key, len(orders), wins, shares, alone)


def _orders(count: int) -> list[list[int]]:
    """Each option takes each place equally often, so a liking for one letter wins nothing."""
    if count >= LEAST_ORDERS:
        return [[(place + turn) % count for place in range(count)] for turn in range(count)]
    return [list(order) for order in itertools.permutations(range(count))]
