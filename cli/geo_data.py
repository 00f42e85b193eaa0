"""`regrade geo graphs` and `regrade geo perceive`: figures from datasets and from pictures."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit, text_table

commands = typer.Typer()


@commands.command()
def graphs(
    dataset: Annotated[
        Path, typer.Argument(help="Geometry3K, GeoLaux, pictures, or a plain dataset.")
    ],
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show which problems have a complete graph that lies on the picture, and why others don't."""
    from itertools import islice

    from tqdm import tqdm

    from core.geosketch.datasets import load_problems

    problems = islice(load_problems(dataset), limit)
    rows: list[dict[str, Any]] = [
        {
            "id": problem.id,
            "complete": problem.complete,
            "aligned": problem.aligned,
            "points": problem.graph.positions() if problem.graph else {},
            "reason": problem.reason,
        }
        for problem in tqdm(problems, unit=" problems", disable=None, leave=False)
    ]

    def summary() -> str:
        complete, aligned = (sum(row[flag] for row in rows) for flag in ("complete", "aligned"))
        total = f"{len(rows)} problems: {complete} complete, {aligned} aligned with the picture."
        words = {True: "yes", False: "no"}
        remarks = [
            (row["id"], words[row["complete"]], words[row["aligned"]], row["reason"])
            for row in rows
            if row["reason"]
        ]
        table = text_table(("id", "complete", "aligned", "reason"), remarks)
        return f"{table}\n\n{total}" if remarks else total

    emit(rows, as_json, summary)
