"""The geometry problems of a workspace, the constructions that people mend, and their reruns."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from annotations.experiments.running import run_workflow
from annotations.store.lookups import item_fields, runs_on
from annotations.store.workspace import Workspace
from core.errors import RegradeError
from core.files import whole_file
from core.geosketch.items import MENDED, MENDED_LIST, Mended
from core.models.base import Model
from core.models.settings import ModelSettings
from core.records import Attempt, Run, fingerprint

_KEPT_SETTINGS = ("preparation_calls", "analysis_tokens", "answer_tokens", "closed", "temperature")


def geometry_problems(workspace: Workspace) -> list[tuple[str, str, str]]:
    """The uid, id and question of each item that has a graph."""
    found = item_fields(workspace, ("$.id", "$.question"), having="$.context.graph.schema_version")
    return [(uid, id or "", question or "") for uid, (id, question) in found.items()]


def mended_sketches(workspace: Workspace) -> dict[str, Mended]:
    return dict(workspace.notes(MENDED))


def last_run(workspace: Workspace, uid: str) -> Run | None:
    """The latest geometry run that attempted an item."""
    runs = {run.name: run for run in workspace.runs() if run.details.get("track") == "geometry"}
    return next((runs[name] for name in reversed(runs_on(workspace, [uid])) if name in runs), None)


def save_mended(home: Workspace, mended: Mended, shown: Workspace) -> None:
    """Keep it in `home`, with the pictures, which may belong to the demo that is `shown`."""
    for media in mended.item.media:
        if not (target := home.media.path(media)).exists():
            with shown.media.path(media).open("rb") as source, whole_file(target) as file:
                shutil.copyfileobj(source, file)
    home.write([MENDED.note(mended.item.uid, mended, mended.author)])


def run_again(
    home: Workspace,
    mended: Mended,
    model: str | Model,
    *,
    like: Run | None = None,
    base_url: str | None = None,
) -> Attempt:
    """Answer from a saved sketch, with the call budget of the run `like`, as a run of its own."""
    earlier = like.details.get("settings", {}) if like else {"preparation_calls": 0}
    settings: dict[str, Any] = {key: earlier[key] for key in _KEPT_SETTINGS if key in earlier}
    spec = model if isinstance(model, str) else model.spec
    version = fingerprint(mended.model_dump(mode="json"), spec, settings, base_url)[:6]
    name = f"mended-{''.join(c for c in mended.item.id[:40] if c.isalnum() or c in '-_')}-{version}"
    with TemporaryDirectory() as folder:
        dataset = Path(folder, f"sketch{MENDED_LIST}")
        dataset.write_text(mended.item.uid, encoding="utf-8")
        progress = run_workflow(
            home,
            "verified-scratchpad",
            model=model,
            dataset=dataset,
            name=name,
            settings=settings | {"proposer": "mended"},
            model_settings=ModelSettings(base_url=base_url),
        )
    if not (attempts := home.attempts(name)):
        raise RegradeError(f"The run stopped before its answer ({progress.message}). Try again.")
    return attempts[0]
