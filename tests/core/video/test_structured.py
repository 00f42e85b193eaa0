import asyncio
import json
import random

import pytest

from core.models.caller import Models
from core.video.trees.tree import Card
from core.video.verifying.judges import Panel
from core.video.verifying.material import tree_material
from core.video.verifying.structured import StructuredJudge
from core.video.verifying.verifiers import verify
from tests.core.video.judging import question
from tests.core.video.world import capable_model
from tests.scripted import ScriptedModel

TOTAL = "How many apples are there at 00:02 and 00:14 together?"
LIGHT = "Over 00:00–00:36, how does the light change?"
STORY, OTHER_STORY = "day, then night, then dusk", "night, then day, then dusk"
CHANGE = "How does what moves change from 00:10 to 00:18?"


def findings(item, tree, model, group="", **options):
    judge = StructuredJudge(model, None)
    item = item.model_copy(update={"tags": {"group": group}})
    panel = Panel([judge], [judge], judge)
    found = asyncio.run(verify(item, tree_material(item, tree), panel, **options))
    return {finding.check: finding for finding in found.findings}


def failed(found):
    return {check: f.tags for check, f in found.items() if f.status in ("failed", "error")}


@pytest.mark.parametrize(
    ("group", "stem", "key", "wrong", "synonym"),
    [
        ("Counting Problem", TOTAL, "4", "2", "Four"),
        ("Spatial Reasoning", "At 00:06, where is the mover?", "Middle", "Left", "On the middle"),
        ("Action Recognition", "At 00:18, what moves along?", "Dog", "Truck", "A dog"),
        ("Action Reasoning", CHANGE, "Truck, then dog", "Dog, then truck", "A truck, then dog"),
        ("Information Synopsis", LIGHT, STORY, OTHER_STORY, f"A {STORY}"),
    ],
)
def test_a_sound_question_passes_in_four_calls_and_its_faulty_forms_do_not(
    world, media, group, stem, key, wrong, synonym
):
    def check(*options):
        model = capable_model(media)
        return findings(question(stem, *options), world, model, group), len(model.requests)

    sound, calls = check(key, wrong)
    assert ({finding.status for finding in sound.values()}, calls) == ({"passed"}, 4)
    rekeyed = check(wrong, key)[0]["key_check"]
    assert (rekeyed.tags, rekeyed.keys) == (("wrong key",), ("B",))
    assert failed(check(key, wrong, synonym)[0]) == {"multi_truth": ("several true",)}
    guessable, calls = check(key, *(f"Tuesday {n}" for n in range(3)))
    assert (failed(guessable), calls) == ({"blind_answer": ("guessable",)}, 6)


def test_a_finding_quotes_what_the_judge_cited(world, media):
    found = findings(question(TOTAL, "4", "2"), world, capable_model(media))
    assert "See the frame at 00:02 and the frame at 00:14." in found["key_check"].message


@pytest.mark.parametrize(
    ("stem", "options", "quoted"),
    [
        ("At 00:14, what moves along?", ("Dog", "Cat"), "A dog waits."),
        ("How many apples are there at 00:06 and 00:10 together?", ("3", "4"), "1 fruit"),
    ],
)
def test_a_key_that_the_cards_for_its_time_give_is_leaked(world, media, stem, options, quoted):
    found = findings(question(stem, *options), world, capable_model(media))
    assert failed(found) == {"text_leak": ("leaked",)}
    assert quoted in found["text_leak"].message


def test_a_synopsis_is_checked_on_the_scene_cards_and_leaks_only_from_one(world, media):
    def check(nodes):
        tree = world.model_copy(update={"nodes": nodes})
        item = question(LIGHT, STORY, OTHER_STORY)
        return failed(findings(item, tree, capable_model(media), "Information Synopsis"))

    nodes = {name: node.model_copy(update={"frame": None}) for name, node in world.nodes.items()}
    assert check(nodes) == {}
    last = world.roots[-1]
    nodes[last.id] = last.model_copy(update={"card": Card(summary=f"It is dusk, after {STORY}.")})
    assert check(nodes) == {"text_leak": ("leaked",)}


def test_a_question_is_held_to_its_type_at_no_further_call(world, media):
    item, model = question("At 00:18, what moves along?", "Dog", "Cat"), capable_model(media)
    assert failed(findings(item, world, model, "Counting Problem")) == {"question_type": ()}
    assert len(model.requests) == 4


def test_an_anchor_shown_in_whole_seconds_takes_in_no_neighbour(world):
    nodes = {
        name: node.model_copy(update={"start": node.start + 0.5, "end": node.end + 0.5})
        for name, node in world.nodes.items()
    }
    material = tree_material(question("At 00:04–00:08?"), world.model_copy(update={"nodes": nodes}))
    assert [passage.name for passage in material.anchored] == ["the frame card at 00:04–00:08"]


def verdicts(*said):
    rows = [{"option": a, "verdict": verdict} for a, verdict in zip("AB", said, strict=False)]
    return json.dumps({"options": rows})


@pytest.mark.parametrize(
    ("reply", "status", "cause"),
    [
        (verdicts(True, "False"), "passed", None),
        (f"At first {verdicts(False, True)}, but: {verdicts(True, False)}", "passed", None),
        (verdicts("cannot_tell", "false"), "failed", None),
        (verdicts("false", "false"), "failed", "question_defect"),
        (verdicts("true"), "error", None),
        ("A", "error", None),
        (
            lambda request: request.call(response=verdicts(True, False), truncated=True),
            "error",
            None,
        ),
    ],
)
def test_only_a_whole_reply_that_bears_the_key_out_passes(world, reply, status, cause):
    found = findings(question(TOTAL, "4", "2"), world, ScriptedModel(reply), checks=["key_check"])
    assert (found["key_check"].status, found["key_check"].cause) == (status, cause)


def test_a_useless_reply_is_not_taken_from_the_cache(world, media, tmp_path):
    def status(reply):
        model = Models(media, tmp_path).open("openai:x", ScriptedModel(reply))
        return findings(question(TOTAL, "4", "2"), world, model)["key_check"].status

    assert [status(r) for r in ("Hm.", verdicts(True, False), "Hm.")] == ["error", *["passed"] * 2]


@pytest.mark.parametrize("pick", ["random", "A", "cannot tell"])
def test_a_judge_who_merely_guesses_rejects_little_and_is_asked_again_only_after_a_hit(world, pick):
    chance = random.Random(0)
    model = ScriptedModel(
        lambda request: json.dumps({"answer": chance.choice("ABCD") if pick == "random" else pick})
    )
    items = [question("Why?", *"wxyz", key=key) for key in "ABCD" * 25]
    found = [findings(item, world, model, checks=["blind_answer"]) for item in items]
    assert sum(map(len, map(failed, found))) <= 4
    assert len(model.requests) <= 1.5 * len(items)
    assert not any("key" in request.prompt for request in model.requests)
