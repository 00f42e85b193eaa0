import json

import pytest

from core.errors import RegradeError
from core.spatial.box_graph import BoxGraph
from tests.spatial_data import ScriptedDetector, build, write_boxes, write_dataset

LEFT = "The cat is at the left side of the bed."


def suggestions(item):
    return [(finding.cause, finding.keys) for finding in item.findings if finding.cause]


def test_each_task_carries_the_keys_that_follow(workspace, tmp_path):
    items = build(workspace, write_dataset(tmp_path, ("The cat is above the bed.", 0)))

    assert {id: item.keys for id, item in items.items()} == {
        "0:original": {"dataset": ("no",), "visual": ("no",)},
        "0:relation_flip": {"visual": ("no",)},
        "0:object_swap": {"dataset": ("no",), "visual": ("no",)},
        "0:structured_srg_check": {"dataset": ("no",), "visual": ("no",)},
        "0:wrong_srg_conflict": {"dataset": ("yes",)},
    }
    assert not any(item.findings for item in items.values())


def test_a_solver_learns_nothing_from_the_label(workspace, tmp_path):
    true, false = (build(workspace, write_dataset(tmp_path, (LEFT, label))) for label in (1, 0))

    assert [(i.uid, i.context) for i in true.values()] == [
        (i.uid, i.context) for i in false.values()
    ]


def test_rows_that_cannot_be_asked_are_kept_with_the_reason(workspace, tmp_path):
    rows = [("The cat is touching the bed.", 1), (LEFT, 1, "gone.png"), (LEFT, 1, "")]

    items = build(workspace, write_dataset(tmp_path, *rows))

    assert list(items) == ["0", "1", "2"]
    assert '"touching" is not in the table' in items["0"].unsupported
    assert "gone.png was not found" in items["1"].unsupported
    assert "`image` column" in items["2"].unsupported


def test_the_conflict_set_needs_neither_pictures_nor_boxes(workspace, tmp_path):
    dataset, detector = write_dataset(tmp_path, (LEFT, 0), (LEFT, 1, "")), ScriptedDetector()

    items = build(workspace, dataset, detector, tasks="balanced_conflict")

    assert [item.accepted for item in items.values()] == [("yes",), ("no",)] * 2
    assert detector.asked == []


def test_a_picture_is_searched_once_and_its_items_come_together(workspace, tmp_path):
    rows = [(LEFT, 1), (LEFT, 1, "yard.png"), ("The dog is near the bed.", 1)]
    detector = ScriptedDetector()

    items = build(workspace, write_dataset(tmp_path, *rows), detector, tasks="original")
    build(workspace, write_dataset(tmp_path, *rows, ("The cup is near the cat.", 1)), detector)

    assert list(items) == ["0:original", "2:original", "1:original"]
    assert detector.asked == [["bed", "cat", "dog"], ["bed", "cat"], ["cup"]]


def test_a_label_against_the_boxes_suggests_a_question_defect(workspace, tmp_path):
    item = build(workspace, write_dataset(tmp_path, (LEFT, 0)))["0:original"]

    assert suggestions(item) == [("question_defect", ("yes",))]


@pytest.mark.parametrize(
    ("cat", "message"),
    [
        ([], "No evidence. No box was found for the cat."),
        ([((20, 100, 120, 200), 0.06)], "The cat's box scores only 0.06."),
        (
            [((20, 100, 120, 200), 0.6), ((280, 0, 380, 90), 0.5)],
            "Another box could be the cat, and would change the label.",
        ),
    ],
)
def test_a_missing_or_doubtful_box_is_suggested_before_the_label(workspace, tmp_path, cat, message):
    items = build(workspace, write_dataset(tmp_path, (LEFT, 0)), ScriptedDetector(cat=cat))

    first = items["0:original"].findings[0]
    assert (first.cause, first.message) == ("construction_error", message)
    assert items["0:wrong_srg_conflict"].findings == ()


def test_a_weaker_box_raises_doubt_only_if_the_dataset_is_on_its_side(workspace, tmp_path):
    detector = ScriptedDetector(cat=[((20, 100, 120, 200), 0.6), ((280, 0, 380, 90), 0.35)])

    items = build(workspace, write_dataset(tmp_path, (LEFT, 1), (LEFT, 0)), detector)

    assert suggestions(items["0:original"]) == []
    assert suggestions(items["1:original"])[0] == ("construction_error", ())


def test_given_boxes_are_used_where_there_are_any(workspace, tmp_path):
    dataset, detector = (
        write_dataset(tmp_path, (LEFT, 1), (LEFT, 1, "yard.png")),
        ScriptedDetector(),
    )
    write_boxes(tmp_path)

    items = build(workspace, dataset, detector, boxes="boxes.jsonl", tasks="original")

    sources = [BoxGraph.of(item).found["cat"].box.source for item in items.values()]
    assert sources == ["given", "detector"]
    assert str(tmp_path) not in json.dumps([item.model_dump() for item in items.values()])


def test_thresholds_are_settings(workspace, tmp_path):
    dataset = write_dataset(tmp_path, ("The cat is near the bed.", 1))

    keys = [
        build(workspace, dataset, near=near)["0:original"].keys["visual"] for near in (0.3, 0.6)
    ]

    assert keys == [("no",), ("yes",)]


@pytest.mark.parametrize("setting", [{"near": 30}, {"rows": 0}, {"tasks": "original,flip"}])
def test_a_bad_setting_is_refused_by_name(workspace, tmp_path, setting):
    with pytest.raises(RegradeError, match=f"The setting {next(iter(setting))} cannot be"):
        build(workspace, write_dataset(tmp_path, (LEFT, 1)), **setting)


def test_an_upload_cannot_name_boxes_outside_itself(workspace, tmp_path):
    dataset, boxes = write_dataset(tmp_path / "upload", (LEFT, 1)), write_boxes(tmp_path)

    for path in ("../boxes.jsonl", str(boxes)):
        with pytest.raises(RegradeError, match="was not found"):
            build(workspace, dataset, root=dataset.parent, boxes=path)
