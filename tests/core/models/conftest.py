import pytest

from core.media import MediaStore


@pytest.fixture
def media(tmp_path):
    return MediaStore(tmp_path / "media")
