import json
import re

import pytest

from core.errors import RegradeError
from core.models.caller import Models
from core.models.settings import ModelSettings
from core.video.trees.tree import Trees
from tests.core.video.clips import colour_of, write_clip
from tests.scripted import Reply, ScriptedServer, completion
from tracks.video.indexing import IndexOptions, index_file
from tracks.video.work import Work

SHOTS = [("red", 4, 5), ("blue", 4, 5)]


def describe(body):
    return json.dumps({"summary": "A wall.", "spatial_layout": "A wall.", "visible_text": "EXIT"})


def index(workspace, path, server=None, **options):
    settings = ModelSettings(base_url=server and server.url, retries=0)
    options |= {"model": "openai:eyes"} if server else {}
    with Work(Models(workspace.media, workspace.cache_dir, settings)) as work:
        return index_file(workspace, path, IndexOptions(**options), work)


def test_a_video_is_indexed_with_the_subtitles_beside_it_then_shown_and_searched(regrade, tmp_path):
    write_clip(tmp_path / "walls.mp4", SHOTS)
    (tmp_path / "walls.srt").write_text("1\n00:00:05,000 --> 00:00:06,000\nMind the paint.\n")

    with ScriptedServer(describe) as server:
        flags = ["--model", "openai:eyes", "--base-url", server.url]
        made = regrade.json("video", "index", "walls.mp4", *flags)

    assert len(server.bodies) == 3
    assert [made[name] for name in ("id", "scenes", "events", "frames")] == ["walls", 1, 2, 2]
    assert regrade.json("video", "show", "walls")["nodes"]["walls_L1_000_L2_001_L3_000"] == {
        "level": 3,
        "time_range": [4, 8],
        "card": {"frame_summary": "A wall.", "spatial_layout": "A wall.", "visible_text": "EXIT"},
        "subtitle": "Mind the paint.",
        "children_ids": [],
    }
    hits = regrade.json("video", "search", "walls", "paint", "--level", 3, "--embedder", "none")
    assert [hit["start"] for hit in hits] == [4, 0]


def test_a_stopped_index_goes_on_without_asking_for_any_card_twice(workspace, tmp_path):
    clip = write_clip(tmp_path / "walls.mp4", SHOTS)

    def breaks_late(body):
        return describe(body) if len(server.bodies) <= 1 else Reply("busy", status=500)

    with ScriptedServer(breaks_late) as server:
        with pytest.raises(RegradeError, match="run the command again"):
            index(workspace, clip, server)
        assert not Trees(workspace.notes)
        answered, server.bodies, server.script = server.bodies[:1], [], describe

        tree = index(workspace, clip, server)

    assert not [body for body in server.bodies if body in answered]
    assert all(node.card.summary for node in tree.nodes.values())


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (
            completion("", "length", reasoning_content="Let me think"),
            "on reasoning .* --max-tokens",
        ),
        (completion('{"summary": "A wall that', "length"), "--max-tokens"),
        (completion("A wall that", "length"), "--max-tokens"),
        (completion('{"summary": " "}'), "instead of a card"),
        (completion(""), "instead of a card"),
    ],
)
def test_empty_or_cut_off_cards_make_no_tree_and_are_asked_for_again(
    regrade, tmp_path, reply, message
):
    write_clip(tmp_path / "walls.mp4", SHOTS)

    with ScriptedServer(lambda body: Reply(reply)) as server:
        command = ("video", "index", "walls.mp4", "--model", "openai:eyes", "--max-tokens", 99)
        assert re.search(message, regrade(*command, "--base-url", server.url, status=2).stderr)
        assert regrade.json("video", "list") == []
        server.script = lambda body: "A plain caption."
        regrade(*command, "--base-url", server.url)

    assert {body["max_tokens"] for body in server.bodies} == {99}
    assert "summary: A plain caption." in regrade("video", "show", "walls").stdout


def test_another_video_of_the_same_name_does_not_silently_take_its_place(workspace, tmp_path):
    with ScriptedServer(describe) as server:
        index(workspace, write_clip(tmp_path / "v.mp4", [("red", 1, 5)]), server)
        other = write_clip(tmp_path / "v.mp4", [("blue", 1, 5)])

        with pytest.raises(RegradeError, match="--replace"):
            index(workspace, other, server)
        index(workspace, other, server, replace=True)

    [frame] = Trees(workspace.notes)["v"].level(3)
    assert colour_of(workspace.media.image(frame.frame)) == "blue"


def test_captions_take_their_pictures_from_a_video_and_need_no_model(workspace, tmp_path):
    (tmp_path / "v.json").write_text(json.dumps({"0": "Red.", "4": "Blue."}))
    clip = write_clip(tmp_path / "v.mp4", SHOTS)

    tree = index(workspace, tmp_path / "v.json", video=clip)

    assert [colour_of(workspace.media.image(n.frame)) for n in tree.level(3)] == ["red", "blue"]
    assert workspace.media.path(tree.clip).is_file()


def test_a_file_that_is_no_video_exits_2_and_makes_no_workspace(regrade, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")

    result = regrade("video", "index", "notes.mp4", "--model", "openai:eyes", status=2)

    assert "notes.mp4: not a readable video" in result.stderr
    assert not (tmp_path / "workspace").exists()


@pytest.mark.model
@pytest.mark.long
def test_a_real_model_writes_the_cards_of_a_real_clip(workspace, datasets):
    tree = index(workspace, datasets / "videos/friday.mp4", fps=0)

    [frame] = tree.level(3)
    assert {"man", "woman", "people", "person", "men"} & set(frame.card.summary.lower().split())
    assert "lord of the universe" in frame.subtitle
