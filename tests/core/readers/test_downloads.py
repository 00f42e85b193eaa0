import http.server
import io
import json
import threading
import zipfile
from types import SimpleNamespace

import pytest

from core.errors import RegradeError
from core.media import MediaStore
from core.readers.datasets import load_dataset
from core.tables.downloads import download, get_dataset
from tests.core.readers.files import jsonl_text, png
from tracks.geometry.downloads import GEOLAUX, GEOMETRY3K
from tracks.spatial.downloads import VSR

BODY = bytes(range(256)) * 40


@pytest.fixture
def home():
    """Serves `files` by the end of their path, at most `most` bytes for each request."""
    state = SimpleNamespace(files={"LICENSE": b"MIT"}, requests=[], most=None, ranges=True)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked = self.headers.get("Range") if state.ranges else None
            start = int(asked[6:-1]) if asked else 0
            state.requests.append((self.path.rpartition("/")[2], start))
            if (body := state.files.get(self.path.rpartition("/")[2])) is None:
                return self.send_error(404)
            self.send_response(206 if asked else 200)
            if asked:
                self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
            self.send_header("Content-Length", str(len(body) - start))
            self.end_headers()
            return self.wfile.write(body[start:][: state.most])

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def test_a_dropped_connection_resumes_where_it_stopped(home, tmp_path):
    home.files["big"], home.most = BODY, 4000
    download(f"{home.url}/big", tmp_path / "big", lambda size: None)
    assert (tmp_path / "big").read_bytes() == BODY
    assert [start for _, start in home.requests] == [0, 4000, 8000]


def test_a_server_without_ranges_starts_the_file_again(home, tmp_path):
    home.files["big"], home.ranges = BODY, False
    (tmp_path / "big.part").write_bytes(BODY[:100])
    download(f"{home.url}/big", tmp_path / "big", lambda size: None)
    assert (tmp_path / "big").read_bytes() == BODY


def test_a_download_that_makes_no_headway_says_how_to_resume(home, tmp_path):
    home.files["big"], home.most = BODY, 0
    with pytest.raises(RegradeError, match="run the command again"):
        download(f"{home.url}/big", tmp_path / "big", lambda size: None)
    assert not (tmp_path / "big").exists()


def test_vsr_comes_with_its_licence_and_photos_and_only_once(home, regrade, tmp_path):
    link = "http://images.cocodataset.org/val2017/1.jpg"
    rows = [
        {"image": "1.jpg", "image_link": link, "caption": "A on B.", "label": 1, "relation": "on"}
    ]
    home.files |= {"test.jsonl": jsonl_text(rows).encode(), "1.jpg": png()}
    result = regrade("data", "get", "vsr", "--mirror", home.url, "--json")
    assert "Apache-2.0" in result.stderr
    [item] = load_dataset(tmp_path / json.loads(result.stdout)["path"], MediaStore(tmp_path))
    assert len(item.media) == 1
    get_dataset(VSR, tmp_path / "datasets/vsr", mirror=home.url)
    assert len(home.requests) == 3


def test_geometry3k_is_unpacked(home, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("test/2401/data.json", "{}")
    home.files["test.zip"] = buffer.getvalue()
    folder = get_dataset(GEOMETRY3K, tmp_path, mirror=home.url)
    assert (folder / "2401/data.json").read_text() == "{}"


def test_geolaux_fetches_the_pictures_of_as_many_problems_as_asked(home, tmp_path):
    problems = {
        n: {"original_image_name": n, "auxiliary_image_name": "null"} for n in ("1_2", "2_1")
    }
    home.files |= {"GeoLaux_minidata.json": json.dumps(problems).encode(), "1_2.png": png()}
    get_dataset(GEOLAUX, tmp_path, limit=1, mirror=home.url)
    assert [path.name for path in tmp_path.glob("data/*/*")] == ["1_2.png"]
    with pytest.raises(RegradeError, match=r"2_1\.png: the download failed \(Not Found\)"):
        get_dataset(GEOLAUX, tmp_path, mirror=home.url)
