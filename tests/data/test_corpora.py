import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from ssm_core import InputError
from ssm_core.data import corpora, download

PAIRS = pd.DataFrame(
    {"sentence1": ["怎么退货", "几点开门"], "sentence2": ["如何退货", "几点关门"], "label": [1, 0]}
)
PUBLISHED = PAIRS.rename(columns={"label": "score"}).to_parquet()
INSTALLED_CSV = "sentence1,sentence2,label\n你好,您好,1\n".encode()
DIGESTS = dict.fromkeys(["dev", "test"], corpora.compute_pairs_digest(PAIRS))


FAULT_STATUSES = {"missing": 404, "unavailable": 503, "slow redirect": 302}


class MirrorHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        fault = self.server.fault if "/test-" in self.path else None
        if self.server.transient_faults:
            fault = self.server.transient_faults.pop(0)
        if fault == "disconnected":
            return
        if fault == "slow redirect":
            time.sleep(0.4)
        self.send_response(FAULT_STATUSES.get(fault, 200))
        self.send_header("Location", self.path)
        body = b"<html>Sign in to this network</html>" if fault == "portal" else PUBLISHED
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[:100] if fault == "truncated" else body)

    def log_message(self, *_):
        pass


class SocksMirrorHandler(MirrorHandler):
    """Accepts a SOCKS5 connection to any address, and then answers as the mirror."""

    def handle(self):
        _, method_count = self.rfile.read(2)
        self.rfile.read(method_count)
        self.wfile.write(b"\5\0")
        is_ipv4 = self.rfile.read(4)[3] == 1
        self.rfile.read((4 if is_ipv4 else self.rfile.read(1)[0]) + 2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    """Replace Hugging Face with a local server in every test."""
    with ThreadingHTTPServer(("127.0.0.1", 0), MirrorHandler) as server:
        server.requests, server.fault, server.transient_faults = [], None, []
        monkeypatch.setattr(download, "_RETRY_DELAYS_SECONDS", (0, 0))
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def unresponsive_endpoint(monkeypatch):
    """Use an endpoint that accepts connections and never responds, like some firewalls."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield


@pytest.fixture
def no_proxy_variables(mirror, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def installed_split(home):
    """Install a split, and check afterwards that it is unchanged."""
    corpora.install_corpus_files("lcqmc", {"train.csv": INSTALLED_CSV})
    yield
    assert corpora.read_split("lcqmc", "train")["sentence1"].tolist() == ["你好"]
    assert [path.name for path in (home / "corpora").rglob("*")] == ["lcqmc", "train.parquet"]


def test_adding_a_directory_keeps_the_other_splits(ssm, tmp_path):
    corpora.install_corpus_files("lcqmc", {"train.csv": INSTALLED_CSV})
    PAIRS.to_csv(tmp_path / "Validation.tsv", sep="\t", index=False)
    assert ssm("data", "add", "LCQMC", tmp_path)[0] == 0
    assert corpora.compute_pairs_digest(corpora.read_split("lcqmc", "dev")) == DIGESTS["dev"]
    (row,) = [line for line in ssm("data", "list")[1].splitlines() if "lcqmc" in line]
    assert row.split() == ["lcqmc", "zh", "1", "2", "-"]


def test_adding_a_directory_takes_an_encoding(ssm, tmp_path):
    PAIRS.to_csv(tmp_path / "dev.csv", index=False, encoding="utf-32-be")
    assert ssm("data", "add", "lcqmc", tmp_path, "--encoding", "utf-32-be")[0] == 0
    assert corpora.compute_pairs_digest(corpora.read_split("lcqmc", "dev")) == DIGESTS["dev"]


def test_files_keep_their_published_names():
    name = download.get_download_urls("lcqmc")["dev"].rpartition("/")[2]
    corpora.install_corpus_files("lcqmc", {name: PUBLISHED})
    assert corpora.list_installed_splits("lcqmc") == ["dev"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pairs.csv": INSTALLED_CSV}, "which split"),
        ({"dev.csv": INSTALLED_CSV, "validation.csv": INSTALLED_CSV}, "which split"),
        ({"train.parquet": PUBLISHED, "test.csv": b"sentence1,sentence2\na b,c d\n"}, "no label"),
        ({"train.parquet": PUBLISHED[:100]}, "damaged"),
    ],
)
def test_invalid_files_are_rejected(installed_split, files, message):
    with pytest.raises(InputError, match=message):
        corpora.install_corpus_files("lcqmc", files)


def test_a_download_comes_from_the_endpoint_and_reports_progress(mirror):
    fractions = []
    download.download_corpus("lcqmc", DIGESTS, fractions.append)
    assert corpora.list_installed_splits("lcqmc") == ["train", "dev", "test"]
    assert [path.split("/")[:3] for path in mirror.requests] == [["", "datasets", "C-MTEB"]] * 3
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1


def test_a_download_goes_through_the_proxy(mirror, unresponsive_endpoint, monkeypatch):
    monkeypatch.setenv("http_proxy", mirror.url)
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    download.download_corpus("lcqmc", DIGESTS)
    assert mirror.requests == list(download.get_download_urls("lcqmc").values())


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_download_goes_through_a_socks_proxy(
    mirror, unresponsive_endpoint, no_proxy_variables, monkeypatch, scheme
):
    mirror.RequestHandlerClass = SocksMirrorHandler
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{mirror.server_port}")
    download.download_corpus("lcqmc", DIGESTS)
    assert len(mirror.requests) == 3


def test_a_refused_proxy_connection_is_named(no_proxy_variables, monkeypatch):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{closed_socket.getsockname()[1]}")
        with pytest.raises(InputError, match=r"refused.*through a proxy"):
            download.download_corpus("lcqmc", DIGESTS)


@pytest.mark.parametrize(
    "faults", [["unavailable"], ["disconnected", "truncated"], ["slow redirect"] * 3], ids=str
)
def test_a_download_survives_transient_faults(mirror, faults):
    mirror.transient_faults = [*faults]
    download.download_corpus("lcqmc", DIGESTS, timeout=1)
    assert corpora.list_installed_splits("lcqmc") == ["train", "dev", "test"]


def test_digest_mismatch_is_rejected(installed_split):
    with pytest.raises(InputError, match="test split is not the one"):
        download.download_corpus("lcqmc", DIGESTS | {"test": "0" * 16})


@pytest.mark.parametrize(
    ("fault", "cause", "request_count"),
    [
        ("missing", "404 Client Error: Not Found)", 3),
        ("unavailable", "503 Server Error: Service Unavailable)", 5),
        ("truncated", "IncompleteRead", 5),
        ("portal", "are not lcqmc", 3),
    ],
)
def test_a_failed_download_names_the_cause_and_suggests_data_add(
    installed_split, mirror, ssm, monkeypatch, fault, cause, request_count
):
    monkeypatch.setattr("ssm_core.storage.catalogue.get_recorded_digests", lambda _: DIGESTS)
    mirror.fault = fault
    status, _, message = ssm("data", "fetch", "lcqmc")
    assert status == 2
    assert cause in message
    assert "ssm data add lcqmc" in message
    assert len(mirror.requests) == request_count


def test_unresponsive_server_times_out(installed_split, unresponsive_endpoint):
    with pytest.raises(InputError, match=r"timed out.*ssm data add lcqmc"):
        download.download_corpus("lcqmc", DIGESTS, timeout=0.2)


def test_a_corpus_without_a_url_is_rejected():
    with pytest.raises(InputError, match="no public download"):
        download.download_corpus("bq", {})


def test_a_stray_byte_order_mark_does_not_change_the_digest():
    pairs = pd.DataFrame({"sentence1": ["怎么退款"], "sentence2": ["如何退款"], "label": [1]})
    digest = corpora.compute_pairs_digest(pairs)
    assert corpora.compute_pairs_digest(pairs.assign(sentence1="\ufeff怎么退款")) == digest
    assert corpora.compute_pairs_digest(pairs.assign(label=0)) != digest
