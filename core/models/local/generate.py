"""The path that works on every architecture: one `generate` call for each sequence."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from core.models.local.decoding import Reply
from core.models.local.network import Network, Tokens
from core.records import Media


class GenerateLoop:
    def __init__(self, network: Network) -> None:
        self._network = network

    def logprobs(
        self, images: Sequence[Media], rows: Sequence[tuple[str, Tokens]]
    ) -> list[tuple[int, Any]]:
        """For each (prompt, stem): the prompt's length, and log-probabilities along the stem."""
        return [self._follow(images, prompt, stem) for prompt, stem in rows]

    def write(self, replies: Sequence[Reply]) -> None:
        for reply in replies:
            self._write(reply)

    def _follow(self, images: Sequence[Media], prompt: str, stem: Tokens) -> tuple[int, Any]:
        inputs, length = self._inputs(prompt, images)
        self._network.room(length + len(stem), 1)
        seen: list[Any] = []

        def pick(logits: Any) -> int:
            seen.append(logits.float().log_softmax(-1).cpu())
            return (*stem, 0)[len(seen) - 1]

        self._generate(inputs, pick, len(stem) + 1, lambda: False)
        return length, torch.stack(seen)

    def _write(self, reply: Reply) -> None:
        inputs, reply.prompt_tokens = self._inputs(reply.request.prompt, reply.request.images)
        reply.limit = self._network.room(reply.prompt_tokens, reply.limit)
        self._generate(inputs, reply.pick, reply.limit, lambda: reply.done)

    def _inputs(self, prompt: str, images: Sequence[Media]) -> tuple[Any, int]:
        inputs = self._network.inputs(self._network.text(prompt, len(images)), images)
        return inputs, inputs["input_ids"].shape[1]

    def _generate(
        self, inputs: Any, pick: Callable[[Any], int], limit: int, done: Callable[[], bool]
    ) -> None:
        def force(_: Any, scores: Any) -> Any:
            forced = torch.full_like(scores, -torch.inf)
            forced[0, pick(scores[0])] = 0
            return forced

        def stop(tokens: Any, *_: Any, **__: Any) -> Any:
            return torch.tensor([done()], device=tokens.device)

        # A model's own sampling defaults would make the two paths disagree.
        self._network.model.generate(
            **inputs,
            max_new_tokens=limit,
            min_length=0,
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            no_repeat_ngram_size=0,
            logits_processor=[force],
            stopping_criteria=[stop],
        )
