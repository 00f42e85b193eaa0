"""Other people's answers with their verdicts, and what Regrade makes of them unaided."""

import csv
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from annotations.exchange.importing import import_results
from annotations.store.workspace import Workspace
from core.records import Attempt

RUN = "answers"
EVOUNA_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


class Answer(NamedTuple):
    id: str
    question: str
    answer: str
    """The key."""
    response: str
    correct: bool


@contextmanager
def imported(answers: Sequence[Answer], *, verdicts: bool = False) -> Iterator[Workspace]:
    """A workspace with the answers as the run `RUN`; by default their verdicts are hidden."""
    rows = [one._asdict() for one in answers]
    lines = (
        json.dumps({k: v for k, v in row.items() if verdicts or k != "correct"}) for row in rows
    )
    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch) / "study") as workspace:
        (path := Path(scratch) / f"{RUN}.jsonl").write_text("\n".join(lines), encoding="utf-8")
        import_results(workspace, path)
        yield workspace


def scored(answers: Sequence[Answer], *, verdicts: bool = False) -> list[Attempt]:
    with imported(answers, verdicts=verdicts) as workspace:
        return workspace.attempts(RUN)


def agreement(answers: Sequence[Answer], attempts: Sequence[Attempt]) -> float:
    pairs = zip(answers, attempts, strict=True)
    return sum(one.correct == (got.outcome == "correct") for one, got in pairs) / len(answers)


def gsm8k(datasets: Path) -> list[Answer]:
    lines = (datasets / "real_results/gsm8k/example_model_solutions.jsonl").read_bytes()
    return [
        Answer(
            f"{n}/{model}", row["question"], row["ground_truth"], one["solution"], one["is_correct"]
        )
        for n, row in enumerate(map(json.loads, lines.splitlines()))
        for model, one in row.items()
        if isinstance(one, dict)
    ]


def math(datasets: Path) -> list[Answer]:
    lines = (datasets / "real_results/math/math_cot_100.jsonl").read_bytes()
    return [
        Answer(f"{row['idx']}/{n}", row["question"], row["answer"], response, correct)
        for row in map(json.loads, lines.splitlines())
        for n, (response, correct) in enumerate(zip(row["response"], row["score"], strict=True))
    ]


def evouna(datasets: Path, system: str) -> list[Answer]:
    """The questions that people found proper. The rules were tuned on the even places."""
    rows = json.loads((datasets / "real_results/evouna/NQ.json").read_bytes())
    return [
        Answer(
            f"{n}/{system}",
            row["question"],
            row["golden_answer"],
            str(row[f"answer_{system}"] or ""),
            row[f"judge_{system}"] is True,
        )
        for n, row in enumerate(row for row in rows if not row["improper"])
    ]


def nq301(datasets: Path, grader: str = "human") -> list[Answer]:
    """With the verdicts of people, or of `gpt-4` or `BEM`. An id holds the answer."""

    def table(name: str) -> list[dict[str, str]]:
        path = datasets / f"real_results/nq301/NQ301_{name}.tsv"
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    keys = {row["Question"]: row["Gold answers"] for row in table("BEM")}
    numbers = {row["Question"]: row["id"] for row in table("human")}
    return [
        Answer(
            f"{numbers[row['Question']]}/{row['Model answer']}",
            row["Question"],
            keys[row["Question"]],
            row["Model answer"],
            row["Acceptable?"] == "Yes",
        )
        for row in table(grader)
    ]
