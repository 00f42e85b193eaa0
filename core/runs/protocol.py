"""What is fixed before the first call: the dev/confirm split and the acceptance rule."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from core.errors import RegradeError
from core.records import Item, fingerprint

Part = Literal["dev", "confirm"]


class Acceptance(BaseModel, frozen=True, extra="forbid"):
    """A treated arm is accepted if it meets both, and its gain's interval lies above 0."""

    min_utility_gain: float = Field(default=0.15, allow_inf_nan=False)
    max_invalid_rate: float = Field(default=0.02, ge=0, le=1)


class Split(BaseModel, frozen=True, extra="forbid"):
    part: Part
    seed: int = 0
    confirm_share: float = Field(default=0.4, gt=0, lt=1)


def take_part(items: Sequence[Item], split: Split) -> list[Item]:
    """One side of the split, in the dataset's order. The order has no bearing on the sides.

    Items that share a picture or a video stay together. Unsupported items are split apart from
    the eligible ones, so that each side shows its own share of them.
    """
    confirm: set[str] = set()
    for eligible in (True, False):
        clusters: dict[str, list[str]] = defaultdict(list)
        for item in items:
            if (item.unsupported is None) == eligible:
                clusters[item.cluster or item.uid].append(item.uid)
        if eligible and len(clusters) < 2:
            raise RegradeError(
                "A split needs eligible items from two or more pictures or videos. Drop --split."
            )
        order = sorted(clusters, key=lambda cluster: fingerprint(split.seed, cluster))
        wanted = round(split.confirm_share * sum(map(len, clusters.values())))
        if eligible:
            wanted, order = max(1, wanted), order[:-1]
        for cluster in order:
            if wanted > 0:
                confirm.update(clusters[cluster])
                wanted -= len(clusters[cluster])
    return [item for item in items if (item.uid in confirm) == (split.part == "confirm")]
