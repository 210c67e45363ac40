import hashlib
import json
import platform
import shutil
import subprocess
import sys

import pytest

from sedma_referee.bots import commands
from sedma_referee.bots.arguments import parse_bot
from sedma_referee.bots.builds import CommandResult, ensure_built
from sedma_referee.bots.folders import folder_files
from sedma_referee.bots.hints import start_hint
from sedma_referee.bots.manifest import read_manifest
from sedma_referee.errors import InputError, SedmaError

BUILD = """
import pathlib
with open("../builds", "a") as count:
    count.write("x")
pathlib.Path("out").mkdir(exist_ok=True)
pathlib.Path("out/bot.py").write_text(pathlib.Path("source.txt").read_text())
"""
BUILT = 'run = "python out/bot.py"\nbuild = "python build.py"\n'


def make(tmp_path, manifest, files=()):
    folder = tmp_path / "ann"
    everything = {"bot.toml": manifest, "build.py": BUILD, "source.txt": "pass", **dict(files)}
    for path, text in everything.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    return folder


def program(folder):
    return parse_bot(".", folder)[1]


def builds_after_ensuring(folder):
    ensure_built(program(folder), print)
    return len((folder.parent / "builds").read_text())


def test_a_manifest_as_people_save_it(tmp_path, monkeypatch):
    text = (
        '\ufeffName = "Žižka"\r\nrun = "./bot -x"\r\nbuild = ["make", "strip bot"]\r\n'
        'protocol = "STDIO"\r\nexclude = "bot"\r\n[Windows]\r\nrun = \'out\\bot.exe\'\r\n'
    )
    folder = make(tmp_path, text)
    manifest = read_manifest(folder)
    assert (manifest.name, manifest.run, manifest.stdio) == ("Žižka", ("./bot", "-x"), True)
    assert (program(folder).command, program(folder).is_stdio) == (("./bot", "-x"), True)
    monkeypatch.setattr(commands, "WINDOWS", True)
    manifest = read_manifest(folder)
    assert (manifest.run, manifest.build) == (("out\\bot.exe",), (("make",), ("strip", "bot")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('run = "x"\nbiuld = "make"', "line 2: unknown key 'biuld'; did you mean 'build'?"),
        ('run = "x"\n[windows]\nrunn = "x"', "line 3: unknown key 'runn'; did you mean 'run'?"),
        ('name = "ann"', "run is missing"),
        ('run = ["x"]', "line 1: run must be text in quotes, not a list"),
        ('run = "x"\nprotocol = "stdin"', "did you mean 'stdio'?"),
        ('run = "x"\nbuild = "cd src && make"', "line 2: no shell reads"),
        ("run = 5", "line 1: run must be text in quotes, not 5"),
        ('run = "x"\nbuild = ["make", 5]', "line 2: build must be text in quotes, not 5"),
        ('run = "x"\nwindows = "y"', "line 2: windows must be a table, not 'y'; write [windows]"),
        ('run = "x"\n[windows]\nname = "y"', "line 3: name belongs at the top"),
        ('run = "x"\n[windows]\nrun = "a | b"', "line 3: no shell reads"),
        ('run =\xa0"x"', "no-break space"),
        ('```toml\nrun = "x"\n```', "Markdown"),
        ("run = python bot.py", 'need "quotes"'),
        ("run = 'out\\bot.exe'", "only on Windows: write out\\bot.exe with /"),
        ('run = "out\\bot"', "only on Windows: write out\\bot with /"),
        ("run = 'python \"src\\main.py\"'", "[windows]"),
        ('run = "python nope.py"', "there is no file"),
        ('run = "python build.py"\nexclude = ["!"]', "exclude"),
    ],
)
def test_a_wrong_manifest_is_explained(tmp_path, text, cause):
    with pytest.raises(InputError, match=r"bot\.toml") as raised:
        program(make(tmp_path, text))
    assert cause in str(raised.value)


def test_only_the_bots_own_files_count(tmp_path):
    junk = (".git/HEAD", "a/__pycache__/b.pyc", "sedma-data/x", "sedma-turns/x", "out/x", "a/b.log")
    files = dict.fromkeys([*junk, "any/pyvenv.cfg", "any/lib.py", "a/keep.log", "a/out"], "")
    files |= {"results/sedma.db": "", "results/locks/x": ""}
    manifest = 'run = "python build.py"\nexclude = ["out/", "*.log", "!keep.log", "*.toml"]'
    folder = make(tmp_path, manifest, files)
    assert folder_files(folder) == ["a/keep.log", "a/out", "bot.toml", "build.py", "source.txt"]

    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    (copy / "out/x").write_text("other")
    assert program(copy).digest == program(folder).digest
    (copy / "a/out").write_text("other")
    assert program(copy).digest != program(folder).digest
    changed = program(copy).files.items() - program(folder).files.items()
    assert [path for path, _ in changed] == ["a/out"]


