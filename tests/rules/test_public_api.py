import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs/reference"


def modules_after(code):
    program = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_kit_the_rules_and_the_bots_load_nothing_heavy():
    loaded = modules_after("import sedma, sedma_referee.rules, sedma_referee.house.expert")
    assert "sedma_referee.rules.deal" in loaded
    assert not loaded & {"grpc", "google.protobuf", "numpy", "asyncio"}


def test_training_needs_neither_grpc_nor_numpy():
    assert not modules_after("import sedma_referee.training") & {"grpc", "numpy"}


@pytest.mark.parametrize("package", ["rules", "training"])
def test_every_public_name_is_documented(package):
    text = (DOCS / {"rules": "search.md", "training": "training.md"}[package]).read_text(
        encoding="utf-8"
    )
    names = __import__(f"sedma_referee.{package}", fromlist=["__all__"]).__all__
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
