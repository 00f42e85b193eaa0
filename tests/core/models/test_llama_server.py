"""`openai:` against llama.cpp's server."""

import json
import shutil
import subprocess
import time
import urllib.request

import pytest

from core.models import hub
from tests.browser.conftest import free_port

KEY = "sk-test-0123456789abcdef"
FRANCE = {"question": "What is the capital of France?", "answer": "Paris", "kind": "text"}

pytestmark = [
    pytest.mark.long,
    pytest.mark.model,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="no llama-server is on the path"),
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    from tests.core.models.as_gguf import save_gguf

    folder, port = tmp_path_factory.mktemp("llama"), free_port()
    model = save_gguf(hub.fetch("HuggingFaceTB/SmolLM2-135M-Instruct"), folder / "model.gguf")
    options = f"--host 127.0.0.1 --port {port} --alias smol --api-key {KEY} -c 512 -np 1 -t 1"
    with (folder / "log").open("w") as log:
        command = ["llama-server", "--model", model, *options.split()]
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while True:
            assert process.poll() is None, (folder / "log").read_text()
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()
        model.unlink()


@pytest.fixture
def run(regrade, address, tmp_path):
    def ran(workflow, rows, *flags, key=KEY, status=0):
        (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
        model = ["--model", "openai:smol", "--base-url", address]
        command = ["run", workflow, "--dataset", "set.jsonl", "--name", "r", *model, *flags]
        return regrade(*command, status=status, env={"OPENAI_API_KEY": key})

    return ran


def test_it_answers_and_a_prompt_that_is_too_long_fails_alone(run, workspace):
    run("direct", [FRANCE, FRANCE | {"question": "Why? " * 600}], "--set", "max_tokens=12")

    workspace.refresh()
    answered, failed = sorted(workspace.attempts("r"), key=lambda one: one.outcome == "failed")
    assert "Paris" in answered.response
    assert "context size" in failed.details["error"]


def test_it_holds_a_decision_to_its_schema(run, workspace):
    row = {"question": "Which is a fruit?", "options": ["a pear", "a chair"], "answer": "A"}

    run("two-pass", [row], "--set", "analysis_tokens=16")

    workspace.refresh()
    assert json.loads(workspace.attempts("r")[0].response)["answer"] in ("A", "B", "abstain")


def test_a_wrong_key_and_pictures_for_a_text_model_stop_the_run(run, regrade, address):
    assert "Check the API key" in run("direct", [FRANCE], key="sk-wrong-key", status=2).stderr

    stopped = run("direct", [], "--dataset", "shapes", "--retries", "0", status=2)
    checked = regrade("doctor", "--base-url", address, env={"OPENAI_API_KEY": KEY})

    assert "image input is not supported" in stopped.stderr
    assert "with smol" in checked.stdout
