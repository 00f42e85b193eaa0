"""Kill a labelling process again and again, and count the acknowledged labels that are lost.

python -m benchmarks.crashes [--kills 200]
"""

import argparse
import multiprocessing
import random
import tempfile
import time
import uuid
from multiprocessing.connection import Connection
from pathlib import Path

from annotations.store.workspace import Workspace
from annotations.study.study import Study
from core.records import Item, Label

ITEM = Item(id="q", question="Is it?", kind="yes_no")


def _label_forever(folder: Path, acknowledge: Connection) -> None:
    while True:
        # Closing now and then puts checkpoints and reopening in the line of fire too.
        with Workspace(folder) as workspace:
            study = Study(workspace)
            for _ in range(4):
                name = str(uuid.uuid4())
                label = Label(
                    uuid=name, item=ITEM.uid, reviewer="r", cause="no_fault", time=time.time()
                )
                study.add_labels([label])
                acknowledge.send(name)


def crash(folder: Path, kills: int) -> tuple[int, int]:
    """The numbers of labels acknowledged and lost over `kills` SIGKILLs at random moments."""
    with Workspace(folder) as workspace:
        workspace.write([ITEM])
    context = multiprocessing.get_context("forkserver")
    moments = random.Random(0)
    acknowledged: set[str] = set()
    for _ in range(kills):
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_label_forever, args=(folder, sender))
        process.start()
        sender.close()
        acknowledged.add(receiver.recv())
        time.sleep(moments.uniform(0, 0.12))
        process.kill()
        process.join()
        try:
            while True:
                acknowledged.add(receiver.recv())
        except (EOFError, OSError):
            receiver.close()
    with Workspace(folder) as workspace:
        return len(acknowledged), len(acknowledged - {row.uuid for row in workspace.labels()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    kills = parser.parse_args().kills
    multiprocessing.set_forkserver_preload(["benchmarks.crashes", "pandas"])
    with tempfile.TemporaryDirectory() as scratch:
        acknowledged, lost = crash(Path(scratch), kills)
        rebuilt = len(list(Path(scratch).glob("*.damaged-*")))
    print(f"{kills} kills: {acknowledged} labels acknowledged, {lost} lost, {rebuilt} rebuilds")


if __name__ == "__main__":
    main()
