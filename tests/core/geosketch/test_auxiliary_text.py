import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.geometry.auxiliary_texts import says_the_same
from core.errors import RegradeError
from core.geosketch.actions import parse_action
from core.geosketch.auxiliary_text import read_auxiliary_text
from core.geosketch.datasets import load_problems
from core.geosketch.graph import parse_graph
from core.geosketch.program import execute

# A 8 by 6 rectangle in a circle of radius 5, and a point outside it.
FIGURE = parse_graph(
    {
        "points": {
            "A": [-4, -3],
            "B": [4, -3],
            "C": [4, 3],
            "D": [-4, 3],
            "O": [0, 0],
            "P": [13, 0],
        },
        "segments": [["A", "B"], ["B", "C"], ["C", "D"], ["D", "A"]],
        "circles": [{"id": "O", "center": "O", "radius": 5}],
    }
)


@pytest.mark.parametrize(
    ("text", "made"),
    [
        ("如图2，连结AC、BD相交于点E", {"E": 0}),
        ("设矩形ABCD的对角线交于点E", {"E": 0}),
        ("过点O作OE⊥AB，垂足为E，则∠AEO=90°", {"E": -3j}),
        ("作PE垂直于AB，交AB的延长线于点E", {"E": 13 - 3j}),
        ("过点O分别作OE⊥AB，OF⊥BC，垂足分别为E、F", {"E": -3j, "F": 4}),
        ("分别过点O、P作CD的垂线，垂足分别为点M，N", {"M": 3j, "N": 13 + 3j}),
        ("作EB⊥AB，交OP于点E", {"E": 4}),
        ("过O作OE⊥AC，交AB于E", {"E": 2.25 - 3j}),
        ("过点O作OE⊥AB于E，交CD于F", {"E": -3j, "F": 3j}),
        ("过点O作OF⊥AB，交AB于点E，交⊙O于点F", {"E": -3j, "F": -5j}),
        ("作半径OF⊥AB于点E", {"E": -3j, "F": -5j}),
        ("过点O作MN//AB分别交AD、BC于点M、N", {"M": -4, "N": 4}),
        ("过点B作AC的平行线交DC的延长线于点E", {"E": 12 + 3j}),
        ("连接PO并延长，分别交BC，AD于两点为G，H", {"G": 4, "H": -4}),
        ("延长AB到点E，使BE=BC", {"E": 10 - 3j}),
        ("延长AD至E，使AE=AB", {"E": -4 + 5j}),
        ("倍长AO至E", {"E": 4 + 3j}),
        ("在CB的延长线上截取BE=AB", {"E": 4 - 11j}),
        ("在AB上截取BM=BC", {"M": -2 - 3j}),
        ("在AB上取一点M，使得AM=AD", {"M": 2 - 3j}),
        ("取AB、BC边的中点M、N", {"M": -3j, "N": 4}),
        ("作∠BAD的平分线交CD于点E", {"E": 2 + 3j}),
        ("作AB的垂直平分线，交AB于点E，交CD于点F", {"E": -3j, "F": 3j}),
        ("作△ABC的中线AM", {"M": 4}),
        ("作点O关于直线BC的对称点O′", {"O'": 8}),
        ("连接PO交☉O于点E", {"E": 5}),
        ("延长PO交圆O于点E", {"E": -5}),
        ("过A作直径AE", {"E": 4 + 3j}),
        ("取劣弧BC的中点E", {"E": 5}),
        ("过点C作⊙O的切线CE，交OP于点E", {"E": 6.25}),
        ("过点P作⊙O的切线PE，切点为E", {"E": 25 / 13 - 60j / 13}),
        ("作△ABD的外接圆，圆心为K", {"K": 0}),
        ("以AB为直径作⊙K", {"K": -3j}),
    ],
)
def test_a_text_puts_its_points_where_it_says(text, made):
    result = execute(FIGURE, read_auxiliary_text(text, FIGURE))
    assert result.ok, result.error.message
    new = {
        name: result.graph.at(name) for name in result.graph.points.keys() - FIGURE.points.keys()
    }
    assert new == pytest.approx(made)


