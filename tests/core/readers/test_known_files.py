"""Small files in other tools' layouts, and other people's real results, with their right values."""

from collections import Counter
from pathlib import Path

import pytest

from tests.core.readers.files import imported

CASES = Path(__file__).parent / "cases"
# The score; whether the verdicts are the file's own; the ids with a suspected scoring error.
RIGHT = {
    "lmms_mathvista_samples": (3, 4, True, []),
    "lmms_mmmu_samples": (3, 3, False, []),
    "lmms_mmbench_samples": (3, 3, False, []),
    "lmms_egoschema_samples": (1, 2, False, []),
    "lmms_longvideobench_samples": (1, 2, False, []),
    "lmms_textvqa_samples": (1, 2, True, []),
    "lmms_docvqa_samples": (1, 2, True, []),
    "vlmevalkit_yorn_score": (2, 3, True, []),
    "vlmevalkit_chartqa": (1, 1, True, []),
    "vlmevalkit_circular_predictions": (1, 2, False, []),
    "vlmevalkit_circular_result": (1, 2, True, []),
    "inspect_nan_unscored": (2, 2, True, []),
    "inspect_dict_score": (2, 3, True, []),
    "inspect_multiple_correct": (1, 3, True, ["3"]),
    "samples_gsm8k_inline_hashes": (3, 3, True, []),
    "lm_eval_two_targets": (1, 1, True, []),
    "lm_eval_ifeval": (1, 1, True, []),
    "lm_eval_text_target": (1, 1, True, []),
    "pred_beside_full_output": (0, 2, False, ["1", "2"]),
    "samples_as_lists": (3, 6, True, []),
    "worked_solution_key": (2, 2, False, []),
    "chat_response_object": (2, 2, False, []),
    "key_with_bar": (1, 3, False, []),
}
KEYS = {
    "lmms_mathvista_samples": ("B",),
    "lmms_egoschema_samples": ("B",),
    "lmms_longvideobench_samples": ("B",),
    "lmms_textvqa_samples": (),
    "lm_eval_two_targets": ("A", "C"),
    "lm_eval_ifeval": (),
    "lm_eval_text_target": ("B",),
}


@pytest.fixture
def case(tmp_path):
    return lambda name, **options: imported(next(CASES.glob(f"{name}.*")), tmp_path, **options)


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.iterdir()))
def test_a_case_gives_its_right_result_with_no_flag(case, name):
    seen = case(name)
    assert (*seen.scores[0], seen.run["scorer"] == "source", seen.suspected) == RIGHT[name]
    if name in KEYS:
        assert seen.questions[0].accepted == KEYS[name]


def test_what_the_scores_of_the_cases_do_not_show(case):
    assert case("lmms_mathvista_samples").questions[0].options == ("30°", "45°", "60°")
    assert case("lmms_docvqa_samples").run["credit"] == pytest.approx(0.98)
    assert case("inspect_nan_unscored").run["unscored"] == 2
    assert case("inspect_dict_score", mapping={"verdict": "refused"}).scores == [(1, 3)]
    assert case("pred_beside_full_output").mapping["response"] == "model_outputs"
    assert case("key_with_bar").outcomes[1:] == ["wrong", "correct"]
    assert [a.repeat for a in case("samples_as_lists").attempts] == [0, 1, 2, 0, 1, 2]


@pytest.fixture
def real(datasets, tmp_path):
    return lambda name, **options: imported(datasets / "real_results" / name, tmp_path, **options)


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("mathvista/output_bard.json", [(348, 1000)]),
        ("mmmu_pro", [(694, 1730)]),
        ("math_vision", [(7, 50)]),
        ("gsm8k", [(106, 500), (200, 500), (174, 500), (278, 500)]),
        ("math/math_cot_100.jsonl", [(728, 800)]),
        ("nq301/NQ301_BEM.tsv", [(671, 1490)]),
        ("helm", [(1, 10)]),
        ("helm/mmlu_philosophy_gpt2/scenario_state.json", [(1, 10)]),
        ("every_eval_ever", [(1, 1)]),
        ("agents/inspect_theory_of_mind.eval", [(83, 100)]),
        ("agents/inspect_websearch.eval", [(1, 1)]),
        pytest.param(
            "evouna/NQ.json",
            [(right, 3020) for right in (2082, 1978, 2204, 2381, 2413)],
            marks=pytest.mark.long,
        ),
    ],
)
def test_a_real_file_gives_its_authors_score_with_no_flag(real, name, scores):
    seen = real(name)
    assert (seen.scores, {run["scorer"] for run in seen.runs}) == (scores, {"source"})


def test_simpleqas_third_grade_is_an_abstention(real):
    seen = real("simpleqa_czech/gpt-4o-2024-11-20.csv.gz")
    assert (seen.scores, seen.outcomes.count("abstained")) == ([(1345, 4326)], 77)


def test_nq301s_ids_are_its_questions_so_its_rows_are_numbered(real):
    assert real("nq301/NQ301_human.tsv", mapping={"id": ""}).scores == [(816, 1490)]
    assert real("nq301/NQ301_gpt-4.tsv", mapping={"id": ""}).scores == [(768, 1488)]


def test_math_vision_takes_its_questions_and_pictures_from_the_dataset(real, datasets):
    questions = datasets / "real_results/math_vision/test.jsonl"
    seen = real("math_vision/Gemini-Pro-CoT.jsonl", questions=questions)
    assert (seen.scores, seen.warnings, len(seen.questions[0].media)) == ([(7, 50)], [], 1)


def test_tau_bench_has_four_trials_of_each_task(real):
    seen = real("tau_bench")
    passes = Counter(a.item for a in seen.attempts if a.outcome == "correct")
    assert (seen.scores, len({a.item for a in seen.attempts})) == ([(84, 200)], 50)
    assert (len(passes), list(passes.values()).count(4)) == (36, 10)
    assert seen.questions[0].expected_actions[0].name == "book_reservation"
    assert seen.attempts[0].messages[6].tool_calls[0].name == "get_user_details"


def test_ragchecker_keeps_its_f1_and_its_passages(real):
    attempts = real("ragchecker").attempts
    assert [(round(a.credit, 3), len(a.passages)) for a in attempts] == [(0.593, 4), (0.774, 3)]


def test_a_trajectory_has_its_steps_and_no_score(real):
    [attempt] = real("agents/atif_openhands.trajectory.json").attempts
    assert attempt.outcome == "unscored"
    assert [message.role for message in attempt.messages[-3:]] == ["assistant", "tool", "assistant"]
