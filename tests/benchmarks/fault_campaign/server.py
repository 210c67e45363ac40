"""`sedma serve`, started again whenever it ends, as a service manager would."""

import contextlib
import re
import subprocess
import threading
import time

import psutil

from sedma.client import Client
from tests.benchmarks.fault_campaign.disks import Disk
from tests.support import SEDMA


class Server:
    def __init__(self, folder, python, journal):
        self.command = [python, *SEDMA[1:]]
        self.data, self.log = folder / "data", folder / "data" / "logs" / "server.log"
        self.disks = {name: Disk(folder, name) for name in ("store", "logs", "builds")}
        self.port, self.process = 0, None
        self._greeting, self._journal = folder / "server.out", journal
        self._has_cluster = False
        self._is_ready, self._is_stopping = threading.Event(), False
        self._killed = None

    @property
    def is_ready(self):
        return self._is_ready.is_set() and self.process is not self._killed

    def start(self):
        self._journal.start_thread(self._keep_running)
        self._journal.wait(lambda: self.is_ready)
        self.admin = self.client((self.data / "admin.token").read_text())

    def client(self, token):
        return Client(f"127.0.0.1:{self.port}", token, "")

    def kill(self, *, then_cluster):
        self._has_cluster, self._killed = then_cluster, self.process
        self._killed.kill()
        self._killed.wait()

    def stop(self):
        self._is_stopping = True
        if self.process is not None:
            self.kill(then_cluster=False)

    def busy_workers(self):
        """The Dask workers that have a sandboxed bot below them."""
        with contextlib.suppress(psutil.Error):
            return [
                process
                for process in psutil.Process(self.process.pid).children(recursive=True)
                if "--multiprocessing-fork" in process.cmdline()
                and any(below.name() == "bwrap" for below in process.children(recursive=True))
            ]
        return []

    def _keep_running(self):
        while not self._is_stopping:
            began = time.monotonic()
            self._launch()
            while not self._has_greeted() and self.process.poll() is None:
                time.sleep(0.05)
            status, was_ready = self.process.wait(), self._is_ready.is_set()
            self._is_ready.clear()
            if self.process is self._killed:
                continue
            if was_ready or all(disk.last_full_at < began for disk in self.disks.values()):
                raise RuntimeError(f"the server ended by itself, with status {status}")
            self._journal.note("the server did not start on a full disk")

    def _launch(self):
        command = [*self.command, "serve", "--data", self.data, "--concurrency", "2"]
        command += ["--listen", f"127.0.0.1:{self.port}", "--web", "127.0.0.1:0"]
        command += ["--cluster", "local:2"] * self._has_cluster
        with self._greeting.open("w") as output, self.log.open("a") as log:
            # In a session of its own, so that Ctrl-C reaches only the campaign.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=log, start_new_session=True
            )

    def _has_greeted(self):
        if found := re.search(r"Listening on \S+:(\d+)\. ", self._greeting.read_text()):
            self.port = int(found[1])
            self._journal.note(f"the server is up{', with a cluster' * self._has_cluster}")
            self._is_ready.set()
        return bool(found)
