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
    page = gr.State(0)
    fields = {"run": run, "outcome": outcome, "cause": cause, "group": group, "search": search}

    def turn(step: int | None) -> dict[str, Any]:
        """The event that shows the page `step` further on, or the first for None."""

        @handler
        def show(values: dict[Any, Any], request: gr.Request) -> list[Any]:
            visit = site.visit(request)
            chosen = {name: values[field] or "" for name, field in fields.items()}
            names = list(queue_names(visit.study))
            chosen["run"] = chosen["run"] if chosen["run"] in names else ""
            runs = chosen["run"] and [board.run.name for board in visit.study.boards(chosen["run"])]
            groups = sorted(
                {g for r in runs or visit.study.runs for g in visit.study.board(r).groups if g}
            )
            chosen["group"] = chosen["group"] if chosen["group"] in groups else ""
            wanted_page = 0 if step is None else values[page] + step
            html, number, last = table(
                visit.study, CaseFilter(**chosen), wanted_page, visit.reviewer
            )
            return [
                html,
                number,
                gr.update(choices=[_ALL, *names], value=chosen["run"]),
                gr.update(choices=[_ALL, *groups], value=chosen["group"]),
                gr.update(interactive=number > 0, visible=last > 0),
                gr.update(interactive=number < last, visible=last > 0),
            ]

        return {
            "fn": show,
            "inputs": {*fields.values(), page},
            "outputs": [results, page, run, group, earlier, later],
            "show_progress": "hidden",
            "trigger_mode": "always_last",
        }

    tab.select(**turn(0))
    gr.on([field.input for field in fields.values()], **turn(None))
    earlier.click(**turn(-1))
    later.click(**turn(1))
