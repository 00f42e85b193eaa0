"""A natural-language-inference model as a judge: small, quick, and hard to talk into a yes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from core.errors import RegradeError, require_extra
from core.models import hub
from core.models.base import Request
from core.models.cache import ResponseCache, cache_key
from core.models.registry import ModelSettings, cache_identity, public_spec
from core.questions.claims import statement
from core.questions.material import Passage

_MOST_TOKENS = 384


class EntailmentJudge:
    """Reads one passage at a time; an option's support is that of its best passage."""

    reach = 3

    def __init__(self, model: str, cache: ResponseCache, settings: ModelSettings) -> None:
        self.name = public_spec(f"nli:{model}")
        self._model, self._cache, self._settings = model, cache, settings
        self._identity = "nli " + cache_identity(f"hf:{model}", settings)

    async def support(
        self, passages: Sequence[Passage], stem: str, option: str
    ) -> tuple[float, Sequence[Passage]]:
        claim = statement(stem, option)
        scores = [self._entailment(passage.text, claim) for passage in passages]
        return max(scores), [passages[scores.index(max(scores))]]

    def _entailment(self, premise: str, claim: str) -> float:
        request = Request(prompt=f"{premise}\n{claim}", purpose="judge")
        key = cache_key(self._identity, request, 0)
        if not (call := self._cache.get(key, request)):
            call = request.call(scores={"entailment": self._infer(premise, claim)})
            self._cache.put(key, call)
        return call.scores["entailment"]

    def _infer(self, premise: str, claim: str) -> float:
        tokenizer, network, label = self._loaded
        import torch

        inputs = tokenizer(
            premise, claim, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            return float(network(**inputs.to(network.device)).logits[0].float().softmax(-1)[label])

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
