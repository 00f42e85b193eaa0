"""A question's answers over the runs of a shared queue, grouped, and without the runs' names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotations.queue.queue import Ticket
from annotations.study.board import STATES, Board, attempted
from annotations.study.snapshot import Case, Snapshot
from core.records import LETTERS, Item
from review.briefs import excerpt, written_answer
from review.typeset.prose import value

MOST_GROUPS = 8

_Groups = list[tuple[tuple[str, str], list[Ticket]]]


def all_answers(
    study: Snapshot, boards: Sequence[Board], tickets: Sequence[Ticket], items: dict[str, Item]
) -> list[dict[str, Any] | None]:
    """For each ticket, the commonest answers, each with one of the responses that give it."""
    grouped = [_grouped(study, boards, ticket) for ticket in tickets]
    shown = [same[0].subject for groups in grouped for _, same in groups[:MOST_GROUPS]]
    attempts = study.workspace.attempts_by_uid(shown)

    def entry(ticket: Ticket, answer: str, outcome: str, same: list[Ticket]) -> dict[str, Any]:
        item, attempt = items[ticket.item], attempts[same[0].subject]
        # A linked run's response speaks of its own letters, which may be others.
        says_more = attempt.item == item.uid and len(attempt.response) > len(answer) + 12
        return {
            "answer": answer,
            "html": value(_worded(item, answer) or written_answer(attempt) or answer),
            "outcome": outcome,
            "count": len(same),
            "subject": attempt.uid,
            "response": str(excerpt(Case(item, attempt, (), outcome))) if says_more else "",
        }

    return [
        {
            "total": total,
            "groups": [entry(ticket, *said, same) for said, same in groups[:MOST_GROUPS]],
        }
        if (total := sum(len(same) for _, same in groups)) > 1
        else None
        for ticket, groups in zip(tickets, grouped, strict=True)
    ]


def _grouped(study: Snapshot, boards: Sequence[Board], ticket: Ticket) -> _Groups:
    """In an order that tells nothing of the runs; in its own group, the ticket is first."""
    links, groups = study.book.links, defaultdict(list)
    for item in links.family(ticket.item):
        for board in boards:
            for row in board.rows.get(item, ()):
                if attempted(board.raw[row]):
                    answer = links.answer(board.answer[row], item, ticket.item)
                    groups[answer, STATES[board.raw[row]]].append(Ticket(board, row))
    for same in groups.values():
        same.sort(
            key=lambda one: (one.subject != ticket.subject, one.item != ticket.item, one.subject)
        )
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _worded(item: Item, answer: str) -> str:
    options = dict(zip(LETTERS, item.options, strict=False))
    return f"{answer}. {options[answer]}" if answer in options else ""
