"""The Cases tab: a table to filter and search, whose rows open on the review screen."""

from itertools import islice
from typing import Any

import gradio as gr

from annotations.board import STATES, VERDICTS
from annotations.cases import CaseFilter, find_cases
from annotations.queue import Queue, Ticket
from annotations.study import Study
from core.records import Item
from review.desk.dealer import queue_names
from review.markup import cause_title, render
from review.site import Site, handler

PAGE = 50
_ALL = ("All", "")
_OUTCOMES = [
    _ALL,
    ("Any failure", "failure"),
    *((name.capitalize(), name) for name in STATES),
    ("Changed by review", "changed"),
    ("Flagged by a check", "flagged"),
]
_CAUSES = [_ALL, *((cause_title(name), name) for name in VERDICTS)]


def _row(ticket: Ticket, item: Item, queue: Queue) -> dict[str, Any]:
    board, row = ticket.board, ticket.row
    blind = queue.is_blind(ticket)
    return {
        "subject": ticket.subject,
        "run": board.run.name,
        "item": item,
        "answer": board.answer[row],
        "keys": board.source_keys(row),
        "raw": STATES[board.raw[row]],
        "corrected": STATES[(board.raw if blind else board.corrected)[row]],
        "cause": "awaits a second label" if blind else VERDICTS[board.cause[row]],
        "flagged": board.flagged[row],
    }


def table(study: Study, wanted: CaseFilter, page: int, reviewer: str) -> tuple[str, int, int]:
    """One page of the matching cases as HTML, that page's number, and the last one's."""
    with study.lock:
        matches = find_cases(study, wanted)
        last = max(0, (len(matches) - 1) // PAGE)
        page = min(max(0, page), last)
        tickets = list(islice(matches.tickets(page * PAGE), PAGE))
        items = study.workspace.items(list({ticket.item for ticket in tickets}))
        queue = Queue(study, [], reviewer)
        rows = [_row(ticket, items[ticket.item], queue) for ticket in tickets]
    html = render(
        "cases.html",
        rows=rows,
        first=page * PAGE,
        total=len(matches),
        filter=wanted.model_dump_json(),
    )
    return html, page, last


def _offered(study: Study, chosen: CaseFilter) -> tuple[CaseFilter, list[str], list[str]]:
    """The filter less any choice that no longer exists, and the runs and groups to choose from."""
    runs = list(queue_names(study))
    run = chosen.run if chosen.run in runs else ""
    boards = study.boards(run) if run else map(study.board, study.runs)
    groups = sorted({group for board in boards for group in board.groups if group})
    group = chosen.group if chosen.group in groups else ""
    return chosen.model_copy(update={"run": run, "group": group}), runs, groups


def build(site: Site, tab: gr.Tab) -> None:
    def menu(label: str, choices: list[tuple[str, str]], scale: int = 1) -> gr.Dropdown:
        return gr.Dropdown(choices, value="", label=label, scale=scale, interactive=True)

    with gr.Row():
        run, outcome = menu("Run", [_ALL], scale=2), menu("Outcome", _OUTCOMES)
        cause, group = menu("Cause", _CAUSES), menu("Group", [_ALL])
        search = gr.Textbox(label="Search", placeholder="Id, question, option or response", scale=2)
    results = gr.HTML(apply_default_css=False)
    with gr.Row():
        earlier, later = gr.Button("Previous", scale=0), gr.Button("Next", scale=0)
    position = gr.State((CaseFilter(), 0))
    fields = {"run": run, "outcome": outcome, "cause": cause, "group": group, "search": search}

    def turn(step: int) -> dict[str, Any]:
        """The event that shows the page `step` further on, or a changed filter's first."""

        @handler
        def show(values: dict[Any, Any], request: gr.Request) -> list[Any]:
            visit = site.visit(request)
            chosen = CaseFilter(**{name: values[field] or "" for name, field in fields.items()})
            wanted, runs, groups = _offered(visit.study, chosen)
            before, page = values[position]
            page = page + step if wanted == before else 0
            html, page, last = table(visit.study, wanted, page, visit.reviewer)
            return [
                html,
                (wanted, page),
                gr.update(choices=[_ALL, *runs], value=wanted.run),
                gr.update(choices=[_ALL, *groups], value=wanted.group),
                gr.update(interactive=page > 0, visible=last > 0),
                gr.update(interactive=page < last, visible=last > 0),
            ]

        return {
            "fn": show,
            "inputs": {*fields.values(), position},
            "outputs": [results, position, run, group, earlier, later],
            "show_progress": "hidden",
            "trigger_mode": "always_last",
        }

    # One event for all, so that a slow answer can't overwrite a later one.
    gr.on([tab.select, run.input, outcome.input, cause.input, group.input, search.input], **turn(0))
    earlier.click(**turn(-1))
    later.click(**turn(1))
