import contextlib
import io
import itertools
import json
import multiprocessing
import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

import cli.main
from annotations.scores.metrics import run_metrics
from annotations.store.workspace import Workspace
from annotations.study.study import Study
from core.about import ROOT
from core.records import Attempt, Item, Label, Run

REGRADE = [sys.executable, str(ROOT / "regrade.py")]
ANSWERS = {"correct": "A", "wrong": "B"}

# Importing takes most of the app's start, so each worker does it once and forks its apps.
multiprocessing.set_forkserver_preload(["review.server", "tests.forked", "benchmarks.crashes"])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A module stays on one worker, and so do all tests that load torch. The slow ones go first."""

    def needs_torch(item):
        return bool(item.get_closest_marker("model")) or item.path.name == "test_local.py"

    for item in items:
        group = "torch" if needs_torch(item) else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(
        key=lambda item: (
            not needs_torch(item),
            not (item.get_closest_marker("browser") or item.path.name == "test_install.py"),
        )
    )


def make_item(id, **fields):
    defaults = {
        "question": f"Question {id}?",
        "kind": "choice",
        "options": ("one", "two", "three", "four"),
        "keys": {"dataset": ("A",)},
    }
    return Item(id=id, **(defaults | fields))


class HandyStudy(Study):
    """A real study with shorthand. Every item's key is A; a wrong attempt says B.

    It also stands in for its latest snapshot.
    """

    _clock = itertools.count()

    def __getattr__(self, name):
        return getattr(self.snapshot(), name)

    def add_run(self, name, *, seed=0, flagged=(), **outcomes):
        """Each outcome is a name, or the letter that was answered."""
        records = [Run(name=name, seed=seed)]
        for id, outcome in outcomes.items():
            item = make_item(id)
            answer = outcome if len(outcome) == 1 else ANSWERS.get(outcome)
            if answer:
                outcome = "correct" if answer == "A" else "wrong"
            attempt = Attempt(
                run=name,
                item=item.uid,
                outcome=outcome,
                answer=answer,
                response=f"Answer: {answer}" if answer else "",
                span=(8, 9) if answer else None,
                keys=("A",),
                flagged=id in flagged,
            )
            records += [item, attempt]
        self.workspace.write_whole(records)
        self.refresh()

    def label(self, run, id, cause, reviewer="ana", repeat=0, **fields):
        board = self.board(run)
        [row] = ((board.id == id) & (board.repeat == repeat)).nonzero()[0]
        label = Label(
            uuid=str(uuid.uuid4()),
            item=board.item[row],
            attempt=board.uid[row],
            run=run,
            repeat=repeat,
            reviewer=reviewer,
            cause=cause,
            time=time.time() + next(self._clock) * 1e-6,
            **fields,
        )
        self.add_labels([label])
        return label

    def corrected(self, run):
        return run_metrics(self, run).corrected


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture
def study(workspace):
    return HandyStudy(workspace)


@pytest.fixture(scope="session")
def datasets():
    folder = Path(os.environ.get("REGRADE_DATASETS", ROOT.parent / "shared" / "datasets"))
    if not folder.is_dir():
        pytest.skip("the public datasets are absent; set REGRADE_DATASETS to their folder")
    return folder


def in_process(words, folder, env):
    with (
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, env),
        mock.patch.object(sys, "argv", ["regrade", *words]),
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as err,
        # Playwright's event loop may hold this thread, and a command may start its own.
        ThreadPoolExecutor(1) as thread,
        pytest.raises(SystemExit) as ending,
    ):
        thread.submit(cli.main.run).result()
    return subprocess.CompletedProcess(words, ending.value.code, out.getvalue(), err.getvalue())


class Command:
    """Runs `regrade` on the `workspace` fixture's folder.

    It runs in this process, which is many times quicker. Give `program` for one of its own.
    """

    def __init__(self, folder, program=None):
        self.folder, self.program = folder, program

    def __call__(self, *arguments, status=0, env=None):
        words = list(map(str, arguments))
        env = {"REGRADE_WORKSPACE": str(self.folder / "workspace")} | (env or {})
        result = self._apart(words, env) if self.program else in_process(words, self.folder, env)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def _apart(self, words, env):
        return subprocess.run(
            [*self.program, *words],
            cwd=self.folder,
            env=os.environ | env,
            capture_output=True,
            text=True,
            check=False,
        )

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def regrade(tmp_path):
    return Command(tmp_path)
