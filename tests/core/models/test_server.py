import asyncio
import base64
import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest
from PIL import Image

from core.errors import RegradeError
from core.models import pacing
from core.models.base import Request
from core.models.registry import ModelSettings, open_model
from tests.scripted import Reply, ScriptedServer, completion

KEY = "sk-test-0123456789abcdef"
SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def ask(server, media):
    """Asks once, with the server giving `replies` in turn, and the last from then on."""

    def asked(*replies, request=None, **settings):
        left = list(replies)
        server.script = lambda body: left.pop(0) if len(left) > 1 else left[0]
        defaults = {"base_url": server.url, "api_key": KEY, "backoff": 0, "retries": 2}

        async def once():
            model = open_model("openai:m", media, ModelSettings(**defaults | settings))
            try:
                return await model.complete(request or Request(prompt="Q"))
            finally:
                await model.aclose()

        return asyncio.run(once())

    return asked


@pytest.fixture
def pauses(monkeypatch):
    """The pacer's waits, on a clock that moves only by them."""
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: float(sum(waits))))
    monkeypatch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep, Lock=asyncio.Lock))
    return waits


def error(status, message, **headers):
    return Reply({"error": {"message": message}}, status, headers)


def test_a_request_carries_the_key_the_schema_and_the_stored_pixels(ask, server, media):
    picture = media.add_image(Image.new("RGB", (3, 3), "red"))
    request = Request(prompt="Q", images=(picture,), json_schema=SCHEMA)

    call = ask("B", request=request, input_price=2, output_price=10, extra_body={"top_k": 1})

    [body] = server.bodies
    image, text = body["messages"][0]["content"]
    sent = image["image_url"]["url"].removeprefix("data:image/png;base64,")
    assert base64.b64decode(sent) == media.path(picture).read_bytes()
    assert (text["text"], body["top_k"]) == ("Q", 1)
    assert body["response_format"]["json_schema"]["strict"] is True
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert (call.response, call.cost) == ("B", pytest.approx((10 * 2 + 2 * 10) / 1e6))


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "slow down"),
        error(500, "oops"),
        Reply("<html>Bad gateway</html>", 502),
        Reply('{"choices": [{"mess'),
        Reply({"choices": []}),
        Reply({"error": {"message": "overloaded"}}),
        Reply(completion({"odd": 1})),
        Reply(completion("half", "error")),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_fails_the_call(ask, server, fault):
    assert ask(fault, fault, "A").response == "A"
    assert "tried 3 times" in ask(fault).error
    assert len(server.bodies) == 6


def test_a_hang_ends_at_the_timeout(ask):
    assert "No reply within" in ask(Reply("", delay=600), timeout=0.05, retries=1).error


def test_a_bad_request_is_not_retried(ask, server):
    assert "context length" in ask(error(400, "over the context length")).error
    assert len(server.bodies) == 1


def test_retry_after_is_honoured(ask, pauses):
    assert ask(error(429, "wait", **{"Retry-After": "7"}), "A").response == "A"
    assert pauses == [7]


def test_retry_after_may_be_a_date_or_nonsense():
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)

    assert pacing.retry_after({"retry-after": soon}) == pytest.approx(3600, abs=300)
    assert pacing.retry_after({"retry-after-ms": "250"}) == 0.25
    assert pacing.retry_after({"retry-after": "soon"}) is None
    assert pacing.retry_after({"retry-after": "inf"}) is None


def test_a_rate_limit_spaces_all_tries(ask, pauses):
    ask(error(500, "oops"), error(500, "oops"), "A", requests_per_minute=30)

    assert pauses == [2, 2]


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "Check the API key"),
        (error(404, "The model `m` does not exist"), "model's name"),
        (error(400, "Model not found: m"), "model's name"),
        (Reply({"error": {"message": "no", "code": "insufficient_quota"}}, 429), "Add credit"),
        (error(429, "tomorrow", **{"Retry-After": "86400"}), "1440 minutes"),
        (error(307, "moved", Location="/elsewhere"), "redirects"),
    ],
)
def test_what_every_call_would_hit_stops_at_once(ask, server, reply, advice):
    with pytest.raises(RegradeError, match=advice) as raised:
        ask(reply)

    assert len(server.bodies) == 1
    assert KEY not in str(raised.value)


def test_a_server_that_is_not_there_stops_the_run(ask):
    with socket.socket() as closed, pytest.raises(RegradeError, match="cannot be reached"):
        closed.bind(("127.0.0.1", 0))
        ask("A", base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")


@pytest.mark.parametrize(
    "body",
    [
        completion("B", reasoning_content="Not A."),
        completion("B", reasoning="Not A."),
        completion("<think>\nNot A.\n</think>\n\nB"),
        completion([{"type": "text", "text": "B"}], reasoning="Not A."),
    ],
)
def test_reasoning_is_kept_apart_from_the_reply(ask, body):
    call = ask(Reply(body))

    assert (call.response, call.reasoning) == ("B", "Not A.")


def test_cut_off_and_empty_replies_are_results_not_errors(ask):
    cut = ask(Reply(completion("<think>Perhaps A", "length")))
    empty = ask(Reply(completion(None)))
    half_emoji = ask(Reply(completion("B \ud83d")))

    assert (cut.response, cut.truncated, cut.error) == ("", True, None)
    assert (empty.response, empty.truncated, empty.error) == ("", False, None)
    assert "B \ufffd" in half_emoji.model_dump_json()


def test_fields_that_a_server_refuses_are_left_out(ask, server):
    call = ask(
        error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        error(400, "Unsupported value: 'temperature' does not support 0"),
        error(422, "response_format is not supported"),
        "A",
        request=Request(prompt="Q", json_schema=SCHEMA),
        retries=0,
    )

    assert call.response == "A"
    assert set(server.bodies[-1]) == {"model", "messages", "max_completion_tokens", "seed"}


@pytest.mark.parametrize("reply", [f"Your key is {KEY}", error(500, KEY), Reply(f"?{KEY}")])
def test_a_key_that_the_server_quotes_is_not_kept(ask, reply):
    assert KEY not in ask(reply).model_dump_json()


def test_the_key_comes_from_the_variable_that_the_user_names(ask, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", f" {KEY}\n")

    ask("A", api_key=None, api_key_env="MY_KEY")
    with pytest.raises(RegradeError, match="is not set") as raised:
        ask("A", api_key=None, api_key_env=KEY)

    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(raised.value)
    assert KEY not in repr(ModelSettings(api_key=KEY))
