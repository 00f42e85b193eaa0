"""`regrade report`, `regrade paper` and `regrade write-back`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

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
from cli.scores import ByOption
from core.errors import RegradeError

app = typer.Typer()

RunsOption = Annotated[
    list[str] | None, typer.Option(help="Only this run or experiment; may be repeated.")
]


@app.command()
def report(
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
    run: RunsOption = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write one self-contained HTML page with the scores, the review and the method."""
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


class PaperFormat(StrEnum):
    pdf, svg, png, tex, md, csv = "pdf", "svg", "png", "tex", "md", "csv"


@app.command()
def paper(
    what: Annotated[
        Literal["scores", "causes", "tags", "slices", "causes-by-slice", "methods"] | None,
        typer.Argument(help="By default all that have something to show."),
    ] = None,
    run: RunsOption = None,
    by: ByOption = None,
    out: Annotated[
        Path, typer.Option(help="A folder; or, for one exhibit, a file whose suffix is its format.")
    ] = Path("regrade-paper"),
    formats: Annotated[
        list[PaperFormat] | None,
        typer.Option("--format", help="Only this format, in a folder; may be repeated."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write figures, tables and a methods paragraph for a paper."""
    from annotations.paper.files import Paper

    warnings: list[str] = []
    with open_workspace(workspace) as opened:
        found = Paper(snapshot_of(opened), run or (), by or ())
        if out.is_dir() or not out.suffix:
            files, warnings = found.write_folder(out, what, formats or ())
        elif what:
            found.write(what, out)
            files = [out]
        else:
            raise RegradeError(
                f"One file holds one exhibit. Say which, as in `regrade paper causes --out {out}`, "
                "or give --out a folder."
            )
    for text in warnings:
        warn(f"Warning: {text}")
    text = "\n".join(f"Wrote {file}." for file in files) or "Nothing comes in that format."
    emit({"files": list(map(str, files)), "warnings": warnings}, as_json, text)


@app.command()
def write_back(
    run: Annotated[str, typer.Argument(help="A run that was imported from an Inspect log.")],
    log: Annotated[Path, typer.Argument(help="That log, which is left as it is.")],
    out: Annotated[
        Path | None, typer.Option(help="The copy; by default NAME-regraded, in this folder.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Copy an Inspect log, with the verdicts as score edits."""
    from annotations.write_back import edits

    target = out or Path(f"{log.stem}-regraded{log.suffix}")
    with open_workspace(workspace) as opened:
        done = edits.write_back(snapshot_of(opened), run, log, target)
    for text in done.warnings:
        warn(f"Warning: {text}")
    emit(
        done.model_dump(),
        as_json,
        f"Wrote {target}. Scores of {done.scorer} changed: {done.rescored:,}; left unscored: "
        f"{done.dropped:,}. Corrected: {done.corrected.correct}/{done.corrected.total}.",
    )
