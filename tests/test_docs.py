"""The manual's links lead somewhere, and its commands exist."""

import re

import pytest
from typer.main import get_command

from sedma_referee.cli.app import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_and_their_flags_exist(page):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    for line in re.findall(r"(?:^|[ (])sedma ([^#|&\n]*)", blocks.replace("\\\n", " "), re.M):
        command, words = get_command(app), re.sub(r'"[^"]*"| -- .*', "X", line).split()
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            command = command.commands[words.pop(0).removesuffix("X")]
        known = {flag for option in command.params for flag in option.opts} | {"--help"}
        assert {word.strip(")") for word in words if word.startswith("--")} <= known, line


def test_the_readme_leads_to_every_page():
    text = "".join(page.read_text("utf-8") for page in (PAGES[0], ROOT / "docs/reference/bots.md"))
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in text] == []
