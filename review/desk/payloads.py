"""A case as the page gets it. What labels change is apart, in its standing."""

from collections.abc import Collection, Sequence
from typing import Any

from annotations.queue.queue import Ticket
from annotations.store.lookups import answer_counts
from annotations.study.snapshot import Snapshot
from core.records import Attempt, Item


def case_payloads(
    study: Snapshot, tickets: Sequence[Ticket], hidden_arms: Collection[str]
) -> list[dict[str, Any]]:
    if not tickets:
        return []
    workspace = study.workspace
    items = workspace.items(list({ticket.item for ticket in tickets}))
    attempts = workspace.attempts_by_uid([ticket.subject for ticket in tickets])
    generations = {name: run.generation for name, run in study.runs.items()}
    tallies = answer_counts(workspace, list(items), generations)
    return [
        case_payload(items[t.item], attempts.get(t.subject), t.board.run.name in hidden_arms)
        | {"tally": tallies[t.item]}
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
        "select_all": item.select_all,
        "tags": item.tags,
        "fields": item.provenance,
        "references": item.keys,
        "source_keys": attempt.keys if attempt else item.accepted,
        "unsupported": item.unsupported,
        "evidence": [entry for entry in evidence if not (hide_arm and entry.reveals_arm)],
        "findings": (*(attempt.findings if attempt else ()), *item.findings),
    }
    if attempt:
        shown = ("repeat", "response", "span", "answer", "outcome", "credit")
        case |= {name: getattr(attempt, name) for name in shown}
        case["error"] = next((call.error for call in attempt.calls if call.error), None)
        details = dict(attempt.details)
        # Every arm's answer to the item, which is the same in all arms and so gives none away.
        case["prompts"] = details.pop("prompts", ())
        if not hide_arm:
            fields = item.provenance | details
            case |= {"run": attempt.run, "calls": attempt.calls, "fields": fields}
    return case
