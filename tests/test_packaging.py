"""The referee as users install it: from a wheel, away from the checkout."""

import io
import json
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib import metadata

import pytest

from sedma_referee import __version__
from sedma_referee.bots.wheel import WHEEL_NAME, make_wheel
from tests.support import ROOT, environment

pytestmark = pytest.mark.xdist_group("packaging")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs `sedma` from an environment that has the wheel, and borrows only the dependencies."""
    home = tmp_path_factory.mktemp("installed")
    # This builds the wheel from the source archive, so both must be complete.
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", home, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(home / "venv")
    pip = [sys.executable, "-m", "pip", "--python", home / "venv/bin/python", "install"]
    subprocess.run([*pip, "--no-deps", "--no-index", *home.glob("*.whl")], check=True)
    (packages,) = home.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(*arguments, cwd):
        command = [home / "venv/bin/sedma", *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run.home = home
    return run


def test_the_wheel_that_a_server_offers_has_the_files_of_the_built_one(installed):
    def contents(file):
        with zipfile.ZipFile(file) as wheel:
            names = wheel.namelist()
            return {name: None if ".dist-info/" in name else wheel.read(name) for name in names}

    code = (
        "import sys, sedma_referee.bots.wheel as wheel; sys.stdout.buffer.write(wheel.make_wheel())"
    )
    command = [installed.home / "venv/bin/python", "-I", "-c", code]
    from_installed = subprocess.run(command, check=True, capture_output=True).stdout

    built = contents(installed.home / WHEEL_NAME)
    assert contents(io.BytesIO(from_installed)) == built
    assert contents(io.BytesIO(make_wheel())) == built


def test_the_offered_wheel_has_the_running_version_after_a_pull(tmp_path, monkeypatch):
    (tmp_path / "METADATA").write_text("Metadata-Version: 2.4\nVersion: 0.0.1\n")
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.Distribution.at(tmp_path))
    with zipfile.ZipFile(io.BytesIO(make_wheel())) as wheel:
        text = wheel.read(f"sedma_referee-{__version__}.dist-info/METADATA").decode()
    assert text == f"Metadata-Version: 2.4\nVersion: {__version__}\n"


def test_the_demo_plays_and_its_advice_works(installed, tmp_path):
    output = installed("demo", cwd=tmp_path)

    assert re.search(r"(?m)^3 +random ", output)
    replay, verify = (re.search(rf"sedma ({word} .*)", output)[1] for word in ("replay", "verify"))
    assert "Deal 0" in installed(*replay.split(), cwd=tmp_path)
    assert "Verified 60 matches" in installed(*verify.split(), cwd=tmp_path)


def test_the_bot_in_the_readme_plays(installed, tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "first.py").write_text(code[1])
    installed("new", "python", "mybot", cwd=tmp_path)

    flags = ("--matches", "2", "--players", "2", "--json")
    result = json.loads(installed("match", "first.py", "mybot", *flags, cwd=tmp_path))

    assert result["matches"] == 2
    assert [line["forfeits"] for line in result["standings"]] == [0, 0]


@pytest.mark.parametrize("language", ["typescript", "go", "java", "rust", "cpp"])
def test_the_wheel_has_every_file_of_a_starter(installed, tmp_path, language):
    installed("new", language, "bot", cwd=tmp_path)

    def files(folder):
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}

    assert files(tmp_path / "bot") == files(ROOT / "clients" / language) | {
        "proto/sedma/v1/play.proto"
    }
