import socket
import subprocess
import sys

import pytest

from sedma_referee.cluster import ClusterSettings
from sedma_referee.errors import InputError
from tests.cluster.clustering import run
from tests.support import make_certificate


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" LOCAL:2 ", "local:2"),
        ("localhost:8786", "tcp://127.0.0.1:8786"),
        ("tcp://[::1]:8786/", "tcp://[::1]:8786"),
    ],
)
def test_addresses_as_people_type_them(typed, meant):
    assert ClusterSettings(typed).address == meant


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        *((f"local{rest}", "from 1 to 256") for rest in ("", ":", ":0", ":-1", ":two", ":257")),
        *((bad, "must be local:N or") for bad in ("", "2", "127.0.0.1:0", "ws://127.0.0.1:1")),
        ("tcp://[::]:8786", "mutual TLS is required"),
        ("tls://127.0.0.1:8786", "needs --cluster-ca"),
    ],
)
def test_bad_addresses(address, complaint):
    with pytest.raises(InputError, match=complaint):
        ClusterSettings(address)


def test_tls_needs_three_good_files(tmp_path):
    cert, key = make_certificate(tmp_path)
    assert ClusterSettings("127.0.0.1:1", cert, cert, key).address == "tls://127.0.0.1:1"
    for *settings, complaint in [
        ("127.0.0.1:1", cert, None, None, "go together"),
        ("tcp://127.0.0.1:1", cert, cert, key, "must begin with tls://"),
        ("local:1", cert, cert, key, "stays on this machine"),
        ("127.0.0.1:1", tmp_path / "none", cert, key, "No such file"),
        ("127.0.0.1:1", cert, key, cert, "not a certificate and its key"),
    ]:
        with pytest.raises(InputError, match=complaint):
            ClusterSettings(*settings)


def test_plain_tcp_beyond_loopback_is_refused_before_anything_is_dialled_or_stored(event):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Not a loopback address, but dialling it would reach the listener.
        address = f"tcp://0.0.0.0:{listener.getsockname()[1]}"
        assert "mutual TLS is required" in run(event, "--cluster", address, status=2).stderr
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert not (event / "sedma-data").exists()


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .*\[cluster\]"):
        ClusterSettings("local:1")


def test_dask_is_not_loaded_until_it_is_used():
    code = "import sys, sedma_referee.cluster; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-Pc", code]).returncode == 0
