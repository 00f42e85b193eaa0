"""An attempt that another harness has already judged."""

from typing import Any

from core.records import Attempt, Finding, Item, Outcome
from core.scoring.answers import parse_keys, score_response

MISREAD = "harness_reading"


def judged_attempt(
    item: Item,
    run: str,
    response: str | None,
    *,
    correct: bool | None,
    extracted: str | None,
    **fields: Any,
) -> Attempt:
    """The harness's verdict is the outcome, and its answer the answer; Regrade's is a finding.

    `correct` is None if the harness gave no verdict. `extracted` is None if it does not say what
    it read, and empty if it read nothing.
    """
    own = score_response(item, run, response, **fields)
    if correct is None:
        return own
    agrees = correct == (own.outcome == "correct") or own.outcome == "unscored"
    if extracted is None:
        answer = own.answer if agrees or item.kind == "text" else None
        if correct and answer is None and len(own.keys) == 1 and item.kind != "text":
            answer = own.keys[0]
    else:
        answer = _as_answer(extracted.strip(), item, own.answer)
    outcome = _outcome(correct, answer, own, read_nothing=extracted is not None and not answer)
    if item.kind == "text":  # A judge may accept other words, so only a refused match is news.
        misread = own.outcome == "correct" and not correct
    else:
        misread = response is not None and (not agrees or answer != own.answer)
    if (answer, outcome) == (own.answer, own.outcome) and not misread:
        return own
    update: dict[str, Any] = {"answer": answer, "outcome": outcome}
    if misread:
        update |= {"findings": (*own.findings, _misread(own, answer, correct)), "flagged": True}
    return own.model_copy(update=update)


def _as_answer(extracted: str, item: Item, own: str | None) -> str | None:
    if item.kind == "text":
        return extracted or None
    readings = parse_keys(extracted, item.kind, item.options) if extracted else ()
    return own if own in readings and len(readings) == 1 else "|".join(readings) or None


def _outcome(correct: bool, answer: str | None, own: Attempt, *, read_nothing: bool) -> Outcome:
    if correct:
        return "correct"
    if answer is None and own.outcome in ("abstained", "invalid", "failed"):
        return own.outcome
    return "invalid" if read_nothing else "wrong"


def _misread(own: Attempt, answer: str | None, correct: bool) -> Finding:
    verdict = "right" if correct else "wrong"
    theirs = f"read {answer} and marked it {verdict}" if answer else f"marked this {verdict}"
    return Finding(
        check=MISREAD,
        status="failed",
        message=f"The harness {theirs}. Regrade reads {own.answer or 'no answer'}.",
        cause="scoring_error",
        answer=own.answer,
    )
