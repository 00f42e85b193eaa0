"""Twelve yes/no prompts on one picture: Regrade's cached prefix beside a `generate` loop.

Both use the same loaded weights, dtype and image settings, and both start from the picture's
file. The loop writes one token for each prompt, the least that gives an answer.
"""

import argparse
import json
import tempfile
import threading
from pathlib import Path
from typing import Any

import torch
from tabulate import tabulate

from benchmarks import DATASETS
from benchmarks.http_throughput import timed
from core.media import MediaStore
from core.models.base import Request
from core.models.local.inference import Inference
from core.models.local.loading import load_network
from core.models.local.network import Network
from core.models.settings import ModelSettings

RELATIONS = ("left of", "right of", "above", "below", "next to", "inside")
PAIRS = (("banana", "sandwich"), ("plate", "drink"))
PROMPTS = [
    f"Is the {subject} {relation} the {other}?\nAnswer yes or no."
    for subject, other in PAIRS
    for relation in RELATIONS
]


def generate(network: Network, picture: Any, prompt: str) -> str:
    """As a model card has it."""
    processor = network.processor
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
    text = processor.apply_chat_template([turn], add_generation_prompt=True)
    inputs = processor(text=text, images=[picture], return_tensors="pt").to(network.model.device)
    with torch.inference_mode():
        tokens = network.model.generate(**inputs, max_new_tokens=1, do_sample=False)
    return str(processor.decode(tokens[0, -1:])).strip().lower()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    options = parser.parse_args()
    first_row = (options.datasets / "vsr/sample.jsonl").read_text().partition("\n")[0]
    with tempfile.TemporaryDirectory() as folder:
        media = MediaStore(Path(folder))
        picture = media.add_file(options.datasets / "vsr/images" / json.loads(first_row)["image"])
        network = load_network(options.model, media, ModelSettings())
        generate(network, media.image(picture), "Is this a warm-up?")
        requests = [Request(prompt=p, images=(picture,), choices=("yes", "no")) for p in PROMPTS]
        engine = Inference(network, threading.Event())
        looped: list[str] = []
        cached: list[str] = []
        slow = timed(
            lambda: looped.extend(generate(network, media.image(picture), p) for p in PROMPTS)
        )
        quick = timed(lambda: cached.extend(call.response for call in engine.answer(requests)))
    rows = [("generate loop", *slow, " ".join(looped)), ("Regrade", *quick, " ".join(cached))]
    print(tabulate(rows, ("path", "seconds", "CPU seconds", "answers"), floatfmt=".2f"))
    same = sum(a == b for a, b in zip(looped, cached, strict=True))
    print(
        f"{slow[0] / quick[0]:.1f} times as fast (target 8); {slow[1] / quick[1]:.1f} in CPU time."
    )
    print(f"The same answer to {same} of {len(PROMPTS)} prompts.")


if __name__ == "__main__":
    main()
