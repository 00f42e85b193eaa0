"""`regrade metrics` and `regrade queue`."""

from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    open_workspace,
    snapshot_of,
    text_table,
)

if TYPE_CHECKING:
    from annotations.scores.metrics import Metrics, Score

app = typer.Typer()


class Order(StrEnum):
    sample = "sample"
    failures = "failures"


@app.command()
def metrics(
    run: Annotated[str, typer.Argument(help="A run's name.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show a run's raw, corrected and projected scores."""
    from annotations.scores.metrics import run_metrics

    with open_workspace(workspace) as opened:
        found = run_metrics(snapshot_of(opened), run)
    emit(found.model_dump(), as_json, lambda: _describe(found))


@app.command()
def queue(
    run: Annotated[str, typer.Argument(help="A run's or an experiment's name.")],
    limit: Annotated[int | None, typer.Option(min=0, help="At most this many cases.")] = None,
    order: Annotated[Order, typer.Option(help="Which queue.")] = Order.sample,
    reviewer: Annotated[str, typer.Option(help="Add what is open for this person alone.")] = "",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """List the next cases, in the order they would be served."""
    from annotations.queue.queue import Queue
    from annotations.study.board import STATES

    with open_workspace(workspace) as opened:
        study = snapshot_of(opened)
        waiting = Queue(study, study.boards(run), reviewer)
        tickets = waiting.sample() if order == Order.sample else waiting.failures()
        cases = [
            {
                "id": ticket.board.id[ticket.row],
                "outcome": STATES[ticket.board.corrected[ticket.row]],
                "run": ticket.board.run.name,
                "repeat": int(ticket.board.repeat[ticket.row]),
                "flagged": bool(ticket.board.flagged[ticket.row]),
            }
            for ticket in islice(tickets, limit)
        ]
    header = ["id", "outcome", "run"]
    emit(cases, as_json, lambda: text_table(header, ([c[name] for name in header] for c in cases)))


def _score(score: "Score") -> str:
    if score.accuracy is None:
        return "nothing to score"
    return f"{score.accuracy:.1%} ({score.correct}/{score.total})"


def _describe(found: "Metrics") -> str:
    projected = "not yet: label a few cases from the sample queue"
    if estimate := found.projected:
        projected = (
            f"{estimate.accuracy:.1%} (95% interval {estimate.low:.1%} to {estimate.high:.1%}, "
            f"from {estimate.sample} cases)"
        )
    review = f"{found.reviewed} reviewed, {found.dropped} dropped, {found.disputed} disputed"
    lines = {
        "Raw": _score(found.raw),
        "Corrected": f"{_score(found.corrected)}; {review}",
        "Projected": projected,
        "Headroom": _score(found.headroom),
        "Utility": str(found.utility.total),
        "Outcomes": ", ".join(f"{count} {name}" for name, count in found.outcomes.items()),
        "Causes": ", ".join(f"{count} {name}" for name, count in found.causes.items())
        or "none yet",
    }
    table = [f"{name:<10} {text}" for name, text in lines.items()]
    return "\n".join([found.run, *table, *(f"Warning: {text}" for text in found.warnings)])
