"""The settings of the spatial workflows."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator

from core.errors import RegradeError
from core.models.detector import DEFAULT_DETECTOR
from core.spatial.geometry import Thresholds
from core.spatial.tasks import FIVE_TASKS, TaskName


class Settings(Thresholds, frozen=True, extra="ignore"):
    """What a benchmark is built from, besides its dataset and its seed."""

    tasks: tuple[TaskName, ...] = Field(default=FIVE_TASKS, min_length=1)
    rows: int | None = Field(default=None, gt=0)
    """Sample this many supported rows."""
    balance: bool = False
    """Sample equally from the four relation groups."""
    image_dir: str | None = None
    """The folder of the pictures, if they are neither beside the dataset nor in its `images/`."""
    boxes: str | None = None
    """A file of COCO boxes, used for the pictures that it lists."""
    detector: str | None = DEFAULT_DETECTOR
    """An OWL-ViT name or folder, used for the other pictures."""
    max_tokens: int = Field(default=512, gt=0)

    @field_validator("tasks", mode="before")
    @classmethod
    def _split(cls, tasks: object) -> object:
        return [name.strip() for name in tasks.split(",")] if isinstance(tasks, str) else tasks

    @field_validator("image_dir", "boxes", "detector", mode="before")
    @classmethod
    def _none(cls, value: object) -> object:
        return None if value in ("", "none", False) else value

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            fault = error.errors()[0]
            raise RegradeError(
                f"The setting {fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}."
            ) from error

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(**{name: getattr(self, name) for name in Thresholds.model_fields})
