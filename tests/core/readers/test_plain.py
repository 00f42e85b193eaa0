import pytest

from core.errors import RegradeError
from core.media import MediaStore
from core.readers.datasets import load_dataset
from core.tables.cells import options_in_cell
from tests.core.readers.files import csv_text, read, row, write


@pytest.fixture
def results(tmp_path):
    return lambda rows, **options: read(write(tmp_path / "a.jsonl", rows), **options)


def keys_of(pairs):
    return ["|".join(item.accepted) for item, _ in pairs]


@pytest.mark.parametrize(
    "cell",
    [
        ["it's", "None"],
        ["A. it's", "B. None"],
        ["(A) it's", "(B) None"],
        {"B": "None", "A": "it's"},
        {"text": ["it's", "None"], "label": ["A", "B"]},
        [{"label": "A", "text": "it's"}, {"label": "B", "text": "None"}],
        '["it\'s", "None"]',
        "[\"it's\", 'None']",
        "['it\\'s'\n 'None']",
        "{'A': \"it's\", 'B': 'None'}",
        "A. it's\nB. None",
        "it's | None",
    ],
)
def test_options_are_read_in_every_usual_form(cell):
    assert options_in_cell(cell) == ("it's", "None")


def test_a_key_may_be_a_letter_an_options_text_or_several(results):
    keys = ["b", "harp", "B|C", ["A", "tuba"], "(D)"]
    pairs = results([row(n, answer=key) for n, key in enumerate(keys)])
    assert keys_of(pairs) == ["B", "C", "B|C", "A|D", "D"]


def test_a_bare_capital_is_a_letter_even_if_an_option_reads_the_same(results):
    [(item, attempt)] = results([row(options=["B", "A", "O"], answer="A", response="A")])
    assert (item.accepted, attempt.answer) == (("A",), "A")


def test_a_capital_beyond_the_letters_is_an_options_text(results):
    assert keys_of(results([row(options=["B", "A", "O"], answer="O")])) == ["C"]


def test_a_number_key_may_have_a_decimal_comma(results):
    rows = [row(n, options=None, answer=key) for n, key in enumerate(["3,5", "0,125", "1,200"])]
    assert keys_of(results(rows)) == ["3.5", "0.125", "1200"]


@pytest.mark.parametrize(
    ("responses", "keys"), [(["No", "Yes."], ["no", "yes"]), ("01", ["0", "1"])]
)
def test_keys_of_0_and_1_are_no_and_yes_only_if_the_responses_are(results, responses, keys):
    rows = [row(n, options=None, answer=n, response=text) for n, text in enumerate(responses)]
    assert keys_of(results(rows)) == keys


def test_a_key_that_is_no_option_is_flagged_and_the_other_rows_import(results):
    (faulty, _), (sound, _) = results([row("q1", answer="violin"), row("q2")])
    assert [finding.check for finding in faulty.findings] == ["key_out_of_range"]
    assert "q1" in faulty.findings[0].message
    assert not sound.findings


def test_duplicate_options_propose_both_as_keys(results):
    [(item, attempt)] = results([row(options=[9, 12, 18, 18], answer="C", response="D")])
    assert (item.findings[0].check, item.findings[0].keys) == ("duplicate_options", ("C", "D"))
    assert attempt.flagged


@pytest.mark.parametrize(("keys", "letters"), [([0, 3, 1], "ADB"), ([1, "4", 2.0], "ADB")])
def test_number_keys_show_where_they_count_from(results, keys, letters):
    pairs = results([row(n, answer=key, response=key) for n, key in enumerate(keys)])
    assert keys_of(pairs) == list(letters)
    assert {attempt.outcome for _, attempt in pairs} == {"correct"}


def test_number_keys_that_do_not_show_it_need_the_flag(results):
    rows = [row("1", answer=1), row("2", answer=2)]
    with pytest.raises(RegradeError, match="--key-base 0 or --key-base 1"):
        results(rows)
    assert keys_of(results(rows, key_base="0")) == ["B", "C"]
    assert keys_of(results(rows, key_base="1")) == ["A", "B"]


def test_number_keys_that_are_all_option_texts_are_those_options(results):
    rows = [row(n, options=[4, 3, 2, 12], answer=key) for n, key in enumerate([3, 2, 12])]
    assert keys_of(results(rows)) == ["B", "C", "D"]


def test_the_kind_is_inferred_from_the_key(results):
    keys = ["Yes", False, "3.50", "Paris", "B"]
    pairs = results([row(n, options=None, answer=key) for n, key in enumerate(keys)])
    assert [item.kind for item, _ in pairs] == ["yes_no", "yes_no", "number", "text", "choice"]
    assert keys_of(pairs) == ["yes", "no", "3.50", "Paris", "B"]


def test_options_that_stand_in_the_question_are_taken_out(results):
    [(item, _)] = results([row(question="Which?\nOptions:\nA. up\nB. down", options=None)])
    assert (item.question, item.options) == ("Which?", ("up", "down"))


def test_failed_calls_stay_in_the_denominator(results):
    pairs = results([row("1", response=None), row("2", response="", error="timeout"), row("3")])
    assert [attempt.outcome for _, attempt in pairs] == ["failed", "failed", "correct"]
    assert pairs[1][1].calls[0].error == "timeout"


def test_unknown_fields_are_kept(results):
    [(_, attempt)] = results([row(seen={"by": ["x"]}, latency=1.5)])
    assert (attempt.details, attempt.latency) == ({"seen": {"by": ["x"]}}, 1.5)


