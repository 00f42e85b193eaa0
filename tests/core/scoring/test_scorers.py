import json
from pathlib import Path

from core.readers.keys import key_fields, key_texts
from core.records import Item
from core.scoring.answers import score_response


def item_of(question, key, options=()):
    fields = key_fields(question, key_texts(key, options), options)
    return Item(id="q", question=question, options=tuple(options), **fields)


def scored(key, response, question="What is it?", options=(), **fields):
    return score_response(item_of(question, key, options), "run", response, **fields)


def test_every_written_case_gets_its_outcome():
    missed = []
    for path in Path(__file__).parent.glob("*.jsonl"):
        for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            got = scored(
                case["answer"], case["response"], case["question"], case.get("options", ())
            )
            if got.outcome != case["expected"]:
                missed.append((case["answer"], case["response"], got.outcome))
    assert missed == []
