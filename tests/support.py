"""Running the `sedma` command, and a server, as a user would."""

import contextlib
import datetime
import ipaddress
import json
import os
import re
import shlex
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from sedma.client import Client
from tests.fork_server import ForkServer

ROOT = Path(__file__).parents[1]
SEDMA = [sys.executable, "-P", "-m", "sedma_referee.cli"]
PATIENCE_S = 120
_forks = ForkServer()


def environment(**variables):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("SEDMA_")}
    return inherited | {key: str(value) for key, value in variables.items()}


def sedma(*arguments, cwd, status=0, timeout=200, **variables):
    """Run to the end in `cwd`, where the data folder is. `status=None` takes any exit status."""
    words, env = list(map(str, arguments)), environment(**variables)
    # A benchmark counts the start, and other variables may be read as Python or a library starts.
    may_fork = "PYTEST_CURRENT_TEST" in env and all(each.startswith("SEDMA_") for each in variables)
    if may_fork and hasattr(os, "fork") and _forks.lock.acquire(blocking=False):
        try:
            done = _forks.run(words, cwd, env, timeout)
        finally:
            _forks.lock.release()
    else:
        done = subprocess.run(
            [*SEDMA, *words],
            cwd=cwd,
            env=env,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
    assert status in (None, done.returncode), done.stdout + done.stderr
    assert not re.search(r"^Traceback", done.stderr, re.MULTILINE), done.stderr
    return done


@contextlib.contextmanager
def background(command, *, cwd, log, **variables):
    """A process that writes both streams to the file `log`, and is gone afterwards."""
    with log.open("a") as file:
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment(**variables), stdout=file, stderr=file
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def python_command(*words):
    """BOT text that runs a script on this interpreter."""
    return shlex.join([sys.executable, *map(str, words)])


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition, patience_s=PATIENCE_S):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def make_certificate(folder):
    """A self-signed certificate for loopback, and its key."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    hosts = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return folder / "cert.pem", folder / "key.pem"


class Server:
    """`sedma serve` in `folder`, as a context. `start` again after a kill keeps the gRPC port."""

    def __init__(self, folder, *flags, tls=False):
        self.folder, self.data, self.log_file = folder, folder / "sedma-data", folder / "server.log"
        self.address, self.ca_file, self._flags = "127.0.0.1:0", "", list(flags)
        if tls:
            self.ca_file, key = make_certificate(folder)
            self._flags += ["--tls-cert", self.ca_file, "--tls-key", key]
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        self.start()
        self.admin_token = (self.data / "admin.token").read_text().strip()
        self.admin = self.client(self.admin_token)
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8") if self.log_file.exists() else ""

    def start(self):
        seen = len(self.log)
        command = [*SEDMA, "serve", "--listen", self.address, "--web", "127.0.0.1:0", *self._flags]
        self.process = self.run(command, log=self.log_file)
        wait_until(lambda: "sedma practice" in self.log[seen:] or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.address = re.search(r"Listening on (\S+)\. ", self.log[seen:])[1]
        self.pages = re.search(r"Pages: (\S*)", self.log[seen:])[1].rstrip("/")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def client(self, token=""):
        return self._stack.enter_context(Client(self.address, token, str(self.ca_file)))

    def metrics(self):
        """Each figure, by its name and the values of its labels."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.pages}/metrics") as reply:
            families = text_string_to_metric_families(reply.read().decode())
        return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}

    def variables(self, token):
        """What a remote bot, or a command on another machine, needs in its environment."""
        return {"SEDMA_ADDRESS": self.address, "SEDMA_TOKEN": token, "SEDMA_CA_FILE": self.ca_file}

    def run(self, command, *, log, cwd=None, **variables):
        """A process that ends with this context."""
        started = background(command, cwd=cwd or self.folder, log=log, **variables)
        return self._stack.enter_context(started)
