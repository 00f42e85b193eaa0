"""An Inspect log, `.eval` or `.json`, copied with edits such as Inspect's `edit_score` makes."""

import json
import math
import statistics
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from core.errors import RegradeError
from core.tables.archives import Archive

Json = dict[str, Any]
Slot = tuple[str, int]
"""A sample's id and epoch."""

_WORTH = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_METRICS: dict[str, Callable[[list[float]], float]] = {
    "accuracy": statistics.fmean,
    "mean": statistics.fmean,
    "std": statistics.stdev,
    "var": statistics.variance,
    "stderr": lambda values: statistics.stdev(values) / math.sqrt(len(values)),
}


def slot_of(sample: Json) -> Slot:
    return str(sample["id"]), sample["epoch"]


def worth(value: Any, member: str = "") -> float:
    """A score's value, or its `member`, as Inspect's metrics take it; NaN if there is none."""
    if isinstance(value, dict):
        value = value.get(member)
    try:
        return float(_WORTH.get(value, _WORTH.get(str(value).lower(), value)))
    except (TypeError, ValueError):
        return 0.0 if isinstance(value, str) else math.nan


class InspectLog:
    def __init__(self, path: Path) -> None:
        self.path, self.packed = path, zipfile.is_zipfile(path)
        try:
            if self.packed:
                with Archive(path) as archive:
                    self.header: Json = json.loads(archive.read("header.json"))
            else:
                self.header = json.loads(path.read_bytes())
            self.results: Json = self.header["results"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise RegradeError(
                f"{path} is not a finished Inspect log. Name the .eval or .json that was imported."
            ) from error

    def samples(self) -> Iterator[Json]:
        if not self.packed:
            yield from self.header.get("samples") or ()
            return
        with Archive(self.path) as archive:
            names = (name for name in archive.names if name.startswith("samples/"))
            yield from (json.loads(archive.read(name)) for name in names)

    def recompute(self, scorer: str, old: Mapping[Slot, Any], new: Mapping[Slot, Any]) -> list[str]:
        """Bring a scorer's metrics level with `new` values. Returns those that had to be removed.

        A metric is recomputed only if the same formula gives the log's figure from the `old` ones.
        """
        removed = []
        for score in self.results.get("scores", ()):
            if score["scorer"] != scorer:
                continue
            before, after = (_by_sample(values, score["name"]) for values in (old, new))
            plain = (score.get("reducer") or "mean") == "mean" and self._averages_epochs
            for name, metric in list(score["metrics"].items()):
                known = plain and not any((metric.get("params") or {}).values())
                if known and math.isclose(_metric(name, before), metric["value"], abs_tol=1e-9):
                    metric["value"] = _metric(name, after)
                else:
                    removed.append(name)
                    del score["metrics"][name]
            if score.get("scored_samples") is not None:
                score["scored_samples"] -= (left := len(before) - len(after))
                score["unscored_samples"] = (score.get("unscored_samples") or 0) + left
        return list(dict.fromkeys(removed))

    def write(
        self, file: BinaryIO, scorer: str, edits: Mapping[Slot, Json], values: Mapping[Slot, Any]
    ) -> None:
        """`values` are all the scorer's, after the edits."""

        def edited(samples: list[Json]) -> list[Json]:
            for sample in samples:
                if edit := edits.get(slot_of(sample)):
                    _apply(sample, scorer, edit)
            return samples

        if not self.packed:
            edited(self.header["samples"])
            if reductions := self.header.get("reductions"):
                self.header["reductions"] = self._reduced(reductions, scorer, edits, values)
            file.write(json.dumps(self.header, indent=2).encode())
            return
        with Archive(self.path) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in source.names:
                content: bytes | str = source.read(name)
                if name == "header.json":
                    content = json.dumps(self.header)
                elif name == "reductions.json":
                    content = json.dumps(self._reduced(json.loads(content), scorer, edits, values))
                elif name.startswith("samples/"):
                    content = json.dumps(edited([json.loads(content)])[0])
                elif name.startswith(("summaries", "_journal/summaries/")):
                    content = json.dumps(edited(json.loads(content)))
                copy.writestr(name, content)

    @property
    def _averages_epochs(self) -> bool:
        return "mean" in (self.header["eval"].get("config", {}).get("epochs_reducer") or ["mean"])

    def _reduced(
        self,
        reductions: list[Json],
        scorer: str,
        edits: Mapping[Slot, Json],
        values: Mapping[Slot, Any],
    ) -> list[Json]:
        """With the edited samples' means over epochs renewed, and any other reduction left out."""
        kept, edited = [], {sample_id for sample_id, _ in edits}
        for reduction in reductions:
            if reduction["scorer"] == scorer:
                if (reduction.get("reducer") or "mean") != "mean" or not self._averages_epochs:
                    continue
                for one in reduction["samples"]:
                    if (sample_id := str(one["sample_id"])) in edited:
                        own = {slot: values[slot] for slot in values if slot[0] == sample_id}
                        one["value"] = _mean_like(one["value"], own)
            kept.append(reduction)
        return kept


def _apply(sample: Json, scorer: str, edit: Json) -> None:
    score = (sample.get("scores") or {}).get(scorer)
    if score is None:
        return
    if not score.get("history"):
        kept = ("value", "answer", "explanation", "reason")
        original = {name: score.get(name) for name in kept}
        score["history"] = [original | {"metadata": score.get("metadata") or {}}]
    score["history"].append(edit)
    score |= {name: value for name, value in edit.items() if value != "UNCHANGED"}
    del score["provenance"]
    if "events" in sample:
        moment = edit["provenance"]["timestamp"]
        event = {"uuid": uuid.uuid4().hex, "timestamp": moment, "working_start": 0.0}
        sample["events"].append(event | {"event": "score_edit", "score_name": scorer, "edit": edit})


def _by_sample(values: Mapping[Slot, Any], member: str) -> list[float]:
    """Each scored sample's mean over its epochs."""
    epochs = defaultdict(list)
    for (sample_id, _), value in values.items():
        if not math.isnan(number := worth(value, member)):
            epochs[sample_id].append(number)
    return [statistics.fmean(numbers) for numbers in epochs.values()]


def _mean_like(old: Any, values: Mapping[Slot, Any]) -> Any:
    members = list(old) if isinstance(old, dict) else [""]
    means = {member: next(iter(_by_sample(values, member)), math.nan) for member in members}
    if all(map(math.isnan, means.values())):
        return math.nan
    return means if isinstance(old, dict) else means[""]


def _metric(name: str, values: list[float]) -> float:
    if name not in _METRICS or not values:
        return math.nan
    return _METRICS[name](values) if values[1:] or name in ("accuracy", "mean") else 0.0
