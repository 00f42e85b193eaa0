"""`regrade import` and `regrade data`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cli.options import (
    DEFAULT_WORKSPACE,
    EncodingOption,
    JsonOption,
    KeyBaseOption,
    MapOption,
    SheetOption,
    WorkspaceOption,
    emit,
    open_workspace,
    text_table,
    warn,
)
from core.errors import RegradeError
from core.tracks import installed

if TYPE_CHECKING:
    from annotations.exchange.label_files import LabelOptions

app = typer.Typer()
data = typer.Typer(help="Public datasets.", no_args_is_help=True)
app.add_typer(data, name="data")

_DATASETS = {name: part for track in installed() for name, part in track.datasets.items()}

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

    from annotations.exchange.importing import import_results
    from annotations.exchange.label_files import LabelOptions
    from core.readers.attachments import MISSING_MEDIA
    from core.readers.formats.catalogue import holds_labels
    from core.readers.results import ImportOptions
    from core.tables.columns import RESULT_NAMES, parse_mapping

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
    if holds_labels(path, options):
        as_labels = LabelOptions(sheet, encoding, skip_cut_off, warn, key_base=key_base, run=run)
        merge_labels(workspace, path, as_labels, as_json)
        return
    with (
        open_workspace(workspace) as opened,
        tqdm(unit=" answers", delay=1, disable=None, leave=False) as bar,
    ):
        report = import_results(opened, path, options, replace=replace, progress=bar.update)
    summary = report.summary()
    for fault in summary["faults"]:
        warn(f"Flagged {fault['id']}: {fault['message']}")
    if missing := summary["checks"].get(MISSING_MEDIA):
        warn(f"Questions whose picture or video is missing: {missing:,}. Use --media FOLDER.")
    if unscored := sum(run["unscored"] for run in summary["runs"]):
        warn(f"Answers to questions without a key, which count in no accuracy: {unscored:,}.")
    emit(summary, as_json, lambda: _describe(summary))


@data.command("get")
def get_command(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(_DATASETS)}.")],
    out: Annotated[Path, typer.Option(help="The dataset goes in a folder under this.")] = Path(
        "datasets"
    ),
    limit: Annotated[
        int | None, typer.Option(min=0, help="Fetch the pictures of only the first N rows.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Fetch URL/HOST/PATH instead of HOST/PATH.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Download a public dataset from its home. Run it again to resume."""
    from tqdm import tqdm

    from core.tables.downloads import get_dataset

    if name not in _DATASETS:
        raise RegradeError(f"There is no dataset {name!r}. Use one of {', '.join(_DATASETS)}.")
    dataset = resolve_name(_DATASETS[name])
    warn(f"{dataset.title}, from {dataset.home}\nLicence: {dataset.licence}")
    with tqdm(unit="B", unit_scale=True, disable=None, leave=False) as bar:
        path = get_dataset(dataset, out / name, limit=limit, mirror=mirror, progress=bar.update)
    summary = {"dataset": name, "path": str(path), "home": dataset.home, "licence": dataset.licence}
    emit(summary, as_json, f"Ready. Use it with `regrade run WORKFLOW --dataset {path}`.")


def merge_labels(
    folder: Path, path: Path, options: "LabelOptions", as_json: bool, *, errata: bool = False
) -> None:
    """Merge a label file or errata, whichever it is, and say what happened."""
    from annotations.exchange.errata import ErrataReport, apply_errata, holds_errata
    from annotations.exchange.label_files import LabelReport, import_labels
    from annotations.study.study import Study

    report: ErrataReport | LabelReport
    with open_workspace(folder) as workspace:
        if errata or holds_errata(path, options):
            report = apply_errata(Study(workspace), path, options.reviewer, options)
        else:
            report = import_labels(Study(workspace), path, options)
    emit(report.summary(), as_json, report.describe())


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
    updated = f" Updated: {count:,}." if (count := summary["updated"]) else ""
    return (
        f"Format: {summary['format']}. Questions: {summary['items']:,}, "
        f"flagged by a check: {summary['flagged']:,}.{updated}\n\n"
        f"{text_table(('run', 'correct', 'raw', 'read differently', 'status'), rows)}\n\n"
        "Review the failures with `regrade serve`."
    )
