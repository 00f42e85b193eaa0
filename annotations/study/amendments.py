"""Keys that change without a verdict, as when a reviewer redraws the box that they rest on."""

from annotations.store.workspace import Workspace
from core.topics import Topic

AMENDED_KEYS = Topic[tuple[str, ...] | None]("amended_keys", tuple[str, ...] | None)
"""By item uid. With no keys the item leaves the scores; None withdraws the amendment."""

_REWRITTEN = """
SELECT i.uid FROM note_records n JOIN item_records i ON i.uid = n.name
WHERE n.topic = ? AND i.tick > n.tick"""


def amended_keys(workspace: Workspace) -> dict[str, tuple[str, ...]]:
    """An item that has been written again since, as by a run with other boxes, gives its own."""
    found = {uid: keys for uid, keys in workspace.notes(AMENDED_KEYS).items() if keys is not None}
    rows = workspace.query(_REWRITTEN, AMENDED_KEYS.name) if found else []
    rewritten = workspace.items([uid for (uid,) in rows if uid in found])
    return found | {uid: item.accepted for uid, item in rewritten.items()}
