"""What the campaign's threads share: its figures, the problems found, and its time limit."""

import threading
import time
import traceback
from collections import Counter, defaultdict

from sedma.client import ApiError


class OutOfTimeError(Exception):
    pass


class Journal:
    def __init__(self, folder, limit_s):
        self.counts, self.problems = Counter(), defaultdict(list)
        self._began, self._limit_s = time.monotonic(), limit_s
        self._file = (folder / "campaign.log").open("w", buffering=1)
        self._lock = threading.Lock()

    @property
    def seconds(self):
        return time.monotonic() - self._began

    def note(self, text):
        with self._lock:
            print(f"{time.strftime('%T', time.gmtime())} {text}", file=self._file)

    def count(self, figure, amount=1):
        with self._lock:
            self.counts[figure] += amount

    def problem(self, kind, text):
        self.note(f"PROBLEM, {kind}: {text}")
        self.problems[kind].append(text)

    def allow(self, seconds):
        self._limit_s = self.seconds + seconds

    def wait(self, condition, patience_s=float("inf")):
        """Returns the first true value of `condition()`, or None after `patience_s`.

        A call that the server does not answer, or fails to carry out, counts as false.
        """
        until = self.seconds + patience_s
        while self.seconds < until:
            if self.seconds > self._limit_s:
                raise OutOfTimeError
            try:
                if value := condition():
                    return value
            except ApiError as error:
                if error.reason not in ("", "SERVER_FAILURE", "LIMIT_REACHED"):
                    raise
                time.sleep(0.4)
            time.sleep(0.1)
        return None

    def start_thread(self, work, *arguments):
        def run():
            try:
                work(*arguments)
            except OutOfTimeError:
                pass
            except Exception:
                self.problem("other problems", traceback.format_exc())
                self.allow(0)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def join(self, threads):
        self.wait(lambda: not any(thread.is_alive() for thread in threads))
