"""Pins a release: `python -m tests.release.record CHECKOUT COMMIT`, with a checkout of it."""

import inspect
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.conftest import Command
from tests.release import surface
from tests.scripted import ScriptedServer

_INSIDE = """
import json, sys
from typer.main import get_command
from cli.main import app
from core.runs.workflow import built_in_workflows, load_workflow
exec(sys.argv[1])
loaded = {name: load_workflow(name, arms=["all"]) for name in built_in_workflows()}
arms = {name: {arm.name: arm.hash for arm in one.arms} for name, one in loaded.items()}
print(json.dumps({"flags": flags(get_command(app)), "arms": arms}))
"""


def record(checkout, out):
    inside = [sys.executable, "-c", _INSIDE, inspect.getsource(surface.flags)]
    pins = json.loads(subprocess.check_output(inside, cwd=checkout))
    with tempfile.TemporaryDirectory() as scratch:
        regrade = Command(Path(scratch), [sys.executable, str(checkout / "regrade.py")])
        pins["fields"] = surface.json_fields(regrade)
        pins["views"] = surface.view_columns(regrade)
        with ScriptedServer(surface.reply) as server:
            flags = ["--base-url", server.url, "--workspace", "stopped", "--max-calls", 6]
            regrade(*surface.STOPPABLE.split(), *flags)
        shutil.rmtree(Path(scratch, "stopped", "cache"))
        Path(scratch, "stopped", "regrade.duckdb").unlink()
        shutil.make_archive(str(out / "stopped-run"), "zip", Path(scratch, "stopped"))
        pins["asked"] = {"before": [json.dumps(body["messages"]) for body in server.bodies]}
    for name, value in pins.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(part)}" for key, part in value.items())
        (out / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), Path(__file__).parent / sys.argv[2])
