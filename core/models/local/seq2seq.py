"""The quick path for encoder-decoders: closed prompts are scored in one padded pass."""

from collections.abc import Sequence
from typing import Any

import torch

from core.models.local.batches import similar_lengths
from core.models.local.generate import GenerateLoop
from core.models.local.network import Tokens
from core.records import Media


class Seq2SeqLoop(GenerateLoop):
    """For text alone. Open replies still take one `generate` call each."""

    def logprobs(
        self, images: Sequence[Media], rows: Sequence[tuple[str, Tokens]]
    ) -> list[tuple[int, Any]]:
        """For each (prompt, stem): the prompt's length, and log-probabilities along the stem."""
        network = self._network
        prompts = [network.tokens(network.text(prompt, 0), opening=True) for prompt, _ in rows]
        stems = [stem for _, stem in rows]
        for prompt, stem in zip(prompts, stems, strict=True):
            network.room(len(prompt) + len(stem), 1)
        tables: dict[int, Any] = {}
        for chunk in similar_lengths(prompts):
            logits = self._logits([prompts[at] for at in chunk], [stems[at] for at in chunk])
            for at, row in zip(chunk, logits, strict=True):
                tables[at] = row[: len(stems[at]) + 1].float().log_softmax(-1).cpu()
        return [(len(prompt), tables[at]) for at, prompt in enumerate(prompts)]

    def _logits(self, prompts: Sequence[Tokens], stems: Sequence[Tokens]) -> Any:
        start = self._network.model.generation_config.decoder_start_token_id
        # The decoder looks only backwards, so padding after a stem needs no mask.
        return self._network.model(
            input_ids=self._padded(prompts),
            attention_mask=self._padded([(1,) * len(prompt) for prompt in prompts]),
            decoder_input_ids=self._padded([(start, *stem) for stem in stems]),
            use_cache=False,
        ).logits

    def _padded(self, rows: Sequence[Tokens]) -> Any:
        width = max(map(len, rows))
        filled = [row + (0,) * (width - len(row)) for row in rows]
        return torch.tensor(filled, device=self._network.model.device)
