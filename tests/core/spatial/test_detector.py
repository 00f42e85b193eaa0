import pytest
from PIL import Image

from core.boxes import Box
from core.models.detector import OwlVit, detect, to_pixels
from core.spatial.geometry import Thresholds, choose_box
from core.spatial.painting import TABLE, Placed, paint
from tests.spatial_data import ScriptedDetector


def test_boxes_on_a_wide_photo_are_right_in_both_axes_and_clipped():
    centred = [(0.25, 0.5, 0.1, 0.5), (0.95, 0.1, 0.2, 0.4), (1.2, 0.5, 0.1, 0.1)]

    boxes = to_pixels(centred, [0.9, 0.8, 0.7], (640, 240))

    assert [box.xyxy for box in boxes] == [(128, 60, 192, 180), (544, 0, 640, 72)]


def test_the_cache_is_for_one_detector_and_survives_damage(workspace):
    picture = workspace.media.add_image(Image.new("RGB", (400, 300)))
    first, second = ScriptedDetector(), ScriptedDetector()
    second.name = "another"

    def find(detector):
        return detect(detector, picture, ["cat", "dog"], workspace.media, workspace.cache_dir)

    assert find(first) == find(first) == find(second)
    assert (len(first.asked), len(second.asked)) == (1, 1)
    for path in workspace.cache_dir.rglob("*.json"):
        path.write_text("[{")
    assert find(first)["cat"][0].score == 0.6


@pytest.mark.model
def test_owl_vit_finds_drawn_objects_on_a_640_by_240_picture():
    pytest.importorskip("transformers")
    objects = [Placed("apple", 110, TABLE, 130), Placed("clock", 500, TABLE, 160)]
    picture = paint(objects, wall=0).crop((0, 240, 640, 480))

    found = OwlVit()(picture, ["apple", "clock", "very " * 20 + "large elephant"])

    *seen, absent = (choose_box(n, found[n], picture.size, Thresholds()) for n in found)
    assert absent.box is None
    for placed, sighting in zip(objects, seen, strict=True):
        left, top, right, bottom = placed.xyxy
        assert sighting.box.overlap(Box(xyxy=(left, top - 240, right, bottom - 240))) > 0.7
