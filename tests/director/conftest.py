import contextlib

import pytest

from sedma_referee.store import Database
from tests.director.playing import Organiser, new_event


@pytest.fixture
def organise(tmp_path):
    """Takes what `new_event` takes. Each tournament has a store of its own, and so the same id."""
    with contextlib.ExitStack() as stack:

        def make(*arguments, **fields):
            folder = tmp_path / str(len(list(tmp_path.iterdir())))
            database = stack.enter_context(Database(folder, create=True))
            return Organiser(database, new_event(*arguments, **fields))

        yield make
