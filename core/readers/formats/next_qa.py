"""NExT-QA's table."""

from collections.abc import Iterator

from core.readers.formats.plain import table_format
from core.readers.source import Layout
from core.tables.rows import Row, as_id, as_text

_TYPES = {"C": "causal", "T": "temporal", "D": "descriptive"}


def _with_ids(rows: Iterator[Row]) -> Iterator[Row]:
    """`qid` starts again with each video, so the id is `VIDEO_QID`, as in its own scorer."""
    for row in rows:
        video = as_id(row.get("video_id", row.get("video")))
        kind = as_text(row.get("type"))
        plain = {"id": f"{video}_{as_id(row.get('qid'))}", "group": _TYPES.get(kind[:1], kind)}
        yield row.holding(plain | row)


FORMAT = table_format(
    "NExT-QA",
    lambda head: head.has("qid", "a0", "a1") and (head.has("video") or head.has("video_id")),
    Layout(rewrite=_with_ids),
)
