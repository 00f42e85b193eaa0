"""A loaded transformers model, and how a prompt becomes its input."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from core.errors import RegradeError
from core.media import MediaStore
from core.models import hub
from core.models.settings import ModelSettings
from core.records import Media

Tokens = tuple[int, ...]

_ZERO_WIDTH_SPACE = "\u200b"
_SPLITTING_SWITCHES = ("do_image_splitting", "do_pan_and_scan", "crop_to_patches")


class UnanswerableError(Exception):
    """This one request cannot be answered; others still can."""


class Network:
    """A vision-language model (it has a `processor`), or a causal or seq2seq text model."""

    def __init__(
        self, name: str, model: Any, tokenizer: Any, processor: Any, media: MediaStore
    ) -> None:
        self.name = name
        self.model = model
        self.tokenizer = tokenizer
        self.processor = processor
        self._media = media
        self._chat = processor if getattr(processor, "chat_template", None) else tokenizer
        self.is_seq2seq = bool(getattr(model.config, "is_encoder_decoder", False))
        text_config = model.config.get_text_config()
        self.window: int | None = getattr(text_config, "max_position_embeddings", None)
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
        self.end_tokens: list[int] = [token for token in dict.fromkeys(ends) if token is not None]

    def text(self, prompt: str, images: int) -> str:
        """The prompt in the model's chat format, after a placeholder for each picture."""
        if images and self.processor is None:
            raise RegradeError(
                f"{self.name} reads only text, and a question has a picture. Use a "
                "vision-language model, or add --set images=false for a text-only baseline."
            )
        # A question that mentions <image> or <|im_end|> must not act as that token.
        prompt = self._control_tokens.sub(
            lambda found: found[0][0] + _ZERO_WIDTH_SPACE + found[0][1:], prompt
        )
        if not self._chat.chat_template:
            return str(getattr(self.processor, "image_token", "")) * images + prompt
        parts = [*[{"type": "image"}] * images, {"type": "text", "text": prompt}]
        turn = {"role": "user", "content": prompt if self.processor is None else parts}
        return str(
            self._chat.apply_chat_template([turn], add_generation_prompt=True, tokenize=False)
        )

    def inputs(self, text: str, images: Sequence[Media]) -> Any:
        """Tensors on the model's device, for text from `text`."""
        options = {"return_tensors": "pt", "add_special_tokens": self._adds_special_tokens(text)}
        if not images:
            encoded = self.tokenizer(text, return_token_type_ids=False, **options)
            return encoded.to(self.model.device)
        try:
            pictures = [self._media.image(media) for media in images]
        except OSError as error:
            raise UnanswerableError("A picture is missing from the workspace's media.") from error
        encoded = self.processor(text=text, images=pictures, **options)
        return encoded.to(self.model.device, dtype=self.model.dtype)

    def tokens(self, text: str, *, opening: bool = False) -> Tokens:
        """Token ids; `opening` for a whole prompt, which may get a start token."""
        special = opening and self._adds_special_tokens(text)
        return tuple(self.tokenizer(text, add_special_tokens=special)["input_ids"])

    def room(self, prompt_tokens: int, wanted: int) -> int:
        """How many of `wanted` new tokens fit after a prompt. A prompt is never cut."""
        if self.window is None:
            return wanted
        if prompt_tokens >= self.window:
            raise UnanswerableError(
                f"The prompt has {prompt_tokens:,} tokens; {self.name} takes {self.window:,}."
            )
        return min(wanted, self.window - (1 if self.is_seq2seq else prompt_tokens))

    def _adds_special_tokens(self, text: str) -> bool:
        if self.processor is None:
            return not self._chat.chat_template
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    @cached_property
    def _control_tokens(self) -> re.Pattern[str]:
        added = self.tokenizer.added_tokens_decoder.values()
        names = {token.content for token in added if token.special}
        names.add(str(getattr(self.processor, "image_token", "<image>")))
        return re.compile("|".join(re.escape(name) for name in sorted(names) if len(name) > 1))


def load_network(name: str, media: MediaStore, settings: ModelSettings) -> Network:
    """Load a model from the hub or a folder. Code that ships with a model is never run."""
    folder = hub.fetch(name)
    if not (folder / "config.json").is_file():
        raise RegradeError(
            f"{name} has no config.json. Give the folder that save_pretrained wrote."
        )
    device = hub.pick_device(settings.device)
    hub.quiet_transformers()
    try:
        model, tokenizer, processor = _load(folder, hub.pick_dtype(device, settings.dtype))
        model = model.to(device).eval()
    except Exception as error:  # Whatever is wrong with the files, no call can succeed.
        cause = " ".join(str(error).split())[:300]
        raise RegradeError(
            f"{name} cannot be loaded: {cause} Use a generative model that transformers supports "
            "and that fits in memory, or serve it and use openai:NAME."
        ) from error
    for switch in _SPLITTING_SWITCHES:
        if hasattr(getattr(processor, "image_processor", None), switch):
            setattr(processor.image_processor, switch, settings.image_splitting)
    shown = Path(name).name if Path(name).is_absolute() else name
    return Network(shown, model, tokenizer, processor, media)


def _load(folder: Path, dtype: Any) -> tuple[Any, Any, Any]:
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

    safe = {"trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(folder, **safe)
    if config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
        processor = transformers.AutoProcessor.from_pretrained(folder, **safe)
        tokenizer, loader = processor.tokenizer, transformers.AutoModelForImageTextToText
    else:
        processor, tokenizer = None, transformers.AutoTokenizer.from_pretrained(folder, **safe)
        seq2seq = getattr(config, "is_encoder_decoder", False)
        loader = (
            transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
        )
    return loader.from_pretrained(folder, dtype=dtype, **safe), tokenizer, processor
