"""From a model's folder to a `Network`. Code that ships with a model is never run."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.errors import RegradeError, require_extra
from core.media import MediaStore
from core.models import builds, hub
from core.models.local.network import Network
from core.models.settings import ModelSettings

WEIGHTS_SHARE = 0.8
"""Of a GPU's free memory. Larger weights leave no room to compute, and are spread."""

_SAFE = {"trust_remote_code": False}
_SPLITTING_SWITCHES = ("do_image_splitting", "do_pan_and_scan", "crop_to_patches")


def fetch_model(name: str) -> Path:
    """A model that could not load is refused before its weights are downloaded."""
    return hub.fetch(name, check=lambda folder: _read_parts(name, folder))


def load_network(name: str, media: MediaStore, settings: ModelSettings) -> Network:
    folder = fetch_model(name)
    config, loader, tokenizer, processor = _read_parts(name, folder)
    device = hub.pick_device(settings.device)
    dtype = hub.pick_dtype(device, settings.dtype)
    with _explained(name):
        if device == "cuda" and not _fits_one_gpu(folder, config, dtype):
            require_extra("local", f"{name}, which is larger than one GPU,", "accelerate")
            hub.notices.get()(f"{name} is larger than one GPU: it is spread over them and the CPU.")
            model = loader.from_pretrained(folder, dtype=dtype, device_map="auto", **_SAFE)
        else:
            model = loader.from_pretrained(folder, dtype=dtype, **_SAFE).to(device)
    _set_splitting(processor, model.config, settings.image_splitting)
    shown = Path(name).name if Path(name).is_absolute() else name
    return Network(shown, model.eval(), tokenizer, processor, media, settings)


def _read_parts(name: str, folder: Path) -> tuple[Any, Any, Any, Any]:
    """All but the weights: the config, the class that loads them, the tokenizer and processor."""
    if not (folder / "config.json").is_file():
        raise RegradeError(
            f"{name} has no config.json. Give the folder that save_pretrained wrote."
        )
    with _explained(name):
        import transformers

        hub.quiet_transformers()
        config = transformers.AutoConfig.from_pretrained(folder, **_SAFE)
        if type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            processor = _processor_class(config).from_pretrained(folder, **_SAFE)
            return config, transformers.AutoModelForImageTextToText, processor.tokenizer, processor
        seq2seq = getattr(config, "is_encoder_decoder", False)
        loader = (
            transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
        )
        return config, loader, transformers.AutoTokenizer.from_pretrained(folder, **_SAFE), None


def _processor_class(config: Any) -> Any:
    """Regrade shows a model no video, and in most families only that part needs torchvision."""
    import transformers

    whole = transformers.PROCESSOR_MAPPING.get(type(config), None)
    parts = whole.get_attributes() if whole and builds.torchvision_fault() else []
    if "video_processor" not in parts:
        return transformers.AutoProcessor
    parts.remove("video_processor")
    return type(whole.__name__, (whole,), {"get_attributes": classmethod(lambda _: [*parts])})


def _set_splitting(processor: Any, config: Any, wanted: bool) -> None:
    pictures = getattr(processor, "image_processor", None)
    for switch in _SPLITTING_SWITCHES:
        if hasattr(pictures, switch):
            setattr(pictures, switch, wanted)
            # InternVL's processor has a default of its own, which overrules its picture part.
            defaults = getattr(processor, "images_kwargs", None) or {}
            processor.images_kwargs = {**defaults, switch: wanted}
    if not wanted and (grids := getattr(pictures, "image_grid_pinpoints", None)):
        # LLaVA has no switch: it is left the one grid of a single tile.
        side = min(map(min, grids))
        processor.image_processor.image_grid_pinpoints = [[side, side]]
        config.image_grid_pinpoints = [[side, side]]


def _fits_one_gpu(folder: Path, config: Any, dtype: Any) -> bool:
    import torch

    files = list(folder.glob("*.safetensors")) or list(folder.glob("*.bin"))
    stored = (config.dtype or dtype).itemsize
    size = sum(file.stat().st_size for file in files) * dtype.itemsize / stored
    return bool(size <= WEIGHTS_SHARE * torch.cuda.mem_get_info()[0])


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    """Whatever is wrong with the files, no call can succeed."""
    try:
        yield
    except RegradeError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())
        fault = builds.torchvision_fault()
        blamed = re.search("torchvision|video_processor", cause, re.IGNORECASE)
        if fault and (blamed or not isinstance(fault, ImportError)):
            raise RegradeError(
                f"{name} needs a torchvision that matches torch ({fault}). "
                + builds.torchvision_remedy()
            ) from error
        raise RegradeError(
            f"{name} cannot be loaded: {cause[:300]} Use a generative model that transformers "
            "supports and that fits in memory, or serve it and use openai:NAME."
        ) from error
