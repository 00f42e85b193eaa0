import importlib.util
import os
import signal
import zlib
from pathlib import Path

import pytest

from annotations.experiments.running import run_workflow
from core.models.settings import ModelSettings
from core.runs.cluster import ClusterModel
from tests.scripted import ScriptedServer

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("ray") is None, reason='needs pip install ".[ray]"'
)


def answer(body):
    """Depends on the picture's bytes as well as on the prompt."""
    return ("A", "yes", "2", "no")[zlib.crc32(repr(body["messages"]).encode()) % 4]


def results(workspace, name):
    return {(a.item, a.response, a.answer, a.outcome) for a in workspace.attempts(name)}


@pytest.mark.long
def test_ray_gives_the_same_attempts_even_with_a_worker_killed(workspace, monkeypatch, tmp_path):
    (tmp_path / "core.py").write_text("'A module of the user, named like one of ours.'")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_worker_niceness", "0")  # Or they starve on a busy machine.
    with ScriptedServer(answer) as server:
        settings = ModelSettings(base_url=server.url, api_key="key-of-the-driver")
        options = {"dataset": Path("shapes"), "model_settings": settings, "concurrency": 4}
        run_workflow(workspace, "direct", model="openai:m", name="plain", **options)
        (workspace.cache_dir / "responses.sqlite").unlink()
        cluster = ClusterModel("openai:m", workspace.media, settings, workers=2)
        cluster.start()
        import ray

        pids = ray.get([one.__ray_call__.remote(lambda _: os.getpid()) for one in cluster.replicas])

        def kill_midway(body):
            if len(server.bodies) == 24 + 10:
                os.kill(pids[0], signal.SIGKILL)
            return answer(body)

        server.script = kill_midway
        spread = run_workflow(workspace, "direct", model=cluster, name="spread", **options)

    assert len({*pids, os.getpid()}) == 3
    assert (spread.status, spread.calls, spread.cached) == ("finished", 24, 0)
    assert results(workspace, "spread") == results(workspace, "plain")
    assert server.headers[-1]["Authorization"] == "Bearer key-of-the-driver"
    assert not ray.is_initialized()
