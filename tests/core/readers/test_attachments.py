import base64
import http.server
import threading
import zipfile

import pandas as pd
import pytest

from core import media
from core.errors import RegradeError
from tests.core.readers.files import csv_text, jsonl_text, png, read, row, write

ENCODED = base64.b64encode(png()).decode()


def checks(item):
    return [finding.check for finding in item.findings]


def test_a_picture_is_the_same_however_it_is_carried(tmp_path):
    write(tmp_path / "images/1.png", png())
    forms = ["images/1.png", "1.png", "images\\1.png", ENCODED, f"data:image/png;base64,{ENCODED}"]
    pairs = read(write(tmp_path / "a.jsonl", [row(n, image=form) for n, form in enumerate(forms)]))
    pd.DataFrame([row(image={"bytes": png(), "path": "x.png"})]).to_parquet(tmp_path / "a.parquet")
    pairs += read(tmp_path / "a.parquet")
    assert len({item.media for item, _ in pairs}) == 1
    assert pairs[0][0].media[0].width == 8


def test_vlmevalkit_rows_may_point_at_another_rows_picture(tmp_path):
    header = ["index", "question", "A", "B", "answer", "image", "prediction"]
    rows = [[1, "Which?", "x", "y", "A", ENCODED, "A"], [2, "And?", "x", "y", "A", 1, "B"]]
    (first, _), (second, _) = read(
        write(tmp_path / "a.tsv", csv_text([header, *rows], delimiter="\t"))
    )
    assert second.media == first.media != ()


def test_a_missing_or_damaged_picture_is_a_finding(tmp_path):
    write(tmp_path / "broken.png", png()[:40])
    rows = [row("1", image="gone.png"), row("2", image="broken.png"), row("3")]
    items = [item for item, _ in read(write(tmp_path / "a.jsonl", rows))]
    assert list(map(checks, items)) == [["missing_media"], ["missing_media"], []]
    assert str(tmp_path) not in "".join(item.model_dump_json() for item in items)


def test_a_picture_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(media, "MAX_PIXELS", 10)
    with pytest.raises(RegradeError, match=r"line 1: .*over 10 pixels"):
        read(write(tmp_path / "a.jsonl", [row(image=ENCODED)]))


def test_the_media_folder_joins_by_name_id_or_video_without_changing_the_item(tmp_path):
    for name in ("deep/one.png", "q2.png", "v9.mp4"):
        write(tmp_path / "extra" / name, png())
    rows = [row("q1", image="/old/box/one.png"), row("q2"), row("q3", video_id="v9")]
    path = write(tmp_path / "in/a.jsonl", rows)
    joined = [item for item, _ in read(path, media_dir=tmp_path / "extra")]
    assert [item.media[0].suffix for item in joined] == ["png", "png", "mp4"]
    assert [item.uid for item in joined] == [item.uid for item, _ in read(path)]


def test_no_url_is_fetched(tmp_path):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/1.png"
        [(item, _)] = read(write(tmp_path / "a.jsonl", [row(image=url)]))
        server.shutdown()
    assert not requests
    assert "never fetched" in item.findings[0].message


def test_an_upload_names_no_file_outside_itself(tmp_path):
    private, root = write(tmp_path / "private.png", png()), tmp_path / "upload"
    root.mkdir()
    (root / "link.png").symlink_to(private)
    for name in ("../private.png", "link.png"):
        with pytest.raises(RegradeError, match="outside the upload"):
            read(write(root / "a.jsonl", [row(image=name)]), root=root)
    [(item, _)] = read(write(root / "a.jsonl", [row(image=str(private))]), root=root)
    assert (item.media, checks(item)) == ((), ["missing_media"])


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_brings_its_pictures(tmp_path):
    table = jsonl_text([row(image="images/图.png")])
    members = {"run/a.jsonl": table, "run/images/图.png": png(), "__MACOSX/run/._a.jsonl": b"\0"}
    [(item, attempt)] = read(zipped(tmp_path / "a.zip", members))
    assert (attempt.run, len(item.media)) == ("r", 1)


def test_the_media_folder_also_serves_a_zip(tmp_path):
    write(tmp_path / "extra/1.png", png())
    path = zipped(tmp_path / "a.zip", {"a.jsonl": jsonl_text([row(image="1.png")])})
    [(item, _)] = read(path, media_dir=tmp_path / "extra")
    assert item.media[0].joined


def test_a_zip_writes_nothing_outside_itself(tmp_path):
    with pytest.raises(RegradeError, match="outside the archive's folder"):
        read(zipped(tmp_path / "a.zip", {str(tmp_path / "escaped.jsonl"): jsonl_text([row()])}))
    assert not (tmp_path / "escaped.jsonl").exists()
