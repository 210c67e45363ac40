"""Describing the public surface, in the same way for a release and for the working tree."""

import contextlib
import importlib
import inspect
import io
import json
import os
import urllib.request
from pathlib import Path
from unittest import mock

from sedma_referee.cli import main

RELEASED = Path(__file__).with_name("released")
TOURNAMENTS = ("finished", "interrupted", "hosted", "running", "ladder")
MODULES = ("sedma", "sedma.client", "sedma_referee.rules", "sedma_referee.training")
SEEDED_MATCH = "match greedy random --seed 3 --matches 2 --target 3 --no-clock --concurrency 1"
PATIENT = ("--startup-time", "10m")


def printed(*arguments):
    """Run the `sedma` command in this process, which is far quicker than starting one."""
    variables = {key: value for key, value in os.environ.items() if not key.startswith("SEDMA_")}
    with (
        mock.patch("sys.argv", ["sedma", *map(str, arguments)]),
        mock.patch.dict(os.environ, variables, clear=True),
        contextlib.redirect_stdout(io.StringIO()) as output,
    ):
        try:
            main()
        except SystemExit as ending:
            assert ending.code == 0, f"sedma {arguments} exited with {ending.code}"
    return output.getvalue()


def results(data, tournament):
    """All that the commands that read say about a tournament."""
    where = (tournament, "--data", data)
    return {
        "standings": json.loads(printed("standings", *where, "--json")),
        "pairings": json.loads(printed("pairings", *where, "--json")),
        "csv": printed("standings", *where, "--csv"),
    }


def fetch(server, route):
    request = urllib.request.Request(server.pages + route)
    with urllib.request.urlopen(request) as reply:
        return reply.headers.get_content_type(), reply.read()


def key_paths(value, path=""):
    """Every key of a JSON value, written as in `standings[].name`."""
    if isinstance(value, list):
        return {found for each in value for found in key_paths(each, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    inner = {f"{path}.{key}".lstrip("."): each for key, each in value.items()}
    return set(inner).union(*(key_paths(each, key) for key, each in inner.items()))


def arguments_of(function):
    """As in `rules, /, seed=, *, deal=`, where `=` marks a default. None if it takes no call."""
    if not (inspect.isroutine(function) or inspect.isclass(function)):
        return None
    try:
        signature = inspect.signature(function)
    except ValueError:
        return None
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("=0", "=")


def find(name):
    """The object that `module:Class.member` names. A field of a dataclass stands for itself."""
    module, _, path = name.partition(":")
    found = importlib.import_module(module)
    for part in path.split("."):
        fields = inspect.get_annotations(found) if inspect.isclass(found) else {}
        found = getattr(found, part, None) if part in fields else getattr(found, part)
    return found
