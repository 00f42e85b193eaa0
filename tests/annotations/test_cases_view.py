import duckdb
import pytest

from annotations.store.workspace import Workspace
from annotations.study.cause_edits import edit_taxonomy, move_tag
from tests.conftest import HandyStudy


def test_the_view_has_each_attempt_after_review(study, regrade):
    study.add_run("a", q1="wrong", q2="correct", q3="wrong", q4="wrong", q5="correct")
    study.add_run("b", q1="correct", q2="correct")
    edit_taxonomy(study, lambda own: own.with_cause("sight"))
    study.label("a", "q1", "question_defect", keys=("B",))
    study.label("a", "q2", "question_defect", tags=("leaked",))
    study.label("a", "q3", "scoring_error", answer="A")
    study.label("a", "q4", "sight", tags=("hue", "colour"))
    edit_taxonomy(study, lambda own: own.with_cause_renamed("sight", "vision"))
    move_tag(study, "hue", "colour", merge=True)

    rows = regrade.json(
        "sql", "SELECT run, id, corrected, keys, cause, tags FROM cases ORDER BY ALL"
    )

    assert [tuple(row.values()) for row in rows] == [
        ("a", "q1", "correct", ["B"], "question_defect", []),
        ("a", "q2", "dropped", [], "question_defect", ["leaked"]),
        ("a", "q3", "correct", ["A"], "scoring_error", []),
        ("a", "q4", "wrong", ["A"], "vision", ["colour"]),
        ("a", "q5", "correct", ["A"], None, []),
        ("b", "q1", "wrong", ["B"], None, []),
        ("b", "q2", "dropped", [], None, ["leaked"]),
    ]
    renamed = regrade.json("sql", "SELECT cause, tags FROM labels WHERE id = 'q4'")
    assert renamed == [{"cause": "vision", "tags": ["colour"]}]


def test_another_client_gets_the_verdicts_or_is_told_that_they_are_behind(regrade, tmp_path):
    def corrected():
        with duckdb.connect(tmp_path / "workspace" / "regrade.duckdb", read_only=True) as other:
            return other.sql("SELECT corrected FROM cases").fetchall()

    with Workspace(tmp_path / "workspace") as workspace:
        HandyStudy(workspace).add_run("a", q1="wrong")
    assert corrected() == [("wrong",)]

    with Workspace(tmp_path / "workspace") as workspace:
        HandyStudy(workspace).label("a", "q1", "question_defect")
    with pytest.raises(duckdb.Error, match="behind the labels"):
        corrected()

    regrade("sql", "FROM cases LIMIT 0")
    assert corrected() == [("dropped",)]