@pytest.mark.parametrize("exclude", ['exclude = ["out/"]', ""])
def test_it_builds_again_only_after_a_change_or_a_loss(tmp_path, exclude):
    folder = make(tmp_path, BUILT + exclude)
    unbuilt = program(folder)
    assert builds_after_ensuring(folder) == 1
    assert builds_after_ensuring(folder) == 1
    assert program(folder) == unbuilt
    (folder / "source.txt").write_text("print(2)")
    assert builds_after_ensuring(folder) == 2
    assert "out/bot.py" not in folder_files(folder)
    (folder / "out/bot.py").unlink()
    assert builds_after_ensuring(folder) == 3
    assert builds_after_ensuring(folder) == 3


def test_a_folder_that_the_first_release_built_is_not_built_again(tmp_path):
    folder = make(tmp_path, BUILT)
    digest = program(folder).digest
    subprocess.run([sys.executable, "build.py"], cwd=folder, check=True)
    mark = {
        "built": f"{sys.platform} {platform.machine()} {digest}",
        "outputs": ["out/bot.py"],
        "strays": {"out/bot.py": hashlib.sha256(b"pass").hexdigest()},
    }
    (folder / ".sedma-build").mkdir()
    (folder / ".sedma-build/stamp.json").write_text(json.dumps(mark))
    assert (builds_after_ensuring(folder), program(folder).digest) == (1, digest)


def test_processes_that_start_together_build_once(tmp_path):
    folder = make(tmp_path, BUILT, {"build.py": "import time; time.sleep(0.5)" + BUILD})
    code = (
        "from pathlib import Path; from sedma_referee.bots import arguments, builds;"
        "builds.ensure_built(arguments.parse_bot('.', Path())[1], print)"
    )
    processes = [subprocess.Popen([sys.executable, "-c", code], cwd=folder) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert builds_after_ensuring(folder) == 1


def test_a_failed_build_shows_its_command_status_and_last_lines(tmp_path):
    failing = "print('noise\\n' * 999, flush=True); exit('\\x1b[31mno semicolon\\x1b[0m\\a')"
    folder = make(tmp_path, BUILT, {"build.py": failing})
    for _ in range(2):
        with pytest.raises(SedmaError, match=r"`python build.py` in .* status 1") as raised:
            ensure_built(program(folder), print)
        assert str(raised.value).endswith("\n  noise\n  \n  no semicolon\\x07")
        assert str(raised.value).count("\n") == 30


@pytest.mark.parametrize(
    ("build", "cause"),
    [("no-such-cc bot.c", "no-such-cc is not installed"), ("python -V", "was built, but there is")],
)
def test_a_missing_toolchain_or_output_is_named(tmp_path, build, cause):
    folder = make(tmp_path, f'run = "./bot"\nbuild = "{build}"')
    with pytest.raises(SedmaError, match=cause):
        ensure_built(program(folder), print)


@pytest.mark.parametrize(
    "build", ["sh build.sh", "bash -e build.sh", "./build.sh", "sh -c ./build.sh", "sh outer.sh"]
)
@pytest.mark.parametrize("body", ["if true; then\r\n:\r\nfi\r\n", "touch bot\r\n"])
def test_windows_line_endings_in_a_build_are_named(tmp_path, build, body):
    files = {"build.sh": f"#!/bin/sh\r\n{body}", "outer.sh": "sh build.sh\n"}
    folder = make(tmp_path, f'run = "./bot"\nbuild = "{build}"', files)
    (folder / "build.sh").chmod(0o755)
    with pytest.raises(SedmaError, match=r"build\.sh has Windows line endings"):
        ensure_built(program(folder), print)


@pytest.mark.parametrize(
    ("run", "is_named"),
    [("sh start", True), ("env A=1 ./start", True), ("python build.py", False)],
)
def test_windows_line_endings_in_what_is_run_are_named_if_they_matter(tmp_path, run, is_named):
    crlf = dict.fromkeys(["start", "build.py"], "#!/usr/bin/env python\r\npass\r\n")
    folder = make(tmp_path, f'run = "{run}"', crlf)
    (folder / "start").chmod(0o755)
    for text in (".", run, f"stdio:{run}"):
        hint = start_hint(parse_bot(text, folder)[1], "exited with status 2")
        assert ("start has Windows line endings" in hint) == bool(hint) == is_named


def test_a_source_that_is_saved_during_the_build_is_built(tmp_path):
    saving = BUILD + 'pathlib.Path("source.txt").write_text("print(2)")'
    folder = make(tmp_path, BUILT, {"build.py": saving})
    assert builds_after_ensuring(folder) == builds_after_ensuring(folder) == 2
    assert (folder / "out/bot.py").read_text() == "print(2)"


def test_a_build_can_make_the_virtual_environment(tmp_path):
    folder = make(tmp_path, 'run = "python build.py"\nbuild = "python -m venv --without-pip .venv"')
    built = ensure_built(program(folder), print)
    assert built.command == (str(folder / ".venv/bin/python"), "build.py")


def test_another_runner_takes_each_command(tmp_path):
    folder = make(tmp_path, 'run = "python build.py"\nbuild = ["one a", "two"]')
    seen = []
    ensure_built(program(folder), print, lambda *step: seen.append(step) or CommandResult(0, ""))
    assert seen == [(("one", "a"), folder), (("two",), folder)]
