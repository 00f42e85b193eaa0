"""`regrade sql`."""

import math
from collections import Counter
from decimal import Decimal
from typing import Annotated, Any

import typer

from cli.options import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    open_workspace,
    text_table,
)

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT over the documented views.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Query the workspace, read-only. Works while the app or a run is up."""
    from annotations.study.cases_view import query_study

    with open_workspace(workspace) as opened:
        columns, rows = query_study(opened, query)
    names = _distinct(columns)
    records = [dict(zip(names, map(_jsonable, row), strict=True)) for row in rows]
    emit(records, as_json, lambda: text_table(names, rows))


def _distinct(columns: list[str]) -> list[str]:
    """Number a repeated column name, so that an object loses none of its values."""
    seen: Counter[str] = Counter()
    names = []
    for column in columns:
        names.append(f"{column}_{seen[column]}" if seen[column] else column)
        seen[column] += 1
    return names


def _jsonable(value: Any) -> Any:
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_jsonable(part) for part in value]
    if isinstance(value, dict):
        return {str(key): _jsonable(part) for key, part in value.items()}
    return value
