import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.boxes import Box
from core.spatial.geometry import Thresholds, relate
from core.spatial.relations import RELATIONS, Triple
from core.spatial.tasks import ALL_TASKS, CONFLICT_TASKS, build_tasks

SIZE = (48, 20)


def tasks_of(relation, label):
    built = build_tasks(Triple(subject="a", relation=relation, object="b"), label)
    return {task.name: (" ".join(task.triple.as_list()), task.key) for task in built}


def test_a_true_caption_gives_five_keyed_tasks():
    assert tasks_of("left of", True) == {
        "original": ("a left of b", "yes"),
        "relation_flip": ("a right of b", "no"),
        "object_swap": ("b right of a", "yes"),
        "structured_srg_check": ("a left of b", "yes"),
        "wrong_srg_conflict": ("a right of b", "yes"),
    }


def test_the_opposite_of_a_false_caption_has_no_key():
    assert tasks_of("above", False)["relation_flip"] == ("a below b", None)


def test_without_a_label_only_the_conflict_has_a_key():
    assert [key for _, key in tasks_of("near", None).values()] == [None, None, None, None, "yes"]


@pytest.mark.parametrize(
    ("relation", "swapped"),
    [("near", "b near a"), ("inside", "b contains a"), ("outside", "b does not contain a")],
)
def test_a_swap_uses_the_converse_and_keeps_the_label(relation, swapped):
    assert tasks_of(relation, False)["object_swap"] == (swapped, "no")


def holds(triple, layout):
    """The rules again, in whole numbers, sharing no code with the product."""
    a, b = layout[triple.subject], layout[triple.object]
    dx, dy = (a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3])
    shared = math.prod(max(0, min(a[n + 2], b[n + 2]) - max(a[n], b[n])) for n in (0, 1))
    a_in_b, b_in_a = (100 * shared >= 65 * (c[2] - c[0]) * (c[3] - c[1]) for c in (a, b))
    near = 100 * (dx**2 + dy**2) <= 36 * (SIZE[0] ** 2 + SIZE[1] ** 2)
    return {
        "left of": dx < 0 and abs(dx) >= abs(dy),
        "right of": dx > 0 and abs(dx) >= abs(dy),
        "above": -dy > abs(dx),
        "below": dy > abs(dx),
        "inside": a_in_b,
        "outside": not a_in_b,
        "contains": b_in_a,
        "does not contain": not b_in_a,
        "near": near,
        "far from": not near,
    }[triple.relation]


def spans(limit):
    return st.lists(st.integers(0, limit), min_size=2, max_size=2, unique=True).map(sorted)


boxes = st.builds(lambda x, y: (x[0], y[0], x[1], y[1]), spans(SIZE[0]), spans(SIZE[1]))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(boxes, boxes)
def test_no_generated_key_contradicts_the_layout(a, b):
    layout = {"a": a, "b": b}
    for relation in RELATIONS:
        caption = Triple(subject="a", relation=relation, object="b")
        for task in build_tasks(caption, holds(caption, layout), ALL_TASKS):
            truth = "yes" if holds(task.triple, layout) else "no"
            pair = (Box(xyxy=layout[noun]) for noun in (task.triple.subject, task.triple.object))
            assert relate(task.triple, *pair, SIZE, Thresholds()).answer == truth
            if task.name not in CONFLICT_TASKS:
                assert task.key in (truth, None)
            elif task.key == "yes":
                assert not (holds(caption, layout) and holds(task.triple, layout))
            else:
                assert task.triple == caption
