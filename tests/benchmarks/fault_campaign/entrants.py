"""The entrants: their uploads, and the bots that connect through a proxy."""

import io
import random
import subprocess
import tarfile
from pathlib import Path

from tests.benchmarks.fault_campaign.proxy import Proxy
from tests.support import environment

BOTS = Path(__file__).with_name("bots")
HOSTED = ("quick", "thinker", "children", "threads", "printer")
REMOTE = ("ann", "bob")
HONEST = ("quick", "thinker", *REMOTE)
BLAMELESS = (*HONEST, "printer")
"""Printing is no foul. The other rivals may lose on time through their own load."""


def archive(bot, *, version=0):
    """A `version` is an upload that takes a while to receive and to build."""
    files = {"bot.py": (BOTS / f"{bot}.py").read_bytes(), "bot.toml": b'run = "python bot.py"\n'}
    if version:
        files["bot.toml"] += b'build = ["python build.py"]\n'
        files["build.py"] = (BOTS / "build.py").read_bytes()
        files["weights"] = random.Random(version).randbytes(1 << 20)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Entrants:
    def __init__(self, server, journal):
        self._server, self._journal = server, journal
        self._tokens = {
            name: server.admin.add_entrant(name).token for name in (*HOSTED, *REMOTE, "uploader")
        }
        self.proxies = {name: Proxy(server.port) for name in REMOTE}
        self.accepted = []
        """Every upload that the server said it had taken."""

    def submit(self, name, file):
        with self._server.client(self._tokens[name]) as client:
            self.accepted.append(upload := client.submit(file))
        return upload

    def state(self, upload):
        return self._server.admin.submission(upload.version, upload.entrant).state

    def upload_hosted_bots(self):
        for upload in [self.submit(name, io.BytesIO(archive(name))) for name in HOSTED]:
            checked = self._server.admin.wait_for_check(upload.version, upload.entrant)
            if checked.state != "passed":
                raise RuntimeError(f"the upload of {upload.entrant} is {checked.state}")

    def start_remote_bots(self, python, folder):
        for name, proxy in self.proxies.items():
            variables = environment(SEDMA_ADDRESS=proxy.address, SEDMA_TOKEN=self._tokens[name])
            with (folder / f"{name}.log").open("w") as log:
                command = [python, BOTS / "quick.py"]
                subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
