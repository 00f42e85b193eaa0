"""Decoding a video into upright frames with their real times, a frame in memory at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream
from PIL import Image

from core.errors import RegradeError
from core.media import MAX_PIXELS

_CONTAINERS = "mov,mp4,matroska,webm,avi,flv,mpeg,mpegts,ogg,asf,gif,h264,hevc,ivf,mxf,yuv4mpegpipe"
"""Only formats that hold their own pictures: a playlist would name other files to open."""
_FALLBACK_RATE = 25


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds from the start of the video."""
    end: float
    """When it would leave the screen if it were the last."""
    raw: av.VideoFrame
    pixel_aspect: float

    def image(self, longest: int = 1024) -> Image.Image:
        """As a player shows it, with no side over `longest` pixels."""
        width, height = self.raw.width * self.pixel_aspect, self.raw.height
        scale = min(1.0, longest / max(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        image = Image.fromarray(
            self.raw.reformat(*size, "rgb24", interpolation="AREA").to_ndarray()
        )
        return image.rotate(self.raw.rotation, expand=True) if self.raw.rotation else image


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its moving picture. FFmpeg's errors within the block name the file."""
    try:
        with (
            path.open("rb") as file,
            av.open(
                file, "r", metadata_errors="replace", options={"format_whitelist": _CONTAINERS}
            ) as container,
        ):
            cover_art = av.stream.Disposition.attached_pic
            streams = [s for s in container.streams.video if not s.disposition & cover_art]
            if not streams or streams[0].codec_context is None:
                raise RegradeError(f"{path}: it has no picture track. Give a video file.")
            if streams[0].width * streams[0].height > MAX_PIXELS:
                raise RegradeError(
                    f"{path}: a frame has over {MAX_PIXELS:,} pixels. Scale it down."
                )
            yield container, streams[0]
    except (av.FFmpegError, OSError) as error:
        raise RegradeError(
            f"{path}: not a readable video ({error.strerror}). "
            "Give a complete MP4, WebM, MKV, MOV or AVI file."
        ) from error


def start_time(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def stated_duration(path: Path) -> float | None:
    """What the file's header says. A recording or a cut-off download may say nothing, or lie."""
    with open_video(path) as (container, _):
        return container.duration / av.time_base if container.duration else None


def decode(path: Path, start: float = 0.0) -> Iterator[Frame]:
    """Every frame from the key frame before `start`. Damaged packets are passed over."""
    with open_video(path) as (container, stream):
        origin = start_time(container)
        if start:
            container.seek(int((origin + start) * av.time_base))
        step = 1 / float(stream.guessed_rate or _FALLBACK_RATE)
        aspect = float(stream.sample_aspect_ratio or 1)
        last: float | None = None
        for packet in container.demux(stream):
            try:
                decoded = stream.decode(packet)
            except av.InvalidDataError:
                continue
            for raw in decoded:
                time = None if raw.pts is None else max(0.0, raw.time - origin)
                if time is None or (last is not None and time <= last):
                    time = 0.0 if last is None else last + step
                shown = float(raw.duration * raw.time_base) if raw.duration and raw.time_base else 0
                yield Frame(time, time + (shown or step), raw, aspect)
                last = time
        if last is None:
            raise RegradeError(f"{path}: no frame can be decoded. Give a complete video file.")


def frames_at(path: Path, times: Iterable[float], start: float = 0.0) -> Iterator[Frame]:
    """The frame on screen at each of the rising `times`, whatever the frame rate does."""
    frames = decode(path, start)
    shown, following = next(frames), next(frames, None)
    for time in times:
        while following and following.time <= time + 1e-6:
            shown, following = following, next(frames, None)
        yield shown
