"""Regrade and math-verify alone against the verdicts of GSM8K's and MATH's result files."""

import argparse
import time
from pathlib import Path

from math_verify import parse, verify

from benchmarks import DATASETS
from benchmarks.scoring.answers import Answer, gsm8k, math, scored

FILE_ERRORS = {("math", f"3/{sample}") for sample in range(8)} | {("math", "72/7")}
"""Right answers that the file marks wrong (model-labelled): 4:30 p.m., and 10000 for 10{,}000."""


def by_math_verify(one: Answer) -> bool:
    key = one.answer if "\n" in one.answer else f"${one.answer}$"
    return bool(verify(parse(key), parse(one.response)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    datasets = parser.parse_args().datasets
    for name, answers in (("gsm8k", gsm8k(datasets)), ("math", math(datasets))):
        start = time.perf_counter()
        ours = [attempt.outcome == "correct" for attempt in scored(answers)]
        middle = time.perf_counter()
        theirs = list(map(by_math_verify, answers))
        share = (middle - start) / (time.perf_counter() - middle)
        print(
            f"\n{name}, {len(answers):,} replies: importing takes {share:.2f} of math-verify's time"
        )
        truth = [one.correct or (name, one.id) in FILE_ERRORS for one in answers]
        for scorer, verdicts in (("Regrade", ours), ("math-verify", theirs)):
            rows = list(zip(answers, verdicts, truth, strict=True))
            differing = sum(right != one.correct for one, right, _ in rows)
            wrong = [one for one, right, true in rows if right != true]
            print(f"{scorer}: {differing} unlike the file; {len(wrong) / len(rows):.2%} wrong")
            for one in wrong:
                print(f"  {one.id}: key {one.answer[-24:]!r}, reply {one.response[-60:]!r}")


if __name__ == "__main__":
    main()
