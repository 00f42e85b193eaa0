"""`regrade report`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    open_workspace,
    snapshot_of,
    warn,
)

app = typer.Typer()


@app.command()
def report(
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
    run: Annotated[
        list[str] | None, typer.Option(help="Only this run or experiment; may be repeated.")
    ] = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write one self-contained HTML page with the scores, the review and the method."""
    from core.errors import RegradeError
    from core.files import whole_file
    from review.report.page import build_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise RegradeError(f"{out}: a report is an HTML page. Give --out a name ending in .html.")
    with open_workspace(workspace) as opened:
        page = build_report(snapshot_of(opened), run or (), title)
    with whole_file(out) as file:
        file.write(page.html.encode(errors="replace"))
    for text in page.warnings:
        warn(f"Warning: {text}")
    emit(
        {"path": str(out), "runs": page.runs, "labels": page.pin.rows, "pin": page.pin.digest},
        as_json,
        f"Wrote {out}. Runs: {len(page.runs)}. Label rows: {page.pin.rows}.",
    )
