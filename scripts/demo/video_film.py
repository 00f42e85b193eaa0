"""A 48-second cartoon about a parcel's journey, drawn for the demo."""

import io
from collections.abc import Callable
from pathlib import Path

import av
import cairosvg
import numpy as np
from PIL import Image

WIDTH, HEIGHT, RATE, SHOT_SECONDS = 640, 360, 15, 8
INK = "#2b2d42"


def rect(x: float, y: float, width: float, height: float, fill: str, radius: float = 0) -> str:
    size = f'width="{width}" height="{height}" rx="{radius}"'
    return f'<rect x="{x}" y="{y}" {size} fill="{fill}"/>'


def disc(x: float, y: float, radius: float, fill: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}"/>'


def shape(outline: str, fill: str) -> str:
    return f'<path d="{outline}" fill="{fill}"/>'


def at(x: float, y: float, *parts: str, scale: float = 1) -> str:
    return f'<g transform="translate({x} {y}) scale({scale})">{"".join(parts)}</g>'


def sign(x: float, y: float, words: str) -> str:
    width = 16 * len(words) + 20
    font = 'font-family="DejaVu Sans" font-weight="bold" font-size="22" text-anchor="middle"'
    text = f'<text x="0" y="25" {font} fill="white">{words}</text>'
    return at(x, y, rect(-width / 2, 0, width, 34, INK, 6), text)


def cloud(x: float, y: float) -> str:
    return at(
        x, y, disc(-8, 0, 22, "white"), disc(20, 5, 16, "white"), rect(-48, 0, 98, 24, "white", 12)
    )


def wheel(x: float, y: float) -> str:
    return disc(x, y, 19, INK) + disc(x, y, 8, "#dfe3ea")


def pine(x: float, y: float) -> str:
    crown = shape("M-42 -18L-18 -62H-30L0 -122L30 -62H18L42 -18Z", "#1f7a4d")
    return at(x, y, rect(-7, -20, 14, 22, "#6b4226"), crown)


def house(x: float, y: float, wall: str, roof: str) -> str:
    windows = rect(20, -82, 38, 36, "#d9f1ff", 3) + rect(142, -82, 38, 36, "#d9f1ff", 3)
    top = shape("M-18 -130L100 -195L218 -130Z", roof)
    return at(x, y, rect(0, -130, 200, 130, wall), top, rect(80, -70, 40, 70, "#5a3825"), windows)


def truck(x: float, y: float, paint: str) -> str:
    cab = shape("M128 -82H168L194 -50V-14H128Z", paint) + shape(
        "M138 -73H163L181 -50H138Z", "#d9f1ff"
    )
    return at(x, y, rect(0, -104, 124, 90, paint, 6), cab, wheel(36, -12), wheel(158, -12))


def balloon(x: float, y: float, paint: str) -> str:
    skin = shape("M-13 66C-84 0 -52 -58 0 -58C52 -58 84 0 13 66Z", paint)
    stripe = shape("M-5 66C-30 0 -20 -58 0 -58C20 -58 30 0 5 66Z", "#fff6e0")
    ropes = rect(-12, 66, 2, 16, INK) + rect(10, 66, 2, 16, INK)
    return at(x, y, skin, stripe, ropes, rect(-14, 80, 28, 20, "#8a5a2b", 3))


def post_office(t: float) -> list[str]:
    road = [rect(0, 262, WIDTH, 98, "#69b34c"), rect(0, 286, WIDTH, 62, "#5c6370")]
    road += [rect(x, 316, 40, 4, "white") for x in range(10, WIDTH, 80)]
    office = [house(36, 270, "#ffd166", "#b5523b"), sign(136, 146, "POST OFFICE")]
    sky = [
        rect(0, 0, WIDTH, HEIGHT, "#9ad8ff"),
        disc(560, 62, 36, "#ffe14d"),
        cloud(370 + 30 * t, 60),
    ]
    return [*sky, *road, *office, pine(586, 276), truck(230 + 190 * t * t, 322, "#e02f2f")]


def railway(t: float) -> list[str]:
    peaks = shape("M0 250L130 70L250 200L390 44L540 210L640 120V360H0Z", "#8b8fb8")
    bridge = [rect(0, 252, WIDTH, 16, "#7a4e32")]
    bridge += [rect(x, 268, 24, 92, "#96613f") for x in range(40, WIDTH, 134)]
    paint, train = "#1e9e50", []
    for x in (0, 126):
        windows = (rect(x + 12 + 34 * n, -68, 26, 26, "#fffbe6", 3) for n in range(3))
        train += [rect(x, -82, 118, 66, paint, 8), *windows]
    train += [rect(252, -98, 54, 82, paint, 6), rect(264, -86, 30, 28, "#fffbe6", 3)]
    train += [rect(300, -66, 90, 50, paint, 18), rect(352, -96, 18, 34, INK)]
    train += [wheel(x, -18) for x in (26, 92, 152, 218, 280, 326, 368)]
    train += [disc(350 - 30 * n, -114 - 14 * n, 11 + 4 * n, "white") for n in range(3)]
    back = [rect(0, 0, WIDTH, HEIGHT, "#ffe3c2"), peaks, rect(0, 312, WIDTH, 48, "#4aa3df")]
    return [*back, *bridge, at(240 * t, 252, *train)]


