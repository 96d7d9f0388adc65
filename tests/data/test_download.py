import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from energymap.data.datasets.download import Remote
from energymap.errors import InputError

BODY = b"digits" * 10_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body = self.server.reply
        self.send_response(status)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ENERGYMAP_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = 0, (200, BODY)
        url = f"http://127.0.0.1:{server.server_port}/set.bin"
        server.remote = Remote("toy", url, f"sha256:{hashlib.sha256(BODY).hexdigest()}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_parallel_jobs_share_one_download(server, tmp_path, capsys):
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(server.remote.locate, [None] * 4))
    assert found == {tmp_path / "toy" / "set.bin"}
    assert found.pop().read_bytes() == BODY
    assert server.requests == 1
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("reply", [(404, BODY), (200, BODY[:100]), (200, BODY.upper())])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(server, tmp_path, reply):
    server.reply = reply
    with pytest.raises(InputError) as error:
        server.remote.locate()
    assert server.remote.url in str(error.value)
    assert str(tmp_path / "toy" / "set.bin") in str(error.value)
    assert [file for file in (tmp_path / "toy").iterdir() if file.suffix != ".lock"] == []
    server.reply = (200, BODY)
    assert server.remote.locate().read_bytes() == BODY


def test_the_users_copy_is_read_as_it_is(server, tmp_path):
    file = tmp_path / "toy" / "set.bin"
    file.parent.mkdir()
    file.write_bytes(b"mine")
    for path in (None, str(file), str(file.parent)):
        assert server.remote.locate(path).read_bytes() == b"mine"
    with pytest.raises(InputError, match=r"holds no set\.bin"):
        server.remote.locate(str(tmp_path))
    with pytest.raises(InputError, match="does not exist"):
        server.remote.locate(str(tmp_path / "typo"))
    assert server.requests == 0
