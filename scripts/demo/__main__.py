"""Draw the demo's material, run real models on it, and write the results to `data/demo`."""

import argparse
import importlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from annotations.store.workspace import Workspace
from annotations.study.demo import DEMO
from annotations.study.study import SETTINGS
from core.records import Record

TRACKS = ("spatial", "geometry", "video")
FIRST_QUEUE = "video-parcel"


def current_records(workspace: Workspace) -> Iterator[Record]:
    """The latest version of each record. The demo ships without labels."""
    yield from workspace.all_notes()
    yield from workspace.items().values()
    for run in workspace.runs():
        yield run
        yield from workspace.attempts(run.name)


def pack(sources: list[Path], target: Path) -> None:
    """Merge workspaces into one journal file, with only the media that it mentions."""
    records: list[Record] = [SETTINGS.note("first_queue", FIRST_QUEUE)]
    for source in sources:
        with Workspace(source) as workspace:
            records += current_records(workspace)
    shutil.rmtree(target, ignore_errors=True)
    with Workspace(target) as demo:
        demo.write_whole(records)
    (target / "regrade.duckdb").unlink()
    text = json.dumps([record.model_dump(mode="json") for record in records])
    mentioned = set(re.findall(r"[0-9a-f]{64}", text))
    (target / "media").mkdir()
    for path in (path for source in sources for path in (source / "media").iterdir()):
        if path.stem in mentioned:
            shutil.copyfile(path, target / "media" / path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep", type=Path, help="Keep a workspace for each track here, and reuse any that exists."
    )
    with tempfile.TemporaryDirectory() as scratch:
        folders = [(parser.parse_args().keep or Path(scratch)) / track for track in TRACKS]
        for folder in folders:
            with Workspace(folder) as workspace:
                if not workspace.runs():
                    maker = importlib.import_module(f"scripts.demo.{folder.name}")
                    maker.make(workspace, Path(scratch) / "material")
        pack(folders, DEMO)
    size = sum(path.stat().st_size for path in DEMO.rglob("*") if path.is_file())
    print(f"The demo is {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
