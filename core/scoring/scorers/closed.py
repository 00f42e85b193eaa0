"""Questions with a closed set of answers: one option, several options, or yes and no."""

from collections.abc import Sequence
from typing import Literal

from core.records import LETTERS, Item
from core.scoring.algebra.equivalence import equivalent
from core.scoring.algebra.formulas import is_formula
from core.scoring.declarations import last_box
from core.scoring.reading import Reading, read_answer
from core.scoring.replies import visible
from core.scoring.scorers.base import Scored


class OneOf:
    """Any one of the keys is right."""

    def __init__(self, kind: Literal["choice", "yes_no"]) -> None:
        self.name: str = kind
        self.kind = kind

    def score(self, item: Item, keys: Sequence[str], response: str, truncated: bool) -> Scored:
        reading = read_answer(
            response, self.kind, item.options, question=item.question, truncated=truncated
        )
        if reading.span is None and item.options and "\\boxed" in response:
            reading = _boxed_option(response, item.options) or reading
        if reading.span is None and len(keys) > 1 and self.name == "choice":
            # Naming just the keys is right, whether the file meant any of them or all.
            together = SelectAll().score(item, keys, response, truncated)
            if together.outcome == "correct":
                return together
        return Scored.of(reading, reading.answer in keys, firm=True)

    def rescore(self, answer: str, keys: Sequence[str]) -> bool | None:
        return set(answer.split(",")) <= set(keys)


class SelectAll:
    """The answer must name every key, and nothing else."""

    name, kind = "select_all", "choice"

    def score(self, item: Item, keys: Sequence[str], response: str, truncated: bool) -> Scored:
        reading = read_answer(
            response, "letters", item.options, question=item.question, truncated=truncated
        )
        right = self.rescore(reading.answer or "", keys)
        return Scored.of(reading, bool(right), firm=reading.declared)

    def rescore(self, answer: str, keys: Sequence[str]) -> bool | None:
        return set(answer.replace("|", ",").split(",")) == set(keys)


def _boxed_option(response: str, options: Sequence[str]) -> Reading | None:
    """The option that is the boxed formula, spelt in another way."""
    start, end = visible(response)
    if not (box := last_box(response[start:end])):
        return None
    content = response[start + box.start : start + box.end]
    for letter, option in zip(LETTERS, options, strict=False):
        if is_formula(option) and equivalent(content, option):
            return Reading(letter, (box.start, box.end)).shifted(start)
    return None
