"""What the readers of harness logs share: building an item, and choosing among the scores."""

from collections.abc import Mapping, Sequence
from typing import Any

from core.checks.gates import with_gates
from core.errors import RegradeError
from core.readers.attachments import Found
from core.readers.columns.names import Likeness, always_graded, likeness
from core.readers.columns.table import is_blank
from core.readers.grades import BLANK, Grade, Meanings, Scale, looks_like_a_verdict, scale_of
from core.readers.keys import key_fields
from core.readers.source import Source
from core.records import LETTERS, Item
from core.tables.cells import split_prompt
from core.tables.columns import join_columns


def harness_item(
    where: str,
    item_id: str,
    question: str,
    options: Sequence[str],
    keys: Sequence[str],
    *,
    found: Found = ((), ()),
    group: str = "",
    group_name: str = "",
    provenance: dict[str, Any] | None = None,
    video: str = "",
    select_all: bool = False,
) -> Item:
    """A gated item. Options that survive only in the prompt are taken out of it."""
    if not item_id:
        raise RegradeError(f"{where}: the sample has no id. Write the log again with the harness.")
    if not options and keys and all(len(key) == 1 and key.upper() in LETTERS for key in keys):
        question, options = split_prompt(question)
    if len(options) > len(LETTERS):
        # Too many to letter, as in an intent classifier: the answers are compared as text.
        options = ()
    media, findings = found
    item = Item(
        id=item_id,
        question=question.strip(),
        options=tuple(options),
        media=media,
        tags={"group": group} if group else {},
        group_name=group_name,
        cluster=video or (media[0].digest[:16] if media else None),
        context={"video_id": video} if video else {},
        findings=findings,
        provenance=provenance or {},
        **key_fields(question, keys, options, select_all=select_all),
    )
    return with_gates(item)


class Scores:
    """The verdict among a log's named scores. A name may be a path, such as `grader.correct`.

    It is the one that `--map verdict=` names, or else the first of the harness's `usual` ones, or
    else one with a verdict's name. Where `by_row`, rows may each have another.
    """

    def __init__(
        self,
        source: Source,
        rows: Sequence[Mapping[str, Any]],
        usual: Sequence[str],
        *,
        meanings: Meanings | None = None,
        by_row: bool = False,
    ) -> None:
        self._source, self._values = source, _by_name(rows)
        self._meanings = source.options.verdicts or meanings
        source.account.columns = list(self._values)
        scales = self._ranked(usual)
        self._scales = scales if by_row else scales[:1]
        self.name = scales[0].column if scales else ""
        self._credit = self._graded() if scales and not scales[0].graded else None
        used = dict.fromkeys(s.column for row in rows if (s := self._scale_in(row)))
        if used:
            source.account.mapping["verdict"] = join_columns(used)
        if self._credit:
            source.account.mapping["credit"] = self._credit.column
            used[self._credit.column] = None
        same = [self._values[name] for name in used]
        source.account.unused = [
            name
            for name, values in self._values.items()
            if name not in used
            and (meanings or looks_like_a_verdict(name, values))
            and not ("." in name and values in same)
        ]

    def grade(self, scores: Mapping[str, Any], where: str) -> Grade | None:
        """None if the log has no verdicts at all."""
        if (scale := self._scale_in(scores)) is None:
            return BLANK if self._scales else None
        grade = scale.grade(scores[scale.column], where)
        beside = self._credit and self._credit.read(scores.get(self._credit.column))
        return grade._replace(credit=beside.credit) if beside else grade

    def _scale_in(self, scores: Mapping[str, Any]) -> Scale | None:
        return next((scale for scale in self._scales if scale.column in scores), None)

    def _scale(self, name: str) -> Scale:
        return scale_of(name, self._values[name], self._meanings)

    def _reads(self, scale: Scale) -> bool:
        return scale.reads(self._values[scale.column])

    def _named(self, wanted: str) -> list[str]:
        """By its whole path or either end of it; of an object's members, a verdict first."""
        names = [n for n in self._values if f".{wanted}." in f".{n}."]
        return sorted(names, key=likeness)

    def _ranked(self, usual: Sequence[str]) -> list[Scale]:
        if (wanted := self._source.options.mapping.get("verdict")) is not None:
            names = [name for each in (wanted, *wanted.split(",")) for name in self._named(each)]
            if wanted and not names:
                raise RegradeError(
                    f"{self._source.path} has no score {wanted!r}. "
                    f"Use one of {', '.join(self._values) or 'none, with --map verdict='}.",
                    remedies=("map",),
                )
            return list(map(self._scale, names))
        names = [name for each in usual for name in self._values if f".{name}".endswith(f".{each}")]
        named = list(map(self._scale, names))
        likely = [self._scale(name) for name in self._values if likeness(name) <= Likeness.SCORE]
        # A usual score that can't be read is asked about, unless another will do.
        return list(filter(self._reads, named)) or named or list(filter(self._reads, likely))

    def _graded(self) -> Scale | None:
        wanted = self._source.options.mapping.get("credit")
        names = list(filter(always_graded, self._values)) if wanted is None else self._named(wanted)
        scales = (Scale(name, graded=True) for name in names)
        return next(filter(self._reads, scales), None)


def _by_name(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            if not is_blank(value):
                values.setdefault(name, []).append(value)
    return values


def amount_of(value: Any) -> float:
    """A count or a duration of a log; 0 if it is absent or absurd."""
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else 0
