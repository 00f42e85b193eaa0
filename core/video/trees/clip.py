"""Storing a video in a form that browsers play, converting it only if it is in no such form."""

import tempfile
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from core.errors import RegradeError
from core.media import MediaStore
from core.records import Media
from core.video.trees.decode import decode, open_video, start_time

_PLAYABLE = {
    ".mp4": ("mp4", {"h264"}, {"aac", "mp3"}),
    ".webm": ("webm", {"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}
_LONGEST_SIDE = 960
_MILLISECONDS = Fraction(1, 1000)
_AUDIO_RATE = 44100


def plays_in_browsers(path: Path) -> bool:
    if path.suffix.lower() not in _PLAYABLE:
        return False
    container_name, video_codecs, audio_codecs = _PLAYABLE[path.suffix.lower()]
    with open_video(path) as (container, stream):
        sounds = [s.codec_context for s in container.streams.audio]
        return (
            container_name in container.format.name
            and stream.codec_context.codec.canonical_name in video_codecs
            and stream.codec_context.pix_fmt in ("yuv420p", "yuvj420p")
            and all(sound and sound.codec.canonical_name in audio_codecs for sound in sounds)
            # Without a length a player cannot seek, and with an offset its clock is not ours.
            and bool(container.duration)
            and abs(start_time(container)) < 0.25
        )


def store_clip(path: Path, media: MediaStore) -> Media:
    if plays_in_browsers(path):
        return media.add_file(path, joined=True)
    with tempfile.TemporaryDirectory() as folder:
        converted = Path(folder) / "clip.mp4"
        try:
            with av.open(str(converted), "w", options={"movflags": "+faststart"}) as target:
                _convert(path, target)
        except av.FFmpegError as error:
            raise RegradeError(
                f"{path}: cannot be converted for browsers ({error.strerror}). "
                "Check the free space in the temporary folder, or convert it to H.264 MP4."
            ) from error
        return media.add_file(converted, joined=True)


def _convert(path: Path, target: OutputContainer) -> None:
    """Upright H.264 with AAC sound, keeping each frame's time."""
    width, height = next(decode(path)).image(_LONGEST_SIDE).size
    picture = target.add_stream("libx264", options={"preset": "veryfast", "crf": "26", "bf": "0"})
    picture.width, picture.height = width + width % 2, height + height % 2
    picture.pix_fmt, picture.codec_context.time_base = "yuv420p", _MILLISECONDS
    with open_video(path) as (source, _):
        tracks = [track for track in source.streams.audio if track.codec_context]
        sound = target.add_stream("aac", rate=_AUDIO_RATE) if tracks else None
        packets = source.demux(tracks[0]) if tracks else iter(())
        origin, heard = start_time(source), 0.0
        resampler = av.AudioResampler("fltp", "stereo", _AUDIO_RATE)
        samples, last = None, -1
        for frame in decode(path):
            raw = av.VideoFrame.from_image(frame.image(_LONGEST_SIDE))  # type: ignore[no-untyped-call]
            raw.pts = last = max(last + 1, round(frame.time * 1000))
            raw.time_base = _MILLISECONDS
            target.mux(picture.encode(raw))
            while sound and heard < frame.end and (packet := next(packets, None)) is not None:
                try:
                    chunks = [
                        c for part in tracks[0].decode(packet) for c in resampler.resample(part)
                    ]
                except (av.InvalidDataError, ValueError):
                    continue
                for chunk in chunks:
                    if samples is None:
                        samples = max(0, round(((chunk.time or origin) - origin) * _AUDIO_RATE))
                    chunk.pts, chunk.time_base = samples, Fraction(1, _AUDIO_RATE)
                    samples += chunk.samples
                    heard = samples / _AUDIO_RATE
                    target.mux(sound.encode(chunk))
        target.mux(picture.encode(None))
        if sound:
            target.mux(sound.encode(None))
