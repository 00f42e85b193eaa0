import json
import socket
import sys
from types import SimpleNamespace

import pytest

from core.models import builds
from tests.scripted import ScriptedServer


@pytest.fixture
def doctor(regrade, monkeypatch):
    """On a machine with a CPU build of torch and no torchvision."""
    unusable = SimpleNamespace(is_available=lambda: False)
    torch = SimpleNamespace(
        __spec__=True,
        __version__="2.13.0+cpu",
        version=SimpleNamespace(cuda=None),
        cuda=unusable,
        backends=SimpleNamespace(mps=unusable),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "torchvision", None)
    monkeypatch.setattr(builds, "version", lambda name: torch.__version__)
    monkeypatch.setattr(builds, "nvidia_gpus", list)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)

    def checks(*flags, **options):
        printed = regrade("doctor", "--json", *flags, **options).stdout
        return {check["name"]: check for check in json.loads(printed)}

    return checks


def test_whatever_is_missing_comes_with_its_remedy(doctor):
    checks = doctor(env={"PATH": ""})

    assert list(checks) == ["torch", "GPU", "torchvision", "Cairo", "fonts", "server"]
    assert all(check["remedy"] for check in checks.values() if check["status"] != "ok")
    assert "torch==2.13.0+cpu torchvision --index-url" in checks["torchvision"]["remedy"]
    assert "dejavu" in checks["fonts"]["remedy"]


def test_a_gpu_that_torch_cannot_use_is_a_fault(doctor, monkeypatch):
    monkeypatch.setattr(builds, "nvidia_gpus", lambda: ["NVIDIA L4"])

    assert "pip install torch==2.13.0 torchvision" in doctor(status=1)["GPU"]["remedy"]


def test_a_server_is_asked_only_for_its_models(doctor):
    with ScriptedServer() as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        there = doctor("--base-url", server.url, "--model", "openai:other")["server"]
        gone = doctor("--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}/v1", status=1)

    assert (there["status"], server.bodies) == ("ok", [])
    assert "does not list 'other'" in there["remedy"]
    assert "Start the server" in gone["server"]["remedy"]
