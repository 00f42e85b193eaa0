import os
import signal
import subprocess
import threading
from collections import Counter

import pytest

from tests.annotations.test_experiments import write_dataset
from tests.conftest import REGRADE
from tests.scripted import Reply, ScriptedServer, completion, prompt_of

KEY = "sk-test-0123456789abcdef"
ITEMS, AT_ONCE = 60, 4


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def command(server, tmp_path):
    dataset = write_dataset(tmp_path / "set.jsonl", ITEMS)
    model = ["--model", "openai:m", "--base-url", server.url, "--concurrency", str(AT_ONCE)]
    return ["run", "direct", "--dataset", str(dataset), "--name", "r", *model]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_killed_halfway_repeats_only_the_calls_in_flight(
    regrade, workspace, server, command, how
):
    stuck = threading.Event()

    def hang_from_halfway(body):
        if len(server.bodies) == ITEMS // 2 + AT_ONCE:
            stuck.set()
        return Reply(completion("A"), delay=600 * (len(server.bodies) > ITEMS // 2))

    server.script = hang_from_halfway
    process = subprocess.Popen(
        [*REGRADE, *command, "--workspace", workspace.folder],
        env=os.environ | {"OPENAI_API_KEY": KEY},
        stderr=subprocess.PIPE,
        # A test runner in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert stuck.wait(120)
    process.send_signal(how)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if how == signal.SIGINT else -how)
    in_flight = {prompt_of(body) for body in server.bodies[-AT_ONCE:]}
    server.script = lambda body: "A"

    result = regrade.json(*command, env={"OPENAI_API_KEY": KEY})

    workspace.refresh()
    asked = Counter(map(prompt_of, server.bodies))
    assert {prompt for prompt, times in asked.items() if times > 1} == in_flight
    assert workspace.query("SELECT count(*), count(DISTINCT id) FROM attempts") == [(ITEMS, ITEMS)]
    assert (result["status"], result["runs"][0]["accuracy"]) == ("finished", 0.5)
    for path in workspace.folder.rglob("*"):
        stored = path.read_bytes() if path.is_file() else b""
        assert KEY.encode() not in stored
        assert str(workspace.folder.parent).encode() not in stored


def test_a_wrong_key_stops_at_once_and_leaves_no_run(regrade, workspace, server, command):
    server.script = lambda body: Reply({"error": {"message": f"Bad key {KEY}"}}, 401)

    result = regrade(*command, status=2, env={"OPENAI_API_KEY": KEY})

    workspace.refresh()
    assert "OPENAI_API_KEY" in result.stderr
    assert KEY not in result.stderr
    assert len(server.bodies) <= AT_ONCE
    assert workspace.runs() == []


def test_a_bad_option_is_named(regrade, command):
    assert "--limit: " in regrade(*command, "--limit", "0", status=2).stderr


def test_flags_settle_an_unclear_dataset_and_a_lost_picture_is_not_asked_about(
    regrade, server, command, tmp_path
):
    rows = ["id,asked,A,B,C,D,answer,image", "q1,Which?,w,x,y,z,1,", "q2,And?,w,x,y,z,2,lost.png"]
    (tmp_path / "unclear.csv").write_text("\n".join(rows))
    command[3] = "unclear.csv"
    server.script = lambda body: "A"
    flags = ["--map", "question=asked", "--key-base", "1"]
    assert "--key-base" in regrade(*command, *flags[:2], status=2).stderr

    regrade(*command, *flags)

    assert regrade.json("metrics", "r")["outcomes"] == {"correct": 1, "unsupported": 1}
    assert regrade.json("questions", "check", "unclear.csv", *flags)[0]["failed"] == []
