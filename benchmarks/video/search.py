"""How often search's first hit lies in the evidence span that people marked in NExT-GQA.

The query is the question's stem alone, and the hit is one second of the video. The search's
settings were chosen on every other video in order of id; the rest are held out.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks import DATASETS
from core.media import MediaStore
from core.stats import wilson
from core.tables.containers import read_rows
from core.video.agents.search import Searcher
from core.video.embedding import Embedder
from core.video.trees.tree import Node
from core.video.trees.tree_files import read_tree


def first_hits(fused: Searcher, lexical: Searcher, stem: str) -> Iterator[tuple[str, list[Node]]]:
    """Each method's first hit. For chance, every second, to be averaged."""
    frames = np.flatnonzero([node.level == 3 for node in fused.nodes])
    yield "chance", [fused.nodes[at] for at in frames]
    yield "BM25", [fused.nodes[frames[fused.by_words(stem, frames).argmax()]]]
    yield "MiniLM", [fused.nodes[frames[fused.by_meaning(stem, frames).argmax()]]]
    yield "Regrade, no embedder", [lexical.search(stem, 1, level=3)[0].node]
    yield "Regrade", [fused.search(stem, 1, level=3)[0].node]


def measure(datasets: Path, cache: Path) -> dict[tuple[str, str, str], list[float]]:
    """Hits by rule, method and part."""
    marked = json.loads((datasets / "nextgqa/gsub_val.json").read_bytes())
    rows = list(read_rows(datasets / "nextgqa/val.csv"))
    hits = defaultdict(list)
    for at, video in enumerate(sorted(marked)):
        tree = read_tree(datasets / f"nextqa_captions/{video}_cap.json", MediaStore(cache))
        searchers = Searcher(tree, Embedder(cache)), Searcher(tree)
        for row in (row for row in rows if row["video_id"] == video):
            spans = marked[video]["location"][row["qid"]]
            for method, nodes in first_hits(*searchers, row["question"]):
                rules = {
                    "overlaps": [any(n.overlaps((a, b)) for a, b in spans) for n in nodes],
                    "starts in": [any(a <= n.start <= b for a, b in spans) for n in nodes],
                }
                for rule, found in rules.items():
                    for part in ("held out" if at % 2 else "tuned on", "all"):
                        hits[rule, method, part].append(float(np.mean(found)))
    return hits


def share(hits: list[float]) -> str:
    low, high = wilson(round(sum(hits)), len(hits))
    return f"{np.mean(hits):.1%} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--cache", type=Path, help="keep the embeddings here between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        hits = measure(arguments.datasets, arguments.cache or Path(scratch))
    parts = ("tuned on", "held out", "all")
    header = [f"{part} ({len(hits['overlaps', 'Regrade', part])})" for part in parts]
    for rule in ("overlaps", "starts in"):
        methods = dict.fromkeys(method for _, method, _ in hits)
        rows = [[m, *(share(hits[rule, m, part]) for part in parts)] for m in methods]
        print(tabulate(rows, [f"the second {rule} the span", *header]), end="\n\n")


if __name__ == "__main__":
    main()
