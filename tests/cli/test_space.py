import re
import subprocess
import sys
import tomllib

from huggingface_hub import SpaceCard

from core.about import ROOT
from tests.stand_in_hub import REPOSITORY
from tests.stand_in_hub import stand_in_hub as stand_in_hub

SPACE = "team/regrade"
DEPLOY = ["space", "deploy", SPACE]


def builders_line(card):
    """What a Space's builder gives pip, in one call."""
    gradio = f"gradio[oauth,mcp]=={SpaceCard(card).data.sdk_version}"
    return ["-r", "requirements.txt", gradio, "uvicorn>=0.14.0", "websockets>=10.4", "spaces"]


def test_the_builders_line_resolves_without_torch_and_covers_the_product(tmp_path):
    card = (ROOT / "README.md").read_text()
    python = SpaceCard(card).data["python_version"]
    uv = [sys.executable, "-m", "uv", "pip", "install", "--dry-run", "--target", tmp_path]
    command = [*uv, "--python-version", python, *builders_line(card)]

    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    installed = set(re.findall(r"\+ ([\w-]+)==", done.stderr))
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.match(r"[\w-]+", line)[0].lower() for line in needed} <= installed
    assert not installed & {"torch", "ray", "playwright"}


def test_deploy_sends_the_code_the_study_and_the_variables(regrade, study, stand_in_hub):
    study.add_run("run", q1="wrong")
    files = stand_in_hub.add("space", SPACE, {"core/gone.py": b"", "notes.txt": b"mine"})

    done = regrade.json(*DEPLOY, "--study", REPOSITORY, "--reviewers", "ben, cy")

    people = {"REGRADE_REVIEWERS": "ben,cy", "REGRADE_ADJUDICATORS": "ana"}
    variables = {"REGRADE_STUDY_REPO": REPOSITORY} | people
    assert done["variables"] == variables
    assert stand_in_hub.settings == {"variables": variables, "secrets": {"HF_TOKEN": "hf_stand_in"}}
    assert (done["study_files"], len(stand_in_hub.files), stand_in_hub.restarts) == (1, 2, 1)
    assert {"app.py", "requirements.txt", "packages.txt", "notes.txt"} <= files.keys()
    assert not [name for name in files if re.search(r"gone|^tests|pyc$|duckdb", name)]
    assert b"*.png filter=lfs" in files[".gitattributes"]
    assert SpaceCard(files["README.md"].decode()).data["hf_oauth"]


def test_deploy_names_what_stands_in_its_way(regrade, study, stand_in_hub):
    assert "--study" in regrade(*DEPLOY, "--reviewers", "ben", status=2).stderr
    assert "OWNER/NAME" in regrade("space", "deploy", "regrade", status=2).stderr
    stand_in_hub.private = False
    assert "is public" in regrade(*DEPLOY, "--study", REPOSITORY, status=2).stderr
    stand_in_hub.paid_plan = False
    assert "paid plan" in regrade("space", "deploy", "team/other", status=2).stderr
    assert not any(stand_in_hub.repositories.values())
