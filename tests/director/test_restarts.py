"""What must hold for a tournament that outlives its process, or that never ends."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from sedma_referee.arena import Bot
from sedma_referee.director import local, log_folders, picking
from sedma_referee.errors import ConflictError
from sedma_referee.formats import Stage
from sedma_referee.launch.sandbox import Limits


def test_a_sandboxed_run_goes_on_only_with_all_that_its_bots_had(organise):
    tournament = organise([Stage("round_robin", 2)], 2).tournament
    event = tournament.event

    def origin(**limits):
        described = local.describe_origin(event, {}, Path(), None, Limits(**limits))
        return described | {"files": {name: {} for name in event.names}}

    row = SimpleNamespace(id="cup", event=tournament.row.event, origin=origin(mounts=["/tools"]))
    local.require_unchanged(row, event, origin(mounts=["/tools"], memory_mb=1024), "")
    with pytest.raises(ConflictError, match="played with --mount /tools --limit memory_mb=512"):
        local.require_unchanged(row, event, origin(memory_mb=256), "")


@pytest.mark.parametrize(("is_resumed", "waited_s"), [(False, 0), (True, picking.RECONNECTING_S)])
def test_after_a_restart_absent_bots_get_time_to_return(
    organise, monkeypatch, is_resumed, waited_s
):
    rows = organise([Stage("round_robin", 2)], 2).play().pairings.values()
    bots = {name: Bot(name, "remote") for name in ("bot0", "bot1")}
    empty = SimpleNamespace(lobby=SimpleNamespace(is_online=lambda *_: False))
    now = 0
    monkeypatch.setattr(picking, "monotonic", lambda: now)
    picker = picking.Picker(empty, "cup", 0, is_resumed=is_resumed)
    while not list(picker.pick(rows, bots, [], 1)):
        now += 1
    assert now == waited_s


def test_only_the_logs_of_an_entrant_s_latest_pairings_are_kept(organise, tmp_path, monkeypatch):
    monkeypatch.setattr(log_folders, "KEPT_ON_A_LADDER", 2)
    tournament = organise([Stage("round_robin", 2)], 5).play()
    logs = {}
    for _, row in sorted(tournament.pairings.items()):
        for place, name in enumerate(row.pairing.entrants, 1):
            folder = log_folders.log_folder(tmp_path, "cup", row) / f"{place}-{name}"
            folder.mkdir(parents=True)
            logs.setdefault(name, []).append(folder)
    log_folders.remove_old_logs(tmp_path, tournament, ["bot0"])
    assert [folder.exists() for folder in logs.pop("bot0")] == [False, False, True, True]
    assert all(folder.exists() for folders in logs.values() for folder in folders)
