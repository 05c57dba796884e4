"""Named datasets. Downloads come from a server on the loopback interface."""

import hashlib
import io
import shutil
import ssl
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from robustlab.data import NAMED_DATASETS, DataRequest, absolute, needs_download, open_dataset
from robustlab.data.downloads import Download
from robustlab.data.named import as_typed
from robustlab.errors import Cancelled, RobustLabError
from robustlab.progress import Progress
from tests.data.making import fill, noise, opened

_file = io.BytesIO()
np.savez(_file, x=noise(400, (28, 28)), y=np.arange(400) % 10)
CONTENT = _file.getvalue()
REQUEST = DataRequest(paths=("fashion-mnist",))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault
        self.server.requests += 1
        if fault == "missing":
            return self.send_error(404)
        if fault != "silent":
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            body = CONTENT[::-1] if fault == "wrong" else CONTENT
            self.wfile.write(body[:200_000] if fault in ("cut", "stalled") else body)
        if fault in ("silent", "stalled"):
            self.server.on_stall()
            self.server.released.wait()
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.fault, server.requests, server.released = None, 0, threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/set.npz"
    download = Download(url, f"sha256:{hashlib.sha256(CONTENT).hexdigest()}")
    local = replace(NAMED_DATASETS["fashion-mnist"], downloads=(download,))
    monkeypatch.setitem(NAMED_DATASETS, "fashion-mnist", local)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def files_in(home):
    return [path for path in home.rglob("*") if path.is_file()]


def test_a_download_happens_once_and_shows_progress(server):
    assert needs_download(REQUEST)
    events = []
    dataset = open_dataset(REQUEST, Progress(events.append))
    assert (dataset.name, dataset.classes[9]) == ("Fashion-MNIST", "9 ankle boot")
    assert any(event.done == event.total == len(CONTENT) for event in events)
    assert not needs_download(REQUEST)
    assert opened("Fashion-MNIST").fingerprint == dataset.fingerprint
    assert server.requests == 1


def test_a_copy_that_went_bad_is_fetched_again(server, home):
    before = opened("fashion-mnist").fingerprint
    files_in(home)[0].write_bytes(CONTENT[:99])
    assert opened("fashion-mnist").fingerprint == before


@pytest.mark.parametrize(
    ("fault", "cause"), [("missing", "404"), ("cut", "connection broke"), ("wrong", "checksum")]
)
def test_a_broken_download_leaves_nothing_and_says_what_to_fetch(server, home, fault, cause):
    server.fault = fault
    with pytest.raises(RobustLabError, match=rf"{cause}.*/set\.npz by hand and simply open"):
        opened("fashion-mnist")
    assert needs_download(REQUEST)
    assert not files_in(home)


@pytest.mark.timeout(20)
@pytest.mark.parametrize("fault", ["silent", "stalled"])
def test_a_stalled_download_can_be_cancelled(server, home, fault):
    progress = Progress()
    server.fault, server.on_stall = fault, threading.Timer(0.2, progress.cancel).start
    with pytest.raises(Cancelled):
        open_dataset(REQUEST, progress)
    assert not files_in(home)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("openssl"), reason="needs OpenSSL")
def test_the_systems_certificates_decide_and_a_failure_says_so(server, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = server.get_request
    server.get_request = lambda: (context.wrap_socket((pair := accept())[0], True), pair[1])
    plain = NAMED_DATASETS["fashion-mnist"]
    secure = replace(plain.downloads[0], url=plain.downloads[0].url.replace("http:", "https:"))
    monkeypatch.setitem(NAMED_DATASETS, "fashion-mnist", replace(plain, downloads=(secure,)))

    with pytest.raises(RobustLabError, match="certificate is not trusted"):
        opened("fashion-mnist")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))  # the system's store, unknown to requests
    assert len(opened("fashion-mnist")) == 400


def test_own_data_wins_over_a_name_only_where_it_is_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    request = DataRequest(paths=("digits", "photos"))
    assert absolute(request).paths == ("digits", str(tmp_path / "photos"))
    fill(tmp_path / "digits", "a", "b")
    assert as_typed("digits") == str(tmp_path / "digits")
    assert opened("./digits").classes == ("a", "b")
    assert absolute(request).paths[0] == "digits"
    assert len(opened("digits").classes) == 10


def test_the_embedded_digits_need_no_download():
    assert not needs_download(DataRequest())
    digits = opened("digits")
    assert (digits.images.shape, digits.background) == ((1797, 28, 28, 1), (0,))
    assert digits.images.sum() == digits.images[:, 4:24, 4:24].sum()
