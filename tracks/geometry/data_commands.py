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


@commands.command()
def perceive(
    images: Annotated[list[Path], typer.Argument(help="Pictures of geometry figures.")],
    text: Annotated[str, typer.Option(help="The question; it helps to read doubtful names.")] = "",
    out: Annotated[
        Path | None, typer.Option(help="A folder for each picture's NAME.graph.json.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Find the points, segments and circles in pictures, and read the points' names."""
    import json

    from core.errors import RegradeError
    from core.files import whole_file
    from core.geosketch import perception
    from core.geosketch.datasets.problem import read_picture

    if out and len({path.stem for path in images}) < len(set(images)):
        raise RegradeError(
            f"{out}: two of the pictures have the same name, so their graphs would too. "
            "Rename them, or perceive them into separate folders."
        )
    found = [(path, perception.perceive(read_picture(path), text)) for path in images]
    rows: list[dict[str, Any]] = []
    for path, graph in found:
        if out:
            with whole_file(out / f"{path.stem}.graph.json") as file:
                file.write(json.dumps(graph.to_json(), indent=1).encode())
        points = graph.positions()
        rows.append(
            {
                "image": str(path),
                "points": points,
                "segments": [segment.points for segment in graph.segments],
                "circles": [
                    {"center": points[c.center], "radius": c.radius} for c in graph.circles
                ],
                "confidence": {name: point.confidence for name, point in graph.points.items()},
            }
        )
    table = [
        (row["image"], " ".join(row["points"]) or None, len(row["segments"]), len(row["circles"]))
        for row in rows
    ]
    emit(rows, as_json, lambda: text_table(("image", "points", "segments", "circles"), table))
