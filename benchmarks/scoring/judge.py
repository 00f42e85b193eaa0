"""A judge against people's verdicts on NQ301, beside GPT-4, BEM and the scorer without a model.

Only the odd-numbered questions are used: the NLI judge's threshold was chosen on even ones.
"""

import argparse
from pathlib import Path

from annotations.experiments.rescoring import rescore
from annotations.study.study import Study
from benchmarks import DATASETS
from benchmarks.scoring.answers import RUN, agreement, imported, nq301
from core.models.caller import Models
from core.scoring.rescoring import Scoring


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--judge", default="nli:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
    parser.add_argument("--limit", type=int, default=400)
    parser.add_argument("--cache", type=Path, help="Keep the judge's replies in this folder.")
    arguments = parser.parse_args()
    people = nq301(arguments.datasets)
    answers = [one for one in people if int(one.id.partition("/")[0]) % 2][: arguments.limit]
    print(f"{len(answers)} answers; agreement with people:")
    for grader in ("gpt-4", "BEM"):
        theirs = {one.id: one.correct for one in nq301(arguments.datasets, grader)}
        same = [theirs[one.id] == one.correct for one in answers if one.id in theirs]
        print(f"{sum(same) / len(same):.1%} {grader}, on {len(same)}")
    with imported(answers) as workspace:
        print(f"{agreement(answers, workspace.attempts(RUN)):.1%} no model", flush=True)
        models = Models(workspace.media, arguments.cache or workspace.cache_dir)
        rescore(Study(workspace), RUN, Scoring(judge=arguments.judge), models)
        items = workspace.run_items(RUN)
        judged = {items[attempt.item].id: attempt for attempt in workspace.attempts(RUN)}
        attempts = [judged[one.id.strip()] for one in answers]
        print(f"{agreement(answers, attempts):.1%} {arguments.judge}")


if __name__ == "__main__":
    main()
