"""Questions about many records at once, for code outside `annotations`, which holds no SQL."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from annotations.store.workspace import Workspace


def item_fields(
    workspace: Workspace, paths: Sequence[str], *, run: str | None = None, having: str = ""
) -> dict[str, list[str | None]]:
    """By uid, the text at each JSON path of an item, such as `$.tags.task`; oldest item first.

    `run` keeps the items that it has attempts on, and `having` those with a value at that path.
    """
    select, values = "SELECT uid, json_extract_string(body, ?) FROM item_records WHERE true", []
    if run is not None:
        select += " AND uid IN (SELECT item FROM live_attempts WHERE run = ?)"
        values.append(run)
    if having:
        select += " AND contains(body, ?) AND json_exists(body, ?)"
        values += [f'"{having.rpartition(".")[2]}"', having]
    return dict(workspace.query(f"{select} ORDER BY tick", list(paths), *values))


def items_in_cluster(workspace: Workspace, cluster: str | None) -> list[str]:
    rows = workspace.query("SELECT uid FROM item_records WHERE cluster = ?", cluster)
    return [uid for (uid,) in rows]


def runs_on(workspace: Workspace, items: Sequence[str]) -> list[str]:
    """The runs that have attempts on any of these items, in the order of their first."""
    rows = workspace.query(
        "SELECT run FROM live_attempts WHERE item IN (SELECT unnest(string_split(?, ','))) "
        "GROUP BY run ORDER BY min(tick)",
        ",".join(items),
    )
    return [name for (name,) in rows]


def runs_sharing_items(workspace: Workspace, run: str) -> list[str]:
    """The other runs that have attempted some of the items that `run` has."""
    rows = workspace.query(
        """
        WITH tried AS (
            SELECT run, item FROM live_attempts WHERE outcome NOT IN ('unsupported', 'unscored'))
        SELECT DISTINCT run FROM tried
        WHERE run != $1 AND item IN (SELECT item FROM tried WHERE run = $1)""",
        run,
    )
    return [name for (name,) in rows]


def has_notes(workspace: Workspace, *topics: str) -> bool:
    select = "SELECT 1 FROM note_records WHERE list_contains(?, topic) LIMIT 1"
    return bool(workspace.query(select, list(topics)))


def answer_counts(
    workspace: Workspace, items: Sequence[str], generations: dict[str, int]
) -> dict[str, Counter[str]]:
    """Each item's answers over all runs. A join or another filter would bypass the index."""
    marks = ", ".join("?" * len(items))
    select = f"SELECT item, run, generation, answer FROM attempt_records WHERE item IN ({marks})"
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for item, run, generation, answer in workspace.query(select, *items):
        if answer and generations.get(run) == generation:
            counts[item][answer] += 1
    return counts
