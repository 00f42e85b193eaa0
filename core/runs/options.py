"""All that a user can say about a run."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, InstanceOf, ValidationError

from core.errors import RegradeError
from core.models.caller import Limits
from core.models.settings import ModelSettings
from core.readers.source import ReadOptions
from core.runs.protocol import Acceptance, Split
from core.scoring.rescoring import Scoring


class RunOptions(BaseModel, frozen=True, extra="forbid"):
    workflow: str
    """A built-in workflow's name, or the path of a YAML file."""
    dataset: Path
    reading: InstanceOf[ReadOptions] = ReadOptions()
    """How to read the dataset, if it is a table."""
    model: str
    name: str | None = None
    arms: tuple[str, ...] = ()
    settings: dict[str, Any] = Field(default_factory=dict)
    """Laid over the workflow's and its arms' settings."""
    model_settings: ModelSettings = ModelSettings()
    scoring: Scoring = Scoring()
    limit: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=1, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    concurrency: int | None = Field(default=None, ge=1)
    max_calls: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, gt=0)
    split: Split | None = None
    acceptance: dict[str, float] = Field(default_factory=dict)
    """Laid over the workflow's acceptance rule."""
    force: bool = False
    """Use a spent confirm split again."""
    ray_workers: int | None = Field(default=None, ge=0)
    """None runs in this process; 0 lets the cluster's size decide."""
    root: Path | None = None
    """For an upload: the folder that no path in the dataset may leave."""

    @property
    def limits(self) -> Limits:
        return Limits(self.concurrency, self.max_calls, self.max_cost)

    def experiment(self) -> str:
        """The given name, else one that the same command will arrive at again, and so resume."""
        if self.name is not None:
            if not self.name.strip("/ ") or not self.name.isprintable():
                raise RegradeError(f"{self.name!r} cannot name a run. Use some visible text.")
            return self.name.strip("/ ")
        model = self.model.partition(":")[2].rstrip("/").rpartition("/")[2]
        parts = [self.dataset.resolve().stem, Path(self.workflow).stem, model]
        if self.split:
            parts.append(self.split.part)
        return re.sub(r"[^\w.]+", "-", "-".join(parts)).strip("-").lower()


def parse_options(**values: Any) -> RunOptions:
    """A bad value is refused by its flag's name, and is not quoted, since it may be a key."""
    try:
        options = RunOptions(**values)
        Acceptance(**options.acceptance)
    except ValidationError as error:
        fault = error.errors()[0]
        field = str(fault["loc"][-1])
        flag = "split" if field == "part" else field.replace("_", "-")
        raise RegradeError(f"--{flag}: {fault['msg']}. See `regrade run --help`.") from None
    return options
