import io

import numpy as np
import pytest
from PIL import Image

from core.errors import RegradeError
from core.media import MediaStore

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


@pytest.fixture
def store(tmp_path):
    return MediaStore(tmp_path / "media")


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def stored(store, image, format, **options):
    return store.image(store.add_bytes(encoded(image, format, **options)))


def close(pixel, colour):
    return np.abs(np.subtract(pixel, colour)).max() <= 8


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF"])
def test_one_pixel_lines_reach_the_model_and_the_reviewer_unchanged(store, format):
    pixels = np.full((33, 47, 3), 255, np.uint8)
    pixels[::2], pixels[:, ::5] = RED, BLUE

    media = store.add_bytes(encoded(Image.fromarray(pixels), format))

    assert media.suffix == "png"
    assert np.array_equal(store.image(media), pixels)
    with Image.open(store.path(media)) as served:
        assert np.array_equal(served, pixels)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "size", "red_corner"),
    [
        (1, (80, 40), (5, 5)),
        (2, (80, 40), (75, 5)),
        (3, (80, 40), (75, 35)),
        (6, (40, 80), (35, 5)),
        (8, (40, 80), (5, 75)),
    ],
)
def test_a_turned_photo_is_stored_upright(store, format, orientation, size, red_corner):
    image = Image.new("RGB", (80, 40), BLUE)
    image.paste(RED, (0, 0, 16, 16))
    exif = Image.Exif()
    exif[0x0112] = orientation

    media = store.add_bytes(encoded(image, format, exif=exif))

    assert (media.width, media.height) == store.image(media).size == size
    assert store.image(media).getpixel(red_corner)[0] > 200
    with Image.open(store.path(media)) as served:
        assert served.getexif().get(0x0112, 1) == 1


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_is_converted(store, format):
    image = stored(store, Image.new("CMYK", (16, 16), (0, 255, 255, 0)), format)

    assert close(image.getpixel((8, 8)), RED)


@pytest.mark.parametrize(
    ("image", "options", "seen"),
    [
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), {}, WHITE),
        (Image.new("RGBA", (4, 4), (255, 0, 0, 128)), {}, (255, 127, 127)),
        (Image.new("LA", (4, 4), (0, 0)), {}, WHITE),
        (Image.new("P", (4, 4), 0), {"transparency": 0}, WHITE),
        (Image.new("RGB", (4, 4), BLUE), {"transparency": BLUE}, WHITE),
    ],
)
def test_transparency_lies_on_white(store, image, options, seen):
    assert stored(store, image, "PNG", **options).getpixel((1, 1)) == seen


@pytest.mark.parametrize(("format", "dtype"), [("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2")])
def test_sixteen_bits_are_scaled_not_clipped(store, format, dtype):
    ramp = Image.fromarray(np.array([[0, 16448, 32896, 65535]], dtype))

    assert np.asarray(stored(store, ramp, format))[0, :, 0].tolist() == [0, 64, 128, 255]


def test_sixteen_bits_keep_their_transparent_value(store):
    ramp = Image.fromarray(np.array([[0, 32896]], np.uint16))

    assert np.asarray(stored(store, ramp, "PNG", transparency=0))[0, :, 0].tolist() == [255, 128]


def test_a_float_picture_with_gaps_is_still_scaled(store):
    ramp = Image.fromarray(np.array([[0, 0.2, 1, np.nan]], np.float32))

    assert np.asarray(stored(store, ramp, "TIFF"))[0, :, 0].tolist() == [0, 51, 255, 0]


def test_a_picture_is_stored_once(store):
    data = encoded(Image.new("RGB", (4, 4), RED), "JPEG")

    assert store.add_bytes(data) == store.add_bytes(data)
    assert [path.read_bytes() for path in store.folder.iterdir()] == [data]


@pytest.mark.parametrize(
    "data", [b"", b"<svg/>", encoded(Image.effect_noise((64, 64), 50), "PNG")[:200]]
)
def test_what_is_no_picture_is_refused_by_name(store, data):
    with pytest.raises(RegradeError, match=r"cat\.png: not a readable picture"):
        store.add_bytes(data, where="cat.png")


def test_a_missing_picture_is_named(tmp_path):
    store = MediaStore(tmp_path)
    media = store.add_image(Image.new("RGB", (8, 8)))
    store.path(media).unlink()

    with pytest.raises(RegradeError, match=f"{media.name} is missing") as raised:
        store.image(media)
    assert isinstance(raised.value, OSError)
