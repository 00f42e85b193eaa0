import re
from collections import Counter

from core.about import ROOT

PACKAGES = ("annotations", "benchmarks", "cli", "core", "review", "scripts", "tracks")


def code(*packages):
    paths = (path for package in packages for path in (ROOT / package).rglob("*"))
    return [path for path in paths if path.suffix in (".py", ".js", ".sh")]


def test_no_folder_holds_more_than_twenty_code_files():
    counts = Counter(path.parent for path in code(*PACKAGES))

    assert [folder for folder, count in counts.items() if count > 20] == []


def test_only_annotations_queries_the_database():
    query = re.compile(r"workspace\.(query|columns|database|lock)\b")

    assert [
        path for path in code("cli", "review", "tracks") if query.search(path.read_text())
    ] == []
