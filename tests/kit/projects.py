"""The starter projects, each made by `sedma new` and built once by `sedma check`."""

import filecmp
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support import sedma

BUILD_S = 900
TOOLS = {
    "python-starter": [],
    "typescript": ["node", "npm"],
    "go": ["go"],
    "java": ["java", "javac", "mvn"],
    "rust": ["cargo"],
    "cpp": ["c++", "cmake", "protoc", "grpc_cpp_plugin"],
    "java-stdio": ["java", "javac"],
    "cpp-stdio": ["c++"],
}
"""What each needs, under its name in clients/."""
_INCLUDE_FOLDERS = ("/usr/include", "/usr/local/include")


def missing_tools(name):
    missing = [tool for tool in TOOLS[name] if not shutil.which(tool)]
    if name == "cpp" and not missing:
        beside_plugin = Path(shutil.which("grpc_cpp_plugin")).parents[1] / "include"
        folders = (beside_plugin, *_INCLUDE_FOLDERS)
        if not any(Path(folder, "grpcpp/grpcpp.h").exists() for folder in folders):
            return ["the grpc++ headers"]
    return missing


class Projects:
    def __init__(self, home, scratch):
        self._home, self._scratch = home, scratch
        self._checks = {}

    def available(self):
        return [name for name in TOOLS if not missing_tools(name)]

    def report(self, name):
        """What `sedma check --json` said of a project."""
        if missing := missing_tools(name):
            pytest.skip(f"the {name} kit needs {', '.join(missing)}")
        if name not in self._checks:
            self._make(name)
            self._checks[name] = sedma(
                *("check", self._home / name, "--json", "--move-time", "20s"),
                cwd=self._scratch,
                status=None,
                timeout=BUILD_S,
            )
        done = self._checks[name]
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (not report["passed"])
        return report

    def built(self, name):
        self.report(name)
        return self._home / name

    def _make(self, name):
        """A project that is there already keeps its build, and gets the files that changed."""
        fresh = Path(tempfile.mkdtemp(dir=self._scratch), name)
        flags = ["--stdio"] * name.endswith("-stdio")
        sedma("new", name.partition("-")[0], fresh, *flags, cwd=self._scratch)
        shutil.copytree(fresh, self._home / name, copy_function=_update, dirs_exist_ok=True)


def _update(source, target):
    if not (Path(target).exists() and filecmp.cmp(source, target, shallow=False)):
        shutil.copy(source, target)
