import pytest

from core.media import MediaStore
from tests.core.video.world import filmed


@pytest.fixture(scope="session")
def media(tmp_path_factory):
    return MediaStore(tmp_path_factory.mktemp("media"))


@pytest.fixture(scope="session")
def world(media):
    cards = {12: "A dog waits.", 4: "2 fruit lie there.", 8: "1 fruit lies there."}
    return filmed(media.folder, media, cards)
