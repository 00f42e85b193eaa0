"""OWL-ViT: boxes for any noun, cached for each picture."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from PIL import Image
from pydantic import TypeAdapter, ValidationError

from core.boxes import Box, clip
from core.errors import RegradeError, require_extra
from core.files import whole_file
from core.media import MediaStore
from core.models import hub
from core.records import Media, fingerprint

DEFAULT_DETECTOR = "google/owlvit-base-patch32"
KEPT = 30
"""Boxes kept for each noun, whatever they score, so that thresholds can change afterwards."""
_QUERY = "a photo of a {}"
_BOXES = TypeAdapter(dict[str, list[Box]])


class Detector(Protocol):
    """Finds candidates for nouns in a picture."""

    name: str

    def __call__(self, image: Image.Image, nouns: Sequence[str]) -> Mapping[str, list[Box]]: ...


class OwlVit:
    """The weights load on the first picture that needs them."""

    def __init__(self, name: str = DEFAULT_DETECTOR) -> None:
        self.name = name
        self._queries: dict[str, Any] = {}

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Any]:
        purpose = "Finding boxes (in a workflow, --set detector=none does without)"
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

        pixels = processor(images=image, return_tensors="pt").pixel_values.to(model.device)
        with torch.inference_mode():
            queries = torch.stack([self._query(noun) for noun in nouns])
            grid, _ = model.image_embedder(pixels)
            patches = grid.flatten(1, 2)
            logits, _ = model.class_predictor(patches, queries[None])
            centred = model.box_predictor(patches, grid)[0]
        # Each noun is ranked by its own scores. The library's post-processing gives a box to its
        # best noun only, which would make one noun's boxes depend on the others asked for.
        scores = logits[0].float().sigmoid()
        found = {}
        for column, noun in enumerate(nouns):
            best = scores[:, column].topk(min(KEPT, len(scores)))
            found[noun] = to_pixels(
                centred[best.indices].tolist(), best.values.tolist(), image.size
            )
        return found

    def _query(self, noun: str) -> Any:
        """Kept, since embedding a long list of nouns costs as much as the picture."""
        if noun not in self._queries:
            processor, model = self._loaded
            text = processor(text=[_QUERY.format(noun)], truncation=True, return_tensors="pt")
            embedded = model.owlvit.get_text_features(**text.to(model.device))
            self._queries[noun] = embedded.pooler_output[0]
        return self._queries[noun]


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
    path = cache_dir / "boxes" / f"{fingerprint(detector.name, picture.digest)}.json"
    found = _cached(path)
    if new := [noun for noun in dict.fromkeys(nouns) if noun not in found]:
        found |= detector(media.image(picture), new)
        with whole_file(path) as file:
            file.write(_BOXES.dump_json(found, exclude_defaults=True))
    return {noun: found[noun] for noun in nouns}


def _cached(path: Path) -> dict[str, list[Box]]:
    try:
        return _BOXES.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return {}
