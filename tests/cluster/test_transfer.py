"""A bot is packed, its own files are removed, and it runs somewhere else."""

import shutil
import subprocess
import sys
import venv

import pytest

from sedma_referee.bots.arguments import parse_bot
from sedma_referee.cluster.transfer import make_portable


@pytest.fixture
def home(tmp_path):
    for path, text in {
        "event/ann/bot.py": "import helper, sys; print(helper.WORD, *map(open, sys.argv[1:]))",
        "event/ann/helper.py": "WORD = 'ready'",
        "event/ann/bot.toml": 'run = "python bot.py"',
        "event/flat.py": "import beside",
        "event/beside.py": "print('ready')",
        "event/key.pem": "private",
        "weights.bin": "",
    }.items():
        (tmp_path / "home" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "home" / path).write_text(text)
    return tmp_path / "home"


def moved(home, source, is_trusted=True):
    portable = make_portable(parse_bot(source, home / "event")[1], is_trusted, home.parent)
    shutil.rmtree(home)
    portable.unpack(home.parent / portable.hash, home.parent / "worker")
    return portable.program_at(home.parent / "worker")


def output(program):
    return subprocess.check_output(program.command, cwd=program.folder, text=True)


@pytest.mark.parametrize(
    "source",
    [
        "ann",
        "python ann/bot.py ../weights.bin",
        "python {home}/event/ann/bot.py {home}/weights.bin",
        "env PYTHONPATH=ann:none python -m bot",
        "python -m flat",
        "flat.py",
    ],
)
def test_what_a_command_names_goes_with_it_and_nothing_else(home, source):
    assert output(moved(home, source.format(home=home))).startswith("ready")
    assert not list(home.parent.rglob("key.pem"))


def test_the_interpreter_of_a_stdio_program_is_the_workers_own(home, monkeypatch):
    portable = make_portable(parse_bot("stdio:python flat.py", home / "event")[1], True, home)
    ours = sys.executable
    monkeypatch.setattr(sys, "executable", "/elsewhere/python")
    program = portable.program_at(home / "worker")
    assert program.command == ("/elsewhere/python", "flat.py") and ours not in program.command
    assert program.is_stdio


def test_a_virtual_environment_travels_even_if_its_python_is_not_there(home):
    folder = home / "event" / "ann"
    venv.create(folder / ".venv", symlinks=True)
    shutil.move(folder / "helper.py", next(folder.glob(".venv/lib/*/site-packages")))
    for link in folder.glob(".venv/bin/python*"):
        if link.readlink().is_absolute():
            (home / "python3").symlink_to(link.readlink())
            link.unlink()
            link.symlink_to(home / "python3")
    assert output(moved(home, "ann")) == "ready\n"


@pytest.mark.parametrize("is_trusted", [True, False])
def test_only_a_trusted_bots_links_are_followed(home, is_trusted):
    (home / "event/ann/borrowed").symlink_to(home / "event/key.pem")
    (home / "event/ann/own").symlink_to(home / "event/ann/helper.py")
    folder = moved(home, "ann", is_trusted).folder
    assert (folder / "own").is_file()
    assert (folder / "borrowed").is_file() == is_trusted


def test_a_damaged_archive_is_not_unpacked(home):
    portable = make_portable(parse_bot("ann", home / "event")[1], True, home)
    with (home / portable.hash).open("ab") as archive:
        archive.write(b"\0")
    with pytest.raises(OSError, match="damaged"):
        portable.unpack(home / portable.hash, home / "worker")
