"""The quick path: pictures go through the model once, and prompts continue from there."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

from core.models.local.batches import similar_lengths
from core.models.local.decoding import Reply
from core.models.local.network import Network, Tokens
from core.records import Media

KEPT_PREFIXES = 32
KEPT_BYTES = 512 << 20
LEAST_SAVED = 32
"""A pass of their own for shared tokens must save reading at least this many."""

_MARK = "\ue000"


@dataclass(frozen=True)
class State:
    """The attention keys and values of one sequence, for each layer."""

    layers: tuple[tuple[Any, Any], ...] = ()
    shift: int = 0
    """Added to a later token's position. Qwen-VL's pictures take fewer positions than tokens."""

    @classmethod
    def of(cls, cache: Any, shift: int) -> "State":
        return cls(tuple((layer.keys, layer.values) for layer in cache.layers), shift)

    @property
    def length(self) -> int:
        return int(self.layers[0][0].shape[-2]) if self.layers else 0

    @property
    def size(self) -> int:
        return sum(keys.nbytes + values.nbytes for keys, values in self.layers)


@dataclass
class Batch:
    """Several sequences in one cache, padded on the left. The others have a row for each."""

    cache: Any
    mask: Any
    shifts: Any

    def keep(self, rows: list[int]) -> None:
        self.mask, self.shifts = self.mask[rows], self.shifts[rows]
        # On the CPU, it can index layers that lie on any GPU.
        self.cache.batch_select_indices(torch.tensor(rows, dtype=torch.long))


def may_share_prefix(network: Network) -> bool:
    """Of a decoder. False for sliding or recurrent layers."""
    layers = DynamicCache(config=network.model.config).layers
    return all(type(layer) is DynamicLayer for layer in layers)


class PrefixLoop:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._prefixes: OrderedDict[tuple[Media, ...], State] = OrderedDict()

    def logprobs(
        self, images: Sequence[Media], rows: Sequence[tuple[str, Tokens]]
    ) -> list[tuple[int, Any]]:
        """For each (prompt, stem): the prompt's length, and log-probabilities along the stem."""
        suffixes = [self._suffix(prompt, len(images)) for prompt, _ in rows]
        state = self._prefix(tuple(images))
        lengths = [state.length + len(suffix) for suffix in suffixes]
        for length, (_, stem) in zip(lengths, rows, strict=True):
            self._network.room(length + len(stem), 1)
        shared = _shared_length(suffixes)
        if shared:
            state = State.of(self._extend(state, [suffixes[0][:shared]], 1).cache, state.shift)
        rests = [suffix[shared:] + stem for suffix, (_, stem) in zip(suffixes, rows, strict=True)]
        tables: dict[int, Any] = {}
        for chunk in similar_lengths(rests, state.length):
            keep = max(len(rows[index][1]) for index in chunk) + 1
            logits = self._extend(state, [rests[index] for index in chunk], keep).logits
            for index, row in zip(chunk, logits, strict=True):
                tables[index] = row[-len(rows[index][1]) - 1 :].float().log_softmax(-1).cpu()
        return [(length, tables[index]) for index, length in enumerate(lengths)]

    def write(self, replies: Sequence[Reply]) -> None:
        """Read each prompt alone, which needs no padding, then decode all replies in step."""
        started = [(reply, self._start(reply)) for reply in replies]
        live = [reply for reply, _ in started if not reply.done]
        if not live:
            return
        batch = self._stack([state for reply, state in started if not reply.done])
        del started
        while live:
            output = self._forward(batch, [(r.tokens[-1],) for r in live], 1)
            for reply, logits in zip(live, output.logits[:, -1].cpu(), strict=True):
                reply.pick(logits)
            kept = [row for row, reply in enumerate(live) if not reply.done]
            if len(kept) < len(live):
                live = [live[row] for row in kept]
                batch.keep(kept)

    def _start(self, reply: Reply) -> State:
        if reply.done:
            return State()
        suffix = self._suffix(reply.request.prompt, len(reply.request.images))
        state = self._prefix(reply.request.images)
        reply.prompt_tokens = state.length + len(suffix)
        reply.limit = self._network.room(reply.prompt_tokens, reply.limit)
        output = self._extend(state, [suffix], 1)
        reply.pick(output.logits[0, -1])
        return State.of(output.cache, state.shift)

    def _head(self, images: int) -> str:
        """The chat text up to the prompt, less any space that the next token would absorb."""
        return self._network.text(_MARK, images).partition(_MARK)[0].rstrip(" ")

    def _suffix(self, prompt: str, images: int) -> Tokens:
        network = self._network
        whole = network.tokens(network.text(prompt, images), opening=not images)
        return whole[len(network.tokens(self._head(images))) :] if images else whole

    def _prefix(self, images: tuple[Media, ...]) -> State:
        if not images:
            return State()
        if images not in self._prefixes:
            inputs = self._network.inputs(self._head(len(images)), images)
            output = self._network.model(**inputs, use_cache=True, logits_to_keep=1)
            shift = getattr(self._network.model.base_model, "rope_deltas", None)
            self._prefixes[images] = State.of(output.cache, 0 if shift is None else int(shift))
        self._prefixes.move_to_end(images)
        state = self._prefixes[images]
        while len(self._prefixes) > 1 and (
            len(self._prefixes) > KEPT_PREFIXES
            or sum(kept.size for kept in self._prefixes.values()) > KEPT_BYTES
        ):
            self._prefixes.popitem(last=False)
        return state

    def _extend(self, state: State, rows: Sequence[Tokens], keep: int) -> Any:
        return self._forward(self._stack([state] * len(rows)), rows, keep)

    def _stack(self, states: Sequence[State]) -> Batch:
        model, longest = self._network.model, max(state.length for state in states)
        cache = DynamicCache(config=model.config)
        for index, layer in enumerate(zip(*(state.layers for state in states), strict=True)):
            keys, values = (
                torch.cat([_pad_left(pair[side], longest) for pair in layer]) for side in (0, 1)
            )
            cache.update(keys, values, index)
        mask = [[0] * (longest - state.length) + [1] * state.length for state in states]
        shifts = [[state.shift] for state in states]
        options = {"dtype": torch.long, "device": model.device}
        return Batch(cache, torch.tensor(mask, **options), torch.tensor(shifts, **options))

    def _forward(self, batch: Batch, rows: Sequence[Tokens], keep: int) -> Any:
        """Continue each cached sequence with its row. Padding lies between the two."""
        width, device = max(map(len, rows)), batch.mask.device
        tokens = [(row[0],) * (width - len(row)) + row for row in rows]
        added = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        batch.mask = torch.cat([batch.mask, torch.tensor(added, device=device)], dim=1)
        return self._network.model(
            input_ids=torch.tensor(tokens, device=device),
            attention_mask=batch.mask,
            position_ids=(batch.mask.cumsum(1) - 1 + batch.shifts).clamp(min=0)[:, -width:],
            cache=batch.cache,
            use_cache=True,
            logits_to_keep=keep,
        )


def _pad_left(states: Any, length: int) -> Any:
    missing = length - states.shape[-2]
    return torch.nn.functional.pad(states, (0, 0, missing, 0)) if missing else states


def _shared_length(suffixes: Sequence[Tokens]) -> int:
    """How many opening tokens to read once for all rows. Each row keeps at least one."""
    first, last = min(suffixes), max(suffixes)
    most = min(map(len, suffixes)) - 1
    shared = next((at for at in range(most) if first[at] != last[at]), most)
    return shared if shared * (len(suffixes) - 1) >= LEAST_SAVED else 0
