"""The readers of answers and of tables. An input's first byte picks the question or the suffix."""

import tempfile
from contextlib import suppress
from pathlib import Path

from core.errors import RegradeError
from core.media import MediaStore
from core.readers.results import ImportOptions, Results
from core.records import Item, Kind
from core.scoring.answers import parse_keys, score_response

REPLIES = r"""
The answer is (B) a cat.; Answer: **C**; It is not A. It is D.; Either A or C; 答案是Ｂ; 选（Ｄ）
<think>Maybe B. But wait, </think> I choose A, because; {"answer": "B", "abstain": true}; A, C and D
\boxed{\frac{6}{11}}; \boxed{x = 2\sqrt{3}} and \boxed{(2, 9]}; #### 1,018.50
一共有五十五个; 根号三
So she rides 35 + 20 = 55 km in 7 days.; minus two hundred and five; 3 1/2 × 10^{-3} %; √√2π²; 1e99
Yes, it is. Actually, no.; I cannot tell.; <answer>no</answer>; Question 2: what next?; [[A]]; ½ ÷ 0
It is not Jane Austen but Emma's author (1815).; $45^\circ$; \text{(A) } 4:30 p.m.; 2^{64}!; 两三个
"""
ROWS = r"""
id,question,A,B,answer,response⏎q1,"Is it ""hot""?",yes,no,B,Answer: B⏎2,,None,1,0,=1+1
sep=|⏎index|prompt|choices|gold|prediction|is_correct⏎1|Why?|['a', 'b']|2|a|TRUE
id	question	target	output	score	model	epoch⏎1.0	A. x\nB. y	A	"A	0.5	m/1	0
{"id": 1, "question": "Q", "options": {"A": "x", "B": null}, "answer": [0, 1], "output": ["A", 2]}
{"question": "Q", "answer": 1e400, "messages": [{"role": "assistant", "tool_calls": [{}]}]}
{"query": "Q", "label": true, "pred": {"choices": []}, "judge": {"correct": "C"}, "image": 7}
[{"doc_id": 0, "doc": {}, "target": "1", "resps": [[["-1.5", 0]]], "filtered_resps": [], "acc": 1},]
{"columns": ["question", "answer", "response"], "data": [["Q", NaN, ""]], "results": {"1": {}}}
{"task_id": 1, "reward": 1, "trial": 0, "traj": [], "info": {"task": {"actions": [{"name": 1}]}}}
{"question": "Q", "output": "x", "passages": [{"id": 1}], "gold_passages": ["p"], "credit": 2}
"""
_QUESTIONS: tuple[tuple[Kind, tuple[str, ...], str], ...] = (
    ("choice", ("a dog", "a cat", "None of these", "cannot be determined"), "B"),
    ("choice", ("2", "3 cm", "√3", "1/2"), "A"),
    ("yes_no", (), "no"),
    ("number", (), "55"),
    ("text", (), "Jane Austen"),
    ("text", (), "12 cm"),
)
_SCRATCH = tempfile.TemporaryDirectory()


def answers(data: bytes) -> None:
    turn, text = sum(data[:1]), data[1:].decode(errors="ignore")
    kind, options, key = _QUESTIONS[turn % len(_QUESTIONS)]
    fields = {"kind": kind, "options": options, "select_all": turn > 200}
    item = Item.model_validate(
        fields | {"id": "", "question": "How many?", "keys": {"dataset": [key]}}
    )
    # A box would spend the time in math-verify, which is not ours.
    attempt = score_response(item, "", text if options else text.replace("boxed{", "boxed{1} "))
    assert not attempt.span or 0 <= attempt.span[0] <= attempt.span[1] <= len(attempt.response)
    parse_keys(text[:200], kind, options)


def tables(data: bytes) -> None:
    path = Path(_SCRATCH.name, "results" + (".csv", ".tsv", ".json", ".jsonl")[sum(data[:1]) % 4])
    path.write_bytes(data[1:])
    options = ImportOptions(encoding="utf-8", root=path.parent)
    with suppress(RegradeError):
        for result in Results(path, MediaStore(path.with_name("media")), options):
            for record in (result.item, *result.attempts):
                record.model_dump_json()
