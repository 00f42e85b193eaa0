import json

import pytest

from core.errors import RegradeError
from core.spatial.coco import GivenBoxes
from tests.spatial_data import write_jsonl

CAT = {"category": "cat", "bbox": [600, 200, 100, 100]}


def corners(given, image="a.jpg", noun="cat", size=(640, 240)):
    return [box.xyxy for box in given.get(image).boxes(noun, size)]


def test_a_coco_instances_file_is_read_without_its_crowds(tmp_path):
    document = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 640, "height": 240}],
        "categories": [{"id": 3, "name": "Ｔeddy_Bear."}],
        "annotations": [
            {"image_id": 7, "category_id": 3, "bbox": [10, 20, 30, 40]},
            {"image_id": 7, "category_id": 3, "bbox": [0, 0, 600, 200], "iscrowd": 1},
        ],
    }
    (path := tmp_path / "instances.json").write_text(json.dumps(document))

    assert corners(GivenBoxes(path), "val\\a.jpg", "teddy bear") == [(10, 20, 40, 60)]


def test_boxes_are_clipped_and_follow_a_scaled_picture(tmp_path):
    row = {"image": "a.jpg", "width": 640, "height": 240, "objects": [CAT]}
    given = GivenBoxes(write_jsonl(tmp_path / "boxes.jsonl", [row]))

    assert corners(given) == [(600, 200, 640, 240)]
    assert corners(given, size=(320, 120)) == [(300, 100, 320, 120)]
    with pytest.raises(RegradeError, match="640×240 picture, but it is 240×640"):
        corners(given, size=(240, 640))


def test_pictures_of_one_name_keep_their_own_boxes(tmp_path):
    rows = [{"image": "x/a.jpg", "objects": [CAT]}, {"image": "y/a.jpg", "objects": []}]
    given = GivenBoxes(write_jsonl(tmp_path / "boxes.jsonl", rows))

    assert (len(corners(given, "x/a.jpg")), corners(given, "y/a.jpg")) == (1, [])
    assert given.get("z/a.jpg") is None


@pytest.mark.parametrize(
    "row",
    [
        {"image": "b.jpg"},
        {"image": "a.jpg", "objects": []},
        {"image": "b.jpg", "objects": [{"category": "cat", "bbox": [1, 2, 3]}]},
        {"image": "b.jpg", "objects": [{"category": "cat", "bbox": [9, 9, -3, 4]}]},
        {"image": "b.jpg", "objects": [CAT | {"category": None}]},
        {"image": "b.jpg", "objects": [CAT], "format": "yolo"},
    ],
)
def test_a_bad_row_of_boxes_is_named(tmp_path, row):
    path = write_jsonl(tmp_path / "boxes.jsonl", [{"image": "a.jpg", "objects": [CAT]}, row])

    with pytest.raises(RegradeError, match=r"boxes\.jsonl, \w+ 2: "):
        GivenBoxes(path)
