"""The shipped unit and nginx configuration, run on loopback."""

import configparser
import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support import ROOT, SEDMA, Server, wait_until

DEPLOY = ROOT / "deploy"
_MAIN_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log nginx.log info;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    {defaults}
    {site}
}}
"""


def program(name):
    path = f"{os.environ['PATH']}:/usr/sbin"
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def service_settings():
    unit = configparser.ConfigParser(interpolation=None)
    unit.optionxform = str
    unit.read_string((DEPLOY / "sedma.service").read_text().replace("\\\n", ""))
    return dict(unit["Service"])


class Service(Server):
    """The unit's command, confined as systemd would confine it. No systemd runs in a test."""

    IMITATED = frozenset(
        ("NoNewPrivileges", "CapabilityBoundingSet", "PrivateTmp", "ProtectHome", "ProtectSystem")
    )

    def __init__(self, folder, public_port, *flags):
        super().__init__(folder)
        text = service_settings()["ExecStart"].replace("sedma.example:443", "sedma.example")
        text = text.replace("sedma.example", f"localhost:{public_port}")
        text = text.replace(":7770", f":{free_port()}").replace(":7771", f":{free_port()}")
        self._words = [*shlex.split(text)[1:], *flags]

    def run(self, _usual_command, **options):
        words = [program("bwrap"), "--die-with-parent", "--ro-bind", "/", "/"]
        words += ["--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"]
        for hidden in ("/home", "/root", "/tmp"):
            words += ["--perms", "1777", "--tmpfs", hidden]
        for kept in (sys.base_prefix, sys.prefix, ROOT):
            words += ["--dir", kept, "--ro-bind", kept, kept]
        words += ["--dir", self.folder, "--bind", self.folder, self.folder, "--unsetenv", "TMPDIR"]
        if os.geteuid() == 0:
            os.chown(self.folder, 65534, 65534)
            # Only a parent with privileges can signal its death to another user's process.
            words += ["sh", "-c", '"$@"; exit', "sh"]
            words += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            words += ["--bounding-set=-all", "--inh-caps=-all", "--pdeathsig=KILL"]
        return super().run([*words, *SEDMA, *self._words], **options)


@contextlib.contextmanager
def nginx(folder, server, port, *, defaults="", without=()):
    """nginx before `server`, with the certificate in `folder`. It yields the port for plain HTTP.

    `defaults` stand in for nginx's own, and lines that have a word of `without` are left out.
    """
    site, plain_port = (DEPLOY / "nginx.conf").read_text(), free_port()
    for shipped, here in {
        "listen 80": f"listen 127.0.0.1:{plain_port}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:7770": server.address,
        "http://127.0.0.1:7771": server.pages,
        "/etc/letsencrypt/live/sedma.example/fullchain.pem": str(folder / "cert.pem"),
        "/etc/letsencrypt/live/sedma.example/privkey.pem": str(folder / "key.pem"),
        "https://sedma.example": f"https://localhost:{port}",
    }.items():
        assert shipped in site
        site = site.replace(shipped, here)
    lines = [line for line in site.splitlines() if not any(w in line for w in ("[::]", *without))]
    prefix = folder / f"nginx-{port}"
    prefix.mkdir()
    text = _MAIN_CONFIGURATION.format(defaults=defaults, site="\n".join(lines))
    (prefix / "nginx.conf").write_text(text)
    with subprocess.Popen([program("nginx"), "-p", prefix, "-c", "nginx.conf"]) as process:
        try:
            wait_until(lambda: (prefix / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield plain_port
        finally:
            process.kill()
