from collections import Counter

import pytest

from core.errors import RegradeError
from core.spatial.relations import GROUPS
from core.spatial.rows import read_captions, sample_rows
from tests.spatial_data import write_jsonl


def test_a_users_table_needs_only_captions(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("ID,Caption,Label\n007,A cat is near a dog,TRUE\nb,A cat is near a cup,\n")

    assert [(row.id, row.label) for row in read_captions(path)] == [("007", True), ("b", None)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"caption": "x", "label": 1}, {"caption": "y", "label": 2}], "2: the label 2 is neither"),
        ([{"words": "x"}], "1: no caption.*words"),
        ([{"id": 1, "caption": "x"}, {"id": 1, "caption": "y"}], "2: the id '1' is also"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    with pytest.raises(RegradeError, match=rf"rows\.jsonl, \w+ {message}"):
        read_captions(write_jsonl(tmp_path / "rows.jsonl", rows))


@pytest.fixture
def rows(tmp_path):
    counts = {"left of": 30, "under": 20, "inside": 6, "near": 12, "touching": 40}
    values = [
        {"caption": f"The cat is {relation} the dog.", "label": int(n % 3 == 0)}
        for relation, count in counts.items()
        for n in range(count)
    ]
    return read_captions(write_jsonl(tmp_path / "rows.jsonl", values))


def test_a_balanced_sample_evens_groups_and_labels(rows):
    sample = sample_rows(rows, 16, balance=True, seed=0)

    assert Counter((row.graph.group, row.label) for row in sample) == {
        (group, label): 2 for group in GROUPS for label in (True, False)
    }
    assert sample == sample_rows(rows, 16, balance=True, seed=0)
    assert sample != sample_rows(rows, 16, balance=True, seed=1)


def test_the_smallest_group_bounds_a_balanced_sample(rows):
    assert len(sample_rows(rows, None, balance=True, seed=0)) == 24
    with pytest.raises(RegradeError, match=r"containment 6, .* at most 24 rows"):
        sample_rows(rows, 25, balance=True, seed=0)


def test_a_plain_sample_takes_supported_rows_only(rows):
    assert [row.index for row in sample_rows(rows, 500, balance=False, seed=0)] == list(range(68))
