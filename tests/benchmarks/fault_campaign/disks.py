"""Small file systems under the server's folders, which can really be filled."""

import contextlib
import errno
import os
import shutil
import threading
import time

# An upload is renamed from one folder to another beside the store, so they share its disk.
_FOLDERS = {"store": "data", "logs": "data/logs", "builds": "data/builds"}


def mount_commands(folder):
    for name, path in _FOLDERS.items():
        yield ["mkdir", str(folder / path)]
        yield ["mount", "-t", "tmpfs", "-o", "size=256m,mode=700", name, str(folder / path)]


def save(folder):
    """Copies what is on the disks, which end with the campaign."""
    left_out = shutil.ignore_patterns("builds", "incoming", "locks")
    shutil.copytree(folder / "data", folder / "sedma-data", ignore=left_out)


class Disk:
    def __init__(self, folder, name):
        self.path = folder / _FOLDERS[name]
        self.last_full_at = 0.0

    @contextlib.contextmanager
    def full(self):
        """Whatever room is freed meanwhile is taken too."""
        over = threading.Event()

        def keep_full():
            while not over.wait(0.02):
                self._fill(ballast)

        # The file has no name, so the server cannot remove it.
        with open(os.open(self.path, os.O_TMPFILE | os.O_WRONLY), "wb") as ballast:
            self._fill(ballast)
            filler = threading.Thread(target=keep_full, daemon=True)
            filler.start()
            try:
                yield
            finally:
                over.set()
                filler.join()

    def _fill(self, ballast):
        self.last_full_at = time.monotonic()
        while free := shutil.disk_usage(self.path).free:
            with ignoring_full_disk():
                os.posix_fallocate(ballast.fileno(), os.fstat(ballast.fileno()).st_size, free)


@contextlib.contextmanager
def ignoring_full_disk():
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
