"""Everything that `regrade geo draw` writes for a verified construction."""

import json

from PIL import Image

from core.geosketch.drawing.render import png_bytes, side_by_side, to_image, to_svg
from core.geosketch.drawing.scene import build_scene
from core.geosketch.program import Result


def sketch_files(result: Result, picture: Image.Image | None = None) -> dict[str, bytes]:
    """Contents by file name. There is an overlay if the graph lies on `picture`."""
    scenes = {"sketch": build_scene(result)}
    if picture and result.source.frame == picture.size:
        scenes["overlay"] = build_scene(result, picture)
    files: dict[str, bytes] = {}
    for name, scene in scenes.items():
        after = to_image(scene, picture)
        files |= {f"{name}.svg": to_svg(scene, picture).encode(), f"{name}.png": png_bytes(after)}
    before = picture or to_image(build_scene(Result(result.source, ())))
    files["side-by-side.png"] = png_bytes(side_by_side(before, after))
    records = {"graph": result.graph.to_json(), "steps": [step.to_json() for step in result.steps]}
    for name, value in records.items():
        files[f"{name}.json"] = json.dumps(value, ensure_ascii=False, indent=1).encode() + b"\n"
    return files
