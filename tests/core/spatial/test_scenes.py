from collections import Counter

import numpy as np
import pytest

from core.boxes import Box
from core.spatial.geometry import Thresholds, relate
from core.spatial.painting import HEIGHT, WIDTH, Placed, paint
from core.spatial.relations import GROUPS
from core.spatial.scenes import CONTAINERS, EXTENTS, generate_scenes


def test_a_hundred_scenes_are_balanced_by_group_and_label():
    scenes = list(generate_scenes(100))

    assert Counter(scene.triple.group for scene in scenes) == dict.fromkeys(GROUPS, 25)
    assert sum(scene.label for scene in scenes) == 50
    assert set(Counter((s.triple.relation, s.label) for s in scenes[:96]).values()) == {6}


def test_the_seed_decides_the_scenes():
    assert list(generate_scenes(9, seed=3))[:4] == list(generate_scenes(4, seed=3))
    assert [s.objects for s in generate_scenes(4, 3)] != [s.objects for s in generate_scenes(4, 4)]


def test_every_label_is_true_of_its_boxes_which_lie_in_the_picture():
    frame = Box(xyxy=(0, 0, WIDTH, HEIGHT))
    for scene in generate_scenes(1600, seed=1):
        subject, target = (Box(xyxy=placed.xyxy) for placed in scene.objects)
        verdict = relate(scene.triple, subject, target, (WIDTH, HEIGHT), Thresholds())

        assert (verdict.answer == "yes") == scene.label
        assert subject.share_in(frame) == target.share_in(frame) == 1
        assert subject.share_in(target) in (0, 1)


@pytest.fixture(scope="module")
def empty_room():
    return np.asarray(paint([], wall=0))


@pytest.mark.parametrize("noun", [*EXTENTS, *CONTAINERS])
def test_a_known_box_fits_what_was_painted(noun, empty_room):
    placed = Placed(noun, x=300, base=300, extent=180)

    rows, columns = (np.asarray(paint([placed], wall=0)) != empty_room).any(axis=2).nonzero()

    ink = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert ink == pytest.approx(placed.xyxy, abs=1)
