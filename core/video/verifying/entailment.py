"""A natural-language-inference model as a judge: small, quick, and hard to talk into a yes."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from core.errors import RegradeError, require_extra
from core.models import hub
from core.models.base import Request
from core.models.cache import ResponseCache, cache_key
from core.models.registry import ModelSettings, cache_identity, public_spec
from core.video.claims import statement
from core.video.verifying.material import Passage

_MOST_TOKENS = 384
_BATCH = 16

Pair = tuple[str, str]
"""A premise and a claim."""


class EntailmentJudge:
    """Reads one passage at a time; an option's support is that of its best passage."""

    reach = 3

    def __init__(self, model: str, cache: ResponseCache, settings: ModelSettings) -> None:
        self.name = public_spec(f"nli:{model}")
        self._model, self._cache, self._settings = model, cache, settings
        self._identity = "nli " + cache_identity(f"hf:{model}", settings)
        self._waiting: list[Pair] = []
        self._scores: dict[Pair, float] = {}

    async def support(
        self, passages: Sequence[Passage], stem: str, option: str
    ) -> tuple[float, Sequence[Passage]]:
        pairs = [(passage.text, statement(stem, option)) for passage in passages]
        self._waiting += pairs
        await asyncio.sleep(0)  # The other options' pairs join the batch.
        self._score_missing([*self._waiting, *pairs])
        scores = [self._scores[pair] for pair in pairs]
        return max(scores), [passages[scores.index(max(scores))]]

    def _score_missing(self, pairs: Sequence[Pair]) -> None:
        self._waiting = []
        missing: dict[Pair, tuple[str, Request]] = {}
        for pair in pairs:
            if pair not in self._scores:
                request = Request(prompt="\n".join(pair), purpose="judge")
                key = cache_key(self._identity, request, 0)
                if call := self._cache.get(key, request):
                    self._scores[pair] = call.scores["entailment"]
                else:
                    missing[pair] = key, request
        for batch in _batches(missing):
            for pair, score in zip(batch, self._infer(batch), strict=True):
                key, request = missing[pair]
                self._cache.put(key, request.call(scores={"entailment": score}))
                self._scores[pair] = score

    def _infer(self, pairs: Sequence[Pair]) -> list[float]:
        tokenizer, network, label = self._loaded
        import torch

        inputs = tokenizer(
            list(pairs), padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            logits = network(**inputs.to(network.device)).logits
        return list(logits.float().softmax(-1)[:, label].tolist())

    @cached_property
    def _loaded(self) -> tuple[Any, Any, int]:
        """The tokenizer, the network, and which of its outputs means entailment."""
        require_extra("local", f"The judge {self.name}", "torch", "transformers")
        from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

        hub.quiet_transformers()
        folder, device = hub.fetch(self._model), hub.pick_device(self._settings.device)
        try:
            labels = AutoConfig.from_pretrained(folder).label2id
            label = {name.lower(): index for name, index in labels.items()}["entailment"]
            network = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=hub.pick_dtype(device, self._settings.dtype)
            )
            return AutoTokenizer.from_pretrained(folder), network.to(device).eval(), int(label)
        except (OSError, ValueError, KeyError) as error:
            raise RegradeError(
                f"{self._model} is not a model with an `entailment` label ({error}). "
                "Name one that was trained on NLI, or use hf:NAME for a chat model."
            ) from error


def _batches(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    """Pairs of like length together, since padding costs as much as text."""
    batch: list[Pair] = []
    for pair in sorted(pairs, key=_length):
        if batch and (len(batch) == _BATCH or _length(pair) > 1.3 * _length(batch[0])):
            yield batch
            batch = []
        batch.append(pair)
    if batch:
        yield batch


def _length(pair: Pair) -> int:
    return len(pair[0]) + len(pair[1])
