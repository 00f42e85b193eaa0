import json

import pytest
from PIL import Image

from core.errors import RegradeError
from core.media import MediaStore
from core.video.trees.tree import Trees, tree_note
from core.video.trees.tree_files import read_tree, tree_document
from tests.core.video.clips import make_tree


@pytest.fixture
def read(tmp_path):
    def read(document, name="tree.json"):
        (tmp_path / name).write_text(json.dumps(document))
        return read_tree(tmp_path / name, MediaStore(tmp_path / "media"))

    return read


def node(level, children=(), **fields):
    return {"level": level, "time_range": [0, 5], "card": {}, "children_ids": children} | fields


def test_structure_comes_from_children_ids_and_unknown_fields_survive(read, tmp_path, workspace):
    (tmp_path / "frames").mkdir()
    Image.new("RGB", (8, 8), "red").save(tmp_path / "frames/L3_002.jpg")
    card = {"frame_summary": "A dog.", "visible_text": ["EXIT", 7], "mood": {"tone": "calm"}}
    nodes = {"v_L1_000": node(1, ["v_L3_002"]), "v_L3_002": node(3, card=card, blur=0.2)}

    workspace.write([tree_note(read({"videoID": "v", "nodes": nodes, "by": "me"}))])

    tree = Trees(workspace.notes)["v"]
    [frame] = tree.children(tree.roots[0])
    assert frame.fields == {"summary": "A dog.", "visible_text": "EXIT; 7", "mood": "calm"}
    assert (frame.extra, tree.extra, frame.frame.width) == ({"blur": 0.2}, {"by": "me"}, 8)


def test_a_written_tree_reads_back_the_same(read):
    assert read(tree_document(make_tree())) == make_tree()


def test_a_node_id_cannot_name_a_picture_outside_the_frames_folder(read, tmp_path):
    (tmp_path / "frames").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "other.jpg")

    assert read({"videoID": "v", "nodes": {"../other": node(3)}}).level(3)[0].frame is None


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ({"a": node(1, ["b"])}, "a has a child b that does not exist"),
        ({"a": node(1, ["a"])}, "a has a child a of no deeper level"),
        ({"a": node(4)}, "node a: level"),
        ({"a": node(1, time_range=[5, 2])}, "node a: its time range 5 to 2 is not in order"),
        ({"a": node(1, time_range=None)}, "node a: its time range is null"),
        ({"a": "text"}, "node a: it is not an object"),
        ([], "`nodes` must be an object"),
    ],
)
def test_a_broken_tree_is_refused_naming_the_node(read, nodes, message):
    with pytest.raises(RegradeError, match=message):
        read({"videoID": "v", "nodes": nodes})


def test_captions_become_frames_in_numeric_order_grouped_where_the_words_change(read):
    captions = {str(s): "A dog runs. Grass." if s < 5 else "Two boats sail." for s in range(11)}

    tree = read(dict(sorted(captions.items())), "123_cap.json")

    assert tree.video_id == "123"
    assert [frame.span for frame in tree.level(3)] == [(s, s + 1) for s in range(11)]
    assert [(event.span, event.card.summary) for event in tree.level(2)] == [
        ((0, 5), "A dog runs."),
        ((5, 11), "Two boats sail."),
    ]


@pytest.mark.parametrize("document", [{"intro": "A dog."}, {"0": 5}, {}, "text", [{"id": 1}]])
def test_other_json_is_refused(read, document):
    with pytest.raises(RegradeError, match=r"other\.json"):
        read(document, "other.json")


def test_timed_descriptions_become_a_tree(datasets, tmp_path):
    tree = read_tree(datasets / "elephants_dream_tracks/descriptions.en.vtt", MediaStore(tmp_path))

    [frame] = tree.within((27, 28), 3)
    assert frame.text == "Two people stand on a small bridge."
    assert sum(len(tree.leaves(scene)) for scene in tree.roots) == len(tree.level(3))
