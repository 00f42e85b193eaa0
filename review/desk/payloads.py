"""A case as the page gets it: what never changes, and its standing, which labels change."""

from collections.abc import Sequence
from typing import Any

from annotations.queue.queue import Queue, Ticket
from annotations.store.lookups import answer_counts
from annotations.study.board import STATES
from annotations.study.snapshot import Snapshot
from annotations.study.verdicts import keys_under, vote
from core.records import Attempt, Item, Label


def case_payloads(
    study: Snapshot, tickets: Sequence[Ticket], hide_arm: bool
) -> list[dict[str, Any]]:
    if not tickets:
        return []
    workspace = study.workspace
    items = workspace.items(list({ticket.item for ticket in tickets}))
    attempts = workspace.attempts_by_uid([ticket.subject for ticket in tickets])
    generations = {name: run.generation for name, run in study.runs.items()}
    tallies = answer_counts(workspace, list(items), generations)
    return [
        case_payload(items[t.item], attempts.get(t.subject), hide_arm) | {"tally": tallies[t.item]}
        for t in tickets
    ]


def case_payload(item: Item, attempt: Attempt | None, hide_arm: bool = False) -> dict[str, Any]:
    own = attempt.evidence if attempt else ()
    # An attempt's evidence replaces the item's of the same title.
    titles = {entry.title for entry in own}
    evidence = (*own, *(entry for entry in item.evidence if entry.title not in titles))
    case: dict[str, Any] = {
        "subject": attempt.uid if attempt else item.uid,
        "item": item.uid,
        **{name: getattr(item, name) for name in ("id", "question", "kind", "options", "media")},
        "tags": item.tags,
        "fields": item.provenance,
        "references": item.keys,
        "source_keys": attempt.keys if attempt else item.accepted,
        "unsupported": item.unsupported,
        "evidence": [entry for entry in evidence if not (hide_arm and entry.reveals_arm)],
        "findings": (*(attempt.findings if attempt else ()), *item.findings),
    }
    if attempt:
        shown = ("repeat", "response", "span", "answer", "outcome")
        case |= {name: getattr(attempt, name) for name in shown}
        case["error"] = next((call.error for call in attempt.calls if call.error), None)
        details = dict(attempt.details)
        # Every arm's answer to the item, which is the same in all arms and so gives none away.
        case["prompts"] = details.pop("prompts", ())
        if not hide_arm:
            fields = item.provenance | details
            case |= {"run": attempt.run, "calls": attempt.calls, "fields": fields}
    return case


def standing(study: Snapshot, queue: Queue, place: Ticket | str, reviewer: str) -> dict[str, Any]:
    """What the review has made of a case, or of an item uid, as far as `reviewer` may know."""
    book = study.book
    subject, item = (place, place) if isinstance(place, str) else (place.subject, place.item)
    labels = book.labels(subject)
    mine = next((label for label in labels if label.reviewer == reviewer), None)
    verdict = book.item_verdicts.get(item)
    blind = isinstance(place, Ticket) and queue.is_blind(place)
    if blind:
        own = [vote(label) for label in book.votes(item) if label.reviewer == reviewer]
        verdict = own[0] if own else None
    others = [] if blind or not labels else [*labels, *book.model_labels(subject)]
    result = {
        "mine": mine and _label_payload(mine),
        "others": [_label_payload(label) for label in others if label is not mine],
        "verdict": verdict and verdict.action,
        "keys": keys_under(verdict, study.amended_keys.get(item)) or (),
    }
    if isinstance(place, Ticket) and not blind:
        result["outcome"] = STATES[place.board.corrected[place.row]]
    return result


def _label_payload(label: Label) -> dict[str, Any]:
    shown = {"uuid", "reviewer", "cause", "tags", "note", "by_model", "adjudication", "seconds"}
    marked = label.keys if label.answer is None else (label.answer,)
    return label.model_dump(include=shown | {"suggested"}) | {"marked": marked}
