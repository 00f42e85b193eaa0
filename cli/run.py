"""`regrade run` and `regrade workflows`."""

from pathlib import Path
from typing import Annotated, Any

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
    read_options,
)

app = typer.Typer()
Option = typer.Option


@app.command()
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
    concurrency: Annotated[
        int | None, Option(help="Calls at once. Default: 16 for hf:, 8 for openai:.")
    ] = None,
    max_calls: Annotated[int | None, Option(help="Stop after this many new calls.")] = None,
    max_cost: Annotated[float | None, Option(help="Stop once this much is spent.")] = None,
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
    device: Annotated[str, Option(help="hf: auto, cpu, cuda, cuda:N or mps.")] = "auto",
    dtype: Annotated[str, Option(help="hf: auto, float32, bfloat16 or float16.")] = "auto",
    image_splitting: Annotated[
        bool, Option("--image-splitting", help="hf: also show pictures as tiles.")
    ] = False,
    batch_size: Annotated[int, Option(help="hf: requests in one batch.")] = 16,
    base_url: Annotated[str | None, Option(help="openai: as http://HOST:PORT/v1.")] = None,
    api_key_env: Annotated[
        str | None, Option(help="openai: the variable with the key. Default: OPENAI_API_KEY.")
    ] = None,
    timeout: Annotated[float, Option(help="openai: seconds for one try.")] = 300,
    retries: Annotated[int, Option(help="openai: further tries of a failed call.")] = 4,
    requests_per_minute: Annotated[float | None, Option(help="openai: a rate limit.")] = None,
    input_price: Annotated[float, Option(help="openai: for a million prompt tokens.")] = 0,
    output_price: Annotated[float, Option(help="openai: for a million reply tokens.")] = 0,
    extra_body: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="openai: a further request field.")
    ] = None,
    ray: Annotated[bool, Option("--ray", help="Spread the run over a Ray cluster.")] = False,
    ray_workers: Annotated[int, Option(help="Replicas. Default: one a GPU, else one a node.")] = 0,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Run a workflow on a dataset with a model. The same command resumes it."""
    from annotations.experiments import INTERRUPTED, run_workflow
    from cli.run_output import ProgressBar, summary_json, summary_text
    from core.runs.workflow import parse_assignments

    model_settings: dict[str, Any] = {
        "device": device,
        "dtype": dtype,
        "image_splitting": image_splitting,
        "batch_size": batch_size,
        "base_url": base_url,
        "timeout": timeout,
        "retries": retries,
        "requests_per_minute": requests_per_minute,
        "input_price": input_price,
        "output_price": output_price,
        "extra_body": parse_assignments(extra_body or (), "--extra-body"),
    }
    if api_key_env is not None:
        model_settings["api_key_env"] = api_key_env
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
            model_settings=model_settings,
            limit=limit,
            repeats=repeats,
            seed=seed,
            concurrency=concurrency,
            max_calls=max_calls,
            max_cost=max_cost,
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
