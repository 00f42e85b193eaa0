import pytest

from core.video.verifying import panels
from tracks.video import generation, questions


@pytest.fixture(autouse=True)
def no_embedder(monkeypatch):
    for module in (panels, generation, questions):
        monkeypatch.setattr(module, "installed_embedder", lambda _: None)
