"""Drawn films of three rooms: something crosses each table, and things stand on a shelf."""

import random
from pathlib import Path

import av

from core.spatial.painting import HEIGHT, SHELF, TABLE, WIDTH, Placed, paint

SCENE_SECONDS, RATE = 12, 4
MOVERS = ("car", "cat", "ball", "teddy_bear", "duck", "basket")
STANDING = ("apple", "cup", "bottle", "clock", "banana")


def draw_film(path: Path, seed: int) -> None:
    chance = random.Random(seed)
    noun, walls = chance.choice(STANDING), chance.sample(range(6), 3)
    with av.open(str(path), "w") as film:
        stream = film.add_stream("libx264", rate=RATE, options={"crf": "18"})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for wall, mover in zip(walls, chance.sample(MOVERS, 3), strict=True):
            places = chance.sample((110, 320, 530), chance.randint(2, 3))
            start, end = chance.sample((80, 560), 2)
            taken_at = chance.choice((4, 8))
            for tick in range(SCENE_SECONDS * RATE):
                x = start + (end - start) * tick // (SCENE_SECONDS * RATE)
                left = places[: len(places) - (tick >= taken_at * RATE)]
                things = [
                    Placed(mover, x, TABLE, 140),
                    *(Placed(noun, at, SHELF, 110) for at in left),
                ]
                film.mux(stream.encode(av.VideoFrame.from_image(paint(things, wall))))  # type: ignore[no-untyped-call]
        film.mux(stream.encode(None))
