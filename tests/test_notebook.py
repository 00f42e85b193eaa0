import nbformat
from nbclient import NotebookClient

from core.about import ROOT

WHILE_THE_APP_IS_UP = """
import urllib.request
import core
from PIL import Image

assert core.OWNER == "the user"
app = workspace.review()
assert urllib.request.urlopen(app.url).status == 200

[weak] = workspace.weak_slices("mine").by
assert weak == {"subject": "geometry"}
cases, scores = workspace.cases("mine"), workspace.metrics("mine")
assert list(cases.id) == list(frame.id) and cases.fields[0]["subject"] == frame.subject[0]
assert (cases.corrected != "dropped").sum() == scores["corrected"]["total"] < 600

odd = pd.DataFrame(
    {
        "question": ["Where is it?", "And this?"],
        "options": [np.array(["left", "right"]), ["up", "down"]],
        "gold": ["A", "B"],
        "said": ["A", pd.NA],
        "image": [Image.new("RGB", (8, 8)), None],
    },
    index=pd.Index(["007", "b"], name="id"),
)
workspace.add(odd, "-odd", map={"answer": "gold", "response": "said"})
outcomes = workspace.cases("-odd").set_index("id").outcome
assert outcomes.to_dict() == {"007": "correct", "b": "failed"}
assert len(list((workspace.folder / "media").glob("*.png"))) == 1
assert list(workspace.sql("SELECT id FROM cases WHERE false")) == ["id"]

for call, said in [
    (lambda: workspace.metrics("nobody"), "no run named 'nobody'"),
    (lambda: workspace.label([{"run": "mine", "id": "q1", "cause": "?!"}]), "The table, row 1"),
    (lambda: workspace.add(frame, colour="red"), "--colour"),
    (lambda: workspace.sql("DROP VIEW cases"), "read-only"),
]:
    try:
        call()
    except regrade.RegradeError as error:
        assert said in str(error), error
    else:
        raise AssertionError(said)

app.stop()
assert not app.running
"""


def test_the_example_runs_in_a_kernel_beside_a_package_called_core(tmp_path):
    (tmp_path / "core").mkdir()
    (tmp_path / "core" / "__init__.py").write_text("OWNER = 'the user'")
    notebook = nbformat.read(ROOT / "examples" / "error_analysis.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(WHILE_THE_APP_IS_UP))

    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    assert any("image/png" in data for data in shown)
    assert any("<iframe" in data.get("text/html", "") for data in shown)
    assert (tmp_path / "causes.pdf").read_bytes().startswith(b"%PDF")