def test_a_verdict_column_rules_and_another_reading_is_a_finding(results):
    rows = [row("1", is_correct=False, extracted="B"), row("2", is_correct=True, extracted="A")]
    (_, misread), (_, agreed) = results(rows)
    assert (misread.outcome, misread.answer, misread.flagged) == ("wrong", "B", True)
    assert [(f.cause, f.answer) for f in misread.findings] == [("scoring_error", "A")]
    assert not agreed.findings


def test_a_column_named_correct_can_be_the_key(results):
    rows = [{"question": "Which?", "choices": ["x", "y"], "correct": "B", "output": "B"}]
    assert [(i.id, i.accepted, a.outcome) for i, a in results(rows)] == [("1", ("B",), "correct")]


def test_two_columns_that_could_be_the_key_need_the_map_flag(results):
    rows = [{"question": "Which?", "choices": ["x", "y"], "answer": "A", "gold": "B"}]
    with pytest.raises(RegradeError, match="--map answer=gold --map response=answer"):
        results(rows)
    [(_, attempt)] = results(rows, mapping={"answer": "gold", "response": "answer"})
    assert (attempt.answer, attempt.keys) == ("A", ("B",))


def test_a_mapping_reaches_into_nested_fields(results):
    rows = [{"doc": {"q": "Is it?"}, "answer": "yes", "outs": ["Yes."]}]
    [(item, attempt)] = results(rows, mapping={"question": "doc.q", "response": "outs.0"})
    assert (item.question, attempt.outcome) == ("Is it?", "correct")
    with pytest.raises(RegradeError, match="--map question=q names no column"):
        results(rows, mapping={"question": "q"})


def test_a_model_column_makes_a_run_for_each_model_only_if_there_are_several(results):
    assert {a.run for _, a in results([row("1", model="x"), row("2", model="x")])} == {"r"}
    assert {a.run for _, a in results([row("1", model="x"), row("1", model="y")])} == {"r/x", "r/y"}


def test_a_wide_table_has_a_run_for_each_model_and_keeps_labels_from_detectors(tmp_path):
    header = ["question", "choices", "answer", "error_type", "x", "x_correct", "y", "majority", "z"]
    rows = [[f"Q{n}?", "['a', 'b']", n % 2, "ok", "A", 1, "B", "A", "A"] for n in range(4)]
    warnings = []
    pairs = read(write(tmp_path / "a.csv", csv_text([header, *rows])), warn=warnings.append)
    assert "not read as a model's answers: z." in warnings[0]
    assert {attempt.run for _, attempt in pairs} == {"r/x", "r/y"}
    assert len({attempt.item for _, attempt in pairs}) == 4
    item = pairs[0][0]
    assert (item.provenance["error_type"], item.tags, item.findings) == ("ok", {}, ())


def test_duplicate_ids_are_named_with_their_rows(results):
    rows = [row("q1"), row("q2"), row("q1", response="B")]
    with pytest.raises(RegradeError, match="line 3: the id 'q1' is also at line 1"):
        results(rows)
    assert [a.answer for _, a in results(rows, duplicates="first")] == ["A", "A"]
    assert [a.repeat for _, a in results(rows, duplicates="repeats")] == [0, 0, 1]


def test_epochs_are_repeats(results):
    assert [a.repeat for _, a in results([row(epoch=1), row(epoch=2)])] == [0, 1]


def test_results_with_only_ids_take_their_questions_from_a_dataset(tmp_path, results):
    dataset = write(tmp_path / "questions.jsonl", [row("q1", answer="B")])
    with pytest.raises(RegradeError, match="--questions FILE"):
        results([{"id": "q1", "prediction": "B"}])
    [(_, attempt)] = results([{"id": "q1", "prediction": "B"}], questions=dataset)
    assert attempt.outcome == "correct"


def test_a_folder_gives_a_run_for_each_file_or_one_when_merged(tmp_path):
    write(tmp_path / "in/x.jsonl", [row("1")])
    write(tmp_path / "in/y.jsonl", [row("1", question="Another?")])
    write(tmp_path / "in/summary.csv", "split,accuracy\nval,0.5\n")
    warnings = []
    assert [a.run for _, a in read(tmp_path / "in", warn=warnings.append)] == ["r/x", "r/y"]
    assert "summary.csv" in warnings[0]
    merged = read(tmp_path / "in", merge=True)
    assert [(a.run, i.tags["group"]) for i, a in merged] == [("r", "x"), ("r", "y")]


def test_a_dataset_and_its_results_share_items(tmp_path, results):
    question = {name: value for name, value in row(source="book").items() if name != "response"}
    dataset = write(tmp_path / "d.jsonl", [question])
    [item] = load_dataset(dataset, MediaStore(tmp_path))
    assert item.provenance == {"source": "book"}
    assert results([row()])[0][1].item == item.uid
    with pytest.raises(RegradeError, match="regrade run"):
        read(dataset)


def test_public_datasets_load(datasets, tmp_path):
    store = MediaStore(tmp_path)
    vsr = next(load_dataset(datasets / "vsr/sample.jsonl", store))
    assert (vsr.kind, vsr.accepted, vsr.tags["group"]) == ("yes_no", ("yes",), "part of")
    assert (vsr.cluster, vsr.media[0].width) == ("000000000142.jpg", 480)
    nextqa = list(load_dataset(datasets / "nextgqa/val.csv", store))
    assert (len(nextqa), nextqa[0].id, nextqa[0].accepted) == (356, "2793260225_6", ("B",))
    assert nextqa[0].context == {"video_id": "2793260225"}
