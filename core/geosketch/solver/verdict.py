"""Compares what a figure measures with the key. This alone sees the key and the options."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from core.checks.gates import defect
from core.geosketch.datasets.logic_forms import plain_math
from core.geosketch.givens import Given, lines_of, read_givens
from core.geosketch.givens.expressions import UNITS, Expression, Operation, Parser, plain
from core.geosketch.givens.layout import Layout, UnreadableError
from core.geosketch.graph import Graph
from core.geosketch.solver import Measurement, measure
from core.geosketch.solver.system import OPERATIONS
from core.records import LETTERS, Finding

CHECK = "figure_check"
FIGURE = "Figure"
"""The title of the evidence that shows it."""
Status = Literal["confirmed", "contradicted", "not_fixed", "inconsistent", "unsupported"]

_WORKING = 0.004
"""How far a key's own working, with 3.14 for π or rounded steps, may take it from the truth."""
_ROUNDS = re.compile(r"(?i)round|nearest|approximate|about|estimate|≈")


class Verdict(BaseModel, frozen=True):
    status: Status
    value: float | None = None
    reason: str
    proposed: tuple[str, ...] = ()
    """The options that have the measured value, where the key has not."""

    def finding(self) -> Finding:
        if self.status in ("confirmed", "unsupported"):
            passed = "passed" if self.status == "confirmed" else "skipped"
            return Finding.model_validate(
                {"check": CHECK, "status": passed, "message": self.reason, "evidence": FIGURE}
            )
        tags = ["wrong key" if self.proposed else "none true"] * (self.status == "contradicted")
        doubt = defect(CHECK, self.reason, *tags, keys=self.proposed)
        return doubt.model_copy(update={"evidence": FIGURE})


class Checked(NamedTuple):
    givens: list[Given]
    measurement: Measurement
    verdict: Verdict


def check(graph: Graph, question: str, options: Sequence[str], keys: Sequence[str]) -> Checked:
    """`keys` are options' letters or, without options, values."""
    layout = Layout.of(graph)
    givens = read_givens(lines_of(graph, question), layout)
    found = measure(givens, layout)
    whole = bool(graph.givens) or all(s.source != "perceived" for s in graph.segments)
    verdict = judge(givens, found, question, options, keys, whole=whole)
    return Checked(givens, found, verdict)


def judge(
    givens: Sequence[Given],
    found: Measurement,
    question: str,
    options: Sequence[str],
    keys: Sequence[str],
    *,
    whole: bool = True,
) -> Verdict:
    """The givens are not the `whole` problem if nobody has read the picture's marks and numbers."""
    goal = next((given for given in givens if given.goal is not None), None)
    unread = next((given for given in givens if given.error), None)
    if found.status == "inconsistent":
        conflict = _inconsistent(found)
        return conflict if whole else _unsupported(f"{conflict.reason} The figure may be misread.")
    if found.value is None or goal is None:
        if unread:
            return _unsupported(f"This could not be read: {unread.text}")
        if found.status == "unsupported" or goal is None:
            return _unsupported(found.reason)
        reason = f"The givens do not fix {_asked(goal)}."
        if not whole or any(given.assumed for given in givens):
            return _unsupported(f"{reason} The picture or the question may say more.")
        return Verdict(status="not_fixed", reason=f"{reason} One may be missing from the list.")

    assumed = [given.words for given in found.assumed]
    said = f"To scale, {measured(givens, found)}"
    taking = f" Assumed: {'; '.join(assumed)}." if assumed else ""
    texts = dict(zip(LETTERS, options, strict=False)) or {key: key for key in keys}
    value = float(f"{found.value:.7g}")
    if not keys or not all(key in texts and value_of(texts[key]) is not None for key in keys):
        why = "The key is no number." if keys else "There is no key to compare with."
        return _unsupported(f"{said}. {why}{taking}", value)
    matching = _matching(found.value, found.slack, texts, bool(_ROUNDS.search(question)))
    if set(matching) & set(keys):
        return Verdict(status="confirmed", value=value, reason=f"{said}, as the key says.{taking}")
    said += f", but the key says {' or '.join(texts[key] for key in keys)}."
    if goal.assumed or (assumed and not matching):
        return _unsupported(f"{said}{taking} The problem may have been misread.", value)
    if options:
        said += f" Option {' or '.join(matching)} has it." if matching else " No option has it."
    reason = f"{said}{taking} Check the givens against the picture."
    return Verdict(status="contradicted", value=value, reason=reason, proposed=tuple(matching))


