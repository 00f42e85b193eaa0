"""How many of GeoLaux's auxiliary texts are read, and how many then run on a perceived graph.

A program counts as saying what its text says if it is schema-valid, has an action for each kind
that the text is listed under, and uses exactly the points that the text's instructions name.
`--list` prints each text beside its program in words, and `--sheet` draws the constructions beside
the official auxiliary images.
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageOps
from tabulate import tabulate

from benchmarks.geometry.graphs import datasets_parser
from core.errors import RegradeError
from core.geosketch.actions import parse_action
from core.geosketch.auxiliary_text import read_auxiliary_text
from core.geosketch.datasets import load_problems
from core.geosketch.datasets.problem import read_picture
from core.geosketch.drawing.render import to_image
from core.geosketch.drawing.scene import build_scene
from core.geosketch.program import execute

ACTIONS_OF_KIND = {
    "connect": {"draw_segment"},
    "perpendicular": {"foot", "perpendicular"},
    "parallel": {"parallel"},
    "line_intersection": {"intersection", "extend", "foot", "perpendicular", "parallel"},
    "extend": {"extend", "intersection", "intersect_circle", "foot", "perpendicular", "parallel"},
    "line_circle": {"intersect_circle"},
    "midpoint": {"midpoint"},
    "copy_length": {"copy_length"},
    "diameter": {"diameter"},
    "circumcircle": {"circumcircle"},
    "point_on_arc": {"point_on_arc"},
}
"""A foot or a parallel that ends on a line extends that line and crosses it in the one action."""
TILE, COLUMNS = 230, 4


def says_the_same(text: str, kinds: list[str], program: list[dict[str, Any]]) -> bool:
    types = {action["type"] for action in program}
    instructions = re.sub(r"，[则Q].*", "", text)
    same_points = set(re.findall("[A-Z]", instructions)) == set(re.findall("[A-Z]", str(program)))
    return same_points and all(types & ACTIONS_OF_KIND[kind] for kind in kinds)


def read_texts(folder: Path, listing: bool) -> None:
    texts = json.loads((folder / "auxiliary_texts.json").read_bytes())
    listed: Counter[str] = Counter()
    read: Counter[str] = Counter()
    for problem, entry in texts.items():
        text, kinds = entry["auxiliary_text"], entry["kinds"]
        listed.update(["all", *kinds])
        try:
            program = read_auxiliary_text(text)
        except RegradeError as error:
            print(problem, error)
            continue
        words = " ".join(parse_action(action).describe() for action in program)
        if faithful := says_the_same(text, kinds, program):
            read.update(["all", *kinds])
        if listing or not faithful:
            print(problem, text, "=>", words)
    rows = [(kind, total, read[kind]) for kind, total in listed.most_common()]
    print(tabulate(rows, ("kind", "texts", "read")))


def run_programs(folder: Path, out: Path | None) -> None:
    problems = list(load_problems(folder))
    sheet = Image.new("RGB", (2 * TILE * COLUMNS, TILE * -(-len(problems) // COLUMNS)), "white")
    executed = 0
    for index, problem in enumerate(problems):
        assert problem.graph and problem.image and problem.auxiliary_image
        result = execute(
            problem.graph, read_auxiliary_text(problem.auxiliary_text or "", problem.graph)
        )
        executed += result.ok
        if result.error:
            print(problem.id, problem.auxiliary_text, "=> refused:", result.error.message)
        if out:
            picture = read_picture(problem.image)
            ours = to_image(build_scene(result, picture), picture)
            left, top = index % COLUMNS * 2 * TILE, index // COLUMNS * TILE
            for side, image in enumerate((ours, read_picture(problem.auxiliary_image))):
                fitted = ImageOps.contain(image, (TILE - 14, TILE - 24), Image.Resampling.LANCZOS)
                sheet.paste(fitted, (left + side * TILE, top + 18))
            caption = f"{problem.id}: {'ours' if result.ok else 'refused'}, then the official one"
            ImageDraw.Draw(sheet).text((left + 2, top + 2), caption, "black", font_size=13)
    print(f"\n{executed} of {len(problems)} programs execute on the perceived graph.")
    if out:
        sheet.save(out)


def main() -> None:
    parser = datasets_parser(__doc__)
    parser.add_argument("--list", action="store_true", help="Print every text and its program.")
    parser.add_argument("--sheet", type=Path, help="Write a contact sheet to this PNG file.")
    arguments = parser.parse_args()
    read_texts(arguments.datasets / "geolaux", arguments.list)
    run_programs(arguments.datasets / "geolaux", arguments.sheet)


if __name__ == "__main__":
    main()
