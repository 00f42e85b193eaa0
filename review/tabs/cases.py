"""The Cases tab: a table to filter and search, whose rows open on the review screen."""

from itertools import islice
from typing import Any

import gradio as gr
from pydantic import Field

from annotations.queue.queue import Queue, Ticket
from annotations.study.board import STATES
from annotations.study.search import CaseFilter, find_cases
from annotations.study.snapshot import Snapshot
from annotations.team.blindness import seen_by
from core.names import groupings
from core.records import Item
from review.access.site import Site, Visit
from review.live_page import live_page
from review.markup import cause_title, render

PAGE = 50
_OUTCOMES = [
    ("Any failure", "failure"),
    *((name.capitalize(), name) for name in STATES),
    ("Changed by review", "changed"),
    ("Flagged by a check", "flagged"),
]


class _Choice(CaseFilter, frozen=True):
    page: int = Field(0, ge=0)


def _row(study: Snapshot, ticket: Ticket, item: Item, queue: Queue) -> dict[str, Any]:
    board, row = ticket.board, ticket.row
    keys = study.keys_in_force(ticket.item)
    return {
        "subject": ticket.subject,
        "run": board.run.name,
        "item": item,
        "answer": board.answer[row],
        "keys": keys or board.source_keys(row),
        "old_keys": board.source_keys(row) if keys else (),
        "raw": STATES[board.raw[row]],
        "corrected": STATES[board.corrected[row]],
        "cause": "awaits a second label" if queue.is_blind(ticket) else board.verdict(row),
        "flagged": board.flagged[row],
    }


def view(visit: Visit, body: dict[str, Any]) -> str:
    whole, chosen = visit.study.snapshot(), _Choice.model_validate(body)
    study = seen_by(whole, visit.reviewer)
    runs = list(groupings(study.runs.values()))
    run = chosen.run if chosen.run in runs else ""
    boards = study.boards(run) if run else map(study.board, study.runs)
    groups = sorted({group for board in boards for group in board.groups if group})
    group = chosen.group if chosen.group in groups else ""
    wanted = CaseFilter(**chosen.model_dump(exclude={"page"}) | {"run": run, "group": group})
    matches = find_cases(study, wanted)
    last = max(0, (len(matches) - 1) // PAGE)
    page = min(chosen.page, last)
    tickets = list(islice(matches.tickets(page * PAGE), PAGE))
    items = study.workspace.items(list({ticket.item for ticket in tickets}))
    queue = Queue(whole, [], visit.reviewer)
    rows = [_row(study, ticket, items[ticket.item], queue) for ticket in tickets]
    menus = {
        "run": [(name, name) for name in runs],
        "outcome": _OUTCOMES,
        "cause": [(cause_title(name), name) for name in ("unreviewed", *study.causes, "disputed")],
        "group": [(name, name) for name in groups],
    }
    paging = {"page": page, "last": last, "first": page * PAGE, "total": len(matches)}
    # The review screen shows one run's or experiment's score, so its queue can't span others.
    one_queue = bool(run) or len(study.runs) == 1
    return render(
        "cases.html", rows=rows, menus=menus, wanted=wanted, one_queue=one_queue, **paging
    )


def build(site: Site, tab: gr.Tab) -> None:
    live_page("cases/view")


API = {"cases/view": view}
