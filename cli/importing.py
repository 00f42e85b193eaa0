"""`regrade import`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    open_workspace,
    text_table,
    warn,
)

app = typer.Typer()

MapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="FIELD=COLUMN",
        help="The column that holds a field; FIELD= if none does. Can be repeated.",
    ),
]
SheetOption = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
EncodingOption = Annotated[str | None, typer.Option(help="The text encoding, if it is misread.")]
KeyBaseOption = Annotated[
    Literal["0", "1", "text"] | None,
    typer.Option(help="Whether number keys count options from 0 or 1, or are an option's text."),
]
SkipCutOffOption = Annotated[
    bool, typer.Option("--skip-cut-off", help="Leave out a last row that is cut off.")
]


@app.command("import")
def import_command(
    path: Annotated[Path, typer.Argument(help="A file of results, a folder or a zip.")],
    run: Annotated[str | None, typer.Option(help="The run's name; by default the file's.")] = None,
    media: Annotated[
        Path | None, typer.Option(help="A folder of pictures and videos to join to the results.")
    ] = None,
    mapping: MapOption = None,
    questions: Annotated[
        Path | None, typer.Option(help="The dataset, for results that hold only ids.")
    ] = None,
    key_base: KeyBaseOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    duplicates: Annotated[
        Literal["refuse", "first", "repeats"], typer.Option(help="What to do with a repeated id.")
    ] = "refuse",
    skip_cut_off: SkipCutOffOption = False,
    merge: Annotated[
        bool, typer.Option("--merge", help="Read a folder's files as parts of one run.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a run of the same name.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Import results from another harness or a plain table. The format is found by content."""
    from tqdm import tqdm

    from annotations.importing import import_results
    from core.readers.columns import RESULT_NAMES, parse_mapping
    from core.readers.results import ImportOptions

    options = ImportOptions(
        run=run,
        media_dir=media,
        mapping=parse_mapping(mapping or (), RESULT_NAMES),
        questions=questions,
        key_base=key_base,
        sheet=sheet,
        encoding=encoding,
        duplicates=duplicates,
        skip_cut_off=skip_cut_off,
        merge=merge,
        warn=warn,
    )
    with (
        open_workspace(workspace) as opened,
        tqdm(unit=" answers", delay=1, disable=None, leave=False) as bar,
    ):
        report = import_results(opened, path, options, replace=replace, progress=bar.update)
    summary = report.summary()
    for fault in summary["faults"]:
        warn(f"Flagged {fault['id']}: {fault['message']}")
    if missing := summary["checks"].get("missing_media"):
        warn(f"Questions whose picture or video is missing: {missing:,}. Use --media FOLDER.")
    emit(summary, as_json, lambda: _describe(summary))


def _describe(summary: dict[str, Any]) -> str:
    rows = [
        (
            run["name"],
            f"{raw['correct']}/{raw['total']}",
            None if raw["accuracy"] is None else f"{raw['accuracy']:.1%}",
            run["read_differently"],
            run["status"],
        )
        for run in summary["runs"]
        for raw in [run["raw"]]
    ]
    joined = f" Media joined: {count:,}." if (count := summary["media_joined"]) else ""
    return (
        f"Format: {summary['format']}. Questions: {summary['items']:,}, "
        f"flagged by a check: {summary['flagged']:,}.{joined}\n\n"
        f"{text_table(('run', 'correct', 'raw', 'read differently', 'status'), rows)}\n\n"
        "Review the failures with `regrade serve`."
    )
