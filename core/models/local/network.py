"""A loaded transformers model, and how a prompt becomes its input."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from core.errors import RegradeError
from core.media import MediaStore
from core.models import thinking
from core.models.settings import ModelSettings
from core.records import Media
from core.scoring.replies import THOUGHT_MARKS

Tokens = tuple[int, ...]

_ZERO_WIDTH_SPACE = "\u200b"


class UnanswerableError(Exception):
    """This one request cannot be answered; others still can."""


class Network:
    """A vision-language model (it has a `processor`), or a causal or seq2seq text model."""

    def __init__(
        self,
        name: str,
        model: Any,
        tokenizer: Any,
        processor: Any,
        media: MediaStore,
        settings: ModelSettings,
    ) -> None:
        self.name = name
        self.model = model
        self.tokenizer = tokenizer
        self.processor = processor
        self._media = media
        self._variables = settings.template_variables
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
        options = {"add_generation_prompt": True, "tokenize": False}
        return str(self._chat.apply_chat_template([turn], **self._variables | options))

    def reply_text(self, tokens: Sequence[int]) -> str:
        """Without control tokens, but for those that set a thought off."""
        shown = [token for token in tokens if token not in self._silent_tokens]
        return str(self.tokenizer.decode(shown)).strip()

    @cached_property
    def thought_end(self) -> str:
        """What would end the thought that the chat template begins; "" if it begins none."""
        return thinking.left_open(self.text("?", 0))

    @cached_property
    def thought_starts(self) -> frozenset[int]:
        """The tokens with which the model may begin a thought of its own accord."""
        added = self.tokenizer.added_tokens_decoder
        starts = (self.tokens(mark)[0] for mark in THOUGHT_MARKS)
        return frozenset(token for token in starts if token in added) - self._silent_tokens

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
    def _silent_tokens(self) -> frozenset[int]:
        marks = " ".join((*THOUGHT_MARKS, *THOUGHT_MARKS.values(), thinking.TURN))
        added = self.tokenizer.added_tokens_decoder.items()
        return frozenset(at for at, token in added if token.special and token.content not in marks)

    @cached_property
    def _control_tokens(self) -> re.Pattern[str]:
        added = self.tokenizer.added_tokens_decoder.values()
        names = {token.content for token in added if token.special}
        names.add(str(getattr(self.processor, "image_token", "<image>")))
        return re.compile("|".join(re.escape(name) for name in sorted(names) if len(name) > 1))
