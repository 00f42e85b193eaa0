"""Which of the cases that a page holds have changed since it got them."""

from collections.abc import Sequence

from annotations.store.workspace import Workspace

_REWRITTEN = """
WITH held AS (SELECT unnest(string_split($1, ',')) AS uid),
rewritten AS (SELECT uid FROM item_records WHERE batch > $2)
SELECT uid FROM rewritten SEMI JOIN held USING (uid)
UNION ALL
SELECT uid FROM attempt_records SEMI JOIN held USING (uid)
WHERE item IN (SELECT uid FROM rewritten)"""


def rewritten_since(workspace: Workspace, subjects: Sequence[str], version: int) -> list[str]:
    """The subjects whose items have been written again since `Workspace.version("item")`."""
    return [uid for (uid,) in workspace.query(_REWRITTEN, ",".join(subjects), version)]
