"""A content-addressed folder of pictures and clips."""

import hashlib
import io
import shutil
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from core.errors import RegradeError
from core.files import whole_file
from core.records import Media

MAX_PIXELS = 80_000_000
VIDEO_SUFFIXES = ("mp4", "webm", "mkv", "mov", "avi")
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_KEPT_AS_IS = {"PNG": "png", "JPEG": "jpg", "WEBP": "webp"}
_EXIF_ORIENTATION = 0x0112


def upright_rgb(image: Image.Image) -> Image.Image:
    """The picture as a person sees it: turned upright, 8-bit RGB, transparency on white."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0)
        if image.mode == "F":
            top = 1.0 if values.max() <= 1 else max(255.0, values.max())
        else:
            top = max(65535.0, values.max())
        if "transparency" in image.info:
            values[values == image.info["transparency"]] = top
        image = Image.fromarray(np.clip(values / top * 255, 0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


class MissingPictureError(RegradeError, FileNotFoundError):
    """A page shows its message, and a run fails the one call."""


def decode_image(data: bytes, where: str) -> Image.Image:
    """Decode a raster picture, refusing a huge one before its pixels are read."""
    too_large = f"{where}: the picture has over {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise RegradeError(too_large)
        image.load()
    except Image.DecompressionBombError as error:
        raise RegradeError(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise RegradeError(
            f"{where}: not a readable picture. Use one of {', '.join(_FORMATS)}."
        ) from error
    return image


def _needs_conversion(image: Image.Image) -> bool:
    return (
        image.format not in _KEPT_AS_IS
        or image.mode not in ("RGB", "L")
        or image.has_transparency_data
        or getattr(image, "is_animated", False)
        or image.getexif().get(_EXIF_ORIENTATION, 1) != 1
    )


def spread_name(name: str) -> str:
    """A file's place where a folder holds at most 10,000, as on the Hugging Face Hub."""
    return f"{name[:2]}/{name}"


class MediaStore:
    """Stores each file once, in a form that gives a model and a browser the same pixels."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, media: Media) -> Path:
        return self.named(media.name)

    def named(self, name: str) -> Path:
        """A study that was downloaded from its backup has its files spread over folders."""
        flat = self.folder / name
        if not flat.exists() and (spread := self.folder / spread_name(name)).exists():
            return spread
        return flat

    def image(self, media: Media) -> Image.Image:
        if not (path := self.path(media)).exists():
            raise MissingPictureError(
                f"The picture {media.name} is missing from the workspace's media folder. "
                "Restore a backup, or import its file again."
            )
        with Image.open(path) as image:
            return image.convert("RGB")

    def add_file(self, path: Path, *, joined: bool = False) -> Media:
        """Store a picture or, going by its suffix, a video."""
        suffix = path.suffix.lower().removeprefix(".")
        try:
            if suffix not in VIDEO_SUFFIXES:
                return self.add_bytes(path.read_bytes(), where=path.name, joined=joined)
            with path.open("rb") as source:
                digest = hashlib.file_digest(source, "sha256").hexdigest()
                media = Media.model_validate({"digest": digest, "suffix": suffix, "joined": joined})
                if not self.path(media).exists():
                    source.seek(0)
                    with whole_file(self.path(media)) as target:
                        shutil.copyfileobj(source, target)
        except OSError as error:
            raise RegradeError(f"{path}: cannot be read ({error.strerror}).") from error
        return media

    def add_bytes(self, data: bytes, *, where: str = "picture", joined: bool = False) -> Media:
        """Store an encoded picture: unchanged if it is plain, else converted to a PNG."""
        digest = hashlib.sha256(data).hexdigest()
        image = decode_image(data, where)
        if _needs_conversion(image):
            image, suffix = upright_rgb(image), "png"
            data = _png(image)
        else:
            suffix = _KEPT_AS_IS[str(image.format)]
        size = {"width": image.width, "height": image.height}
        media = Media.model_validate({"digest": digest, "suffix": suffix, "joined": joined, **size})
        if not self.path(media).exists():
            with whole_file(self.path(media)) as target:
                target.write(data)
        return media

    def add_image(self, image: Image.Image) -> Media:
        """Store pixels losslessly."""
        return self.add_bytes(_png(upright_rgb(image)))


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", icc_profile=None)
    return buffer.getvalue()
