"""Regrade as a user gets it: installed outside the checkout, without the extras."""

import os
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import pytest

from core.about import ROOT
from review.access.deployment import SET_UP
from tests.browser.conftest import Server

EXTRAS = ("torch", "transformers", "sentence_transformers", "llguidance", "ray")


def run(*command, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    return result.returncode, result.stdout + result.stderr


def pip(*arguments):
    status, output = run(
        sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation"
    )
    assert status == 0, output


@pytest.fixture(params=["wheel", pytest.param("git", marks=pytest.mark.long)])
def installed(request, tmp_path):
    """The command of a fresh environment that borrows this one's libraries, less the extras."""
    if request.param == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        [source] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is no git checkout")
    prefix = tmp_path / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", prefix)
    pip("install", "--ignore-installed", "--prefix", prefix, source)
    [packages] = prefix.glob("lib/*/site-packages")
    assert {path.stem for path in packages.iterdir() if "-" not in path.name} <= {
        "regrade",
        "_regrade",
        "__pycache__",
    }
    assert all((packages / "_regrade" / name).exists() for name in ("README.md", *SET_UP))
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "regrade" not in library.name and not library.name.startswith((*EXTRAS, "__")):
            (packages / library.name).symlink_to(library)
    return [prefix / "bin" / "python", prefix / "bin" / "regrade"]


def test_it_imports_and_shows_the_demo_beside_a_users_own_core_and_data(installed, tmp_path):
    project = tmp_path / "project"
    for name in ("core", "data", "cli"):
        (project / name).mkdir(parents=True)
        (project / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (project / "r.csv").write_text("id,question,answer,response\n1,Is ice hot?,no,No.\n")
    there = {"cwd": project, "env": os.environ | {"PYTHONPATH": str(project)}}

    assert run(*installed, "import", "r.csv", **there)[0] == 0
    assert "100.0% (1/1)" in run(*installed, "metrics", "r", **there)[1]
    status, output = run(
        *installed, "run", "direct", "--dataset", "r.csv", "--model", "hf:a/b", **there
    )
    assert status == 2
    assert 'pip install ".[local]"' in output

    server = Server(project / "empty", command=installed, env={"HF_HUB_OFFLINE": "1"})
    try:
        reply = server.poll(page="page")
        [picture, *_] = [m for case in reply["cases"] for e in case["evidence"] for m in e["media"]]
        address = f"{server.url}/regrade/media/{picture['digest']}.{picture['suffix']}"
        with urllib.request.urlopen(address) as response:
            assert response.read()
        assert reply["demo"]
        assert "Traceback" not in server.log.read_text()
    finally:
        server.kill()


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_serves_imports_and_has_the_python_api(source, tmp_path):
    """It fetches every library again, and borrows none."""
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
    [package] = tmp_path.glob("*.whl") if source == "wheel" else [f"git+{ROOT.as_uri()}"]
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "env/bin/python"
    for words in (
        ("venv", "--python", sys.executable, tmp_path / "env"),
        ("pip", "install", "--python", python, package),
    ):
        status, output = run(uv, *words)
        assert status == 0, output
    script = r"""
import regrade, urllib.request
workspace = regrade.open("study")
workspace.add([{"question": "Expand.", "answer": "x^2+x", "response": r"\boxed{x(x+1)}"}], "r")
assert workspace.metrics("r")["raw"]["correct"] == len(workspace.cases("r")) == 1
assert workspace.figure("scores", "r").png
app = workspace.review()
assert b"Regrade" in urllib.request.urlopen(app.url).read()
app.stop()"""

    status, output = run(python, "-c", script, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""})

    assert status == 0, output