def measured(givens: Sequence[Given], found: Measurement) -> str:
    """Such as "x is 12"; empty if nothing was measured."""
    goal = next((given for given in givens if given.goal is not None), None)
    if goal is None or found.value is None:
        return ""
    return f"{_asked(goal)} is {'about ' * (found.slack > 1e-6)}{number(found.value)}"


def _unsupported(reason: str, value: float | None = None) -> Verdict:
    return Verdict(status="unsupported", value=value, reason=reason)


def _asked(goal: Given) -> str:
    words = re.sub(r"(?i)^(?:find|what is|solve for|calculate) |\s*=\s*\?$|[.?]$", "", goal.words)
    return f"the {words}" if re.match(r"\w+ (?:of|from) ", words) else words


def _inconsistent(found: Measurement) -> Verdict:
    listed = "; ".join(given.words for given in found.conflict)
    if not any(given.quantities for given in found.conflict) and (
        found.turned_over or all(" on " in given.text for given in found.conflict)
    ):
        return _unsupported(f"The figure is not drawn as these say: {listed}.")
    where = "in a figure arranged as the printed one is" if found.turned_over else "together"
    return Verdict(status="inconsistent", reason=f"These cannot hold {where}: {listed}.")


def _matching(value: float, slack: float, texts: dict[str, str], rounds: bool) -> list[str]:
    """The options nearest to `value`, if they are near enough to be it as printed."""
    gaps = {
        key: abs(printed - value)
        for key, text in texts.items()
        if (printed := value_of(text)) is not None
    }
    nearest = min(gaps, key=gaps.__getitem__)
    places = re.search(r"\.(\d+)", texts[nearest])
    allowed = slack + 1e-5 * abs(value) + 1e-9
    if places or (rounds and not re.search(r"[√/π\\]", texts[nearest])):
        unit = 10.0 ** -len(places[1] if places else "")
        allowed += unit / 2 * (unit < 1 or not _is_short(value, 0))
    if not _is_short(value, 2) and not re.search(r"[√/π\\]", texts[nearest]):
        allowed += _WORKING * abs(value)
    close = gaps[nearest] + 1e-6 * abs(value)
    return [key for key, gap in gaps.items() if gap <= min(close, allowed)]


def _is_short(value: float, places: int) -> bool:
    return abs(value - round(value, places)) < 1e-6 * max(1, abs(value))


def value_of(text: str) -> float | None:
    """The number that an option or a key such as `4√3 cm` or `x = 5` stands for."""
    text = plain(plain_math(text.replace("$", "")))
    text = re.sub(rf"^\w+ = |(?:(?<=\d)| )(?:square |sq\.? )?{UNITS}\.?(?:\^2)?$", "", text)
    try:
        with np.errstate(all="ignore"):
            value = _constant(Parser(Layout({}, (), {}), {}).read(text))
    except UnreadableError:
        return None
    return value if np.isfinite(value) else None


def _constant(expression: Expression) -> float:
    if isinstance(expression, Operation):
        return float(OPERATIONS[expression.sign](*map(_constant, expression.operands)))
    return expression if isinstance(expression, float) else np.nan


def number(value: float) -> str:
    return f"{round(value, 2 if abs(value) >= 10 else 3 if abs(value) >= 0.1 else 6) + 0.0:.10g}"
