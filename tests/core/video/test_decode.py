import av
import pytest
from PIL import Image

from core.errors import RegradeError
from core.media import MediaStore
from core.video.trees.clip import plays_in_browsers, store_clip
from core.video.trees.decode import decode, frames_at
from core.video.trees.index import cut_video, with_pictures
from tests.core.video.clips import colour_of, write_clip


@pytest.fixture
def media(tmp_path):
    return MediaStore(tmp_path / "media")


def red_on_the_left():
    picture = Image.new("RGB", (640, 360), "blue")
    picture.paste("red", (0, 0, 320, 360))
    return picture


@pytest.mark.parametrize(("rotation", "top"), [(90, "blue"), (-90, "red")])
def test_a_rotation_tag_gives_upright_frames(tmp_path, rotation, top):
    shots = [(red_on_the_left(), 0.2, 10)]
    path = write_clip(tmp_path / "v.mp4", shots, size=(640, 360), rotation=rotation)

    image = next(decode(path)).image()

    assert image.size == (360, 640)
    assert colour_of(image, (180, 20)) == top


def test_a_clip_shorter_than_the_sampling_interval_has_one_frame(tmp_path, media):
    path = write_clip(tmp_path / "v.mp4", [("red", 0.4, 30)])

    tree = with_pictures(cut_video(path, "v", fps=1), path, media)

    [frame] = tree.level(3)
    assert tree.duration == pytest.approx(0.4)
    assert colour_of(media.image(frame.frame)) == "red"


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_a_changing_frame_rate_keeps_real_times(tmp_path, name):
    path = write_clip(tmp_path / name, [("red", 2, 30), ("blue", 8, 2)])

    found = [(colour_of(f.image()), round(f.time, 2)) for f in frames_at(path, [1.99, 5, 5.4, 99])]

    assert found == [("red", 1.97), ("blue", 5.0), ("blue", 5.0), ("blue", 9.5)]


def test_scenes_and_events_are_cut_where_the_picture_changes_and_cover_the_video(tmp_path):
    shots = [("red", 5, 5), ("#800000", 2, 5), ("red", 7, 5), ("blue", 30, 5)]

    tree = cut_video(write_clip(tmp_path / "v.mp4", shots), "v")

    assert [scene.span for scene in tree.level(1)] == [(0, 14), (14, 44)]
    assert max(event.end - event.start for event in tree.level(2)) <= 12
    for level in (2, 3):
        nodes = tree.level(level)
        assert [node.start for node in nodes] + [44] == [0] + [node.end for node in nodes]


def test_a_playable_clip_is_stored_untouched(tmp_path, media):
    path = write_clip(tmp_path / "v.mp4", [("red", 1, 10)])

    assert media.path(store_clip(path, media)).read_bytes() == path.read_bytes()


def test_another_clip_is_converted_with_its_times_and_sound(tmp_path, media):
    shots = [("red", 2, 30), ("blue", 3, 2)]
    path = write_clip(tmp_path / "v.mkv", shots, size=(65, 49), codec="mpeg4", sound=True)

    stored = media.path(store_clip(path, media))

    assert plays_in_browsers(stored)
    assert [colour_of(f.image()) for f in frames_at(stored, [1.9, 2.1])] == ["red", "blue"]
    with av.open(str(stored)) as container:
        heard = sum(chunk.samples / chunk.sample_rate for chunk in container.decode(audio=0))
    assert heard == pytest.approx(5, abs=0.2)


def test_times_count_from_the_first_frame_of_a_recording_that_starts_late(tmp_path, media):
    path = write_clip(tmp_path / "v.ts", [("red", 1, 10), ("blue", 1, 10)], start=100)

    for file in (path, media.path(store_clip(path, media))):
        assert [colour_of(f.image()) for f in frames_at(file, [0.9, 1.1])] == ["red", "blue"]


@pytest.mark.parametrize("content", [b"", b"not a video", b"ffconcat version 1.0\nfile v.mp4\n"])
def test_a_file_that_holds_no_video_is_refused_by_name(tmp_path, content):
    write_clip(tmp_path / "v.mp4", [("red", 1, 5)])
    (tmp_path / "bad.mp4").write_bytes(content)

    with pytest.raises(RegradeError, match=r"bad\.mp4: not a readable video"):
        cut_video(tmp_path / "bad.mp4", "bad")
