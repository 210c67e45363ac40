import gzip
import shutil

import pytest

from tests.compatibility.surface import RELEASED


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with the release's data folder, event files and bots."""
    monkeypatch.chdir(tmp_path)
    data = tmp_path / "sedma-data"
    shutil.copytree(RELEASED / "inputs", tmp_path, dirs_exist_ok=True)
    shutil.copytree(RELEASED / "uploads", data / "uploads")
    (data / "sedma.db").write_bytes(gzip.decompress((RELEASED / "sedma.db.gz").read_bytes()))
    return tmp_path
