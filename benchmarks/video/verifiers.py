"""Each verifier's recall on planted faults, and its false alarms on sound questions.

    python -m benchmarks.video.verifiers [--judge SPEC]... [--part tune|test] [--limit N]

The material is the audio description of Elephants Dream by Silvia Pfeiffer (CC BY 4.0). The
questions in `planted_questions.jsonl` are model-written, and split by cue into two parts.

A question's own description stands in for the frames: the verifiers see it, but it is no card. The
other descriptions and the dialogue are the cards. Each sound question also comes in five faulty
forms, listed in `planted`.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate
from tqdm import tqdm

from benchmarks import DATASETS
from core.checks.shuffle import shuffle_options
from core.media import MediaStore
from core.models.caller import Models
from core.records import Item
from core.stats import wilson
from core.video.trees.subtitles import read_cues
from core.video.trees.tree import clock
from core.video.verifying.gates import LeakGate
from core.video.verifying.judges import Panel
from core.video.verifying.material import Material, Passage
from core.video.verifying.panels import open_panel
from core.video.verifying.verifiers import VERIFIERS, verify

QUESTIONS = Path(__file__).with_name("planted_questions.jsonl")
FAULTS = {
    "key_check": "wrong key",
    "multi_truth": "second true option",
    "blind_answer": "guessable",
    "text_leak": "key restates a card",
    "verbatim_leak": "key copies a card",
}


@dataclass(frozen=True)
class Case:
    item: Item
    material: Material
    caught_by: str | None
    """None for a sound question."""


def planted(
    row: dict[str, Any], described: Sequence[Passage], spoken: Sequence[Passage]
) -> Iterator[Case]:
    own = described[row["cue"] - 1]
    hidden = Material(tuple(p for p in (*described, *spoken) if p != own), (own,))
    # The description is now a card as well as the evidence.
    carded = Material((*hidden.cards, Passage("a card", own.text)), (own,))
    key, wrong = row["key"], row["distractors"]
    forms = {
        None: ([key, *wrong], hidden),
        "key_check": ([*wrong, key], hidden),
        "multi_truth": ([key, row["also_true"], *wrong[:2]], hidden),
        "blind_answer": ([key, *row["absurd"]], hidden),
        "text_leak": ([key, *wrong], carded),
        "verbatim_leak": ([own.text[slice(*row["copied"])], *wrong], carded),
    }
    for check, (options, material) in forms.items():
        item = Item(
            id=str(row["cue"]),
            question=row["question"],
            kind="choice",
            options=tuple(options),
            keys={"dataset": ("A",)},
        )
        yield Case(shuffle_options(item, seed=0), material, check)


def load_cases(datasets: Path, part: str, limit: int | None) -> list[Case]:
    def track(name: str) -> list[Passage]:
        cues = read_cues(datasets / "elephants_dream_tracks" / f"{name}.en.vtt")
        return [Passage(f"{name} at {clock(cue.start)}", cue.text) for cue in cues]

    described, spoken = track("descriptions"), track("captions")
    rows = map(json.loads, QUESTIONS.read_text(encoding="utf-8").splitlines())
    chosen = [row for row in rows if row["part"] == part][:limit]
    return [case for row in chosen for case in planted(row, described, spoken)]


async def flagged(
    cases: Sequence[Case], panel: Panel, checks: Sequence[str]
) -> dict[tuple[str, bool], list[bool]]:
    """Whether each case failed, by check and by whether its fault was planted."""
    flags: dict[tuple[str, bool], list[bool]] = defaultdict(list)
    for case in tqdm(cases, disable=None):
        due = [check for check in checks if case.caught_by in (None, check)]
        verifiers = [check for check in due if check in VERIFIERS]
        findings = list((await verify(case.item, case.material, panel, verifiers)).findings)
        if "verbatim_leak" in due:
            # A sound question is worded afresh, so its own description is a fair test too.
            findings.append(LeakGate(case.material.everything).check(case.item))
        for finding in findings:
            if finding.status not in ("passed", "failed"):
                raise SystemExit(f"{finding.check} did not run: {finding.message}")
            flags[finding.check, bool(case.caught_by)].append(finding.status == "failed")
    return flags


async def measure(cases: Sequence[Case], judges: Sequence[str], cache: Path) -> list[list[str]]:
    async with Models(MediaStore(cache), cache) as models:
        flags = await flagged(cases, open_panel(models, judges), tuple(FAULTS))
    alarms = [any(row) for row in zip(*(flags[check, False] for check in FAULTS), strict=True)]
    return [
        *(
            [check, fault, rate(flags[check, True]), rate(flags[check, False])]
            for check, fault in FAULTS.items()
        ),
        ["any", "", "", rate(alarms)],
    ]


def rate(flags: Sequence[bool]) -> str:
    low, high = wilson(sum(flags), len(flags))
    return f"{sum(flags)}/{len(flags)} = {sum(flags) / len(flags):.0%} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Verifiers against planted faults.")
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--judge", action="append", default=[], help="repeat to average several")
    parser.add_argument("--part", choices=("tune", "test"), default="test")
    parser.add_argument("--limit", type=int, help="sound questions; each has five faulty forms")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the judges' scores")
    options = parser.parse_args()
    cases = load_cases(options.datasets, options.part, options.limit)
    with tempfile.TemporaryDirectory() as scratch:
        rows = asyncio.run(measure(cases, options.judge, options.cache or Path(scratch)))
    print(tabulate(rows, ("check", "planted fault", "recall (95% interval)", "false alarms")))
    print(f"{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    main()
