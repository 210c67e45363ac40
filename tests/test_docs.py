"""The manual's links lead somewhere, and its commands exist."""

import re

import pytest
from typer.main import get_command

from sedma_referee.cli.app import build_app
from tests.support import ROOT
from tools import command_reference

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
        command, words = get_command(build_app()), re.sub(r'"[^"]*"| -- .*', "X", line).split()
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            command = command.commands[words.pop(0).removesuffix("X")]
        known = {flag for option in command.params for flag in option.opts} | {"--help"}
        assert {word.strip(")") for word in words if word.startswith("--")} <= known, line


def test_the_readme_leads_to_every_page():
    text = PAGES[0].read_text("utf-8").partition("## The manual")[2]
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in text] == []


def test_the_pages_that_messages_name_exist():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "server").rglob("*.py"))
    named = set(re.findall(r"docs/[\w/]+\.md", source))
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_page_of_commands_is_up_to_date():
    committed = command_reference.PAGE.read_text("utf-8")
    assert committed == command_reference.render(), "The page is stale. Run: make docs"


def test_the_page_of_commands_explains_every_flag_of_every_command():
    page = command_reference.render()
    shared = page.partition("\n## Shared options\n")[2]
    pending = [(f"sedma {word}", one) for word, one in get_command(build_app()).commands.items()]
    for name, command in pending:
        pending += [
            (f"{name} {word}", one) for word, one in vars(command).get("commands", {}).items()
        ]
        section = re.search(rf"(?s)\n#+ `{name}(?:`| [^a-z]).*?\n#", page)[0]
        for flag in (one.opts[0] for one in command.params if one.opts[0].startswith("--")):
            is_shared = f"`{flag}`" in section and f"- `{flag}" in shared
            assert is_shared or f"- `{flag}" in section, f"{name} {flag}"
