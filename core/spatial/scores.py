"""Counts over yes-or-no answers: accuracy, confusion, bias and the constant answer."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from core.stats import Bias, bias, wilson

Reference = Literal["dataset", "visual", "either"]


@dataclass(frozen=True)
class Reply:
    """One prompt's answer to one question, with the question's keys."""

    item: str
    repeat: int
    cluster: str
    task: str
    group: str
    prompt: str
    answer: str | None
    """None if none could be read."""
    failed: bool
    dataset: str | None
    visual: str | None
    reviewed: bool | None
    """Whether it is right after review; None if it is dropped or has no key."""

    def key(self, reference: Reference) -> str | None:
        """`either` is the key that scores the item: the dataset's, else the visual one."""
        if reference == "either":
            return self.dataset or self.visual
        return self.dataset if reference == "dataset" else self.visual


class Rate(BaseModel, frozen=True):
    """A share with its 95% Wilson interval; `value` is None when nothing was counted."""

    count: int
    total: int
    value: float | None
    low: float
    high: float

    @classmethod
    def of(cls, flags: Iterable[bool]) -> Self:
        counts = Counter(flags)
        count, total = counts[True], counts.total()
        low, high = wilson(count, total)
        value = count / total if total else None
        return cls(count=count, total=total, value=value, low=low, high=high)


class Tally(BaseModel, frozen=True):
    """Replies against one reference, with yes as positive. An unread reply is in no cell."""

    accuracy: Rate
    tp: int
    tn: int
    fp: int
    fn: int
    yes_rate: float | None
    constant: Rate
    """What always giving the commoner key would score."""
    constant_answer: Literal["yes", "no"]
    bias: Bias | None
    one_sided: bool
    """Every key is the same, so a bias cannot be told from skill or from error."""


def tally(replies: Iterable[Reply], reference: Reference) -> Tally:
    pairs = [(reply.answer, key) for reply in replies if (key := reply.key(reference))]
    cells, keys = Counter(pairs), Counter(key for _, key in pairs)
    tp, tn, fp, fn = cells["yes", "yes"], cells["no", "no"], cells["yes", "no"], cells["no", "yes"]
    read = tp + tn + fp + fn
    commoner: Literal["yes", "no"] = "yes" if keys["yes"] >= keys["no"] else "no"
    return Tally(
        accuracy=Rate.of(answer == key for answer, key in pairs),
        tp=tp,
        tn=tn,
        fp=fp,
        fn=fn,
        yes_rate=(tp + fp) / read if read else None,
        constant=Rate.of(key == commoner for _, key in pairs),
        constant_answer=commoner,
        bias=bias(tp, tn, fp, fn),
        one_sided=len(keys) < 2,
    )
