"""The options and the output rules that all commands share."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from annotations.workspace import Workspace

DEFAULT_WORKSPACE = Path("regrade-workspace")

WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", envvar="REGRADE_WORKSPACE", help="The workspace folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


def open_workspace(folder: Path) -> "Workspace":
    """Open a workspace; DuckDB is imported only now, which keeps `--help` quick."""
    from annotations.workspace import Workspace

    return Workspace(folder)


def emit(value: Any, as_json: bool, text: str | Callable[[], str]) -> None:
    """Print a command's result: `value` for programs, `text` for people."""
    if as_json:
        print(json.dumps(value, ensure_ascii=False, allow_nan=False, default=str))
    else:
        print(text if isinstance(text, str) else text())


def warn(message: str) -> None:
    """Progress and warnings go to standard error."""
    print(message, file=sys.stderr)


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns aligned for a terminal. Cells are never read as markup."""
    from tabulate import tabulate

    return str(tabulate(list(rows), header, disable_numparse=True, missingval="-"))
