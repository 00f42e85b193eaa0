import pytest

from benchmarks.spatial.geometry import agreement
from core.boxes import Box
from core.spatial.geometry import Sighting, Thresholds, choose_box, judge
from core.spatial.relations import Triple

SIZE = (400, 300)


def verdict(relation, cat, bed, **limits):
    sightings = {"cat": Sighting(box=Box(xyxy=cat)), "bed": Sighting(box=Box(xyxy=bed))}
    triple = Triple(subject="cat", relation=relation, object="bed")
    return judge(triple, sightings, SIZE, Thresholds(**limits))


@pytest.mark.parametrize(
    ("relation", "cat", "bed", "limits", "answer"),
    [
        ("inside", (35, 0, 135, 10), (0, 0, 100, 100), {}, "yes"),
        ("inside", (36, 0, 136, 10), (0, 0, 100, 100), {}, "no"),
        ("inside", (36, 0, 136, 10), (0, 0, 100, 100), {"inside": 0.5}, "yes"),
        ("near", (0, 0, 10, 10), (150, 0, 160, 10), {}, "yes"),
        ("near", (0, 0, 10, 10), (151, 0, 161, 10), {}, "no"),
        ("near", (0, 0, 10, 10), (151, 0, 161, 10), {"near": 0.4}, "yes"),
        ("left of", (0, 0, 10, 10), (51, 50, 61, 60), {}, "yes"),
        ("left of", (0, 0, 10, 10), (50, 51, 60, 61), {}, "no"),
        ("above", (0, 0, 10, 10), (50, 51, 60, 61), {}, "yes"),
        ("above", (4, 4, 6, 6), (0, 0, 10, 10), {}, "no"),
    ],
)
def test_each_rule_turns_at_its_threshold(relation, cat, bed, limits, answer):
    assert verdict(relation, cat, bed, **limits).answer == answer


def chosen(*boxes, **limits):
    candidates = [Box(xyxy=xyxy, score=score) for xyxy, score in boxes]
    return choose_box("cat", candidates, SIZE, Thresholds(**limits))


def test_the_best_box_that_leaves_room_in_the_picture_is_taken():
    sighting = chosen(((0, 0, 400, 290), 0.9), ((0, 0, 9, 9), 0.05), ((50, 50, 99, 99), 0.4))

    assert sighting.box.score == 0.4


def test_among_given_boxes_the_largest_is_taken_and_a_second_is_a_rival():
    sighting = chosen(((0, 0, 40, 40), 1), ((100, 0, 150, 50), 1), ((101, 0, 150, 50), 1))

    assert sighting.box.xyxy == (100, 0, 150, 50)
    assert [rival.xyxy for rival in sighting.rivals] == [(0, 0, 40, 40)]


@pytest.mark.parametrize(
    ("boxes", "reason"),
    [
        ([], "No box was found for the cat."),
        ([((0, 0, 9, 9), 0.049)], "The best box for the cat scores 0.049, under 0.05."),
        ([((0, 0, 400, 256), 0.9)], "The cat's box covers over 85% of the picture."),
    ],
)
def test_no_evidence_comes_with_its_reason(boxes, reason):
    sightings = {"cat": chosen(*boxes), "bed": Sighting(box=Box(xyxy=(0, 0, 5, 5)))}
    triple = Triple(subject="bed", relation="near", object="cat")

    found = judge(triple, sightings, SIZE, Thresholds())

    assert (found.answer, found.reason) == (None, reason)


def test_boxes_cannot_tell_two_of_one_noun_apart():
    triple = Triple(subject="cat", relation="near", object="cat")

    assert judge(triple, {"cat": chosen(((0, 0, 9, 9), 1))}, SIZE, Thresholds()).answer is None


def test_geometry_agrees_with_104_of_146_vsr_labels_on_coco_boxes(datasets):
    counts = agreement(datasets / "vsr" / "val_boxes", Thresholds(max_cover=1))

    assert sum(count for (_, agrees), count in counts.items() if agrees) == 104
    assert counts.total() == 146
