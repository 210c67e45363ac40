import functools
import os
from pathlib import Path

import pytest

from tests.kit.projects import Projects
from tests.kit.rules_kits import KITS
from tests.kit.scripted_referee import referee_fixture  # noqa: F401


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("starters")
    return Projects(Path(os.environ.get("SEDMA_KIT_PROJECTS") or scratch).absolute(), scratch)


@pytest.fixture(scope="session")
def rules_program(projects, tmp_path_factory):
    """Gives the command of a kit's program in rules_programs/, which it builds once."""

    @functools.cache
    def command(name):
        return KITS[name].rules_program(projects.built(name), tmp_path_factory.mktemp("rules"))

    return command
