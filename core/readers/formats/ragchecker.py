"""RAGChecker's results. Its overall score is the F1 of the response's and the key's claims."""

from core.readers.formats.plain import table_format
from core.readers.source import Layout

FORMAT = table_format(
    "RAGChecker",
    lambda head: head.has("query_id", "query", "gt_answer", "retrieved_context"),
    Layout({"id": "query_id", "verdict": "metrics.f1"}),
)
