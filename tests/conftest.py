import os

import pytest
from hypothesis import settings

collect_ignore = ["windows"]  # `make test-windows` names it.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every tool, so a test that is skipped there has found something missing."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
