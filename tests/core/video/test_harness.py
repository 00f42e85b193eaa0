import json
import sqlite3
from contextlib import closing

import pytest

from annotations.exchange.importing import import_results
from core.errors import RegradeError
from core.readers.results import ImportOptions
from core.video.trees.tree import Trees
from core.video.trees.tree_files import tree_document
from tests.core.video.clips import frame_id, make_tree

SEARCH = {
    "thought": "Look for soup.",
    "tool_call": {"tool": "search_similar", "args": {"query": "soup"}},
    "tool_output": f"1. {frame_id(5)} (0.61) The cook stirs the soup with a steel whisk.",
}
ROW = {
    "run_id": "first",
    "video_id": "v",
    "question_id": "v-1",
    "task_type": "Action Recognition",
    "prediction": "B",
    "answer": "A",
    "reasoning": "A whisk is used.",
    "prompt_tokens": 120,
    "stop_reason": "finished",
    "steps_json": json.dumps([SEARCH]),
}


def write_harness(folder, *changes):
    """The layout of the agent's own project, with a row for each change to `ROW`."""
    question = {
        "question": "At 00:15, what does the cook stir the soup with?",
        "options": ["A. a wooden spoon", "B. a steel whisk", "C. a fork", "D. a ladle"],
        "answer": "A",
        "task_type": "Action Recognition",
        "source_nodes": [frame_id(1)],
    }
    files = {
        "store/videos/v/tree.json": tree_document(make_tree()),
        "store/questions/generated/v.json": [
            question | {"question_id": f"v-{n}"} for n in (1, 2, 3)
        ],
    }
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(json.dumps(value))
    path = folder / "workspaces/default/harness.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE predictions ({', '.join(ROW)})")
        insert = f"INSERT INTO predictions VALUES ({', '.join(f':{name}' for name in ROW)})"
        database.executemany(insert, [ROW | change for change in changes])
    return path


def imported(workspace, path, **options):
    warnings = []
    import_results(workspace, path, ImportOptions(run="h", warn=warnings.append, **options))
    return " ".join(warnings)


def test_rows_are_joined_to_their_questions_and_trees_and_diagnosed(workspace, tmp_path):
    imported(workspace, write_harness(tmp_path / "project", {}))

    [attempt], [item] = workspace.attempts("h"), workspace.items().values()
    assert (item.options[0], item.tags["group"]) == ("a wooden spoon", "Action Recognition")
    assert (attempt.outcome, attempt.prompt_tokens) == ("wrong", 120)
    assert [finding.cause for finding in attempt.findings] == ["retrieval_miss"]
    assert [n["start"] for n in attempt.evidence[0].data["nodes"] if n.get("seen")] == [50]
    assert Trees(workspace.notes)["v"] == make_tree()


def test_the_whole_project_folder_imports_too(workspace, tmp_path):
    write_harness(tmp_path / "project", {})

    imported(workspace, tmp_path / "project")

    assert [attempt.evidence[0].kind for attempt in workspace.attempts("h")] == ["video_span"]


def test_empty_predictions_count_and_repeated_rows_are_kept(workspace, tmp_path):
    rows = [
        {"prediction": "A"},
        {"question_id": "v-2", "prediction": None, "steps_json": None},
        {"question_id": "v-3", "prediction": None, "stop_reason": "error", "steps_json": "[{"},
        {},
        {"run_id": "second"},
    ]

    warnings = imported(workspace, write_harness(tmp_path / "project", *rows))

    outcomes = sorted((a.repeat, a.outcome) for a in workspace.attempts("h/first"))
    assert outcomes == [(0, "correct"), (0, "failed"), (0, "invalid"), (1, "wrong")]
    assert len(workspace.attempts("h/second")) == 1
    assert "row 3, steps_json" in warnings
    assert "kept as repeats: 1" in warnings


def test_a_database_on_its_own_is_scored_and_says_how_to_add_the_rest(workspace, tmp_path):
    alone = tmp_path / "a/b/c/harness.db"
    alone.parent.mkdir(parents=True)
    write_harness(tmp_path / "project", {}, {"question_id": "v-2", "prediction": "A"}).rename(alone)

    warnings = imported(workspace, alone)
    assert sorted(attempt.outcome for attempt in workspace.attempts("h")) == ["correct", "wrong"]
    assert "--questions" in warnings

    options = ImportOptions(run="h", questions=tmp_path / "project/store/questions")
    import_results(workspace, alone, options, replace=True)
    assert {attempt.evidence[0].kind for attempt in workspace.attempts("h")} == {"video_span"}


def test_an_upload_reaches_nothing_outside_its_folder(workspace, tmp_path):
    path = write_harness(tmp_path / "project", {})

    imported(workspace, path, root=path.parent)

    assert not Trees(workspace.notes)
    assert "soup" not in next(iter(workspace.items().values())).question


def test_another_database_is_refused(workspace, tmp_path):
    with closing(sqlite3.connect(tmp_path / "x.db")) as database:
        database.execute("CREATE TABLE predictions (run_id, answer)")

    with pytest.raises(RegradeError, match="lacks video_id, question_id, prediction"):
        imported(workspace, tmp_path / "x.db")
