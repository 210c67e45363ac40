import os
import subprocess

import pytest

from sedma_referee.cli import _run


@pytest.fixture
def here(tmp_path, monkeypatch, capsys):
    """Runs a command that starts no bot in this process and `tmp_path`, which is far cheaper."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sedma_referee.cli.output.terminal._logs_json", False)
    for name in [name for name in os.environ if name.startswith("SEDMA_")]:
        monkeypatch.delenv(name)

    def run(*arguments, status=0):
        capsys.readouterr()
        done = subprocess.CompletedProcess(arguments, _run(list(map(str, arguments))))
        done.stdout, done.stderr = capsys.readouterr()
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
