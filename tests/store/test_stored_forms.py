"""Stored forms are read by another process than their writer's, and keep their keys."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from sedma_referee import stored_forms
from sedma_referee.events.event import Event
from sedma_referee.events.mode import Mode
from sedma_referee.formats import Stage
from sedma_referee.ratings import Sprt
from sedma_referee.store.origins import CommandOrigin, RequestOrigin
from tests.director.playing import new_event

EVENT = new_event([Stage("gauntlet", 4, challengers=("bot0",))], 3, sprt=Sprt(0, 5))


def test_an_event_comes_back_whole_but_for_its_seed():
    event = Event.from_json(EVENT.to_json())
    assert event == replace(EVENT, seed=None) and event.entries[0].mode is Mode.LAUNCHED


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('"rules"', '"rulez"'),
        ('"target"', '"tarjet"'),
        ('"gauntlet"', '"gauntled"'),
        ('"launched"', '"lunched"'),
        ('"matches": 4', '"matches": null'),
    ],
)
def test_a_damaged_event_is_refused(good, bad):
    with pytest.raises(ValueError, match="validation error"):
        Event.from_json(EVENT.to_json().replace(good, bad))


def test_origins_keep_their_keys_and_paths_that_are_not_unicode():
    path = "caf\udce9"
    command = {
        "base": path,
        "file": "",
        "seeded": False,
        "sandbox": None,
        "files": {"a": {path: ""}},
    }
    request = {"request": "1f", "asked": "{}", "warnings": []}
    started = request | {"limits": {"mounts": ["/tools"]}, "roster": {"ann": {"class": "4B"}}}
    for kind, fields in (
        (CommandOrigin, command),
        (RequestOrigin, request),
        (RequestOrigin, started),
    ):
        assert json.loads(json.dumps(stored_forms.from_stored(kind, fields).to_stored())) == fields


def test_reading_an_event_loads_only_the_core_of_pydantic():
    code = (
        "import sys; from sedma_referee.events.event import Event;"
        "Event.from_json(sys.argv[1]); print('pydantic' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, EVENT.to_json()]).strip() == b"False"
    )
