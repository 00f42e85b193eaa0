import numpy as np
import pytest

from core.video.sets.audit import audit
from tests.core.video.judging import question, yard


def embed(texts):
    """Texts about picking point one way, and all others another."""
    return np.array([[1, 0] if "pick" in text else [0, 1] for text in texts], dtype=np.float32)


def measures(items, trees, embedder=None):
    return {measure.name: measure for measure in audit(items, trees, embedder)}


def test_a_set_with_every_flaw_is_flagged():
    item = question(
        "What does he pick up?", "picks a saw", "cup", "hat", "bag", source_nodes=["f3"]
    )
    found = measures([item] * 12, {"yard": yard()}, embed)
    assert [name for name, measure in found.items() if not measure.flagged] == ["central_option"]
    assert found["key_position"].details["counts"] == {"A": 12, "B": 0, "C": 0, "D": 0}
    assert found["source_spread"].value == 0
    for name in ("longest_option", "containment", "embedding_gap", "locatability", "text_shortcut"):
        assert found[name].value == pytest.approx(1)


def test_keys_that_the_distractors_surround_are_flagged():
    item = question(
        "What?", "red ball rolls", "blue ball rolls", "red cube rolls", "red ball falls"
    )
    found = measures([item] * 12, {})["central_option"]
    assert (found.value, found.flagged) == (1, True)


def test_a_fair_set_is_flagged_by_none():
    options = ("cup", "hat", "bag", "map")
    items = [question("What is there?", *options, key=k, source_nodes=["f1", "f2"]) for k in "ABCD"]
    found = measures(items * 5, {"yard": yard()}, embed)
    assert not [
        name for name, measure in found.items() if measure.flagged and name != "locatability"
    ]
    assert found["longest_option"].value == found["text_shortcut"].value == 0.25


def test_a_measure_without_its_input_says_so():
    found = measures([question("Why?", "x", "yy")], {})
    assert [name for name, m in found.items() if m.n] == ["key_position", "longest_option"]
    assert all(m.message.startswith("Needs") for m in found.values() if m.value is None)
    assert {measure.value for measure in measures([], {}).values()} == {None}
