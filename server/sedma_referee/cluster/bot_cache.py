"""The bots' files that a worker keeps, and their removal once nothing plays them."""

import contextlib
import math
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .settings import KEEP_FILES_MINUTES

_SWEEP_S = 5


@dataclass
class _Entry:
    users: int = 0
    expires_at: float = -math.inf
    fetching: threading.Lock = field(default_factory=threading.Lock)


class BotCache:
    """It has a folder for each bot. Any of a worker's threads may call it."""

    def __init__(self, folder: Path, now: Callable[[], float] = time.monotonic) -> None:
        self._folder, self._now = folder, now
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def use(self, name: str, fetch: Callable[[Path], None]) -> Iterator[Path]:
        """Keep a bot's folder for the block. If it is not there, `fetch` must make it."""
        root = self._folder / name
        with self._lock:
            entry = self._entries.setdefault(name, _Entry())
            entry.users += 1
            entry.expires_at = self._now() + 60 * KEEP_FILES_MINUTES
        try:
            with entry.fetching:
                if not root.exists():
                    fetch(root)
            yield root
        finally:
            with self._lock:
                entry.users -= 1

    def clear(self) -> None:
        """Remove every bot. One that is playing goes later, unless it is wanted again."""
        with self._lock:
            for entry in self._entries.values():
                entry.expires_at = -math.inf
        self.remove_expired()

    def remove_expired(self) -> None:
        with self._lock:
            for name, entry in list(self._entries.items()):
                if not entry.users and entry.expires_at <= self._now():
                    del self._entries[name]
                    # It is renamed first, so that no task finds half a bot.
                    with contextlib.suppress(OSError):
                        (self._folder / name).rename(self._folder / f"{secrets.token_hex(8)}.old")
        for folder in list(self._folder.glob("*.old")):
            shutil.rmtree(folder, ignore_errors=True)

    def keep_removing_expired(self) -> None:
        while True:
            time.sleep(_SWEEP_S)
            self.remove_expired()
