import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.records import Finding, Item
from core.scoring.answers import is_correct, parse_keys, read_answer, score_response
from core.tables.containers import read_rows

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "answer_cases").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]
PETS = ("a dog", "a cat", "a horse", "a rabbit")
KINDS = ("choice", "yes_no", "number", "text")


@pytest.mark.parametrize("kind", ["choice", "yes_no", "number"])
def test_every_written_case_is_read_as_expected(kind):
    def agrees(case):
        answer = read_answer(case["response"], kind, case["options"] or ()).answer
        if kind == "number" and answer is not None and case["expected"] is not None:
            return float(answer) == pytest.approx(case["expected"], abs=1e-6)
        return answer == case["expected"]

    cases = [case for case in CASES if case["kind"] == kind]
    assert len(cases) > 50
    assert [case["response"] for case in cases if not agrees(case)] == []


@pytest.mark.parametrize(
    ("response", "kind", "read"),
    [
        ("<think>İ😀 A?</think> **Answer:** D", "choice", "D"),
        ("选（Ｄ）", "choice", "Ｄ"),
        ('{"why": "A", "answer": "A Horse"}', "choice", "A Horse"),
        ("Well… it is $\\boxed{\\text{No}}$", "yes_no", "No"),
        ("It is 1,250.5 m², I think.", "number", "1,250.5"),
        ("Looking closely.\nAnswer: **Ｐaris**", "text", "Ｐaris"),
        ("Hmm. " * 9000 + "Answer: C", "choice", "C"),
        ("C\n" + "Hmm. " * 9000, "choice", "C"),
    ],
    ids=range(8),
)
def test_the_span_indexes_the_original_response(response, kind, read):
    start, end = read_answer(response, kind, PETS).span
    assert response[start:end] == read


