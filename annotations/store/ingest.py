"""Turns journal lines into rows. The result depends on neither their order nor repetition."""

import json
from collections import defaultdict
from dataclasses import dataclass

import duckdb

_KIND_STARTS = len(b'{"kind":"')


@dataclass(frozen=True)
class _Target:
    """How one kind of record is stored; `r` is its typed fields in the SQL below."""

    table: str
    key: str
    fields: dict[str, object]
    columns: dict[str, str]
    rank: str = "tick"
    """Of two versions with one key, the one that ranks higher is kept."""

    @property
    def sql(self) -> str:
        columns = self.columns | {"body": "body", "tick": "tick", "batch": "$batch"}
        old, new = (
            ", ".join(f"{table}.{part}" for part in self.rank.split(", "))
            for table in (self.table, "excluded")
        )
        changed = [name for name in columns if name not in self.key.split(", ")]
        return f"""
            INSERT INTO {self.table} BY NAME
            WITH lines AS (SELECT unnest(string_split($lines, chr(10))) AS line),
            split AS (
                SELECT json_extract_string(line, ['uid', 'tick', 'record']) AS parts
                FROM lines WHERE json_valid(line)),
            typed AS (
                SELECT parts[1] AS uid, parts[2]::BIGINT AS tick, parts[3] AS body,
                    json_transform(parts[3], '{json.dumps(self.fields)}') AS r FROM split),
            found AS (
                SELECT {", ".join(f"{value} AS {name}" for name, value in columns.items())}
                FROM typed)
            SELECT * FROM (
                SELECT DISTINCT ON ({self.key}) * FROM found
                ORDER BY {self.key}, ({self.rank}) DESC)
            ORDER BY tick
            ON CONFLICT ({self.key}) DO UPDATE
            SET {", ".join(f"{name} = excluded.{name}" for name in changed)}
            WHERE ({new}) > ({old})"""


def _plain(*names: str) -> dict[str, str]:
    return {name: f"r.{name}" for name in names}


def _or_zero(*names: str) -> dict[str, str]:
    return {name: f"coalesce(r.{name}, 0)" for name in names}


_TARGETS = {
    b"item": _Target(
        "item_records",
        "uid",
        dict.fromkeys(("id", "question", "kind", "cluster"), "VARCHAR")
        | {"tags": {"group": "VARCHAR"}, "media": ["JSON"], "evidence": ["JSON"]}
        | {"select_all": "BOOLEAN"},
        _plain("id", "question", "kind", "cluster", "select_all")
        | {
            "uid": "uid",
            '"group"': 'r.tags."group"',
            "attachments": "coalesce(len(r.media), 0) + coalesce(sign(len(r.evidence)), 0)",
        },
        # Results that lack an item's pictures or evidence don't take them from other runs.
        rank="attachments, tick",
    ),
    b"run": _Target(
        "run_records",
        "name",
        {"name": "VARCHAR", "generation": "INTEGER"},
        _plain("name") | _or_zero("generation"),
    ),
    b"attempt": _Target(
        "attempt_records",
        "slot",
        dict.fromkeys(("run", "item", "answer", "outcome", "scorer"), "VARCHAR")
        | dict.fromkeys(("repeat", "generation", "prompt_tokens", "completion_tokens"), "BIGINT")
        | {"keys": ["VARCHAR"], "flagged": "BOOLEAN"}
        | dict.fromkeys(("latency", "cost", "credit"), "DOUBLE"),
        _plain("run", "item", "answer", "outcome", "scorer", "credit")
        | _or_zero("repeat", "generation", "latency", "prompt_tokens", "completion_tokens", "cost")
        | {
            "slot": "md5_number(concat_ws(' ', r.item, coalesce(r.repeat, 0), r.run))",
            "uid": "uid",
            "keys": "coalesce(r.keys, [])",
            "flagged": "coalesce(r.flagged, false)",
        },
    ),
    b"trial": _Target(
        "trial_records",
        "parent, kind, model",
        dict.fromkeys(("parent", "kind", "model"), "VARCHAR"),
        _plain("parent", "kind", "model"),
    ),
    b"note": _Target(
        "note_records",
        "topic, name",
        {"topic": "VARCHAR", "name": "VARCHAR"},
        _plain("topic", "name"),
    ),
}

# A label is written once, so this statement, which every key press waits for, can be simple.
_LABELS = """
    INSERT OR IGNORE INTO label_records
    SELECT line->>'$.record.uuid', line->>'$.record.time', line->>'record', line->>'tick', $batch
    FROM (SELECT unnest(string_split($lines, chr(10))) AS line) WHERE json_valid(line)"""

_STATEMENTS = {kind: target.sql for kind, target in _TARGETS.items()} | {b"label": _LABELS}
KINDS = tuple(kind.decode() for kind in _STATEMENTS)


def ingest(connection: duckdb.DuckDBPyConnection, chunk: bytes, batch: int) -> set[str]:
    """Store whole journal lines, passing over damaged ones. Returns the kinds of record met."""
    by_kind: dict[bytes, list[bytes]] = defaultdict(list)
    for line in chunk.split(b"\n"):
        by_kind[line[_KIND_STARTS : line.find(b'"', _KIND_STARTS)]].append(line)
    kinds = by_kind.keys() & _STATEMENTS.keys()
    for kind in kinds:
        lines = b"\n".join(by_kind[kind]).decode(errors="replace")
        connection.execute(_STATEMENTS[kind], {"lines": lines, "batch": batch})
    return {kind.decode() for kind in kinds}
