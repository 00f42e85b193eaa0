"""The ledger of confirm splits. It lists items, so no new seed or file name unspends them."""

from collections.abc import Collection, Sequence

from pydantic import BaseModel

from annotations.store.workspace import Workspace
from core.errors import RegradeError
from core.records import Note
from core.topics import Topic


class Spent(BaseModel, frozen=True):
    runs: list[str]
    items: list[str]


TOPIC = Topic[Spent]("confirm_ledger", Spent)


def spend(name: str, runs: Sequence[str], uids: Collection[str]) -> Note:
    """The entry that marks these items as spent by these runs."""
    return TOPIC.note(name, Spent(runs=list(runs), items=sorted(uids)))


def check_use(
    workspace: Workspace, runs: Sequence[str], uids: Collection[str], *, confirm: bool, force: bool
) -> list[str]:
    """Warnings for reports on these runs. Resuming is no second use; adding an arm is one.

    Raises:
        RegradeError: an unforced confirm run would use spent items.
    """
    warnings = []
    for spender, entry in workspace.notes(TOPIC).items():
        spent = len(set(entry.items).intersection(uids))
        if not spent or set(runs) <= set(entry.runs):
            continue
        if not confirm:
            warnings.append(
                f"{spent:,} of its items lie in the confirm split that {spender} spent."
            )
        elif force:
            warnings.append(
                f"Forced second use of a confirm split: {spender} had already spent {spent:,} "
                f"of its {len(uids):,} items, so this result confirms nothing."
            )
        else:
            raise RegradeError(
                f"This confirm split is spent: {spender!r} has used {spent:,} of its "
                f"{len(uids):,} items. Go on with --split dev, confirm on new items, or add "
                "--force, which marks the run in every report."
            )
    if confirm and not warnings:
        warnings += _seen_before(workspace, runs, uids)
    return warnings


def _seen_before(workspace: Workspace, runs: Sequence[str], uids: Collection[str]) -> list[str]:
    rows = workspace.query(
        "SELECT run, count(DISTINCT item) FROM live_attempts WHERE NOT list_contains(?, run) "
        "AND item IN (SELECT unnest(string_split(?, ','))) GROUP BY run ORDER BY 2 DESC, 1 LIMIT 1",
        list(runs),
        ",".join(uids),
    )
    return [
        f"{count:,} of its {len(uids):,} confirm items had been answered before, in {run}."
        for run, count in rows
    ]
