import pytest

from core.errors import RegradeError
from core.records import Run
from core.scoring.answers import score_response
from core.video.trees.tree import tree_note
from tests.core.video.judging import model, yard
from tests.scripted import ScriptedModel
from tracks.video import questions
from tracks.video.generation import Generation, generate

PLAN = Generation(
    types=["action_recognition"], count=3, model="hf:x", judges=["hf:x"], frame_judge="hf:x"
)


def scripted(monkeypatch, scripted_model):
    monkeypatch.setattr("core.models.caller.open_model", lambda *_: scripted_model)
    monkeypatch.setattr("core.video.verifying.panels.installed_embedder", lambda _: None)
    return scripted_model


def generate_on_yard(workspace, monkeypatch, plan=PLAN):
    workspace.write([tree_note(tree := yard(workspace.media))])
    scripted(monkeypatch, model(tree))
    return generate(workspace, plan)


@pytest.fixture
def made(workspace, monkeypatch):
    return generate_on_yard(workspace, monkeypatch)


def add_run(study, name, answers):
    attempts = [score_response(entry.item, name, answer) for entry, answer in answers]
    study.workspace.write([Run(name=name), *attempts])
    study.refresh()


def right(entry):
    return entry.item.accepted[0]


def wrong(entry):
    return "A" if right(entry) != "A" else "B"


def test_generating_again_asks_no_model(workspace, made, monkeypatch):
    idle = scripted(monkeypatch, ScriptedModel())
    assert generate(workspace, PLAN) == made
    assert [entry.status for entry in made] == ["admitted"] * 3
    assert idle.requests == []


def test_questions_lost_to_a_failing_model_are_tried_again(workspace, monkeypatch):
    workspace.write([tree_note(yard(workspace.media))])
    scripted(monkeypatch, ScriptedModel(lambda request: request.call(error="HTTP 503")))
    assert {entry.status for entry in generate(workspace, PLAN)} == {"unwritten"}
    assert {entry.status for entry in generate_on_yard(workspace, monkeypatch)} == {"admitted"}


def test_templates_refuse_a_tree_without_pictures(workspace):
    workspace.write([tree_note(yard())])
    with pytest.raises(RegradeError, match="no pictures"):
        generate(workspace, PLAN)


def test_a_rejection_leaves_the_export_and_the_corrected_score_until_withdrawn(study, made):
    first, second, _ = made
    add_run(study, "agent", [(first, wrong(first)), (second, right(second))])
    questions.decide(study, first.id, first.item.uid, "rejected", "ana")
    stages = questions.funnel(questions.entries(study).values())
    assert (stages[0].left, stages[-1].name, stages[-1].lost, stages[-1].left) == (
        3,
        "person",
        1,
        2,
    )
    assert first.item not in questions.question_set(study)
    assert study.corrected("agent").total == 1

    questions.decide(study, first.id, first.item.uid, None, "ana")
    assert len(questions.question_set(study)) == 3
    assert study.corrected("agent").total == 2


def test_an_edit_is_gated_and_makes_a_child(study, made):
    old = made[0].item
    with pytest.raises(RegradeError, match="this frame"):
        questions.edit(study, old.id, old.uid, "What is in this frame?", old.options, "A", "ana")
    questions.edit(study, old.id, old.uid, "At 00:05, what is there?", ["Cup", "Hat"], "B", "ana")
    new = questions.question(study, old.id)
    assert (new.item.parent, new.item.accepted, new.status) == (old.uid, ("B",), "admitted")
    assert {f.status for f in new.item.findings if f.check == "key_check"} == {"skipped"}
    with pytest.raises(RegradeError, match="edited meanwhile"):
        questions.decide(study, old.id, old.uid, "rejected", "ben")


def test_a_changed_key_rescores_earlier_runs_and_survives_a_later_accept(study, made):
    entry, old = made[0], made[0].item
    add_run(study, "agent", [(entry, wrong(entry))])
    questions.edit(study, old.id, old.uid, old.question, old.options, wrong(entry), "ana")
    assert study.corrected("agent").correct == 1
    questions.decide(study, old.id, old.uid, "accepted", "ana")
    assert study.corrected("agent").correct == 1


def test_agent_runs_admit_questions_and_tag_their_difficulty(study, made):
    always, sometimes, never = made
    add_run(
        study,
        "one",
        [(always, right(always)), (sometimes, right(sometimes)), (never, wrong(never))],
    )
    add_run(study, "two", [(always, right(always)), (sometimes, wrong(sometimes))])
    questions.apply_agent_runs(study, ["one", "two"])
    kept = {item.id: item.tags["difficulty"] for item in questions.question_set(study)}
    assert kept == {always.id: "easy", sometimes.id: "hard"}
    assert questions.question(study, never.id).stopped_by == "agent_trial"


def test_verdicts_from_reviewing_a_run_reach_the_export(study, made):
    first, second, third = made
    add_run(study, "agent", [(entry, wrong(entry)) for entry in made])
    study.label("agent", first.id, "question_defect")
    study.label("agent", second.id, "question_defect", keys=(wrong(second),))
    study.label("agent", third.id, "model_error")

    def exported():
        return {item.id: item.accepted for item in questions.question_set(study)}

    assert exported() == {second.id: (wrong(second),), third.id: (right(third),)}
    assert questions.funnel(questions.entries(study).values())[-1].lost == 1

    for entry in (first, second):
        questions.decide(study, entry.id, entry.item.uid, "accepted", "ana")
    assert exported()[first.id] == (right(first),)
    assert exported()[second.id] == (wrong(second),)
