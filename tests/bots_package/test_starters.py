import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from sedma_referee.bots.arguments import parse_bot, parse_bots
from sedma_referee.bots.manifest import read_manifest
from sedma_referee.bots.starters import LANGUAGES, STDIO_LANGUAGES, new_project, proto_folder
from sedma_referee.errors import InputError
from tests.kit.scripted_referee import referee_fixture, turn  # noqa: F401

ROOT = Path(__file__).parents[2]
STARTERS = [(one, False) for one in LANGUAGES] + [(one, True) for one in STDIO_LANGUAGES]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize(("language", "stdio"), STARTERS)
def test_a_project_is_named_after_its_folder(tmp_path, language, stdio):
    folder = tmp_path / "bots" / 'Žižka "II" \\1'
    assert new_project(language.upper(), folder, stdio=stdio) == folder.name
    manifest = read_manifest(folder)
    assert (manifest.name, manifest.stdio) == (folder.name, stdio)
    proto = "sedma/v1/play.proto"
    assert (folder / "proto" / proto).read_bytes() == (proto_folder() / proto).read_bytes()
    assert (folder / ".gitignore").is_file()
    assert "sedma analyse" in (folder / "README.md").read_text("utf-8").partition("What next")[2]


def test_a_copy_of_a_project_is_named_after_its_own_folder(tmp_path):
    new_project("python", tmp_path / "mybot")
    shutil.copytree(tmp_path / "mybot", tmp_path / "mybot-old")
    assert list(parse_bots(["mybot-old", "mybot"], tmp_path)) == ["mybot-old", "mybot"]


@pytest.mark.parametrize(("language", "stdio"), [one for one in STARTERS if one != ("java", True)])
def test_search_replaces_the_strategy_and_keeps_the_rest(tmp_path, language, stdio):
    new_project(language, tmp_path / "plain/bot", stdio=stdio)
    new_project(language, tmp_path / "search/bot", stdio=stdio, search=True)
    plain, search = contents(tmp_path / "plain/bot"), contents(tmp_path / "search/bot")
    [strategy] = [path for path in plain if plain[path] != search[path]]
    assert f"`{strategy.as_posix()}`" in search[Path("README.md")].decode()


@pytest.mark.parametrize(
    ("language", "stdio", "message"),
    [
        ("pyhton", False, "did you mean 'python'"),
        ("cobol", False, "stdio:COMMAND"),
        ("go", True, "--stdio is for java and cpp"),
        ("python", False, "is not an empty folder"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, language, stdio, message):
    (tmp_path / "bot.py").write_text("mine")
    with pytest.raises(InputError, match=message):
        new_project(language, tmp_path, stdio=stdio)
    assert contents(tmp_path) == {Path("bot.py"): b"mine"}


def test_the_python_starter_plays_the_shared_strategy_with_its_own_kit(referee):
    new_project("python", referee.folder)
    with (referee.folder / "sedma/__init__.py").open("a") as kit:
        kit.write("print('own copy', flush=True)")
    referee.start(*parse_bot(".", referee.folder)[1].command)
    expected = [
        (turn(1, "7C AS 9D 8C"), "9D"),
        (turn(2, "7C AS", trick="AH", seat=1), "AS"),
        (turn(3, "9D 7C", trick="AH", seat=1), "7C"),
        (turn(4, "7C TD", trick="KH", seat=1), "TD"),
        (turn(5, "7C", trick="KH KS 8C 9C", holder=1, may_stop=True), "stop"),
        (turn(6, "KD 8D TD", trick="KH 8S", seat=2), "TD"),
    ]
    answers = referee.accept().ask(*(one for one, _ in expected))
    assert answers == {one.id: move for one, move in expected}
    assert "own copy" in referee.log


def test_the_python_starter_asks_for_the_referees_own_versions():
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set((ROOT / "clients/python-starter/requirements.txt").read_text().split()) < set(ours)


def test_a_wheel_made_from_the_sdist_writes_the_same_projects(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        tops = {name.split("/")[0] for name in wheel.namelist() if ".dist-info/" not in name}
    assert tops == {"sedma", "sedma_referee"}
    code = (
        "from pathlib import Path; from sedma_referee.bots import starters\n"
        "assert starters.proto_folder().is_relative_to(Path.cwd())\n"
        f"for language, stdio in {STARTERS}:\n"
        "    starters.new_project(language, Path(f'wheel/{language}{stdio}'), stdio=stdio)"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=env, check=True)
    for language, stdio in STARTERS:
        new_project(language, tmp_path / f"checkout/{language}{stdio}", stdio=stdio)
    assert contents(tmp_path / "wheel") == contents(tmp_path / "checkout")
