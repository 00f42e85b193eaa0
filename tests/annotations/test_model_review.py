import asyncio
from uuid import uuid4

import pytest

from annotations.queue.queue import Queue
from annotations.queue.suspects import rank_suspects
from annotations.study.cause_edits import edit_guideline
from annotations.team.model_review import cases_for, check_keys, label_cases, unchecked
from annotations.team.model_review_prompts import Opinion, read_opinion
from core.errors import RegradeError
from core.models.caller import Models
from core.models.registry import open_model
from tests.conftest import make_item
from tests.scripted import ScriptedModel

DEFECT = '{"reason": "Two is right.", "cause": "question_defect", "answer": "B"}'


def review(study, model, cases="all", limit=50):
    async def run():
        subjects = cases_for(study, "run", model.spec, cases, limit)
        async with Models(study.workspace.media, study.workspace.cache_dir / uuid4().hex) as models:
            caller = models.open(model.spec, model)
            return await label_cases(study, caller, subjects, 2, lambda: None)

    return asyncio.run(run())


def check(study, model):
    items = unchecked(study, model.spec, [one.item for one in rank_suspects(study)])
    return asyncio.run(check_keys(study, model, items, 2, lambda: None))


def test_a_models_labels_are_marked_and_change_no_score_and_no_queue(study):
    study.add_run("run", q1="B", q2="B", q3="A")
    before = study.corrected("run")

    assert review(study, ScriptedModel(DEFECT)) == {"question_defect": 3}

    assert {(one.by_model, one.reviewer, one.keys, one.note) for one in study.book.current()} == {
        (True, "scripted:model", ("B",), "Two is right.")
    }
    assert (study.corrected("run"), study.book.item_verdicts) == (before, {})
    assert len(list(Queue(study, study.boards("run")).sample())) == 3


def test_labelled_cases_come_first_and_the_model_sees_guidelines_but_no_label(study):
    study.add_run("run", q1="B", q2="B", q3="B")
    study.label("run", "q2", "question_defect", keys=("D",), note="Ana's secret")
    edit_guideline(study, "model_error", "Our own wording.", "ana")
    study.refresh()
    model = ScriptedModel(DEFECT)

    review(study, model, limit=1)

    [prompt] = (request.prompt for request in model.requests)
    assert all(text in prompt for text in ("Question q2?", "key: A", "Our own wording."))
    assert "secret" not in prompt


def test_a_second_go_asks_only_about_what_has_no_label_yet(study):
    study.add_run("run", q1="B", q2="B", q3="B")

    def flaky(request):
        if "q1" in request.prompt:
            return request.call(error="timed out")
        return "No idea." if "q2" in request.prompt else DEFECT

    assert review(study, ScriptedModel(flaky)) == {
        "failed": 1,
        "unreadable": 1,
        "question_defect": 1,
    }
    with pytest.raises(RegradeError, match=r"Every call to \S+ failed. The last: down"):
        review(study, ScriptedModel(lambda request: request.call(error="down")))
    assert review(study, ScriptedModel(DEFECT)) == {"question_defect": 2}
    assert review(study, ScriptedModel(DEFECT)) == {}


@pytest.mark.parametrize(
    ("response", "opinion"),
    [
        ('```json\n{"cause": "model_error", "answer": "B"}\n```', Opinion("model_error", "")),
        ('{"cause": "question_defect", "answer": "A"}', Opinion("question_defect", "")),
        (f"<think>{DEFECT}</think>Hard to say.", None),
        ('{"cause": "no_fault"}', None),
        ('{"cause": ["model_error"]}', None),
        ('{"cause": "model_error", "reason": "cut o', None),
    ],
)
def test_only_a_whole_reply_with_a_possible_cause_is_an_opinion(response, opinion):
    assert read_opinion(response, make_item("q"), ["model_error", "question_defect"]) == opinion


def test_a_key_check_is_blind_is_kept_and_moves_suspects(study):
    study.add_run("run", q1="B", q2="B")
    model = ScriptedModel({"q1": "A", "q2": "B"})

    assert check(study, model) == {"agrees": 1, "differs": 1}

    first, second = rank_suspects(study)
    assert (first.id, first.score, first.keys) == ("q2", 3 / 5, ("B",))
    assert (second.score, second.keys) == (1 / 5, ())
    assert first.reason.endswith("Key check: scripted:model answers B.")
    assert all("key" not in request.prompt for request in model.requests)
    assert check(study, model) == {}


@pytest.mark.model
@pytest.mark.long
def test_a_real_small_model_gives_a_well_formed_second_opinion(study):
    study.add_run("run", q1="B")
    model = open_model("hf:HuggingFaceTB/SmolVLM-256M-Instruct", study.workspace.media)

    counts = review(study, model)

    [label] = study.book.current()
    assert (counts, label.by_model) == ({label.cause: 1}, True)
