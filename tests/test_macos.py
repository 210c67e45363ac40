"""What macOS does differently, by its documents. These tests use stand-ins, and run anywhere."""

import fcntl
import os
import subprocess
import sys

import psutil

from sedma_referee.check.children import survivors
from sedma_referee.files import replacing
from sedma_referee.launch import warden
from sedma_referee.store import Database

F_FULLFSYNC = 51


def unreadable(_):
    raise SystemError("<built-in function proc_environ> returned a result with an exception set")


def test_the_sweep_goes_on_after_a_process_whose_environment_cannot_be_read(monkeypatch):
    mark, environ = warden.new_mark(), psutil.Process.environ
    with subprocess.Popen(["sleep", "60"], env=os.environ | {warden.MARK: mark}) as child:
        monkeypatch.setattr(psutil, "pids", lambda: [os.getpid(), child.pid])
        monkeypatch.setattr(
            psutil.Process, "environ", lambda p: (environ if p.pid == child.pid else unreadable)(p)
        )
        warden.kill_marked((mark,))
    assert child.returncode == -9


def test_a_check_survives_a_child_whose_name_cannot_be_read(monkeypatch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        children = [psutil.Process(child.pid)]
        monkeypatch.setattr(psutil.Process, "name", unreadable)
        assert survivors(children, 0) == []


def test_commits_ask_for_the_drives_cache_to_be_flushed(tmp_path):
    with Database(tmp_path, create=True) as database, database.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_a_file_is_flushed_from_the_drives_cache_before_it_replaces_another(tmp_path, monkeypatch):
    path, calls = tmp_path / "backup", []

    def refuse_like_a_network_drive(_, command):
        calls.append((command, path.exists()))
        raise OSError("Operation not supported")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
        patch.setattr(fcntl, "fcntl", refuse_like_a_network_drive)
        with replacing(path) as draft:
            draft.write_text("whole")
    assert calls == [(F_FULLFSYNC, False)]
    assert path.read_text() == "whole"
