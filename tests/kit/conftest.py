import os
from pathlib import Path

import pytest

from tests.kit.projects import Projects
from tests.kit.scripted_referee import referee_fixture  # noqa: F401


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("starters")
    return Projects(Path(os.environ.get("SEDMA_KIT_PROJECTS") or scratch).absolute(), scratch)