@pytest.mark.parametrize(
    "response",
    [
        "I can't tell from this picture.",
        "There is not enough information.",
        "无法确定。",
        "Answer: unknown",
        '{"answer": "abstain"}',
        '{"decision": "abstain", "answer": null}',
        '{"answer": "A", "abstain": true}',
        '{"answer": "cannot be determined"}',
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_saying_that_it_cannot_tell_is_an_abstention(response, kind):
    reading = read_answer(response, kind, PETS)
    assert (reading.answer, reading.abstained) == (None, True)


@pytest.mark.parametrize("response", ["", "Hello.", "<think>I can't tell", '{"answer": null}'])
def test_no_answer_is_not_an_abstention(response):
    assert read_answer(response, "choice", PETS)[:3] == (None, None, False)


def test_a_bare_capital_is_a_letter_even_if_an_option_reads_the_same():
    assert read_answer("B", "choice", ("B", "A", "O")).answer == "B"
    assert read_answer("O", "choice", ("B", "A", "O")).answer == "C"
    assert parse_keys("B", "choice", ("B", "A", "O")) == ("B",)


@pytest.mark.parametrize(
    ("text", "kind", "keys"),
    [
        ("b", "choice", ("B",)),
        ("(C)", "choice", ("C",)),
        ("C|b", "choice", ("B", "C")),
        ("['A', 'D']", "choice", ("A", "D")),
        ("A Cat", "choice", ("B",)),
        ("B. a cat", "choice", ("B",)),
        ("a dog|a horse", "choice", ("A", "C")),
        ("B. a dog", "choice", ()),
        ("a violin", "choice", ()),
        ("E", "choice", ()),
        ("B|E", "choice", ()),
        ("", "choice", ()),
        ("True", "yes_no", ("yes",)),
        ("0", "yes_no", ("no",)),
        ("maybe", "yes_no", ()),
        ("1,200.50", "number", ("1200.50",)),
        ("3/4|two", "number", ("3/4", "2")),
        ("2+2√2", "number", ("2+2√2",)),
        ("many", "number", ()),
        ("Paris|巴黎", "text", ("Paris", "巴黎")),
    ],
)
def test_keys_are_read_in_the_forms_that_datasets_use(text, kind, keys):
    assert parse_keys(text, kind, PETS) == keys


def test_a_key_that_is_the_text_of_two_options_accepts_both():
    assert parse_keys("18", "choice", ("9", "12", "18", "18")) == ("C", "D")


@pytest.mark.parametrize(
    ("answer", "key", "kind", "right"),
    [
        ("3", "3.0", "number", True),
        ("3.46410161513775", "3.4641016151", "number", True),
        ("3.46410161513775", "3.5", "number", True),
        ("3.46", "3.46410161513775", "number", True),
        ("3.5", "3.46410161513775", "number", False),
        ("3.47", "3.46410161513775", "number", False),
        ("3.46410161513775", "3", "number", False),
        ("0.754", "0.75", "number", False),
        ("1000000000001", "1000000000000", "number", False),
        ("3", "many", "number", False),
        ("The Eiffel tower.", "eiffel Tower", "text", True),
        ("1.5", "15", "text", False),
        ("-2", "2", "text", False),
        (r"x = \(2\sqrt{5}\).", "2√5", "text", True),
        ("4.47", r"$2\sqrt{5}$", "text", True),
        ("4.5", "2√5", "text", False),
        ("not √20", "2√5", "text", False),
        ("1/2", r"\frac{1}{2}", "text", True),
        ("2π", "2πr", "text", False),
        ("4πr", "4π", "text", False),
        ("7", "007", "text", False),
        (None, "A", "choice", False),
    ],
)
def test_answers_match_keys(answer, key, kind, right):
    assert is_correct(answer, (key,), kind) is right


def test_a_response_becomes_a_scored_attempt():
    item = Item(id="q", question="Which?", kind="choice", options=PETS, keys={"dataset": ("B",)})
    responses = ["B", "A", "I don't know.", "Hello.", None]
    outcomes = [score_response(item, "run", response).outcome for response in responses]
    assert outcomes == ["correct", "wrong", "abstained", "invalid", "failed"]

    finding = Finding(check="key", status="failed")
    attempt = score_response(item, "run", "It is B.", repeat=2, findings=(finding,))
    assert (attempt.span, attempt.keys, attempt.repeat, attempt.flagged) == (
        (6, 7),
        ("B",),
        2,
        True,
    )
    assert score_response(item.model_copy(update={"keys": {}}), "run", "B").outcome == "unscored"


def test_real_okvqa_responses_are_read_as_their_harness_judged_them(datasets):
    rows = list(read_rows(datasets / "results/Qwen2.5-VL-7B-Instruct_A-OKVQA_openai_result.xlsx"))
    readings = [
        read_answer(r["prediction"], "choice", [r.get(a) or "" for a in "ABCD"]) for r in rows
    ]

    hits = [reading.answer == row["answer"] for reading, row in zip(readings, rows, strict=True)]
    assert hits == [row["hit"] == "1" for row in rows]
    assert sorted(one.abstained for one in readings if not one.answer) == [False] + [True] * 5


PIECES = [
    *"AaBbI 019.,:()[]{}\"'\n*$\\/^=-√π½²٣İß是不选三十万点或",
    *("Answer: ", "\\boxed{", "\\frac", "<think>", "</think>", '{"answer": ', " or ", " not "),
    *("yes", "no", "a cat", "one", " so ", "wait", "<answer>", "1e99", "\nQuestion:", "^99"),
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_a_well_formed_reading(response):
    for kind in KINDS:
        for options in (PETS, ("1", "2", ""), ()):
            answer, span, abstained, _ = read_answer(response, kind, options)
            assert (span is not None) == (answer is not None or abstained)
            assert span is None or 0 <= span[0] < span[1] <= len(response)
            assert all(is_correct(k, (k,), kind) for k in parse_keys(response, kind, options))


@pytest.mark.parametrize("piece", [" ", "(", "{", "1", "A ", "\\boxed{", "Answer: ", '{"answer":"'])
def test_a_runaway_response_is_not_read_as_a_yes(piece):
    assert read_answer(piece * 100_000, "yes_no").answer is None
    assert read_answer(piece * 1000 + "\nAnswer: B", "choice", PETS).answer in ("B", None)
