import pytest

from core.media import MediaStore
from tests.stand_in_hub import stand_in_hub as stand_in_hub


@pytest.fixture
def media(tmp_path):
    return MediaStore(tmp_path / "media")
