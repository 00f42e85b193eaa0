"""`regrade run` and `regrade workflows`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.model_flags import NO_FLAGS, ModelFlags, takes_model_flags
from cli.options import (
    DEFAULT_WORKSPACE,
    EncodingOption,
    JsonOption,
    JudgeOption,
    KeyBaseOption,
    MapOption,
    ScorerOption,
    SheetOption,
    WorkspaceOption,
    emit,
    open_workspace,
    read_options,
)

app = typer.Typer()
Option = typer.Option


@app.command()
@takes_model_flags
def run(
    workflow: Annotated[str, typer.Argument(help="See `regrade workflows`; or a YAML file.")],
    dataset: Annotated[Path, Option(help="A file, a folder, or the built-in `shapes`.")],
    model: Annotated[str, Option(help="hf:NAME_OR_FOLDER or openai:NAME.")],
    name: Annotated[str | None, Option(help="Default: DATASET-WORKFLOW-MODEL.")] = None,
    limit: Annotated[int | None, Option(help="Only the first N items.")] = None,
    mapping: MapOption = None,
    key_base: KeyBaseOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    arms: Annotated[list[str] | None, Option(help="Arms to run, as A,B; or all.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a workflow setting.")
    ] = None,
    repeats: Annotated[int, Option(help="Attempts for each item.")] = 1,
    seed: Annotated[int, Option(help="Seeds sampling and the review queue.")] = 0,
    split: Annotated[str | None, Option(help="dev or confirm.")] = None,
    split_seed: Annotated[int, Option(help="Seeds the split.")] = 0,
    confirm_share: Annotated[float, Option(help="The confirm split's share of items.")] = 0.4,
    min_utility_gain: Annotated[
        float | None, Option(help="To accept an arm. Default: 0.15.")
    ] = None,
    max_invalid_rate: Annotated[
        float | None, Option(help="To accept an arm. Default: 0.02.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Use a spent confirm split again.")] = False,
    scorer: ScorerOption = "",
    judge: JudgeOption = "",
    flags: ModelFlags = NO_FLAGS,
    ray: Annotated[bool, Option("--ray", help="Spread the run over a Ray cluster.")] = False,
    ray_workers: Annotated[int, Option(help="Replicas. Default: one a GPU, else one a node.")] = 0,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Run a workflow on a dataset with a model. The same command resumes it."""
    from annotations.experiments.running import INTERRUPTED, run_workflow
    from cli.running.run_output import ProgressBar, summary_json, summary_text
    from core.runs.workflow import parse_assignments
    from core.scoring.rescoring import Scoring

    rule = {"min_utility_gain": min_utility_gain, "max_invalid_rate": max_invalid_rate}
    part = {"part": split, "seed": split_seed, "confirm_share": confirm_share}
    with open_workspace(workspace) as opened, ProgressBar() as bar:
        result = run_workflow(
            opened,
            workflow,
            model=model,
            watch=bar.show,
            dataset=dataset,
            reading=read_options(mapping, key_base, sheet, encoding),
            name=name,
            arms=[arm.strip() for given in arms or () for arm in given.split(",")],
            settings=parse_assignments(settings or (), "--set"),
            model_settings=flags.settings(),
            scoring=Scoring(scorer, judge),
            limit=limit,
            repeats=repeats,
            seed=seed,
            concurrency=flags.concurrency,
            max_calls=flags.max_calls,
            max_cost=flags.max_cost,
            split=None if split is None else part,
            acceptance={key: value for key, value in rule.items() if value is not None},
            force=force,
            ray_workers=ray_workers if ray or ray_workers else None,
        )
    emit(summary_json(result), as_json, lambda: summary_text(result))
    if result.message == INTERRUPTED:
        raise typer.Exit(130)


@app.command()
def workflows(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List the built-in workflows. An arm in brackets runs only when --arms names it."""
    from core.runs.workflow import built_in_workflows

    files = built_in_workflows()
    rows = [
        (
            name,
            " ".join(f"[{arm}]" if spec.optional else arm for arm, spec in file.arms.items()),
            file.description.strip(),
        )
        for name, file in files.items()
    ]
    text = "\n".join(f"{name}\n  {about}\n  Arms: {arms}" for name, arms, about in rows)
    emit([file.model_dump() for file in files.values()], as_json, text)
