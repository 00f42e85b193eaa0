"""Made-up files in the shapes that each tool's source writes."""

import json

import pytest

from core.errors import RegradeError
from tests.core.readers.files import imported, write


@pytest.fixture
def table(tmp_path):
    return lambda rows, **options: imported(write(tmp_path / "a.jsonl", rows), **options)


def lmms(target, reply, prompt="Which?\nA. x\nB. y", **metrics):
    return {"target": target, "filtered_resps": [reply], "input": prompt, **metrics}


def numbered(*rows):
    return [{"doc_id": n, **row} for n, row in enumerate(rows)]


def test_lmms_eval_takes_a_judges_yes_or_no_before_its_five_point_score(table):
    rows = [
        lmms("A", "A", gpt_eval={"Correctness": c, "score": s}) for c, s in (("no", 1), ("yes", 4))
    ]
    assert table(numbered(*rows)).outcomes == ["wrong", "correct"]


def test_lmms_eval_asks_about_a_scale_that_it_cannot_know(table):
    with pytest.raises(RegradeError, match="--verdicts"):
        table(numbered(*(lmms("A", "A", gpt_eval={"score": score}) for score in (1, 4))))


def test_lmms_eval_may_score_each_row_under_another_name(table):
    choice = lmms("A", "A", vsi={"accuracy": 1.0})
    number = lmms("4", "5", "How far?", vsi={"MRA:.5:.95:.05": 0.6})
    assert table(numbered(choice, number)).run["credit"] == pytest.approx(0.8)


def test_an_lmms_eval_submission_is_not_scored_against_itself(table):
    sent = {"questionId": 1, "answer": "Oslo"}
    rows = numbered(lmms("answers", "Oslo", "Where?", anls=sent, submission=sent))
    assert table(rows).outcomes == ["unscored"]


def test_lmms_evals_mmbench_is_circular(table):
    turns = [(1, "A", "A"), (1_000_001, "B", "A"), (2, "A", "A"), (1_000_002, "B", "B")]
    rows = [lmms(key, said, gpt_eval_score={"index": index}) for index, key, said in turns]
    seen = table(numbered(*rows))
    assert (seen.outcomes, seen.suspected) == (["wrong", "correct"], [])
    assert "rotation 1" in seen.attempts[0].rationale


def test_rescoring_leaves_a_circular_outcome_alone(regrade, tmp_path):
    turns = [(1, "x", "y", "A"), (1_000_001, "y", "x", "B")]
    rows = [dict(zip(("index", "A", "B", "answer"), turn, strict=True)) for turn in turns]
    write(tmp_path / "a.jsonl", [row | {"question": "Which?", "prediction": "A"} for row in rows])
    regrade("import", "a.jsonl")
    regrade("rescore", "a")
    assert regrade.json("metrics", "a")["raw"]["correct"] == 0


def test_vlmevalkits_docvqa_matches_are_distances(table):
    keys = ["Paris", "Paris FR"]
    said = [("Paris", [0.0, 0.375]), ("Pariss", [0.2, 0.375]), ("Rome", [0.9, 1.0])]
    rows = [
        {"index": n, "question": "Where?", "answer": keys, "prediction": text, "eval_gt": keys}
        | {"eval_pred": text, "eval_match": match, "eval_score": sum(match) / 2}
        for n, (text, match) in enumerate(said)
    ]
    assert [attempt.credit for attempt in table(rows).attempts] == [1, 0.8, 0]


def test_vlmevalkits_minus_one_is_a_missing_answer(table):
    row = {"question": "Which?", "A": "x", "B": "y", "answer": "A"}
    rows = [row | {"index": s, "prediction": p, "score": s} for p, s in (("A", 1), ("", -1))]
    assert table(rows).scores == [(1, 2)]


def test_ragas_is_scored_by_correctness_and_never_by_faithfulness(table):
    row = {"user_input": "Who?", "retrieved_contexts": ["a"], "response": "Ada", "faithfulness": 1}
    seen = table([row | {"retrieved_context_ids": [7], "factual_correctness(mode=f1)": 0.5}])
    assert (seen.run["credit"], seen.unused) == (0.5, ["faithfulness"])
    assert [(p.id, p.text) for p in seen.attempts[0].passages] == [("7", "a")]
    assert table([row]).outcomes == ["unscored"]


