"""A row of a plain table as an item."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from core.errors import RegradeError
from core.readers.attachments import Found, is_media_name
from core.readers.formats.layouts import Adapter, layout_of
from core.readers.keys import (
    KINDS,
    YES_NO,
    KeyBase,
    accepted_keys,
    as_letter,
    find_key_base,
    infer_kind,
    key_texts,
    position_of,
)
from core.readers.source import Source
from core.records import LETTERS, Finding, Item, Kind
from core.tables import limits
from core.tables.cells import options_in_cell, options_in_columns, split_prompt
from core.tables.columns import (
    OTHER_KEY_NAMES,
    RESULT_NAMES,
    check_mapping,
    find_columns,
    listing,
    simple_name,
    with_nested,
)
from core.tables.rows import NotUnderstood, Row, as_flag, as_id, as_text

SAMPLE_ROWS = 200
SLICES = ("duration", "domain", "subcategory", "l2category", "difficulty", "split")
_NO_QUESTION = Finding(check="empty_question", status="failed", message="The question is empty.")
_REMARK = re.compile(r"(?i)(?:(?:grand )?totals?|sum|average|mean|accuracy|合计|总计|平均):?|```")
_OF_THE_ATTEMPT = ("response", "verdict", "extracted", "error", "model", "repeat")


class ItemTable:
    """A file of questions, with the columns that its first rows show."""

    def __init__(self, source: Source, adapt: Adapter | None = None) -> None:
        self.source = source
        self._mapping = dict(source.options.mapping)
        first = next(source.rows_ahead(), None) or next(source.rows(), None)
        if first is None:
            raise NotUnderstood(f"{source.path} has no rows. Choose a file that has some.")
        self._adapt = adapt or layout_of(first)
        self.sample = list(islice(self._adapted(source.rows_ahead()), SAMPLE_ROWS))
        self.header = list(dict.fromkeys(name for row in self.sample for name in row))
        check_mapping(self._mapping, self.header, str(source.path))
        self._embedded: dict[str, Found] = {}
        self._settle_correct_column()
        self._find_columns()

    def rows(self) -> Iterator[Row]:
        """All rows. A column that first appears late, as it can in JSON, is taken up then."""
        for row in self._adapted(self.source.rows()):
            if not row.keys() <= self._seen:
                self.header += [name for name in row if name not in self._seen]
                if len(self.header) > limits.MAX_COLUMNS:
                    raise RegradeError(
                        f"{row.where}: over {limits.MAX_COLUMNS:,} fields. Remove unused ones."
                    )
                self._find_columns()
            yield row

    def rows_ahead(self) -> Iterator[Row]:
        if len(self.sample) < SAMPLE_ROWS:
            return iter(self.sample)
        return self._adapted(self.source.rows_ahead())

    def value(self, row: Row, field: str) -> Any:
        """The field's cell. Rows of one JSON file may spell its name differently."""
        for column in self._spellings.get(field, ()):
            if column in row:
                return row[column]
        return None

    def text(self, row: Row, field: str) -> str:
        for column in self._spellings.get(field, ()):
            if column in row:
                return (value if type(value := row[column]) is str else as_text(value)).strip()
        return ""

    def require(self, field: str, what: str) -> None:
        if field not in self.columns:
            next(islice(self.source.rows(), len(self.sample), None), None)
            raise NotUnderstood(
                f"{self.source.path}: no column holds {what}. {listing(self.header)} "
                f"Rename that column to `{field}`, or name it with --map {field}=COLUMN."
            )

    def extras(self, row: Row, taken: frozenset[str]) -> dict[str, Any]:
        """The fields that have no place of their own."""
        if row.keys() <= taken:
            return {}
        return {
            name: plain_value(value, row)
            for name, value in row.items()
            if name not in taken and value is not None and value != ""
        }

    def item(self, row: Row, number: int, provenance: dict[str, Any]) -> Item:
        """Not yet gated. `number` is its id if the file has none."""
        question, options, texts = self.content(row)
        if hint := self.text(row, "hint"):
            question = f"{hint}\n\n{question}"
        item_id = as_id(self.value(row, "id"))
        if not item_id and "id" in self.columns:
            raise RegradeError(
                f"{row.where}: the {self.columns['id'][0]!r} column is empty. "
                "Fill it in, or pass --map id= to number the rows instead."
            )
        subset = self.source.subset()
        tags = {}
        for name in self.slices:
            if text := as_text(row.get(name)).strip():
                tags[name] = text
        if group := self.text(row, "group") or subset:
            tags["group"] = group
        kind = self._kind(row) or infer_kind(texts, options)
        if options and texts and texts[0][0].isdigit():
            texts = [as_letter(text, self.key_base, options) for text in texts]
        fields: dict[str, Any] = {"provenance": provenance, "findings": ()}
        if self._has_media:
            fields |= self._media_fields(row, item_id)
        if not options and not fields.get("media") and self._is_remark(row, question, texts):
            raise RegradeError(
                f"{row.where}: the row holds no whole question. "
                "Complete it if it is cut off; delete it if it is a total or a remark."
            )
        if not question:
            fields["findings"] += (_NO_QUESTION,)
        return Item(
            id=item_id or (f"{subset}/{number}" if subset else str(number)),
            question=question,
            kind=kind,
            options=options,
            keys={"dataset": accepted_keys(texts, kind, options)} if texts else {},
            tags=tags,
            **fields,
        )

    def content(self, row: Row) -> tuple[str, tuple[str, ...], list[str]]:
        """The question, its options, and its keys as they were written."""
        question, columns = self.text(row, "question"), self.columns.get("options", ())
        if len(columns) > 1:
            options = options_in_columns([row.get(column) for column in columns])
        elif (found := options_in_cell(self.value(row, "options"))) is None:
            raise RegradeError(
                f"{row.where}: the options in {columns[0]!r} are not a list. "
                'Write them as ["left", "right"], or in columns A, B, ….'
            )
        else:
            options = found
        if len(options) > len(LETTERS):
            raise RegradeError(f"{row.where}: over {len(LETTERS)} options. Remove some.")
        texts = key_texts(self.value(row, "answer"), options)
        if not options and "\n" in question and texts and texts[0].upper() in LETTERS:
            question, options = split_prompt(question)
        return question, options, texts

    @cached_property
    def key_base(self) -> KeyBase:
        contents = (self.content(row) for row in self.rows_ahead())
        keyed = ((texts, options) for _, options, texts in contents)
        return self.source.options.key_base or find_key_base(keyed, str(self.source.path))

    @cached_property
    def keys_are_positions(self) -> bool:
        keyed = (self.content(row)[1:] for row in self.sample)
        numbered = any(
            options and keys and position_of(keys[0]) is not None for options, keys in keyed
        )
        return numbered and self.key_base != "text"

    @cached_property
    def epochs_from_one(self) -> bool:
        return all(as_id(self.value(row, "repeat")) != "0" for row in self.rows_ahead())

    @cached_property
    def _keys_are_truths(self) -> bool:
        """Keys of only 0 and 1 are numbers, unless the responses are yes and no."""
        words = (self.text(row, "response").lower().rstrip(".") for row in self.sample)
        return (
            sum(word in YES_NO for word in words) > len(self.sample) / 2
            and not any(self.content(row)[1] for row in self.sample)
            and all(as_id(self.value(row, "answer")) in ("0", "1") for row in self.rows_ahead())
        )

    def _adapted(self, rows: Iterator[Row]) -> Iterator[Row]:
        rows = self._adapt(rows)
        if any("." in column for column in self._mapping.values()):
            return (with_nested(row, self._mapping) for row in rows)
        return rows

    def _find_columns(self) -> None:
        self._seen = frozenset(self.header)
        self.columns = find_columns(self.header, RESULT_NAMES, self._mapping)
        self._spellings = {
            field: sorted(
                (name for name in self.header if simple_name(name) == simple_name(columns[0])),
                key=lambda name: name != columns[0],
            )
            for field, columns in self.columns.items()
        }
        used = self._columns_of(list(self.columns))
        self.slices = [n for n in self.header if simple_name(n) in SLICES and n not in used]
        self.used_columns = used.union(self.slices)
        self.item_columns = self.used_columns - self._columns_of(_OF_THE_ATTEMPT)
        named = self.columns.keys() & {"image", "video", "cluster"}
        self._has_media = bool(named or self.source.options.media_dir)
        self._check_one_key_column()

    def _columns_of(self, fields: Sequence[str]) -> frozenset[str]:
        both = (self.columns, self._spellings)
        return frozenset(name for field in fields for of in both for name in of.get(field, ()))

    def _settle_correct_column(self) -> None:
        """A column named `correct` holds a verdict in some files, and the key in others."""
        found = find_columns(self.header, RESULT_NAMES, self._mapping)
        if "verdict" in found and "verdict" not in self._mapping:
            column = found["verdict"][0]
            values = [row[column] for row in self.sample if as_text(row.get(column)).strip()]
            is_key = "answer" not in found and "response" not in found
            if simple_name(column) == "correct" and (is_key or None in map(as_flag, values)):
                self._mapping["verdict"] = ""
                if "answer" not in found:
                    self._mapping.setdefault("answer", column)

    def _check_one_key_column(self) -> None:
        if "answer" in self._mapping or not (key := self.columns.get("answer", ("",))[0]):
            return
        others = set(map(simple_name, OTHER_KEY_NAMES))
        for other in (n for n in self.header if simple_name(n) in others):
            pairs = [(row.get(key), row.get(other)) for row in self.sample]
            if other not in self.used_columns and any(_are_rivals(*pair) for pair in pairs):
                response = "" if "response" in self.columns else f" --map response={key}"
                raise RegradeError(
                    f"{self.source.path}: both {key!r} and {other!r} could hold the key, and they "
                    f"differ. Say which, as in --map answer={other}{response}."
                )

    def _kind(self, row: Row) -> Kind | None:
        if not (text := self.text(row, "kind")):
            return "yes_no" if self._keys_are_truths else None
        if kind := KINDS.get(simple_name(text)):
            return kind
        raise RegradeError(
            f"{row.where}: the kind {text[:40]!r} is unknown. Use choice, yes_no, number or text, "
            "or pass --map kind= to have it inferred."
        )

    def _media_fields(self, row: Row, item_id: str) -> dict[str, Any]:
        attachments = self.source.attachments
        cells = [row.get(column) for column in self.columns.get("image", ())]
        found = self._pictures(cells, item_id, row.where) if cells else ((), ())
        name = cells[0] if cells and isinstance(cells[0], str) and len(cells[0]) < 256 else ""
        cluster = name.strip().replace("\\", "/") if is_media_name(name.strip()) else None
        if cluster and (cluster.startswith("/") or ":" in cluster):
            cluster = "/".join(cluster.split("/")[-2:])
        cluster = cluster or (found[0][0].digest[:16] if found[0] else None)
        context = {}
        if video := as_id(self.value(row, "video")):
            if is_media_name(video):
                clip = attachments.carried(video, row.where, joined=True)
                video = video.replace("\\", "/").rpartition("/")[2].rpartition(".")[0]
            else:
                names = (video, as_id(row.get("videoID")))
                clip = next(filter(None, map(attachments.joined, names)), ()), ()
            found = (found[0] + clip[0], found[1] or clip[1])
            cluster = context["video_id"] = video
        return {
            "media": found[0] if found[0] or found[1] else attachments.joined(item_id),
            "findings": found[1],
            "cluster": as_id(self.value(row, "cluster")) or cluster,
            "context": context,
        }

    def _pictures(self, cells: list[Any], item_id: str, where: str) -> Found:
        """VLMEvalKit embeds a picture once, and later rows give that row's id instead."""
        if isinstance(cells[0], str | int) and (earlier := self._embedded.get(as_id(cells[0]))):
            return earlier
        found = self.source.attachments.carried(cells, where)
        if isinstance(cells[0], str) and len(cells[0]) > 64 and "." not in cells[0]:
            self._embedded[item_id or where] = found
        return found

    def _is_remark(self, row: Row, question: str, keys: list[str]) -> bool:
        is_bare = not keys and not self.text(row, "response")
        if not question:
            return is_bare or "options" in self.columns
        if is_bare and self.columns.keys() >= {"options", "answer", "response"}:
            return "error" not in self.columns
        return len(question) < 12 and _REMARK.fullmatch(question) is not None


def _are_rivals(key: Any, other: Any) -> bool:
    if isinstance(other, list | dict) and not isinstance(key, list):
        return False
    return as_text(other).strip().lower() not in ("", as_text(key).strip().lower())


def plain_value(value: Any, row: Row, depth: int = 0) -> Any:
    """A value that JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if depth > limits.MAX_NESTING:
        raise RegradeError(
            f"{row.where}: nested over {limits.MAX_NESTING} levels deep. Flatten that field."
        )
    if isinstance(value, dict):
        return {str(name): plain_value(inner, row, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain_value(member, row, depth + 1) for member in value]
    return f"{len(value):,} bytes" if isinstance(value, bytes) else str(value)
