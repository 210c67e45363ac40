"""Running the Windows Python, and finding its processes from outside Wine."""

import contextlib
import os
import subprocess
import threading

import psutil

from tests.support import ROOT, environment, wait_until

PYTHON = str(ROOT / "tests" / "windows" / "wine")
SEDMA = ("-P", "-m", "sedma_referee.cli")
KEEP_WINE_UP = "print('up', flush=True); input()"
# Wine keeps this outside a program's own environment, which the program may clear.
_MARK = {"WINDOWS_TESTS": str(os.getpid())}
_PATIENCE_S = 600


def python(*arguments, cwd, status=0, stdin="", **variables):
    """Run to the end. The output must be UTF-8, and keeps its line endings."""
    done = subprocess.run(
        [PYTHON, *map(str, arguments)],
        cwd=cwd,
        env=environment(**_MARK, **variables),
        input=stdin.encode(),
        capture_output=True,
        start_new_session=True,  # Wine would take over the terminal.
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def sedma(*arguments, **options):
    return python(*SEDMA, *arguments, **options)


class Started:
    """A Python that runs in the background, as a context. `output` has both streams so far."""

    def __init__(self, *arguments, cwd, **variables):
        self.output, self._last_word = "", str(arguments[-1])
        self.process = subprocess.Popen(
            [PYTHON, *map(str, arguments)],
            cwd=cwd,
            env=environment(**_MARK, **variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wait_for(self, condition):
        def is_met():
            assert self.process.poll() is None, self.output
            return condition()

        return wait_until(is_met, _PATIENCE_S)

    def interpreter(self):
        """The real Python, which the virtual environment's python.exe has started."""
        [found] = (
            process
            for process, words in running().items()
            if process.pid != self.process.pid and words[-1] == self._last_word
        )
        return found

    def _read(self):
        for line in self.process.stdout:
            self.output += line.decode()


def running():
    """The command line of each Python that these tests have started under Wine."""
    found = {}
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            words = [word for word in process.cmdline() if word]
            is_python = words and words[0].endswith("python.exe") and KEEP_WINE_UP not in words
            if is_python and _MARK.items() <= process.environ().items():
                found[process] = words
    return found
