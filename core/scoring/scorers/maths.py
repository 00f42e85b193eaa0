"""Numbers and formulas. Values are compared here, and all else by math-verify."""

import re
from collections.abc import Sequence

from core.records import Item
from core.scoring.algebra.equivalence import equivalent
from core.scoring.algebra.formulas import is_formula
from core.scoring.amounts import UNIT_FOLLOWS, Quantity, quantity_of, same_number
from core.scoring.reading import Reading, read_answer
from core.scoring.scorers.base import Scored
from core.scoring.scorers.free_text import FreeText

_YEAR = re.compile(r"1\d{3}|20\d\d")
_FIGURES = re.compile(r"\d[\d,.]*")
_PAIR = re.compile(r"(-?\d+), ?(-?\d+)")
_UNDECIDED = "math-verify could not parse the answer or the key, or ran out of time."


class Maths:
    name = "math"

    def score(self, item: Item, keys: Sequence[str], response: str, truncated: bool) -> Scored:
        wanted = [found for key in keys if (found := quantity_of(key))]
        reading = Reading(None)
        if by_value := len(wanted) == len(keys):
            reading = read_answer(response, "number", question=item.question, truncated=truncated)
        if reading.answer and reading.span:
            given = _as_written(reading.answer, response, *reading.span)
            right = any(same_number(given, key) for key in wanted)
            if item.kind == "text":
                reading = reading._replace(answer=response[slice(*reading.span)])
            firm = reading.declared or len(_FIGURES.findall(response)) < 2
            scored = Scored.of(reading, right, firm=firm)
        elif reading.abstained:
            return Scored.of(reading, False, firm=False)
        else:
            scored = self._formula(item, keys, response, truncated, by_value)
        if scored.outcome != "correct" and not scored.firm and _are_facts(wanted, response):
            stated = FreeText().score(item, keys, response, truncated)
            if stated.outcome == "correct" and stated.span and _opens(response, stated.span[0]):
                doubt = "The reply gives the key among other numbers."
                return Scored("correct", keys[0], stated.span, doubt=doubt)
        return scored

    def rescore(self, answer: str, keys: Sequence[str]) -> bool | None:
        results = [_equal(answer, key) for key in keys]
        return any(results) or (None if None in results else False)

    def _formula(
        self, item: Item, keys: Sequence[str], response: str, truncated: bool, by_value: bool
    ) -> Scored:
        reading = read_answer(response, "formula", question=item.question, truncated=truncated)
        if reading.answer is None:
            return Scored.of(reading, False, firm=False)
        # Prose in which no single number could be told is not mended by calling it a formula.
        boxed = "\\boxed" in response
        if by_value and not boxed and not (reading.declared and is_formula(reading.answer)):
            return Scored("invalid")
        right = self.rescore(reading.answer, keys)
        doubt = _UNDECIDED if right is None else ""
        return Scored.of(reading, bool(right), firm=reading.declared and not doubt, doubt=doubt)


def _equal(answer: str, key: str) -> bool | None:
    # A key such as 3,5 is stored as a decimal, though it may list two numbers.
    if (pair := _PAIR.fullmatch(answer)) and key in (
        f"{pair[1]}.{pair[2]}",
        f"{pair[2]}.{pair[1]}",
    ):
        return True
    given, wanted = quantity_of(answer), quantity_of(key)
    return same_number(given, wanted) if given and wanted else equivalent(answer, key)


def _as_written(value: str, response: str, start: int, end: int) -> Quantity:
    unit = UNIT_FOLLOWS.match(response[end : end + 16].lower().replace("\\%", "%"))
    if not unit and (boxed := quantity_of(response[start:end])) and boxed.value == value:
        return boxed
    return Quantity.written(value, response[start:end], unit[1] if unit and unit[1] != "in" else "")


def _opens(response: str, position: int) -> bool:
    """Further on, the key may be one of a table's entries, or an aside."""
    return "\n\n" not in response[:position].strip() and position < 400


def _are_facts(keys: Sequence[Quantity], response: str) -> bool:
    """Whether the keys are years or counts of things, and the reply recalls rather than works."""
    facts = keys and all(_YEAR.fullmatch(key.value) or key.unit.isalpha() for key in keys)
    return bool(facts) and "=" not in response
