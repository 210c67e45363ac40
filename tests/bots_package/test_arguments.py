import os
import subprocess
import sys
import venv

import pytest

from sedma_referee.bots import commands
from sedma_referee.bots.arguments import default_name, parse_bot, parse_bots
from sedma_referee.bots.hints import start_hint
from sedma_referee.errors import InputError


@pytest.fixture
def base(tmp_path):
    for path in ("ann/bot.py", "bot.py", "my bot.py", "plain/notes.txt", "bob/main.py"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(f"print({path!r})")
    (tmp_path / "bob/bot.toml").write_text('name = "Bob"\nrun = "python main.py"\n')
    return tmp_path


@pytest.mark.parametrize(
    ("text", "name", "kind", "output"),
    [
        ("python ann/bot.py", "ann", "command", "ann/bot.py"),
        ("python3 -u ann/bot.py --depth=3", "ann", "command", "ann/bot.py"),
        ("env DEPTH=3 python ann/bot.py", "ann", "command", "ann/bot.py"),
        ("bot.py", "bot", "command", "bot.py"),
        ("Žižka = ./bot.py --fast", "Žižka", "command", "bot.py"),
        ("me=my bot.py", "me", "command", "my bot.py"),
        ("my bot.py", "my bot", "command", "my bot.py"),
        ("python 'my bot.py'", "my bot", "command", "my bot.py"),
        ("bob", "Bob", "folder", "bob/main.py"),
        ("old=./bob/bot.toml", "old", "folder", "bob/main.py"),
    ],
)
def test_a_bot_gets_a_name_and_a_command_that_runs(base, text, name, kind, output):
    found, program = parse_bot(text, base)
    assert (found, program.kind) == (name, kind)
    printed = subprocess.check_output(program.command, cwd=program.folder, text=True)
    assert printed.strip() == output
    assert parse_bot(program.source, base)[1] == program


def test_built_ins_and_repeated_names(base):
    bots = parse_bots(["greedy", "Greedy", "greedy=random"], base)
    assert list(bots) == ["greedy", "greedy-2", "greedy-3"]
    assert bots["greedy-3"].command == (sys.executable, "-P", "-m", "sedma_referee.house", "random")


@pytest.mark.parametrize("file", ["bot.pl", "main.go"])
def test_a_file_that_cannot_run_points_to_its_bot_folder(base, file):
    (base / "bob" / file).write_text("source")
    with pytest.raises(InputError, match=r"name the folder, .*bob$"):
        parse_bot(f"bob/{file}", base)


def test_a_stdio_program_is_started_as_it_is(base):
    name, program = parse_bot("stdio:python ann/bot.py", base)
    assert name == "ann"
    assert (program.command, program.is_stdio) == ((sys.executable, "ann/bot.py"), True)
    assert list(program.files) == ["ann/bot.py"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gredy", "did you mean 'greedy'?"),
        ("bot", "did you mean 'bot.py'?"),
        ("zzzz", "built in are"),
        ("no-such-program --fast", "no-such-program is not installed"),
        ("./nope", "there is no file or folder"),
        ("python nope.py", "there is no file"),
        ("nope.py", "there is no file"),
        ("stdio:sh nope.sh", "there is no file"),
        ("plain", "has no bot.toml"),
        ("plain/notes.txt", "not executable"),
        ("python 'bot.py", "a quote is not closed"),
        ("python bot.py > log", "no shell reads"),
        ("stdio:bob", 'protocol = "stdio"'),
        ("python ann\\bot.py", "write ann\\bot.py with /"),
        (".\\bob", "only on Windows"),
        ("ann=", "names no bot"),
        ("stdio:", "names no bot"),
        ("", "names no bot"),
        ("=greedy", "a name cannot be empty"),
        ("./\x1b[2Jx\ny", "there is no program"),
        ("x" * 5000, "not a built-in"),
        ("a\0b", "names no program"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_mistake_is_one_line_with_its_cause(base, text, cause):
    with pytest.raises(InputError) as raised:
        parse_bot(text, base)
    assert cause in str(raised.value)
    assert str(raised.value).isprintable()


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("cyril/target/release/bot", "cyril"),
        ("java -jar dana.jar", "dana"),
        ("python -m eva.bot", "eva"),
        ("../bots/filip/", "filip"),
        (".", "bot"),
    ],
)
def test_default_names(source, name):
    assert default_name(source) == name


def test_a_command_digest_follows_the_files_that_it_names(base):
    before = parse_bot("python ann/bot.py", base)[1]
    (base / "bot.py").write_text("unrelated")
    assert parse_bot("python ann/bot.py", base)[1].digest == before.digest
    (base / "ann/bot.py").write_text("changed")
    assert parse_bot("python ann/bot.py", base)[1].digest != before.digest


@pytest.mark.parametrize("text", ["python ann/bot.py", "stdio:ann/bot.py", "python -m ann.bot"])
def test_a_python_commands_files_include_what_it_imports(base, text):
    (base / "ann/lib").mkdir()
    (base / "ann/bot.py").write_text("import json, lib.play, ann.lib.play")
    (base / "ann/lib/play.py").write_text("def choose():\n    from . import cards, play")
    (base / "ann/lib/cards.py").write_text("not Python (")
    (base / "ann/unused.py").touch()
    files = parse_bot(text, base)[1].files
    assert sorted(files) == ["ann/bot.py", "ann/lib/cards.py", "ann/lib/play.py"]


def test_python_is_that_of_the_folders_virtual_environment(base):
    python = base / "bob/.venv/bin/python"
    python.parent.mkdir(parents=True)
    os.symlink(sys.executable, python)
    assert parse_bot("bob", base)[1].command == (str(python), "main.py")


@pytest.mark.parametrize("text", ["python ann/bot.py", "bot.py", "bob"])
def test_a_virtual_environment_without_grpc_is_passed_over_and_hints_name_it(base, text):
    environment = parse_bot(text, base)[1].folder / "venv"
    venv.create(environment, symlinks=True)
    failure = ("exited with status 1", "ModuleNotFoundError: No module named 'torch'")
    program = parse_bot(text, base)[1]
    assert program.command[0] == sys.executable
    assert "because the virtual environment venv has no gRPC" in start_hint(program, *failure)

    (next(environment.glob("lib/*/site-packages")) / "grpc").mkdir()
    program = parse_bot(text, base)[1]
    assert program.command[0] == str(environment / "bin/python")
    assert "It is that of the virtual environment venv," in start_hint(program, *failure)
    no_kit = (failure[0], "ModuleNotFoundError: No module named 'grpc'")
    assert start_hint(program, *no_kit).endswith(": venv/bin/python -m pip install grpcio protobuf")
    (program.folder / "requirements.txt").write_text("grpcio>=1.86.0")
    assert start_hint(program, *no_kit).endswith("python -m pip install -r requirements.txt")


def test_a_folders_own_program_comes_before_its_namesake_on_the_path(base, monkeypatch):
    for folder in ("bob", "plain"):
        (base / folder / "charlie").write_text(f"#!/bin/sh\necho {folder}")
        (base / folder / "charlie").chmod(0o755)
    monkeypatch.setenv("PATH", str(base / "plain"), prepend=os.pathsep)
    (base / "bob/bot.toml").write_text('run = "charlie"')
    for _, program in (parse_bot("bob", base), parse_bot("charlie -x", base / "bob")):
        assert subprocess.check_output(program.command, cwd=program.folder) == b"bob\n"
    (base / "bob/charlie").chmod(0o644)
    with pytest.raises(InputError, match="charlie is not executable"):
        parse_bot("bob", base)


def test_windows_keeps_backslashes(monkeypatch):
    monkeypatch.setattr(commands, "WINDOWS", True)
    words = commands.split_words(r'"C:\Program Files\bot.exe" ann\bot.py')
    assert words == [r"C:\Program Files\bot.exe", r"ann\bot.py"]


def test_reading_bots_loads_nothing_heavy():
    code = (
        "import sys, sedma_referee.bots.arguments, sedma_referee.bots.builds;"
        "print(*{'pydantic', 'grpc', 'numpy', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
