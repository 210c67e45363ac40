"""What must hold for a tournament that outlives its process, or that never ends."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from sedma_referee.arena import Bot
from sedma_referee.cluster.errors import HeldError
from sedma_referee.director import local_tournaments, log_folders, pairing_picker
from sedma_referee.director.locks import is_held, only_process, pause_abandoned
from sedma_referee.director.pace import Pace
from sedma_referee.director.pairing_picker import first_processes
from sedma_referee.errors import ConflictError
from sedma_referee.events.mode import Mode
from sedma_referee.formats import Stage
from sedma_referee.launch.sandbox import Limits


def test_a_sandboxed_run_goes_on_only_with_all_that_its_bots_had(organise):
    tournament = organise([Stage("round_robin", 2)], 2).tournament
    event = tournament.event

    def origin(**limits):
        described = local_tournaments.describe_origin(event, {}, Path(), None, Limits(**limits))
        return replace(described, files={name: {} for name in event.names})

    row = replace(tournament.row, origin=origin(mounts=["/tools"]))
    local_tournaments.require_unchanged(row, event, origin(mounts=["/tools"], memory_mb=1024), "")
    with pytest.raises(ConflictError, match="played with --mount /tools --limit memory_mb=512"):
        local_tournaments.require_unchanged(row, event, origin(memory_mb=256), "")


def test_a_tournament_is_running_only_while_its_command_is(organise):
    cup = organise([Stage("round_robin", 2)], 2)
    with only_process(cup.database.folder, cup.id, "busy"):
        pause_abandoned(cup.database)
        assert cup.tournament.row.state == "running"
    pause_abandoned(cup.database)
    assert cup.tournament.row.state == "paused"


def test_looking_at_a_lock_turns_nobody_away(tmp_path):
    done = threading.Event()

    def keep_looking():
        while not done.wait(0.0001):
            is_held(tmp_path, "cup")

    with ThreadPoolExecutor() as pool:
        looking = pool.submit(keep_looking)
        try:
            for _ in range(20):
                with only_process(tmp_path, "cup", "busy"):
                    assert is_held(tmp_path, "cup")
        finally:
            done.set()
    looking.result()
    assert not is_held(tmp_path, "cup")


def test_the_pace_leaves_out_the_wait_for_the_first_result():
    pace = Pace(began_s=100)
    ended = [(2, 110), (200, 111), (198, 119), (2, 120), (400, 140)]
    assert [pace.after(*each) for each in ended] == [None, None, None, 10 / 400, 30 / 800]


def test_a_resumed_run_counts_only_what_is_left(organise, monkeypatch):
    monkeypatch.setattr(Pace, "after", lambda *_: 1.5)
    cup = organise([Stage("round_robin", 4)], 3)
    assert (first_processes(cup.tournament, 2), cup.tournament.seconds_left) == (8, None)

    async def hold_one(job, number):
        if job.pairing == "r2-p1":
            raise HeldError("it lost its worker")

    rest = cup.play(before_label=hold_one)
    assert [first_processes(rest, concurrency) for concurrency in (2, 4, 64)] == [4, 8, 8]
    assert rest.seconds_left == 4 * 1.5


@pytest.mark.parametrize(
    ("is_resumed", "waited_s"), [(False, 0), (True, pairing_picker.RECONNECTING_S)]
)
def test_after_a_restart_absent_bots_get_time_to_return(
    organise, monkeypatch, is_resumed, waited_s
):
    rows = organise([Stage("round_robin", 2)], 2).play().pairings.values()
    bots = {name: Bot(name, Mode.REMOTE) for name in ("bot0", "bot1")}
    empty = SimpleNamespace(lobby=SimpleNamespace(is_online=lambda *_: False))
    now = 0
    monkeypatch.setattr(pairing_picker, "monotonic", lambda: now)
    picker = pairing_picker.PairingPicker(empty, "cup", 0, is_resumed=is_resumed)
    while not list(picker.pick(rows, bots, [], 1)):
        now += 1
    assert now == waited_s


def test_after_a_stall_absent_bots_get_time_to_return(organise, monkeypatch):
    rows = organise([Stage("round_robin", 2)], 2).play().pairings.values()
    bots = {name: Bot(name, Mode.REMOTE) for name in ("bot0", "bot1")}
    empty = SimpleNamespace(lobby=SimpleNamespace(is_online=lambda *_: False))
    now = 0
    monkeypatch.setattr(pairing_picker, "monotonic", lambda: now)
    picker = pairing_picker.PairingPicker(empty, "cup", 1, is_resumed=False)
    assert not list(picker.pick(rows, bots, [], 1))
    now = 30
    while not list(picker.pick(rows, bots, [], 1)):
        now += 1
    assert now == 30 + pairing_picker.RECONNECTING_S


def test_only_the_logs_of_an_entrant_s_latest_pairings_are_kept(organise, monkeypatch):
    monkeypatch.setattr(log_folders, "KEPT_LOGS", 2)
    organiser = organise([Stage("round_robin", 2)], 5)
    database, tournament = organiser.database, organiser.play()
    logs = {}
    for _, row in sorted(tournament.pairings.items()):
        for place, name in enumerate(row.pairing.entrants, 1):
            folder = log_folders.log_folder(database.folder, tournament.id, row) / f"{place}-{name}"
            folder.mkdir(parents=True, exist_ok=True)
            logs.setdefault(name, []).append(folder)
    log_folders.remove_old_logs(database, tournament.row, ["bot0"])
    assert [folder.exists() for folder in logs.pop("bot0")] == [False, False, True, True]
    assert all(folder.exists() for folders in logs.values() for folder in folders)
