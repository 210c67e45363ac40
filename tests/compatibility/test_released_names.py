"""The first promise: what has been released keeps working."""

import shlex
import sys

import pytest

from tests.compatibility.promises import lost_keys, released
from tests.compatibility.surface import PATIENT, arguments_of, find, printed
from tests.support import json_lines, python_command, sedma


def broken_calls(old, new):
    """What is wrong with the arguments `new`, for a caller who was written for `old`."""

    def parse(text):
        words = [word for word in text.split(", ") if word]
        end = next((n for n, word in enumerate(words) if word.startswith("*")), len(words))
        positional = [word.rstrip("=") for word in words[:end] if word != "/"]
        by_name = words[words.index("/") + 1 :] if "/" in words else words
        required = {word for word in words if word.isidentifier()}
        return positional, {word.rstrip("=") for word in by_name} - {"*"}, required

    (order, names, required), (order_now, names_now, required_now) = parse(old), parse(new)
    moved = ["the order has changed"] * (order_now[: len(order)] != order)
    gone = [f"{name} is gone" for name in sorted(names - names_now)]
    return moved + gone + [f"{name} is required" for name in sorted(required_now - required)]


@pytest.mark.parametrize(
    ("new", "found"),
    [
        ("a, b=, more=, *, c=, also=", []),
        ("a=, b=, c=", []),
        ("b=, a=, *, c=", ["the order has changed"]),
        ("a, b=", ["c is gone"]),
        ("a, b, *, c=, d", ["b is required", "d is required"]),
    ],
)
def test_only_additions_to_arguments_are_allowed(new, found):
    assert broken_calls("a, b=, *, c=", new) == found


def test_python_names_take_the_same_calls():
    broken = {}
    for line in released("python.txt").splitlines():
        name, is_callable, arguments = line.removesuffix(")").partition("(")
        found = find(name)
        if is_callable and (wrong := broken_calls(arguments, arguments_of(found))):
            broken[name] = wrong
    assert not broken


def test_commands_take_the_same_flags():
    for line in released("commands.txt").splitlines():
        words = line.split()[1:]
        command = [word for word in words if not word.startswith("-")]
        flags = [word for word in words if word.startswith("-")]
        # Unknown flags are refused before help is shown. No flag takes more than two values.
        given = [word for flag in flags for word in (flag, "--help", "--help")]
        assert printed(*command, "--help", *given).startswith("Usage: "), line


@pytest.mark.parametrize(
    ("name", "words"),
    [("check", "check lines"), ("run --dry-run", "run finished.toml --dry-run")],
)
def test_checks_give_the_same_json_keys(folder, name, words):
    assert not lost_keys(name, sedma(*words.split(), "--json", cwd=folder).stdout)


def test_the_modules_that_bots_are_started_with_still_play(folder):
    lines = (sys.executable, "lines/lines.py")
    bots = [
        python_command("-m", "sedma_referee.launch.bridge", "--", *lines),
        python_command("-m", "sedma_referee.cli", "bridge", *lines),
    ]
    short = shlex.split("--players 2 --target 1 --matches 2 --no-clock --concurrency 1")
    sedma("match", *bots, *short, *PATIENT, "--records", "out.jsonl", cwd=folder)
    records = json_lines((folder / "out.jsonl").read_text())
    assert [record["faults"] for record in records] == [[], []]
