import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from core.about import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if fenced(p, "sh")], ids=lambda p: p.name)
def test_a_pages_commands_run_in_order(page, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    environment = {k: v for k, v in os.environ.items() if k != "REGRADE_WORKSPACE"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(fenced(page, "sh"))],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )

    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_too_slow_to_run_name_real_commands_and_flags(page):
    from typer.main import get_command

    from cli.main import app

    lines = "\n".join(fenced(page, "console")).replace("\\\n", " ")
    for line in re.findall(r"(?<![\w/])regrade ([a-z][^|#\n]*)", lines):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known, line
    for module in re.findall(r"python -m ([\w.]+)", page.read_text()):
        path = ROOT.joinpath(*module.split("."))
        assert path.is_dir() or path.with_suffix(".py").exists(), module


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text()):
        assert (page.parent / target).exists(), target
