import pytest

from core.errors import RegradeError
from core.video.trees.subtitles import Cue, parse_cues, read_cues, subtitles_beside, with_subtitles
from tests.core.video.clips import make_tree

SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\n<i>Café</i> au\nlait\n\n"
    "2\n01:00:03,000 --> 01:00:04,000\n42\n"
)


def test_a_cue_may_leave_out_the_hours_on_one_side():
    cues = parse_cues("WEBVTT\n\n00:00:02.000 --> 00:04.500\nHello\n", "a.vtt")

    assert cues == [Cue(2.0, 4.5, "Hello")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_srt_is_read_in_any_encoding_and_line_ending(tmp_path, encoding, ending):
    (tmp_path / "a.srt").write_bytes(SRT.replace("\n", ending).encode(encoding))

    assert read_cues(tmp_path / "a.srt") == [Cue(1, 2.5, "Café au lait"), Cue(3603, 3604, "42")]


def test_srt_without_blank_lines_keeps_counters_out_of_the_text():
    assert parse_cues(SRT.replace("\n\n", "\n"), "a.srt")[0].text == "Café au lait"


def test_webvtt_names_notes_settings_and_markup_are_not_text():
    text = (
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.000 --> 00:02.000 line:80%\n"
        "<v Ann>1 &lt; 2 <00:01.500><c.loud>so</c> a --> b\n\n"
        "NOTE checked\nby nobody\n\nsecond\n00:03.000 --> 00:04.000\n\n00:05.000 --> 00:06.000\nBye"
    )

    assert parse_cues(text, "a.vtt") == [Cue(1, 2, "Ann: 1 < 2 so a --> b"), Cue(5, 6, "Bye")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n00:00:05,000 --> 00:00:02,000\nHi", "line 2: the cue ends before it starts"),
        ("1\n00:00:05,000 --> soon\nHi", "line 2: .* is not a cue's time"),
        ("Just words", "it has no cue"),
    ],
)
def test_bad_subtitles_are_refused_with_their_line(text, message):
    with pytest.raises(RegradeError, match=message):
        parse_cues(text, "a.srt")


def test_a_cue_goes_to_every_node_that_it_shares_time_with():
    tree = with_subtitles(make_tree(), [Cue(8, 12, "Stir."), Cue(20, 30, "Hush.")])

    assert [node.subtitle for node in tree.level(3)] == ["Stir.", "Stir.", "Hush.", "", "", ""]
    assert tree.roots[0].subtitle == "Stir. Hush."


def test_subtitles_beside_a_video_are_taken_only_if_there_is_no_doubt(tmp_path):
    for name in ("a.en.vtt", "b.en.vtt", "b.zh.vtt", "ab.srt"):
        (tmp_path / name).touch()

    assert subtitles_beside(tmp_path / "a.mp4") == tmp_path / "a.en.vtt"
    assert subtitles_beside(tmp_path / "b.mp4") is None
