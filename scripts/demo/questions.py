"""The demo's generated questions, on the cartoon of its video part, by the default models."""

from pathlib import Path

from annotations.store.workspace import Workspace
from core.models.caller import Models
from tracks.video.generation import Generation, generate
from tracks.video.work import Work


def make(workspace: Workspace, scratch: Path) -> None:
    with Work(Models(workspace.media, workspace.cache_dir), print) as work:
        generate(workspace, Generation(count=6), work)
