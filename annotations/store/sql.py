"""Users' own queries: they can read the workspace, and can change or reach nothing."""

from typing import Any

import duckdb

from annotations.store.workspace import Workspace
from core.errors import RegradeError

VIEWS = ("attempts", "labels", "items", "runs", "findings", "label_history")


def read_only_query(workspace: Workspace, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Column names and rows. From then on, the workspace's connection can open no other file."""

    def run(connection: duckdb.DuckDBPyConnection) -> tuple[list[str], list[tuple[Any, ...]]]:
        statements = connection.extract_statements(sql)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise RegradeError(
                "`regrade sql` is read-only and takes one SELECT. "
                "To change labels, use `regrade labels import`."
            )
        connection.execute("SET enable_external_access = false; BEGIN TRANSACTION READ ONLY")
        try:
            result = connection.execute(sql)
            return [column[0] for column in result.description], result.fetchall()
        finally:
            connection.rollback()

    try:
        with workspace.lock:
            return workspace.database.use(run)
    except duckdb.Error as error:
        raise RegradeError(f"{error}\nThe views are: {', '.join(VIEWS)}.") from error
