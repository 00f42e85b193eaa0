import errno
import os
import resource
import signal
from contextlib import contextmanager

import pytest

from annotations.store.workspace import Workspace
from benchmarks.crashes import crash
from core.errors import RegradeError
from tests.conftest import HandyStudy


def test_kills_at_random_moments_lose_no_acknowledged_label(tmp_path):
    """`python -m benchmarks.crashes` runs the long series."""
    acknowledged, lost = crash(tmp_path, kills=12)

    assert acknowledged >= 12
    assert lost == 0


@pytest.fixture
def closed(study):
    study.add_run("r", **{f"q{n}": "wrong" for n in range(50)})
    study.label("r", "q1", "question_defect")
    study.workspace.close()
    return study.workspace.folder


DAMAGE = {
    "emptied": lambda data: b"",
    "cut to its header": lambda data: data[:13_000],
    "cut in half": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[:20_000] + b"\xff" * (len(data) - 20_000),
    "hit in its last blocks": lambda data: data[:-600_000] + b"\x01" * 600_000,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_rebuilt_from_the_journal(closed, damage):
    path = closed / "regrade.duckdb"
    path.write_bytes(DAMAGE[damage](path.read_bytes()))

    with Workspace(closed) as workspace:
        study = HandyStudy(workspace)
        assert study.corrected("r").total == 49
        study.label("r", "q2", "question_defect")

    with Workspace(closed) as workspace:
        assert HandyStudy(workspace).corrected("r").total == 48


def test_damaged_and_unfinished_journal_lines_hide_nothing_else(closed):
    (closed / "regrade.duckdb").unlink()
    for path in (closed / "journal").iterdir():
        lines = path.read_bytes()
        path.write_bytes(lines[:60] + b"\x00\xff\n\n" + lines + lines[:40])

    with Workspace(closed) as workspace:
        assert HandyStudy(workspace).corrected("r").total == 49


@contextmanager
def no_file_may_grow_past(size):
    """The kernel then cuts writes short and fails them, as on a full disk."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(closed):
    with Workspace(closed) as workspace:
        study, saved = HandyStudy(workspace), ["q1"]
        with no_file_may_grow_past(1000), pytest.raises(RegradeError, match="Free some disk"):
            for n in range(2, 50):
                study.label("r", f"q{n}", "model_error")
                saved.append(f"q{n}")
        study.label("r", "q0", "model_error")

    with Workspace(closed) as workspace:
        assert sorted(workspace.query("SELECT id FROM labels")) == sorted(zip([*saved, "q0"]))
    assert len(saved) > 1
    assert not list(closed.glob("*.damaged-*"))


def test_a_label_is_not_acknowledged_until_the_disk_has_it(closed, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with Workspace(closed) as workspace:
        study = HandyStudy(workspace)
        study.label("r", "q2", "model_error")
        monkeypatch.setattr(os, "fsync", fail)

        with pytest.raises(RegradeError, match="No space left"):
            study.label("r", "q3", "model_error")
