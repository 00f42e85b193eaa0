"""The README of a released dataset: the Hub's metadata, what changed and why."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import yaml

from annotations.scores.overview import Overview

MOST_LISTED = 300


def dataset_card(
    review: Overview,
    version: str,
    licence: str,
    rows: int,
    changes: Sequence[dict[str, Any]],
    files: tuple[str, str],
    all_keys: str,
) -> str:
    """`files` are the data's and the changes'; `all_keys` is the column of several keys, if any."""
    config = {"config_name": "default", "data_files": [{"split": "test", "path": files[0]}]}
    metadata = {
        "pretty_name": f"{review.name}, version {version}",
        "version": version,
        **({"license": licence} if licence else {}),
        "tags": ["benchmark", "regrade"],
        "configs": [config],
    }
    actions = Counter(change["action"] for change in changes)
    rest = review.questions - review.reviewed
    limits = [
        f"{rest:,} questions were not reviewed, and may still be faulty." * bool(rest),
        f"Reviewers disagree about {review.disputed:,}; those are unchanged."
        * bool(review.disputed),
        f"Where several answers are right, `{all_keys}` has them all." * bool(all_keys),
        "Only keys were corrected. A worked solution in another column may give the old answer.",
        "Scores on this version can't be compared with scores on the earlier one.",
        "The questions keep the licence and the credit of the original dataset.",
    ]
    listed = [
        f"| {_text(one['id'])} | {_change(one)} | {_reason(one)} |" for one in changes[:MOST_LISTED]
    ]
    first = f" The first {MOST_LISTED} follow." if len(changes) > MOST_LISTED else ""
    lines = [
        f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---",
        f"# {_text(review.name)}, version {_text(version)}",
        f"{rows:,} questions, corrected with Regrade. Of the original {review.questions:,}, "
        f"{review.reviewed:,} were reviewed, {actions['drop']:,} were dropped and "
        f"{actions['rekey']:,} have a corrected key.",
        "## Limits",
        "\n".join(f"- {limit}" for limit in limits if limit),
        "## Changes",
        f"`{files[1]}` has every change, with its question, reason and reviewers. `regrade errata "
        f"apply {files[1]}` corrects results on the earlier version.{first}",
        "\n".join(["| id | change | reason |", "|---|---|---|", *listed]),
    ]
    return "\n\n".join(lines) + "\n"


def _change(change: dict[str, Any]) -> str:
    if change["action"] == "drop":
        return "dropped"
    return f"key {_text(change['dataset_key']) or 'none'} → {_text(change['key'])}"


def _reason(change: dict[str, Any]) -> str:
    given = filter(None, (change["tags"].replace("|", ", "), change["note"]))
    return _text(": ".join(given)) or "question defect"


def _text(text: str) -> str:
    """On one line, and with nothing that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))
