"""`openai:` against `transformers serve`."""

import importlib.util
import json
import os
import socket
import subprocess
import sys
import time

import pytest

from annotations.experiments.running import run_workflow
from core.errors import RegradeError
from core.models import hub

pytestmark = [
    pytest.mark.long,
    pytest.mark.model,
    pytest.mark.skipif(
        not all(map(importlib.util.find_spec, ("openai", "accelerate"))),
        reason="`transformers serve` needs pip install openai accelerate",
    ),
]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The model's name and the server's address."""
    model = str(hub.fetch("HuggingFaceTB/SmolLM2-135M-Instruct"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    options = f"--host {address[0]} --port {address[1]} --device cpu --dtype float32".split()
    log = tmp_path_factory.mktemp("serve") / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "transformers.cli.transformers", "serve", model, *options],
            env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"},
            stdout=output,
            stderr=output,
        )
    try:
        while True:
            assert process.poll() is None, log.read_text()
            with socket.socket() as client:
                if client.connect_ex(address) == 0:
                    break
            time.sleep(0.1)
        yield model, f"http://{address[0]}:{address[1]}/v1"
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def run(served, workspace, tmp_path):
    row = {"question": "What is the capital of France?", "answer": "Paris", "kind": "text"}
    (tmp_path / "set.jsonl").write_text(json.dumps(row))

    def ran(workflow, model=served[0], **settings):
        run_workflow(
            workspace,
            workflow,
            model=f"openai:{model}",
            dataset=tmp_path / "set.jsonl",
            name=workflow,
            settings=settings,
            model_settings={"base_url": served[1], "api_key": ""},
        )
        return workspace.attempts(workflow)[0]

    return ran


def test_a_real_server_answers(run):
    attempt = run("direct", max_tokens=12)

    assert "Paris" in attempt.response
    assert attempt.prompt_tokens > attempt.completion_tokens > 0


def test_a_real_server_takes_both_passes_and_its_cut_off_replies_are_marked(run):
    attempt = run("two-pass", analysis_tokens=3, decision_tokens=2)

    assert [(call.error, call.truncated) for call in attempt.calls] == [(None, True)] * 2
    assert {"truncated", "decision_format"} == {finding.check for finding in attempt.findings}


def test_a_real_server_stops_the_run_at_a_wrong_name(run):
    with pytest.raises(RegradeError, match="Check the model's name"):
        run("direct", "nobody/nothing")
