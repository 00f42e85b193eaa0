import pytest

from core.errors import RegradeError
from core.runs.protocol import Split, take_part
from core.runs.workflow import built_in_workflows, load_workflow, parse_assignments
from tests.conftest import make_item

FILE = "name: mine\nversion: 1\narms:\n  only: {method: direct, templates: {answer: ask.j2}}\n"


@pytest.fixture
def load(tmp_path):
    def loaded(text=FILE, template="{{ question }}", **options):
        (tmp_path / "mine").mkdir(exist_ok=True)
        (tmp_path / "mine/mine.yaml").write_text(text)
        (tmp_path / "mine/ask.j2").write_text(template)
        return load_workflow(str(tmp_path / "mine/mine.yaml"), **options)

    return loaded


@pytest.mark.parametrize("name", built_in_workflows())
def test_every_built_in_workflow_loads_with_all_its_arms(name):
    workflow = load_workflow(name, arms=["all"])

    assert workflow.file.name == name
    assert len(workflow.arms) == len(workflow.file.arms)


def test_an_optional_arm_runs_only_when_named():
    alone, both = load_workflow("two-pass"), load_workflow("two-pass", arms=["two-pass", "direct"])

    assert [alone.run_name("x", arm) for arm in alone.arms] == ["x"]
    assert [both.run_name("x", arm) for arm in both.arms] == ["x/direct", "x/two-pass"]


def test_the_hash_follows_templates_includes_and_settings_but_not_comments(load, tmp_path):
    def digest(*arguments, **options):
        return load(*arguments, **options).arms[0].hash

    assert digest() == digest("# A comment\n" + FILE)
    assert digest() != digest(template="{{ question }}!")
    assert digest() != digest(overrides={"temperature": 0.5})
    hashes = set()
    for text in ("one", "two"):
        (tmp_path / "mine/part.j2").write_text(text)
        hashes.add(digest(template='{% include "part.j2" %}'))
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": FILE + "x: !!python/name:os.getcwd"}, "line 5.*plain YAML data"),
        ({"text": FILE + "track: os"}, "no track 'os'"),
        ({"text": FILE + "colour: red"}, "colour: Extra inputs"),
        ({"text": FILE.replace("direct", "guess")}, "no method 'guess'"),
        ({"text": FILE.replace("ask.j2", "../ask.j2")}, "lies outside"),
        ({"text": FILE.replace("ask.j2", "gone.j2")}, "cannot be read"),
        ({"text": ""}, "valid dictionary"),
        ({"template": "a\n{% if %}"}, r"ask\.j2, line 2"),
        ({"template": "{{ question | shout }}"}, "shout"),
        ({"overrides": {"temprature": 1}}, "no setting 'temprature'"),
        ({"overrides": {"temperature": "hot"}}, "must be a number"),
        ({"arms": ["other"]}, "no arm 'other'"),
    ],
)
def test_a_faulty_workflow_is_refused_with_its_cause(load, change, message):
    with pytest.raises(RegradeError, match=message):
        load(**change)


@pytest.mark.parametrize("template", ["{{ answer }}", "{{ question.__class__.__name__ }}"])
def test_a_template_reaches_only_its_values(load, template):
    with pytest.raises(RegradeError, match="sees only question"):
        load(template=template).templates.render("ask.j2", {"question": "Q"})


def test_set_values_keep_their_types():
    texts = ["a=3", "b=false", "c=[x, y]", "d=2020-01-01", "e=k=v", "f={"]

    values = list(parse_assignments(texts, "--set").values())

    assert values == [3, False, ["x", "y"], "2020-01-01", "k=v", "{"]


def sides(items, **split):
    return [
        {item.id for item in take_part(items, Split(part=part, **split))}
        for part in ("dev", "confirm")
    ]


def test_a_split_is_exact_seeded_and_blind_to_the_order():
    items = [make_item(str(n), unsupported="no" if n >= 238 else None) for n in range(601)]

    dev, confirm = sides(items, confirm_share=92 / 238)

    assert [sum(int(id) < 238 for id in side) for side in (dev, confirm)] == [146, 92]
    assert len(dev | confirm) == len(dev) + len(confirm) == 601
    assert sides(items[::-1], confirm_share=92 / 238) == [dev, confirm]
    assert sides(items, confirm_share=92 / 238, seed=1) != [dev, confirm]


def test_items_on_one_picture_stay_on_one_side():
    dev, confirm = sides([make_item(f"{n % 7}-{n}", cluster=str(n % 7)) for n in range(40)])

    assert dev
    assert confirm
    assert not {id[0] for id in dev} & {id[0] for id in confirm}
