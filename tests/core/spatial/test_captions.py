import json

import pytest

from core.spatial.captions import Refusal, parse_caption
from core.spatial.relations import RELATIONS, SPELLINGS, Triple


@pytest.mark.parametrize(
    ("caption", "triple"),
    [
        ("The cat is at the left side of the potted plant.", "cat, left of, potted plant"),
        ("The hot dog is on top of the dining table.", "hot dog, above, dining table"),
        ("The bowl contains the apple.", "bowl, contains, apple"),
        ("The bowls do not contain an apple", "bowls, does not contain, apple"),
        ("The bowl doesn’t contain the apple.", "bowl, does not contain, apple"),
        ("  the SKIS are FAR AWAY  FROM a tv ", "skis, far from, tv"),
        ("An apple is to the right of an orange!", "apple, right of, orange"),
        ("There is a dog under the bench.", "dog, below, bench"),
        ("The dog next to the bench.", "dog, near, bench"),
        ("dog is right_of bench", "dog, right of, bench"),
        ("The overcoat is inside of the container.", "overcoat, inside, container"),
    ],
)
def test_a_caption_becomes_a_triple(caption, triple):
    assert parse_caption(caption).as_list() == triple.split(", ")


@pytest.mark.parametrize(
    ("caption", "reason"),
    [
        ("The cat is touching the dog.", '"touching" is not in the table'),
        ("The cat is in the middle of the bed.", '"in the middle of" is not in the table'),
        ("The car has as a part the bed.", '"has as a part" is not in the table'),
        ("The cat is overlooking the bed.", '"overlooking" is not in the table'),
        ("The cat is not left of the dog.", "negated"),
        ("The cat isn't near the dog.", "negated"),
        ("The cat is left of the dog and above the bed.", "not a single noun"),
        ("The cat on the mat is left of the dog.", "not a single noun"),
        ("No cat is left of the dog.", "not a single noun"),
        ("The cat is left of the.", "not a single noun"),
        ("The cat is near the dog. It sleeps.", "not a single noun"),
        ("猫在狗的左边。", "No relation"),
        ("", "No relation"),
    ],
)
def test_any_other_caption_is_refused_with_its_reason(caption, reason):
    assert reason in parse_caption(caption).reason


@pytest.mark.parametrize("relation", RELATIONS)
def test_the_table_is_closed_and_its_sentences_read_back(relation):
    triple = Triple(subject="cat", relation=relation, object="teddy bear")

    assert parse_caption(triple.sentence) == triple
    assert triple.flipped().flipped() == triple.swapped().swapped() == triple
    assert triple.flipped().swapped() == triple.swapped().flipped()
    assert triple.flipped().group == triple.swapped().group == triple.group


def test_every_vsr_test_caption_is_parsed_or_refused_by_its_own_relation(datasets):
    rows = [json.loads(line) for line in (datasets / "vsr/test.jsonl").read_text().splitlines()]
    graphs = [parse_caption(row["caption"]) for row in rows]

    for row, graph in zip(rows, graphs, strict=True):
        if isinstance(graph, Refusal):
            assert graph.reason == f'"{row["relation"]}" is not in the table of relations.'
        else:
            assert graph.relation == SPELLINGS[row["relation"]].name
            assert row["caption"].startswith(f"The {graph.subject} ")
            assert row["caption"].endswith(f"{row['relation']} the {graph.object}.")
    assert (len(graphs), sum(isinstance(graph, Triple) for graph in graphs)) == (2195, 963)
