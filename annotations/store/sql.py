"""Users' own queries: they can read the workspace, and can change or reach nothing."""

import json
from collections.abc import Sequence
from typing import Any

import duckdb

from annotations.store.database import Request, scratch_cursor
from annotations.store.workspace import Workspace
from core.errors import RegradeError

VIEWS = ("cases", "attempts", "labels", "items", "runs", "findings", "label_history")


def read_only_query(
    workspace: Workspace, sql: str, parameters: Sequence[object] = (), *, parse_json: bool = False
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Column names and rows. No connection of Regrade's can open another file."""

    def fetch(result: Any) -> tuple[list[str], list[tuple[Any, ...]]]:
        names, rows = [column[0] for column in result.description], result.fetchall()
        documents = [parse_json and str(column[1]) == "JSON" for column in result.description]
        return names, [_parsed(row, documents) for row in rows] if any(documents) else rows

    try:
        with scratch_cursor() as parser:
            kinds = [statement.type for statement in parser.extract_statements(sql)]
        if kinds != [duckdb.StatementType.SELECT]:
            raise RegradeError(
                "`regrade sql` is read-only and takes one SELECT. "
                "To change labels, use `regrade labels import`."
            )
        return workspace.run_sql(Request([(sql, parameters)], read_only=True), fetch)
    except duckdb.Error as error:
        raise RegradeError(f"{error}\nThe views are: {', '.join(VIEWS)}.") from error


def _parsed(row: tuple[Any, ...], documents: list[bool]) -> tuple[Any, ...]:
    cells = zip(row, documents, strict=True)
    return tuple(json.loads(cell) if is_json and cell else cell for cell, is_json in cells)
