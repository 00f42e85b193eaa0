"""Where Geometry3K and GeoLaux live, for `regrade data get`."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from core.tables.downloads import GITHUB, PICTURE, Dataset, Wanted
from core.tables.rows import Row, as_text

_GEOLAUX = f"{GITHUB}/Candice-yu/GeoLaux/0ea7bd5"
_INTERGPS = f"{GITHUB}/lupantech/InterGPS/99e6b52"


def _geolaux_pictures(row: Row) -> Iterator[Wanted]:
    for kind in ("original", "auxiliary"):
        name = as_text(row.get(f"{kind}_image_name"))
        if name != "null" and re.fullmatch(PICTURE, name := name.removesuffix(".png") + ".png"):
            path = f"data/mini_{kind}_images/{name}"
            yield f"{_GEOLAUX}/{quote(path)}", path


GEOMETRY3K = Dataset(
    "Geometry3K, the test split",
    "https://github.com/lupantech/InterGPS",
    "MIT; Lu et al., Inter-GPS, 2021. The diagrams are from textbooks.",
    (
        (f"{_INTERGPS}/data/geometry3k/test.zip", "test.zip"),
        (f"{_INTERGPS}/LICENSE", "LICENSE"),
    ),
)
GEOLAUX = Dataset(
    "GeoLaux, the mini set",
    "https://github.com/Candice-yu/GeoLaux",
    "MIT; Fu et al., 2025.",
    (
        (f"{_GEOLAUX}/data/GeoLaux_minidata.json", "data/GeoLaux_minidata.json"),
        (f"{_GEOLAUX}/LICENSE", "LICENSE"),
    ),
    _geolaux_pictures,
)
