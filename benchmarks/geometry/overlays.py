"""How often the rules find a construction on Geometry3K, and a contact sheet of 40 overlays.

python -m benchmarks.geometry.overlays --sheet overlays.png
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchmarks import DATASETS
from core.geosketch.datasets import Problem, load_problems
from core.geosketch.datasets.problem import read_picture
from core.geosketch.drawing.render import to_image
from core.geosketch.drawing.scene import build_scene
from core.geosketch.program import Result
from core.geosketch.proposers.counterfactual import counterfactual
from core.geosketch.proposers.rules import propose

COLUMNS, ROWS, CELL, CAPTION = 5, 8, 320, 36


def contact_sheet(sketches: list[tuple[Problem, Result]]) -> Image.Image:
    sheet = Image.new("RGB", (COLUMNS * CELL, ROWS * (CELL + CAPTION)), "white")
    font = ImageFont.truetype("DejaVuSans.ttf", 13)
    for index, (problem, result) in enumerate(sketches):
        assert problem.image
        picture = read_picture(problem.image)
        overlay = to_image(build_scene(result, picture), picture)
        overlay.thumbnail((CELL - 10, CELL - 10))
        left, top = index % COLUMNS * CELL, index // COLUMNS * (CELL + CAPTION)
        caption = f"{problem.id} …{problem.text[-36:]}\n{result.text[:44]}"
        ImageDraw.Draw(sheet).text((left, top), caption, "black", font)
        sheet.paste(overlay, (left, top + CAPTION))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=DATASETS)
    parser.add_argument("--sheet", type=Path, help="Write the contact sheet here.")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the sheet's problems.")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    overlays = []
    for problem in load_problems(arguments.datasets / "geometry3k"):
        counts["problems"] += 1
        if not (problem.graph and problem.complete):
            continue
        counts["with a complete graph"] += 1
        for best in propose(problem.graph, problem.text, limit=1):
            counts["with a verified proposal"] += 1
            counts["of them with circles"] += bool(problem.graph.circles)
            counts["of them only a highlight"] += (
                best.result.graph.segments == problem.graph.segments
            )
            counts["of them with a counterfactual"] += counterfactual(best.result) is not None
            overlays += [(problem, best.result)] * problem.aligned
    for name, count in counts.items():
        print(f"{count:5} {name}")
    if arguments.sheet:
        random.Random(arguments.seed).shuffle(overlays)
        contact_sheet(overlays[: COLUMNS * ROWS]).save(arguments.sheet)


if __name__ == "__main__":
    main()
