"""The geometry problems of a workspace, the sketches that people save, and their runs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from annotations.experiments.running import run_workflow
from annotations.store.lookups import item_fields, runs_on
from annotations.store.workspace import Workspace
from annotations.study.board import CORRECT, attempted
from annotations.study.snapshot import Snapshot
from core.errors import RegradeError
from core.geosketch.items import MENDED, MENDED_LIST, Mended, saved_sketches
from core.models.base import Model
from core.models.settings import ModelSettings
from core.records import Attempt, Item, Run, fingerprint

_DATASET = f"sketch{MENDED_LIST}"


def geometry_problems(workspace: Workspace) -> dict[str, tuple[str, str]]:
    """By uid, the id and the question of each item that has a graph."""
    found = item_fields(workspace, ("$.id", "$.question"), having="$.context.graph.schema_version")
    return {uid: (id or "", question or "") for uid, (id, question) in found.items()}


def mended_sketches(workspace: Workspace) -> dict[str, Mended]:
    return saved_sketches(workspace.notes)


def runs_of(workspace: Workspace, uid: str) -> list[Run]:
    """The geometry runs that attempted an item, the latest first."""
    runs = {run.name: run for run in workspace.runs() if run.details.get("track") == "geometry"}
    return [runs[name] for name in reversed(runs_on(workspace, [uid])) if name in runs]


def is_from_a_dataset(workspace: Workspace, uid: str) -> bool:
    return any(run.source != _DATASET for run in runs_of(workspace, uid))


def save_mended(workspace: Workspace, mended: Mended, *, replaces: Mended | None = None) -> None:
    """An upload whose question was changed is another item, and `replaces` the earlier one."""
    notes = [MENDED.note(mended.item.uid, mended, mended.author)]
    if replaces and replaces.item.uid != mended.item.uid:
        retired = replaces.model_copy(update={"replaced": True})
        notes.append(MENDED.note(replaces.item.uid, retired, mended.author))
    workspace.write(notes)


def answer_to_mend(study: Snapshot, item: Item) -> str | None:
    """The uid of the latest answer under the item's keys: a failure, if there is one."""
    answers = [
        (board.corrected[row] == CORRECT, board.uid[row])
        for board in (study.board(run.name) for run in runs_of(study.workspace, item.uid))
        for row in board.rows.get(item.uid, ())
        if attempted(board.raw[row]) and board.source_keys(row) == item.accepted
    ]
    return min(answers, key=lambda answer: answer[0])[1] if answers else None


def run_sketch(
    workspace: Workspace, mended: Mended, model: str | Model, base_url: str | None = None
) -> Attempt:
    """The first answer to an upload, as a run of its own. Its later mends are trials of that."""
    spec = model if isinstance(model, str) else model.spec
    version = fingerprint(mended.model_dump(mode="json"), spec, base_url)[:6]
    name = f"sketch-{''.join(c for c in mended.item.id[:40] if c.isalnum() or c in '-_')}-{version}"
    with TemporaryDirectory() as folder:
        dataset = Path(folder, _DATASET)
        dataset.write_text(mended.item.uid, encoding="utf-8")
        progress = run_workflow(
            workspace,
            "verified-scratchpad",
            model=model,
            dataset=dataset,
            name=name,
            settings={"proposer": "mended", "preparation_calls": 0},
            model_settings=ModelSettings(base_url=base_url),
        )
    if not (attempts := workspace.attempts(name)):
        raise RegradeError(f"The run stopped before its answer ({progress.message}). Try again.")
    if error := next((call.error for call in attempts[0].calls if call.error), None):
        raise RegradeError(f"The model gave no answer. {error}")
    return attempts[0]
