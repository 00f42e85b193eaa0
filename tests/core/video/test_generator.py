import asyncio

import pytest

from core.checks.wording import time_anchor
from core.media import MediaStore
from core.video.trees.tree import Card
from core.video.verifying.material import key_index
from core.video.writing.generator import Examiner, Generator
from core.video.writing.tasks import all_tasks, slots
from core.video.writing.templates import TemplateWriter
from core.video.writing.writers import ModelWriter
from tests.core.video.judging import model, panel, yard
from tests.scripted import ScriptedModel


@pytest.fixture
def tree(tmp_path):
    return yard(MediaStore(tmp_path))


def write(tree, task, writer=None, judge=None, times=1, **options):
    writer = writer or TemplateWriter(model(tree), None)
    generator = Generator(writer, Examiner(panel(judge or model(tree))), None, **options)
    [slot] = slots(tree, all_tasks()[task], 1, seed=0)
    return [asyncio.run(generator.write(slot)) for _ in range(times)][-1]


@pytest.mark.parametrize("task", all_tasks())
def test_each_type_gives_an_anchored_question_from_the_frames(tree, task):
    written = write(tree, task)
    item = written.drafts[-1]
    assert written.outcome == "admitted"
    assert time_anchor(item.question)
    assert len(set(item.options)) == 4
    assert item.tags["group"] == all_tasks()[task].group
    assert item.context == {"video_id": "yard"}


def test_counting_spans_two_events_and_a_synopsis_all_scenes(tree):
    count = write(tree, "counting").drafts[-1]
    assert count.provenance["source_nodes"] == ["e0", "e1"]
    assert count.options[key_index(count)] == "4"  # One at 00:15 and three at 00:25.
    assert write(tree, "information_synopsis").drafts[-1].provenance["source_nodes"] == ["s0", "s1"]


def test_asking_for_more_samples_keeps_the_first(tree):
    task = all_tasks()["spatial_reasoning"]
    assert slots(tree, task, 9, seed=1)[:2] == slots(tree, task, 2, seed=1)


def test_a_rejected_draft_is_rewritten_from_its_findings(tree):
    def author(request):
        stem = "At 00:05, what is he holding?"
        others = '"cup", "hat"' if "are the same" in request.prompt else '"cup", "cup"'
        return f'Here: {{"question": "{stem}", "key": "rope", "distractors": ["bag", {others}]}}'

    judge = ScriptedModel(
        lambda r: (
            "Yes" if r.images and '"rope"' in r.prompt else "A" if "Options:" in r.prompt else "No"
        )
    )
    written = write(tree, "action_recognition", ModelWriter(ScriptedModel(author)), judge)
    first, second = written.drafts
    assert written.outcome == "admitted"
    assert [f.check for f in first.findings if f.status == "failed"] == ["duplicate_options"]
    assert second.parent == first.uid


def test_rewrites_are_bounded_and_the_last_draft_keeps_its_findings(tree):
    doubter = ScriptedModel(lambda request: "A" if "Options:" in request.prompt else "No")
    written = write(tree, "spatial_reasoning", judge=doubter, rewrites=1)
    assert (written.outcome, len(written.drafts)) == ("rejected", 2)
    assert len({draft.question for draft in written.drafts}) == 2
    assert "key_check" in [f.check for f in written.drafts[-1].findings if f.status == "failed"]


def test_a_crashed_verifier_admits_nothing(tree):
    broken = ScriptedModel(lambda request: request.call(error="timeout"))
    assert write(tree, "counting", judge=broken).outcome == "rejected"


def test_a_near_duplicate_is_dropped(tree):
    again = write(tree, "counting", times=2)
    assert (again.outcome, again.drafts) == ("duplicate", ())


def test_a_reply_that_is_no_question_writes_nothing(tree):
    assert write(tree, "counting", ModelWriter(ScriptedModel("I cannot."))).outcome == "unwritten"


def test_a_key_that_its_card_names_is_not_the_only_such_option(tree):
    nodes = {
        name: node.model_copy(update={"card": Card(summary="A rope lies by a cup.")})
        for name, node in tree.nodes.items()
    }
    carded = tree.model_copy(update={"nodes": nodes})
    seer = ScriptedModel({"subject": "man", "holding": "rope", "": "nothing"})
    [slot] = slots(carded, all_tasks()["action_recognition"], 1, seed=0)
    draft = asyncio.run(TemplateWriter(seer, None).draft(slot, []))
    assert draft.key == "Rope"
    assert "Cup" in draft.distractors


@pytest.mark.parametrize(
    ("seen", "subject"), [("Scene.", "man"), ("People.", "man"), ("Birds.", "bird")]
)
def test_the_subject_is_one_thing_from_the_frame_or_else_its_card(tree, seen, subject):
    card = Card(summary="People in an animated film.", spatial_layout="A man is on the left.")
    nodes = {name: node.model_copy(update={"card": card}) for name, node in tree.nodes.items()}
    seer = ScriptedModel({"subject": seen, "doing": "waving", "": "nothing"})
    carded = tree.model_copy(update={"nodes": nodes})
    [slot] = slots(carded, all_tasks()["action_recognition"], 1, seed=0)
    draft = asyncio.run(TemplateWriter(seer, None).draft(slot, []))
    assert draft.question.endswith(f"what is the {subject} doing?")


def drafted(tree, task, replies):
    [slot] = slots(tree, all_tasks()[task], 1, seed=0)
    seer = ScriptedModel({"subject": "man", **replies, "": "nothing"})
    return asyncio.run(TemplateWriter(seer, None).draft(slot, []))


@pytest.mark.parametrize("cue", ["holding", "looking"])
def test_a_key_that_no_card_names_is_preferred(tree, cue):
    replies = {"holding": "ladder", "looking": "ladder", cue: "kite"}
    assert drafted(tree, "action_recognition", replies).key == "Kite"


def test_what_stays_the_same_is_not_asked_about_as_a_change(tree):
    assert drafted(tree, "action_reasoning", {"feel": "sad", "doing": "waving"}) is None


@pytest.mark.parametrize(("title", "written"), [("MAN", False), ("Kite Day", False), ("Day", True)])
def test_a_word_in_a_title_is_neither_subject_nor_key(tree, title, written):
    card = Card(summary=f'The words "{title}" over a yard.', visible_text=title)
    nodes = {name: node.model_copy(update={"card": card}) for name, node in tree.nodes.items()}
    titled = tree.model_copy(update={"nodes": nodes})
    assert bool(drafted(titled, "action_recognition", {"holding": "kite"})) is written


def test_a_single_scene_is_asked_for_no_order_and_an_object_is_no_place(tree):
    first = {name: node for name, node in tree.nodes.items() if node.end <= 20}
    short = tree.model_copy(update={"nodes": first, "duration": 20})

    def synopsis(place):
        return drafted(short, "information_synopsis", {"subject": "scene", "Where": place})

    assert synopsis("beach").question.endswith("where does the action take place?")
    assert synopsis("bottle") is None
