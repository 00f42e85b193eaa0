"""Tiny videos and trees for tests."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

from core.video.trees.tree import Card, Node, Tree


def write_clip(path, shots, *, size=(64, 48), codec="libx264", rotation=0, start=0, sound=False):
    """Each shot is (colour or picture, seconds, frames a second)."""
    with av.open(str(path), "w") as container:
        options = {"bf": "0", "preset": "ultrafast"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate=30, options=options)
        stream.width, stream.height = size
        stream.pix_fmt = "yuv420p"
        stream.codec_context.time_base = Fraction(1, 30)
        if rotation:
            stream.set_display_rotation(rotation)
        audio = container.add_stream("pcm_s16le", rate=8000, layout="mono") if sound else None
        tick, lengths = start * 30, {}

        def mux(packets):
            for packet in packets:
                packet.duration = lengths[packet.pts]
                container.mux(packet)

        for look, seconds, fps in shots:
            picture = Image.new("RGB", size, look) if isinstance(look, str) else look
            for _ in range(round(seconds * fps)):
                frame = av.VideoFrame.from_image(picture)
                frame.pts, frame.time_base, lengths[tick] = tick, Fraction(1, 30), 30 // fps
                tick += 30 // fps
                mux(stream.encode(frame))
        mux(stream.encode(None))
        if audio:
            samples = np.sin(np.arange(8000 * tick // 30) / 3) * 9000
            tone = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], "s16", "mono")
            tone.sample_rate, tone.pts = 8000, 0
            container.mux([*audio.encode(tone), *audio.encode(None)])
    return path


def colour_of(image, at=None):
    pixel = image.convert("RGB").getpixel(at or (image.width // 2, image.height // 2))
    return ("red", "green", "blue")[int(np.argmax(pixel))]


KITCHEN = (
    "A cook slices a green pepper on a board.",
    "The cook stirs the soup with a wooden spoon.",
    "A cat sleeps on the windowsill.",
    "The cook pours milk into a blue jug.",
    "A waiter carries two plates to the garden.",
    "The cook stirs the soup with a steel whisk.",
)


def make_tree(summaries=KITCHEN, video_id="v", frame=None, clip=None):
    """One scene; an event for each two frames; a frame for each summary, ten seconds long."""
    nodes, scene = [], f"{video_id}_L1_000"
    for event in range(0, len(summaries), 2):
        name, frames = f"{scene}_L2_{event // 2:03}", []
        for at, summary in enumerate(summaries[event : event + 2]):
            span = {"start": 10 * (event + at), "end": 10 * (event + at + 1)}
            card = Card(summary=summary)
            frames.append(Node(id=f"{name}_L3_{at:03}", level=3, card=card, frame=frame, **span))
        span = {"start": frames[0].start, "end": frames[-1].end}
        nodes += [Node(id=name, level=2, children=[f.id for f in frames], **span), *frames]
    events, end = [node.id for node in nodes if node.level == 2], 10 * len(summaries)
    card = Card(summary="A busy restaurant.")
    nodes.append(Node(id=scene, level=1, start=0, end=end, children=events, card=card))
    return Tree(video_id=video_id, duration=end, nodes={n.id: n for n in nodes}, clip=clip)


def frame_id(position, video_id="v"):
    return f"{video_id}_L1_000_L2_{position // 2:03}_L3_{position % 2:03}"
