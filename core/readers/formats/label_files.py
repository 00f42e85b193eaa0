"""Labels and errata. They hold no results, and `core.readers.labels` reads them."""

from collections.abc import Iterator

from core.readers.source import Format, Head, Result, Source
from core.tables.columns import LABEL_NAMES, RESULT_NAMES, find_columns
from core.tables.rows import NotUnderstood


class HoldsLabels(NotUnderstood):
    """A file of labels or errata was given where results were expected."""


def _recognises(head: Head) -> bool:
    row, header = head.row, list(head.row)
    is_label_studio = isinstance(row.get("annotations"), list) and isinstance(row.get("data"), dict)
    if is_label_studio or head.has("action", "dataset_key"):
        return True
    if head.mapped or find_columns(header, RESULT_NAMES, {}).keys() & {"response", "messages"}:
        return False
    found = find_columns(header, LABEL_NAMES, {})
    return "cause" in found and bool(
        "cause" in map(str.lower, header) or found.keys() & {"reviewer", "key"}
    )


def _refuse(source: Source) -> Iterator[Result]:
    raise HoldsLabels(f"{source.path} holds labels. Use `regrade labels import`.")


FORMAT = Format("labels", _recognises, _refuse)
