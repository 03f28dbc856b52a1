import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from harness.adapters.downloads import fetch
from harness.catalog.schema import RemoteFile
from harness.contract.errors import UsageError

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("HARNESS_DATA_MIRROR", raising=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            running.requests.append(self.path)
            self.send_response(200 if self.path in running.files else 404)
            self.end_headers()
            self.wfile.write(running.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    running = HTTPServer(("127.0.0.1", 0), Handler)
    running.requests, running.files = [], {"/home/t.csv": CONTENT}
    running.url = f"http://127.0.0.1:{running.server_port}"
    running.file = RemoteFile(
        path="set/t.csv", url=f"{running.url}/home/t.csv", sha256=hashlib.sha256(CONTENT).hexdigest()
    )
    threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
    yield running
    running.shutdown()
    running.server_close()


def test_a_warm_cache_makes_no_request(server):
    assert fetch(server.file).read_bytes() == CONTENT
    server.files.clear()
    assert fetch(server.file).read_bytes() == CONTENT
    assert server.requests == ["/home/t.csv"]


@pytest.mark.parametrize("damaged", [b"", CONTENT[:3]])
def test_a_damaged_copy_is_replaced(server, damaged):
    fetch(server.file).write_bytes(damaged)
    assert fetch(server.file).read_bytes() == CONTENT


def test_a_download_that_is_cut_short_is_refused_and_not_kept(server, tmp_path):
    server.files["/home/t.csv"] = CONTENT[:3]
    with pytest.raises(UsageError, match="SHA-256"):
        fetch(server.file)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_mirror_folder_is_tried_first(server, tmp_path, monkeypatch):
    (tmp_path / "mirror/set").mkdir(parents=True)
    (tmp_path / "mirror/set/t.csv").write_bytes(CONTENT)
    monkeypatch.setenv("HARNESS_DATA_MIRROR", str(tmp_path / "mirror"))
    assert fetch(server.file).read_bytes() == CONTENT
    assert server.requests == []


def test_a_mirror_with_the_wrong_bytes_gives_way_to_the_home_address(server, monkeypatch):
    server.files["/mirror/set/t.csv"] = b"other"
    monkeypatch.setenv("HARNESS_DATA_MIRROR", f"{server.url}/mirror/")
    assert fetch(server.file).read_bytes() == CONTENT
    assert server.requests == ["/mirror/set/t.csv", "/home/t.csv"]


def test_with_neither_the_message_names_the_file_its_address_and_starter(server):
    server.files.clear()
    with pytest.raises(UsageError, match=r"(?s)set/t\.csv.*/home/t\.csv: HTTP 404.*starter"):
        fetch(server.file)
