"""From specs to the models that write and judge questions, with their replies cached."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from core.models.caller import Models
from core.video.embedding import Embed, Embedder
from core.video.verifying.entailment import EntailmentJudge
from core.video.verifying.judges import ModelJudge, Panel, Reader

DEFAULT_READER = "nli:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_GUESSER = "hf:google/flan-t5-base"
DEFAULT_VIEWER = "hf:HuggingFaceTB/SmolVLM-500M-Instruct"
DEFAULT_WRITER = DEFAULT_VIEWER
_SERVER_REACH = 60


def installed_embedder(cache_dir: Path) -> Embed | None:
    """The embedder, if it is installed. Without it, questions are matched by their words alone."""
    return Embedder(cache_dir) if importlib.util.find_spec("sentence_transformers") else None


def open_panel(models: Models, judges: Sequence[str] = (), frame_judge: str | None = None) -> Panel:
    """`judges` read the text. Chat models among them guess blind; a server's sees frames."""
    specs = [DEFAULT_READER if spec == "default" else spec for spec in judges or ["default"]]
    chat = [spec for spec in specs if not spec.startswith("nli:")]
    served = [spec for spec in chat if spec.startswith("openai:")]
    return Panel(
        readers=[_reader(models, spec) for spec in specs],
        guessers=[_judge(models, spec) for spec in chat or [DEFAULT_GUESSER]],
        viewer=_judge(models, frame_judge or next(iter(served), DEFAULT_VIEWER)),
        embed=installed_embedder(models.cache_dir),
    )


def _reader(models: Models, spec: str) -> Reader:
    if spec.startswith("nli:"):
        return EntailmentJudge(spec.removeprefix("nli:"), models.cache, models.settings)
    return _judge(models, spec)


def _judge(models: Models, spec: str) -> ModelJudge:
    model = models.open(spec)
    return ModelJudge(model, _SERVER_REACH) if spec.startswith("openai:") else ModelJudge(model)
