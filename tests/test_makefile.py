"""`make` installs again when its virtual environment can no longer work, and only then."""

import shutil
import subprocess
import venv

import pytest

from tests.support import ROOT


@pytest.fixture
def clone(tmp_path):
    """What `make demo` leaves, with an empty module in place of pip."""
    folder = tmp_path / "my clone"
    venv.create(folder / ".venv", symlinks=True)
    shutil.copy(ROOT / "Makefile", folder)
    (packages,) = folder.glob(".venv/lib/*/site-packages")
    for path in (packages / "pip.py", folder / "pyproject.toml", folder / ".venv/installed"):
        path.touch()
    return folder


def steps(clone):
    command = ["make", "--dry-run", "demo"]
    plan = subprocess.run(command, cwd=clone, check=True, capture_output=True, text=True).stdout
    return [step for step in ("venv --clear", "pip install", "sedma demo") if step in plan]


def test_a_working_one_is_kept(clone, tmp_path):
    (tmp_path / "link").symlink_to(clone)
    assert steps(clone) == steps(tmp_path / "link") == ["sedma demo"]


def test_one_without_pip_keeps_its_packages(clone):
    next(clone.glob(".venv/lib/*/site-packages/pip.py")).unlink()
    (clone / ".venv/installed").unlink()
    assert steps(clone) == ["pip install", "sedma demo"]


def test_one_of_another_kind_is_not_cleared(clone):
    for name in ("pyvenv.cfg", "bin/activate"):
        (clone / ".venv" / name).unlink()
    assert steps(clone) == ["sedma demo"]


@pytest.mark.parametrize("change", ["moved", "copied", "Python gone", "Python upgraded", "absent"])
def test_a_broken_one_is_made_anew(clone, tmp_path, change):
    match change:
        case "moved":
            clone = clone.rename(tmp_path / "moved")
        case "copied":
            clone = shutil.copytree(clone, tmp_path / "copy", symlinks=True)
        case "Python gone":
            (clone / ".venv/bin/python").unlink()
            (clone / ".venv/bin/python").symlink_to(tmp_path / "gone")
        case "Python upgraded":
            next(clone.glob(".venv/lib/python*")).rename(clone / ".venv/lib/python3.0")
        case "absent":
            shutil.rmtree(clone / ".venv")
    assert steps(clone) == ["venv --clear", "pip install", "sedma demo"]