def test_a_list_of_segments_may_be_punctuated_in_any_way():
    program = read_auxiliary_text("连接 $O_1A$, OB，OC、OD和ＡＣ。")
    assert ["".join(action["points"]) for action in program] == ["O1A", "OB", "OC", "OD", "AC"]


def test_the_figure_settles_which_end_of_a_line_is_new():
    assert read_auxiliary_text("作直径EA", FIGURE)[0]["point"] == "A"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("连接AC，将△ABD绕点A旋转90°", "将△ABD"),
        ("延长AD至E，使DE=2AD", "DE=2AD"),
        ("交AB于E", "not named before"),
        ("如图所示", "no construction"),
    ],
)
def test_a_clause_that_is_not_understood_is_never_skipped(text, quoted):
    with pytest.raises(RegradeError, match=quoted):
        read_auxiliary_text(text)


WORDS = (
    "连接 延长 并 过点A 过点A、B 作 AB CD PE ⊥ ∥ 交 于 E E、F ， ⊙O 的切线 的垂线 "
    "的垂直平分线 垂足为 分别 交于 取 的中点 至 使 = 在 上截取 "
    "直径 连接AB 作PE⊥CD 交CD于E 交⊙O于E"
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7), st.sampled_from([None, FIGURE]))
def test_any_words_give_a_valid_program_or_a_message(words, graph):
    with contextlib.suppress(RegradeError):
        program = read_auxiliary_text("".join(words), graph)
        assert len({parse_action(action).id for action in program}) == len(program) > 0


def test_every_geolaux_text_is_read(datasets):
    texts = json.loads((datasets / "geolaux" / "auxiliary_texts.json").read_bytes())
    for entry in texts.values():
        program = read_auxiliary_text(entry["auxiliary_text"])
        assert all(map(parse_action, program))
        assert says_the_same(entry["auxiliary_text"], entry["kinds"], program)


def test_geolaux_programs_run_on_perceived_graphs(datasets):
    for problem in load_problems(datasets / "geolaux"):
        program = read_auxiliary_text(problem.auxiliary_text, problem.graph)
        assert execute(problem.graph, program).ok, problem.id


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("Join AC, BD and OA.", "连接AC、BD、OA"),
        ("connect A and C", "连接AC"),
        ("Drop a perpendicular from A to BC at H", "过A作AH⊥BC于H"),
        ("draw AH perpendicular to BC at H", "过A作AH⊥BC于H"),
        ("M is the midpoint of AB; join CM", "取AB的中点M，连接CM"),
        ("Take the midpoint M of AB and then join CM", "取AB的中点M，连接CM"),
        ("parallel to AB through C, meeting AD at E", "过C作AB的平行线交AD于E"),
        ("Through C draw CE || AB meeting AD at E", "过C作CE∥AB交AD于E"),
        ("AC and BD meet at O", "AC与BD交于O"),
        ("extend AD to meet BC at E", "延长AD交BC于E"),
        ("Take E on AB so that AE = AC", "在AB上截取AE=AC"),
        ("bisect angle BAC", "作∠BAC的平分线"),
        ("reflect A in BC as A'", "作A关于BC的对称点A′"),
        ("diameter AF", "作直径AF"),
        ("median from A to BC at M", "作△ABC的中线AM"),
        ("draw line AB", "作直线AB"),
    ],
)
def test_a_short_english_command_does_what_the_chinese_one_does(english, chinese):
    assert read_auxiliary_text(english) == read_auxiliary_text(chinese)


def test_an_english_command_is_never_taken_for_one_that_looks_like_it():
    assert read_auxiliary_text("mark AB ⊥ CD")[0]["type"] == "mark_relation"
    with pytest.raises(RegradeError, match="laid off from B"):
        read_auxiliary_text("extend AB to E so that AE = CD")
