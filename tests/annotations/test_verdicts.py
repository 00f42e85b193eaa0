import time

from annotations.scores.metrics import Score, run_metrics
from annotations.study.amendments import AMENDED_KEYS
from core.records import Attempt, Run
from tests.conftest import make_item


def undo(study, label):
    row = {"uuid": f"undo-{label.uuid}", "undoes": label.uuid, "time": time.time()}
    study.add_labels([label.model_copy(update=row)])


def test_dropping_an_item_also_removes_its_correct_attempts(study):
    study.add_run("plain", q1="wrong", q2="correct")
    study.add_run("sketch", q1="correct", q2="wrong")

    study.label("plain", "q1", cause="question_defect")

    assert study.corrected("plain") == Score(correct=1, total=1)
    assert study.corrected("sketch") == Score(correct=0, total=1)
    assert run_metrics(study, "sketch").raw == Score(correct=1, total=2)


def test_corrected_keys_score_every_run_again(study):
    study.add_run("one", q1="B")
    study.add_run("two", q1="A")
    study.add_run("three", q1="invalid")

    study.label("one", "q1", "question_defect", keys=("B",))

    assert [study.corrected(run).correct for run in ("one", "two", "three")] == [1, 0, 0]


def test_several_corrected_keys_are_all_accepted_in_any_order(study):
    study.add_run("one", q1="B")
    study.add_run("two", q1="A")

    study.label("one", "q1", "question_defect", keys=("A", "B"))
    study.label("one", "q1", "question_defect", reviewer="ben", keys=("B", "A"))

    assert [study.corrected(run).correct for run in ("one", "two")] == [1, 1]


def test_a_scoring_error_rescores_that_repeat_alone(study):
    item = make_item("q1")
    wrong = {"run": "r", "item": item.uid, "outcome": "wrong", "answer": "B", "keys": ("A",)}
    study.workspace.write([Run(name="r"), item, Attempt(**wrong), Attempt(**wrong, repeat=1)])
    study.refresh()

    study.label("r", "q1", "scoring_error", repeat=1, answer="A")

    assert study.corrected("r") == Score(correct=1, total=2)


def test_a_scoring_error_can_say_that_no_answer_was_given(study):
    study.add_run("r", q1="correct", q2="correct")

    study.label("r", "q1", "scoring_error", answer="")
    study.label("r", "q2", "scoring_error")

    assert study.corrected("r") == Score(correct=1, total=2)


def test_pipeline_faults_count_toward_the_headroom_only(study):
    study.add_run("r", q1="wrong", q2="wrong", q3="wrong", q4="correct")
    for id, cause in ("q1", "retrieval_miss"), ("q2", "construction_error"), ("q3", "model_error"):
        study.label("r", id, cause)

    metrics = run_metrics(study, "r")

    assert (metrics.corrected.correct, metrics.headroom.correct) == (1, 3)
    assert metrics.causes == {"retrieval_miss": 1, "construction_error": 1, "model_error": 1}


def test_only_attempted_items_are_in_the_denominator(study):
    study.add_run(
        "r", a="correct", b="abstained", c="invalid", d="failed", e="unsupported", f="unscored"
    )

    metrics = run_metrics(study, "r")

    assert metrics.raw == Score(correct=1, total=4)
    assert metrics.utility.total == 3 + 1 - 1 - 1


def test_a_tie_is_disputed_until_a_majority_or_an_adjudicator_settles_it(study):
    study.add_run("r", q1="wrong", q2="correct")
    study.label("r", "q1", "question_defect")
    study.label("r", "q1", "model_error", reviewer="ben")
    assert (run_metrics(study, "r").disputed, study.corrected("r").total) == (1, 2)

    study.label("r", "q1", "question_defect", reviewer="cy")
    assert (run_metrics(study, "r").disputed, study.corrected("r").total) == (0, 1)

    study.label("r", "q1", "model_error", reviewer="dee", adjudication=True)
    assert (run_metrics(study, "r").disputed, study.corrected("r").total) == (0, 2)


def test_a_reviewer_has_one_vote_on_an_item_across_runs(study):
    for run in "abc":
        study.add_run(run, q1="wrong")
    study.label("a", "q1", "question_defect")
    study.label("b", "q1", "question_defect")
    study.label("c", "q1", "model_error", reviewer="ben")

    assert run_metrics(study, "a").disputed == 1
    assert study.corrected("a").total == 1


def test_blaming_the_model_under_a_corrected_key_is_a_vote_for_that_key(study):
    study.add_run("one", q1="B")
    study.add_run("two", q1="A")
    study.label("one", "q1", "question_defect", keys=("B",))

    study.label("two", "q1", "model_error", reviewer="ben", shown_keys=("B",))

    assert study.corrected("one").correct == 1


def test_unsure_and_model_labels_change_nothing(study):
    study.add_run("r", q1="wrong", q2="wrong")
    study.label("r", "q1", "question_defect")
    study.label("r", "q1", "unsure", reviewer="ben")
    study.label("r", "q2", "question_defect", reviewer="hf:judge", by_model=True)

    metrics = run_metrics(study, "r")

    assert (metrics.corrected.total, metrics.reviewed, metrics.disputed) == (1, 1, 0)


def test_an_undo_brings_back_the_label_before_it(study):
    study.add_run("r", q1="wrong")
    first = study.label("r", "q1", "model_error")
    second = study.label("r", "q1", "question_defect")
    assert study.workspace.query("SELECT cause FROM labels") == [("question_defect",)]

    undo(study, second)
    assert study.workspace.query("SELECT cause FROM labels") == [("model_error",)]
    assert study.corrected("r").total == 1

    undo(study, first)
    assert study.workspace.query("SELECT cause FROM labels") == []
    assert run_metrics(study, "r").reviewed == 0
    assert len(study.workspace.labels()) == 4


def test_amended_keys_rescore_until_a_verdict_overrules_them(study):
    study.add_run("r", q1="B")
    study.workspace.write([AMENDED_KEYS.note(make_item("q1").uid, ("B",))])
    study.refresh()
    assert study.corrected("r").correct == 1

    study.label("r", "q1", "question_defect", keys=("C",))
    assert study.corrected("r").correct == 0


def test_a_label_does_not_pass_to_the_answer_of_a_retried_call(study):
    study.add_run("r", q1="failed")
    study.label("r", "q1", "model_error")

    study.add_run("r", q1="correct")

    metrics = run_metrics(study, "r")
    assert (metrics.raw, metrics.causes) == (Score(correct=1, total=1), {})


def test_a_ruling_outlasts_its_adjudicators_later_labels(study):
    study.add_run("one", q1="B")
    study.add_run("two", q1="C")
    study.label("one", "q1", "model_error", reviewer="ben")
    study.label("one", "q1", "model_error")
    ruling = study.label("one", "q1", "question_defect", keys=("B",), adjudication=True)

    study.label("two", "q1", "model_error")
    study.label("one", "q1", "retrieval_miss")

    assert study.corrected("one").correct == 1
    current = "SELECT cause FROM labels WHERE run = 'one' AND reviewer = 'ana'"
    assert study.workspace.query(current) == [("question_defect",)]
    undo(study, ruling)
    assert study.corrected("one").correct == 0


def test_a_label_given_under_amended_keys_does_not_outlast_them(study):
    study.add_run("r", q1="B")

    study.label("r", "q1", "no_fault", shown_keys=("B",))

    assert study.keys_in_force(make_item("q1").uid) is None
