import pytest

from core.errors import RegradeError
from core.records import Item
from tests.spatial_data import answer_all, build, write_dataset
from tracks.spatial.reports import spatial_experiments, spatial_report, spatial_reports
from tracks.spatial.section import section

PUBLISHED_TRUE_POSITIVES = {"baseline": 1, "cot": 97, "srg_text": 48, "srg_json": 10}
"""Qwen2.5-VL on 100 conflicts. Every prompt also got the 100 non-conflicts right."""


def questions(task, count, keys=("yes", "no")):
    return [
        Item(
            id=f"{n}:{task}:{key}",
            question="?",
            kind="yes_no",
            keys={"dataset": (key,)},
            tags={"task": task},
            cluster=str(n),
        )
        for n in range(count)
        for key in keys
    ]


def truthful(item):
    return item.accepted[0]


@pytest.fixture
def published(study):
    items = questions("balanced_conflict", 100)
    for prompt, hits in PUBLISHED_TRUE_POSITIVES.items():
        replies = {i.id: truthful(i) if int(i.cluster) < hits else "no" for i in items}
        answer_all(study, f"conflict/{prompt}", items, lambda item, said=replies: said[item.id])
    return study


def test_the_published_counts_give_the_published_accuracies_and_biases(published):
    cells = spatial_report(published, "conflict").cells["balanced_conflict"]

    assert {p: (cell.counts.accuracy.value, cell.counts.bias) for p, cell in cells.items()} == {
        "baseline": (0.505, "no-bias"),
        "cot": (0.985, None),
        "srg_text": (0.74, "no-bias"),
        "srg_json": (0.55, "no-bias"),
    }
    baseline = cells["baseline"].counts
    assert (baseline.tp, baseline.tn, baseline.fp, baseline.fn) == (1, 100, 0, 99)
    assert (baseline.yes_rate, baseline.constant.value) == (0.005, 0.5)
    for text in ("50.5%", "98.5%", "74.0%", "55.0%", "no-bias", "does not measure vision"):
        assert text in section(published, list(published.runs))


def test_prompts_are_compared_in_pairs_and_abilities_are_told_apart(published):
    report = spatial_report(published, "conflict")

    test = report.paired[0]
    assert (test.first, test.second, test.lost, test.gained) == ("baseline", "cot", 0, 96)
    assert test.low < test.gain == 0.48 < test.high
    assert test.p == pytest.approx(2**-95)
    assert test.p_holm == pytest.approx(6 * test.p)
    assert [ability.status for ability in report.abilities] == [
        "not measured",
        "demonstrated",
        "demonstrated",
    ]
    assert "Best prompt: cot" in report.abilities[1].reading
    assert "worded prompts: −10.0 points" in report.abilities[2].reading


def test_always_saying_yes_shows_no_ability(study):
    items = questions("original", 20) + questions("wrong_srg_conflict", 20, keys=["yes"])
    answer_all(study, "e/cot", items, lambda item: "Yes.")

    report = spatial_report(study, "e")

    original, conflict = (cells["cot"].counts for cells in report.cells.values())
    assert (original.bias, conflict.bias, conflict.one_sided) == ("yes-bias", None, True)
    assert conflict.accuracy == conflict.constant
    assert [ability.status for ability in report.abilities][:2] == [
        "not demonstrated",
        "not measured",
    ]


def test_unread_and_failed_replies_are_wrong_and_in_no_cell(study):
    replies = iter(["yes", "no", "A cat.", None])
    answer_all(study, "e/cot", questions("original", 2), lambda item: next(replies))

    cell = spatial_report(study, "e").cells["original"]["cot"]

    assert (cell.dataset.accuracy.value, cell.parsed.count, cell.parsed.total) == (0.5, 2, 3)
    assert (cell.counts.tp, cell.counts.tn, cell.counts.fp, cell.counts.fn) == (1, 1, 0, 0)


def test_dataset_geometry_and_model_are_compared_three_ways(study, tmp_path):
    rows = [("left of", 1), ("left of", 0), ("right of", 0), ("right of", 1), ("far from", 1)]
    captions = [(f"The cat is {relation} the bed.", label) for relation, label in rows]
    dataset = write_dataset(tmp_path, *captions, ("The <b>dog is near the bed.", 1))
    answer_all(study, "<i>/cot", list(build(study.workspace, dataset).values()), lambda i: "yes")

    report = spatial_report(study, "<i>")

    three = report.agreement["cot"]
    assert (report.with_boxes.count, report.with_boxes.total) == (5, 6)
    assert (report.dataset_geometry.count, report.dataset_geometry.total) == (3, 5)
    assert (three.all_agree, three.model_differs) == (2, 1)
    assert (three.geometry_differs, three.dataset_differs) == (1, 1)
    assert list(report.groups) == ["distance", "horizontal"]
    assert "Spatial diagnosis: &lt;i&gt;" in section(study, list(study.runs))


def test_an_ablation_takes_in_the_conflict_set_of_its_own_model(study):
    answer_all(study, "ablation/cot", questions("original", 6), truthful)
    answer_all(study, "mine/cot", questions("balanced_conflict", 6), truthful)
    answer_all(study, "other/cot", questions("balanced_conflict", 6), truthful, model="other")

    reports = spatial_reports(study)

    assert [(r.experiment, r.conflict_from) for r in reports] == [
        ("ablation", "mine"),
        ("other", None),
    ]
    assert reports[0].abilities[1].status == "demonstrated"


def test_other_runs_are_not_spatial(study):
    study.add_run("baseline", q1="correct")
    answer_all(study, "pope", questions("popular", 2), truthful)

    assert spatial_experiments(study) == {}
    assert section(study, list(study.runs)) is None
    with pytest.raises(RegradeError, match="no spatial experiment named 'pope'"):
        spatial_report(study, "pope")


def test_a_runs_name_makes_it_spatial_only_for_a_report_that_is_asked_for(study):
    answer_all(study, "e/cot", questions("popular", 2), truthful)

    assert spatial_experiments(study) == {}
    assert section(study, ["e/cot"]) is None
    assert spatial_report(study, "e").questions == 4


def test_a_report_on_other_runs_has_no_spatial_section(published):
    published.add_run("other", q1="correct")

    assert section(published, ["other"]) is None
