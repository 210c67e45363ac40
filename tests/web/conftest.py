import os
import shutil
from types import SimpleNamespace

import pytest

from sedma import Rules
from sedma_referee.formats import Stage
from sedma_referee.store import Database
from tests.support import PATIENCE_S
from tests.web.filling import Filler
from tests.web.viewing import ODD_NAMES, viewing


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """`sedma view` on a store with a finished tournament, `odd`, and room for more."""
    folder = tmp_path_factory.mktemp("shown")
    with Database(folder / "sedma-data", create=True) as database:
        Filler(database, "odd", [Stage("round_robin", 20)], ODD_NAMES, Rules(target=3)).play_all()
        with viewing(folder) as (pages, _):
            yield SimpleNamespace(pages=pages, database=database, folder=folder)


@pytest.fixture(scope="module")
def browser():
    """While it lives, Playwright's event loop runs in this thread, and `asyncio.run` cannot."""
    name = os.environ.get("TEST_BROWSER", "chromium")
    path = shutil.which(name) or pytest.skip(f"{name} is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        if "firefox" in os.path.basename(name):
            # This channel drives a stock Firefox, where the default needs Playwright's own build.
            yield playwright.firefox.launch(
                executable_path=path,
                channel="moz-firefox",
                firefox_user_prefs={"ui.prefersReducedMotion": 1},
            )
        else:
            yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A tab in which any error, warning or dialog fails the test, unless it is `foreseen`."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        tab = context.new_page()
        tab.foreseen, complaints = None, []
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: complaints.append(str(what)))
        yield tab
        assert [each for each in complaints if not (tab.foreseen and tab.foreseen in each)] == []
