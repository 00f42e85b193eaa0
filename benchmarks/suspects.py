"""How many of the top suspects on MMLU-Redux are items that its annotators flagged."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotations.exchange.importing import import_results
from annotations.queue.suspects import rank_suspects
from annotations.store.workspace import Workspace
from annotations.study.study import Study
from benchmarks import DATASETS
from core.readers.results import ImportOptions

TOP = 50


def with_ties_broken(
    scores: NDArray[np.float64], flagged: NDArray[np.bool_], ties: NDArray[np.float64]
) -> float:
    """The flagged items in the top, on average, when `ties` and then chance order equal scores."""
    random = np.random.default_rng(0)
    orders = (np.lexsort((random.random(len(scores)), -ties, -scores)) for _ in range(200))
    return float(np.mean([flagged[order[:TOP]].sum() for order in orders]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    predictions = parser.parse_args().datasets / "mmlu_redux" / "predictions"
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        import_results(workspace, predictions, ImportOptions(run="redux"))
        start = time.process_time()
        suspects = rank_suspects(Study(workspace).snapshot(), None)
        seconds = time.process_time() - start
        items = workspace.items()
    score_of = {suspect.item: suspect.score for suspect in suspects}
    subject_of = {uid: item.tags["group"] for uid, item in items.items()}
    is_flagged = {uid: item.provenance["error_type"] != "ok" for uid, item in items.items()}
    print(f"{len(items)} items, {sum(is_flagged.values())} flagged; ranked in {seconds:.2f} CPU s")
    print(f"Flagged among the top {TOP}:   Regrade  ties by chance  ties by subject")
    for title, left_out in (("all subjects", ""), ("without virology", "virology")):
        kept = [uid for uid in items if subject_of[uid] != left_out]
        scores = np.array([score_of.get(uid, 0.0) for uid in kept])
        flagged = np.array([is_flagged[uid] for uid in kept])
        subjects = np.unique([subject_of[uid] for uid in kept], return_inverse=True)[1]
        prior = (np.bincount(subjects, scores) / np.bincount(subjects))[subjects]
        ranked = [one.item for one in suspects if subject_of[one.item] != left_out]
        ours = sum(is_flagged[uid] for uid in ranked[:TOP])
        chance, by_subject = (with_ties_broken(scores, flagged, t) for t in (0 * prior, prior))
        print(f"  {title:<25} {ours:>7} {chance:>15.1f} {by_subject:>16.1f}")


if __name__ == "__main__":
    main()
