"""The process behind the Python API in `regrade.py`: it answers pickled requests, one at a time."""

import io
import json
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import typer

from annotations.study.cases_view import cases_of, query_study
from cli.main import app
from cli.options import open_workspace
from core.errors import RegradeError


def main() -> None:
    """Each request is a function's name with its arguments. Ends when the caller does."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        try:
            folder, environment, name, arguments = pickle.load(requests)
        except EOFError:
            return
        value, error = None, None
        with redirect_stderr(io.StringIO()) as warnings:
            try:
                os.chdir(folder)
                os.environ.clear()
                os.environ.update(environment)
                value = _FUNCTIONS[name](*arguments)
            except RegradeError as refusal:
                error = str(refusal)
            except typer.TyperException as refusal:
                error = refusal.format_message()
            except Exception:
                error = f"Regrade failed, which is a bug:\n{traceback.format_exc()}"
        pickle.dump((value, error, warnings.getvalue()), replies)
        replies.flush()


def serve() -> None:
    """`regrade serve` with this process's arguments, until the caller closes its input or dies."""

    def stop_with_caller() -> None:
        while os.read(0, 1):
            pass
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=stop_with_caller, daemon=True).start()
    try:
        app(["serve", *sys.argv[1:]], standalone_mode=False)
    except (RegradeError, typer.TyperException) as refusal:
        print(refusal, flush=True)


def _command(*words: str) -> Any:
    with redirect_stdout(io.StringIO()) as printed:
        app(words, standalone_mode=False)
    return json.loads(printed.getvalue())


def _query(folder: str, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    with open_workspace(Path(folder)) as workspace:
        return query_study(workspace, sql, parse_json=True)


def _cases(folder: str, run: str | None) -> tuple[list[str], list[tuple[Any, ...]]]:
    with open_workspace(Path(folder)) as workspace:
        return cases_of(workspace, run)


_FUNCTIONS: dict[str, Any] = {"command": _command, "query": _query, "cases": _cases}
