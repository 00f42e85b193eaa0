"""Where VSR lives, for `regrade data get`."""

import re
from collections.abc import Iterator

from core.tables.downloads import GITHUB, PICTURE, Dataset, Wanted
from core.tables.rows import Row, as_text

_VSR = f"{GITHUB}/cambridgeltl/visual-spatial-reasoning/b27a0af"


def _vsr_pictures(row: Row) -> Iterator[Wanted]:
    link = as_text(row.get("image_link"))
    if match := re.fullmatch(rf"https?://images\.cocodataset\.org/\w+/({PICTURE})", link):
        yield link, f"images/{match[1]}"


VSR = Dataset(
    "Visual Spatial Reasoning, the random test split",
    "https://github.com/cambridgeltl/visual-spatial-reasoning",
    "Apache-2.0; Liu, Emerson and Collier, 2023. The photos are COCO's, each under its own "
    "Flickr licence; most are for non-commercial use only.",
    ((f"{_VSR}/data/splits/random/test.jsonl", "test.jsonl"), (f"{_VSR}/LICENSE", "LICENSE")),
    _vsr_pictures,
)
