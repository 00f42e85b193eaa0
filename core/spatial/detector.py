"""OWL-ViT: boxes for any noun, cached for each picture and noun."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from PIL import Image
from pydantic import TypeAdapter, ValidationError

from core.errors import RegradeError, require_extra
from core.files import whole_file
from core.media import MediaStore
from core.models import hub
from core.records import Media, fingerprint
from core.spatial.geometry import Box, clip

DEFAULT_DETECTOR = "google/owlvit-base-patch32"
KEPT = 30
"""Boxes kept for each noun, whatever they score, so that thresholds can change afterwards."""
_QUERY = "a photo of a {}"
_BOXES = TypeAdapter(list[Box])


class Detector(Protocol):
    """Finds candidates for nouns in a picture."""

    name: str

    def __call__(self, image: Image.Image, nouns: Sequence[str]) -> Mapping[str, list[Box]]: ...


class OwlVit:
    """The weights load on the first picture that needs them."""

    def __init__(self, name: str = DEFAULT_DETECTOR) -> None:
        self.name = name

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Any]:
        purpose = "Finding boxes (--set detector=none does without)"
        require_extra("local", purpose, "torch", "transformers")
        from transformers import AutoConfig, OwlViTForObjectDetection, OwlViTProcessor

        hub.quiet_transformers()
        folder = hub.fetch(self.name.removeprefix("hf:"))
        refusal = f"The detector {self.name} is no OWL-ViT model. Use one like {DEFAULT_DETECTOR}."
        try:
            if AutoConfig.from_pretrained(folder, trust_remote_code=False).model_type != "owlvit":
                raise RegradeError(refusal)
            processor = OwlViTProcessor.from_pretrained(folder)
            model = OwlViTForObjectDetection.from_pretrained(folder)
        except (OSError, ValueError) as error:
            raise RegradeError(refusal) from error
        return processor, model.to(hub.pick_device()).eval()

    def __call__(self, image: Image.Image, nouns: Sequence[str]) -> dict[str, list[Box]]:
        processor, model = self._loaded
        import torch

        queries = [_QUERY.format(noun) for noun in nouns]
        inputs = processor(text=queries, images=image, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            outputs = model(**inputs.to(model.device))
        # Each noun is ranked by its own scores. The library's post-processing gives a box to its
        # best noun only, which would make one noun's boxes depend on the others asked for.
        scores = outputs.logits[0].float().sigmoid()
        found = {}
        for column, noun in enumerate(nouns):
            best = scores[:, column].topk(min(KEPT, len(scores)))
            found[noun] = to_pixels(
                outputs.pred_boxes[0][best.indices].tolist(), best.values.tolist(), image.size
            )
        return found


def to_pixels(
    centred: Sequence[Sequence[float]], scores: Sequence[float], size: tuple[int, int]
) -> list[Box]:
    """Boxes given as centre, width and height, each a fraction of its own axis."""
    width, height = size
    boxes = []
    for (x, y, w, h), score in zip(centred, scores, strict=True):
        left, right, top, bottom = x - w / 2, x + w / 2, y - h / 2, y + h / 2
        if corners := clip((left * width, top * height, right * width, bottom * height), size):
            boxes.append(Box(xyxy=corners, score=round(score, 4), source="detector"))
    return boxes


def detect(
    detector: Detector, picture: Media, nouns: Sequence[str], media: MediaStore, cache_dir: Path
) -> dict[str, list[Box]]:
    """Candidates for each noun. The detector sees the picture once, and only for new nouns."""
    paths = {
        noun: cache_dir / "boxes" / f"{fingerprint(detector.name, picture.digest, noun)}.json"
        for noun in nouns
    }
    found = {noun: boxes for noun, path in paths.items() if (boxes := _cached(path)) is not None}
    if new := [noun for noun in paths if noun not in found]:
        found |= detector(media.image(picture), new)
        for noun in new:
            with whole_file(paths[noun]) as file:
                file.write(_BOXES.dump_json(found[noun], exclude_defaults=True))
    return found


def _cached(path: Path) -> list[Box] | None:
    try:
        return _BOXES.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
