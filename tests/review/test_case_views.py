import json

import pytest

from core.checks.retrieval import holders
from core.records import Attempt, Message, Passage, ToolCall
from review.desk.payloads import case_payload
from review.desk.transcripts import transcript
from tests.conftest import make_item

NILE = "The Nile flows north through Egypt into the Mediterranean Sea."


def calling(*calls):
    made = [ToolCall(name=name, arguments=json.dumps(values), id=id) for name, values, id in calls]
    return Message(role="assistant", tool_calls=made)


def result(text, id=""):
    return Message(role="tool", content=text, tool_call_id=id)


def results_of(*messages):
    calls = [call for turn in transcript(messages)["turns"] for call in turn["calls"]]
    return [(call["name"], call["result"] and call["result"]["text"]) for call in calls]


def test_a_result_goes_to_the_call_with_its_id_or_else_in_order():
    both = calling(("a", {}, "1"), ("b", {}, "2"))
    assert results_of(both, result("B", "2"), result("A", "1")) == [("a", "A"), ("b", "B")]

    unanswered, bare = calling(("x", {}, "")), calling(("a", {}, ""), ("b", {}, ""))
    paired = results_of(unanswered, bare, result("A"), result("B"))
    assert paired == [("x", None), ("a", "A"), ("b", "B")]


def test_an_expected_action_is_held_against_the_nearest_call():
    wanted = calling(("book", {"legs": [{"day": 1}]}, ""), ("book", {"n": 2}, ""), ("pay", {}, ""))
    made = [calling(("book", {"n": 2.0}, "")), calling(("book", {"legs": [{"day": 3}]}, ""))]

    expected = transcript(made, wanted.tool_calls)["expected"]

    assert [(one.get("step"), one.get("differences")) for one in expected] == [
        (2, [("legs[0].day", "1", "3")]),
        (1, []),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("gold", "retrieved", "ranks"),
    [
        (Passage(id="7"), [Passage(id="3", text="x"), Passage(id="7", text="y")], [1]),
        (Passage(text="doc-7"), [Passage(id="doc-7", text="anything else")], [0]),
        (Passage(text=NILE), [Passage(text="Rivers."), Passage(text=f"Yes. {NILE.upper()}")], [1]),
        (Passage(text=f"{NILE} It is long, and it floods each year."), [Passage(text=NILE)], [0]),
        (Passage(text=NILE), [Passage(text="The Amazon flows east through Brazil.")], []),
        (Passage(id="7"), [Passage(text=NILE)], None),
    ],
)
def test_a_gold_passage_is_known_by_its_id_or_its_words(gold, retrieved, ranks):
    assert holders(gold, retrieved) == ranks


def test_the_keys_words_are_marked_and_a_root_is_shown_as_written():
    item = make_item("q", kind="text", options=(), question="Which sea?")
    fields = {"run": "r", "item": item.uid, "outcome": "wrong", "keys": ("Mediterranean Sea",)}
    written = {"response": r"so 3\sqrt{3}", "span": (3, 12), "answer": "5.19615242270663"}

    case = case_payload(item, Attempt(**fields, **written, passages=[Passage(text=NILE)]))

    assert (
        '<mark class="rg-mark">Mediterranean Sea</mark>.' in case["retrieval"]["ranked"][0]["html"]
    )
    assert "<msqrt>" in case["html"]["values"][case["written"]]