def harbour(t: float) -> list[str]:
    tower = [shape("M-32 0L-20 -160H20L32 0Z", "white"), rect(-16, -186, 32, 26, "#ffe14d")]
    tower += [shape("M-29 -36L-27 -68H27L29 -36ZM-24 -100L-22 -132H22L24 -100Z", "#e02f2f")]
    tower += [
        shape("M-26 -186L0 -210L26 -186Z", "#e02f2f"),
        shape("M-95 44Q0 -50 95 44Z", "#6c717c"),
    ]
    sails = shape("M4 -30V-180L88 -30Z", "white") + shape("M-6 -30V-150L-70 -30Z", "#ff9f1c")
    boat = [sails, rect(-3, -184, 5, 166, INK), shape("M-92 -20H100L68 20H-62Z", "#8a4b24")]
    back = [
        rect(0, 0, WIDTH, HEIGHT, "#c4ecff"),
        cloud(90, 60),
        rect(0, 220, WIDTH, 140, "#1673c4"),
    ]
    waves = [rect(x - 50 * t, 316 + x % 3 * 12, 44, 4, "#7cc0f5", 2) for x in range(20, 700, 70)]
    return [
        *back,
        *waves,
        at(540, 236, *tower),
        sign(540, 240, "PIER 7"),
        at(130 + 200 * t, 276, *boat),
    ]


def balloons(t: float) -> list[str]:
    hills = [shape("M0 300Q170 210 360 310T640 270V360H0Z", "#8cc85a")]
    hills += [shape("M0 345Q330 270 640 340V360H0Z", "#5ba446")]
    places = ((130, 150, "#e02f2f"), (320, 120, "#8e44d6"), (510, 165, "#ff9f1c"))
    flying = [balloon(x + 24 * t, y - 44 * t, paint) for x, y, paint in places]
    return [rect(0, 0, WIDTH, HEIGHT, "#aee3f5"), cloud(230, 40), cloud(430, 215), *hills, *flying]


def night_flight(t: float) -> list[str]:
    stars = [disc(n * 137 % WIDTH, n * n * 53 % 300, 1 + n % 2, "white") for n in range(60)]
    moon = [disc(530, 80, 48, "#fff3b0"), disc(514, 68, 9, "#e8d98a"), disc(546, 98, 12, "#e8d98a")]
    rocket = [
        shape("M-18 60Q0 160 18 60Z", "#ff9f1c"),
        shape("M-56 76L0 -20L56 76L0 52Z", "#e02f2f"),
    ]
    rocket += [shape("M-26 62C-44 -10 -26 -62 0 -96C26 -62 44 -10 26 62Z", "white")]
    rocket += [disc(0, -22, 17, INK), disc(0, -22, 12, "#4aa3df")]
    ground = shape("M0 335Q320 295 640 335V360H0Z", "#0a0f2b")
    return [
        rect(0, 0, WIDTH, HEIGHT, "#172052"),
        *stars,
        *moon,
        ground,
        at(250, 220 - 115 * t, *rocket),
    ]


def cabin(t: float) -> list[str]:
    snowman = [disc(0, -32, 38, "white"), disc(0, -88, 27, "white"), rect(-26, -114, 52, 7, INK)]
    snowman += [rect(-16, -140, 32, 28, INK), disc(-9, -94, 3, INK), disc(9, -94, 3, INK)]
    snowman += [shape("M0 -89L-26 -83L0 -80Z", "#ff7b1c"), rect(-24, -70, 48, 9, "#e02f2f", 4)]
    flakes = [
        disc(n * 97 % WIDTH, (n * n * 31 + 160 * t) % HEIGHT, 2.5, "white") for n in range(50)
    ]
    back = [rect(0, 0, WIDTH, HEIGHT, "#7f8fc0"), rect(0, 262, WIDTH, 98, "#dde6f5"), pine(60, 268)]
    home = [house(300, 276, "#a9683a", "white"), at(572, 316, *snowman)]
    return [*back, *home, truck(20 + 120 * t * (2 - t), 334, "#1f5fe0"), *flakes]


SHOTS: tuple[Callable[[float], list[str]], ...] = (
    post_office,
    railway,
    harbour,
    balloons,
    night_flight,
    cabin,
)


def picture(seconds: float) -> Image.Image:
    shot, passed = divmod(seconds / SHOT_SECONDS, 1)
    parts = "".join(SHOTS[int(shot)](passed))
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">{parts}</svg>'
    return Image.open(io.BytesIO(cairosvg.svg2png(svg.encode()))).convert("RGB")


def draw_film(path: Path) -> None:
    """VP9 in WebM, which also plays in browsers that are built without H.264."""
    with av.open(str(path), "w") as film:
        options = {"crf": "36", "b": "0", "g": str(4 * RATE), "cpu-used": "5", "deadline": "good"}
        stream = film.add_stream("libvpx-vp9", rate=RATE, options=options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for number in range(len(SHOTS) * SHOT_SECONDS * RATE):
            frame = av.VideoFrame.from_ndarray(np.asarray(picture(number / RATE)), format="rgb24")
            film.mux(stream.encode(frame))
        film.mux(stream.encode(None))
