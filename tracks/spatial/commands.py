"""`regrade spatial`: tasks, drawn scenes, the built benchmark and its report."""

from collections import Counter
from pathlib import Path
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
    warn,
)
from core.errors import RegradeError

if TYPE_CHECKING:
    from core.spatial.scores import Rate
    from tracks.spatial.reports import Report

app = typer.Typer()
group = typer.Typer(help="Diagnose spatial reasoning.", no_args_is_help=True)
app.add_typer(group, name="spatial")

Captions = Annotated[Path, typer.Argument(help="VSR rows, or any table with a caption column.")]
Rows = Annotated[int | None, typer.Option(min=1, help="Sample this many supported rows.")]
Balance = Annotated[
    bool, typer.Option("--balance", help="Sample equally from the four relation groups.")
]
Seed = Annotated[int, typer.Option(help="Seeds the random choices.")]
Conflict = Annotated[
    bool, typer.Option("--conflict", help="The balanced conflict set instead of the five tasks.")
]
Out = Annotated[Path, typer.Option(help="The folder to write into.")]


@group.command()
def tasks(
    file: Captions,
    rows: Rows = None,
    balance: Balance = False,
    seed: Seed = 0,
    conflict: Conflict = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """List the five tasks of each caption, with the keys that follow from its label."""
    from core.spatial.captions import Refusal
    from core.spatial.rows import read_captions, sample_rows
    from core.spatial.tasks import FIVE_TASKS, build_tasks

    names = ("balanced_conflict",) if conflict else FIVE_TASKS
    built, refused = [], []
    for row in sample_rows(read_captions(file), rows, balance=balance, seed=seed):
        if isinstance(row.graph, Refusal):
            refused.append((row.index, row.graph.reason))
        else:
            built += [(row.index, task) for task in build_tasks(row.graph, row.label, names)]
    for reason, count in Counter(reason for _, reason in refused).most_common():
        indexes = [str(index) for index, other in refused if other == reason]
        shown = ", ".join(indexes[:5]) + (f" and {count - 5} more" if count > 5 else "")
        warn(f"Unsupported, {'rows' if count > 1 else 'row'} {shown}: {reason}")
    emit(
        [{"row": n, "task": t.name, "triple": t.triple.as_list(), "key": t.key} for n, t in built],
        as_json,
        lambda: text_table(
            ("row", "task", "subject", "relation", "object", "key"),
            ((n, task.name, *task.triple.as_list(), task.key) for n, task in built),
        ),
    )


@group.command()
def scenes(
    out: Out,
    count: Annotated[int, typer.Option(min=1, help="How many scenes to draw.")] = 100,
    seed: Seed = 0,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Draw a balanced set of scenes, with captions, labels and exact boxes."""
    from core.spatial.scenes import generate_scenes, write_scenes

    _refuse_to_replace(out / "rows.jsonl", out / "boxes.jsonl")
    dataset = write_scenes(generate_scenes(count, seed), out)
    emit(
        {"scenes": count, "dataset": dataset, "boxes": out / "boxes.jsonl"},
        as_json,
        f"Drew {count} scenes. Next: regrade run spatial-ablation --dataset {dataset} --model SPEC",
    )


@group.command()
def build(
    file: Captions,
    out: Out,
    rows: Rows = None,
    balance: Balance = False,
    seed: Seed = 0,
    conflict: Conflict = False,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as boxes=boxes.jsonl."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Export the benchmark with its graphs, boxes and both keys. Redrawn boxes are used."""
    import tempfile

    from core.media import MediaStore
    from core.runs.method import ItemSource
    from core.spatial.export import export_benchmark
    from core.spatial.items import load_items
    from core.spatial.settings import Settings

    settings: dict[str, object] = {"rows": rows, "balance": balance}
    if conflict:
        settings["tasks"] = "balanced_conflict"
    for change in changes or ():
        name, equals, value = change.partition("=")
        if not equals or name not in Settings.model_fields:
            known = ", ".join(Settings.model_fields)
            raise RegradeError(f"--set {change!r} is not KEY=VALUE. The keys are: {known}.")
        settings[name] = value
    _refuse_to_replace(out / "benchmark.jsonl")
    with open_workspace(workspace) as opened, tempfile.TemporaryDirectory() as scratch:
        media = MediaStore(Path(scratch))
        loaded = list(
            load_items(ItemSource(file, media, opened.cache_dir, settings, seed, opened.notes))
        )
        items = [item for item in loaded if not item.unsupported]
        if not items:
            raise RegradeError(
                f"{file}: no row is supported. Row {loaded[0].id}: {loaded[0].unsupported}"
            )
        dataset = export_benchmark(items, media, out)
    left = [{"id": item.id, "reason": item.unsupported} for item in loaded if item.unsupported]
    visual = sum("visual" in item.keys for item in items)
    emit(
        {
            "dataset": dataset,
            "questions": len(items),
            "with_visual_key": visual,
            "unsupported": left,
        },
        as_json,
        f"Wrote {len(items)} questions, {visual} with a visual key, to {dataset}. "
        f"Unsupported rows: {len(left)}.",
    )


@group.command()
def report(
    experiment: Annotated[
        str | None, typer.Argument(help="Needed if the workspace has several.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Score each task under each prompt, and diagnose the three abilities."""
    from tracks.spatial.reports import spatial_report, spatial_reports

    with open_workspace(workspace) as opened:
        study = snapshot_of(opened)
        found = [spatial_report(study, experiment)] if experiment else spatial_reports(study)
        found = found or spatial_reports(study, by_name=True)
    if not found:
        raise RegradeError(f"{workspace} has no spatial runs. Use `regrade run spatial-ablation`.")
    if len(found) > 1:
        names = ", ".join(each.experiment for each in found)
        raise RegradeError(f"{workspace} has several spatial experiments. Name one of: {names}.")
    emit(found[0].model_dump(mode="json"), as_json, lambda: _report_text(found[0]))


def _refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise RegradeError(f"{path} exists already. Remove it, or give --out another folder.")


def _rate(rate: "Rate") -> str | None:
    if rate.value is None:
        return None
    return f"{rate.value:.1%} ({rate.low:.0%}-{rate.high:.0%}, n={rate.total})"


def _report_text(found: "Report") -> str:
    header = ("task", "prompt", "dataset label", "visual label", "constant", "TP TN FP FN", "bias")
    rows = [
        (
            task,
            prompt,
            _rate(cell.dataset.accuracy),
            _rate(cell.visual.accuracy),
            None if (constant := cell.counts.constant.value) is None else f"{constant:.1%}",
            f"{cell.counts.tp} {cell.counts.tn} {cell.counts.fp} {cell.counts.fn}",
            cell.counts.bias,
        )
        for task, cells in found.cells.items()
        for prompt, cell in cells.items()
    ]
    lines = [f"{found.experiment}: {found.questions} questions", "", text_table(header, rows), ""]
    if agreement := _rate(found.dataset_geometry):
        lines.append(f"Dataset and geometry agree on {agreement} of the captions.")
    lines += [f"{one.name}: {one.status}. {one.basis} {one.reading}" for one in found.abilities]
    return "\n".join(lines)
