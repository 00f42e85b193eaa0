"""`regrade compare`."""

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

if TYPE_CHECKING:
    from annotations.scores.compare_records import Comparison

app = typer.Typer()


@app.command()
def compare(
    control: Annotated[str, typer.Argument(help="The control run; or, alone, an experiment.")],
    treated: Annotated[list[str] | None, typer.Argument(help="One or more treated runs.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Compare runs item by item, before and after review."""
    from annotations.scores import compare as comparing

    one_pair = len(treated or ()) == 1
    with open_workspace(workspace) as opened:
        study = snapshot_of(opened)
        if not treated:
            control, treated = comparing.experiment_arms(study, control)
        found = comparing.compare(study, control, treated)
    if as_json:
        for text in dict.fromkeys(text for one in found for text in one.warnings):
            warn(f"Warning: {text}")
    values = [one.model_dump() for one in found]
    emit(values[0] if one_pair else values, as_json, lambda: "\n\n\n".join(map(_describe, found)))


def _describe(found: "Comparison") -> str:
    from annotations.scores.compare_tables import arm_rows, gain_rows

    names = (found.control.run, found.treated.run)
    parts = [
        found.conclusion,
        *([found.acceptance.describe()] if found.acceptance else []),
        *(f"Warning: {text}" for text in found.warnings),
        "",
        text_table(["", "Raw", "Corrected"], gain_rows(found)),
        "",
        text_table(["", *names], arm_rows(found)),
    ]
    return "\n".join(parts)