def test_early_ragas_calls_the_response_answer(table):
    row = {"question": "Who?", "contexts": ["a"], "answer": "Bob", "ground_truth": "Ada"}
    seen = table([row | {"answer_correctness": 0.25}])
    assert (seen.attempts[0].response, seen.questions[0].accepted) == ("Bob", ("Ada",))


def test_every_eval_ever_has_a_run_for_each_metric_and_keeps_transcripts(table):
    turns = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Gone."}]
    row = {"sample_id": "s", "model_id": "m", "interaction_type": "agentic", "output": None}
    row |= {"input": {"raw": "Go.", "reference": []}, "messages": turns}
    seen = table(
        [
            row | {"evaluation_result_id": name, "evaluation": {"score": s, "is_correct": s == 1}}
            for name, s in (("acc", 1), ("f1", 0.5))
        ]
    )
    assert [(run["name"], run["credit"]) for run in seen.runs] == [("r/m/acc", 1), ("r/m/f1", 0.5)]
    assert (seen.attempts[0].response, len(seen.attempts[0].messages)) == ("Gone.", 2)


def test_a_crashed_tau_bench_trial_is_a_failed_attempt_at_the_same_task(table):
    good = {
        "info": {"task": {"instruction": "Fly."}},
        "traj": [{"role": "assistant", "content": "Ok"}],
    }
    crashed = {"info": {"error": "timeout"}, "traj": []}
    rows = [
        {"task_id": 0, "trial": n, "reward": n, **each} for n, each in enumerate((crashed, good))
    ]
    seen = table(rows)
    assert (seen.outcomes, len({a.item for a in seen.attempts})) == (["failed", "correct"], 1)


def test_a_harbor_job_is_one_run_with_a_repeat_for_each_trial(tmp_path):
    steps = [{"source": "user", "message": "Do it."}, {"source": "agent", "message": "Done."}]
    for n, (task, reward) in enumerate([("a", 1.0), ("a", 0.0), ("b", None)]):
        result = {"task_name": task, "trial_name": f"{task}{n}", "agent_info": {"name": "bot"}}
        if reward is None:
            result["exception_info"] = {"exception_type": "Timeout", "exception_message": "Slow."}
        else:
            result["verifier_result"] = {"rewards": {"reward": reward}}
        write(tmp_path / f"job/{task}{n}/result.json", json.dumps(result))
        write(tmp_path / f"job/{task}{n}/agent/trajectory.json", json.dumps({"steps": steps}))
    write(tmp_path / "job/result.json", '{"n_total_trials": 3}')
    seen = imported(tmp_path / "job")
    assert [(a.run, a.repeat) for a in seen.attempts] == [("r", 0), ("r", 1), ("r", 0)]
    assert (seen.outcomes, seen.warnings) == (["correct", "wrong", "failed"], [])


def helm_run(folder, method, requests, stats):
    references = [
        {"output": {"text": "7"}, "tags": []},
        {"output": {"text": "8"}, "tags": ["correct"]},
    ]
    instance = {"id": "id0", "input": {"text": "4 + 4?"}, "references": references}
    result = {"success": True, "completions": [{"text": "So it is 8."}]}
    states = [{"instance": instance | more, "result": result} for more in requests]
    state = {"adapter_spec": {"method": method}, "request_states": states}
    named = [{"name": {"name": name}, "mean": mean} for name, mean in stats.items()]
    write(folder / "scenario_state.json", json.dumps(state))
    write(folder / "per_instance_stats.json", json.dumps([{"instance_id": "id0", "stats": named}]))


def test_each_helm_folder_is_a_run_scored_by_its_tasks_metric(tmp_path):
    typos = {"perturbation": {"name": "typos"}}
    scores = {"exact_match": 0, "final_number_exact_match": 1}
    helm_run(tmp_path / "suite/gsm:model=a-1.5", "generation", [{}, typos], scores)
    scores = {"exact_match": 0, "predicted_index": 0}
    helm_run(tmp_path / "suite/copa", "multiple_choice_separate_original", [{}, {}], scores)
    seen = imported(tmp_path / "suite")
    assert [(a.run, a.answer, a.outcome) for a in seen.attempts] == [
        ("r/copa", "A", "wrong"),
        ("r/gsm:model=a-1.5", "8", "correct"),
    ]
    assert ["perturbed copies" in warning for warning in seen.warnings] == [True]
