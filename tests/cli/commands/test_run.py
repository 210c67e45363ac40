import json
import math
import re
from dataclasses import replace

import pytest

from sedma import Clock
from sedma_referee.director.dry_run import longest_seconds
from sedma_referee.formats import Stage
from sedma_referee.rules import commitment
from sedma_referee.store import Database
from tests.cli.support import bot, printed_commands, started, stored, wait_for_matches, write_event
from tests.director.playing import Organiser, new_event
from tests.support import json_lines, sedma

STAGES = """matches = 2
seed = 1
stages = [
    {format = "Round Robin", seating = "individual", advance = 3},
    {format = "swiss", rounds = 1, advance = 2},
    {format = "gauntlet", advance = 2},
    {format = "knockout", extra_pairs = 1},
]"""


def test_stages_of_every_format_end_with_true_records(tmp_path, here):
    bots = dict.fromkeys(["ann", "bob", "cyd"], bot("punctual")) | {"quitter": bot("resigns")}
    write_event(tmp_path, STAGES, bots, players=4)
    done = sedma("run", "cup.toml", "--concurrency", 1, "--records", "all.jsonl", cwd=tmp_path)
    assert "Excused" in done.stdout
    assert "Fault of quitter" in here(*printed_commands(done.stdout, "replay")[0]).stdout
    assert here("verify", "all.jsonl").stdout.startswith("Verified 14 matches")
    lines = json.loads(here("standings", "--json").stdout)["standings"]
    assert [line["excused"] for line in lines] == [2, 2, 2, 0]
    assert (lines[-1]["name"], lines[-1]["forfeits_by_kind"]) == ("quitter", {"resign": 6})
    assert sum(line["byes"] for line in lines) == 1


def test_a_hung_bot_holds_up_only_its_own_until_it_is_disqualified(tmp_path, here):
    bots = {"hung": bot("silent"), "ann": "greedy", "bob": "random"}
    write_event(tmp_path, "matches = 4", bots)
    with started(tmp_path, "run", "cup.toml", "--concurrency", 6) as process:
        wait_for_matches(process, tmp_path, 4)
        first = stored(tmp_path).row.secret.hex()
        here("void", "cup", "r1-p1", "--reason", "A power cut")
        wait_for_matches(process, tmp_path, 8)
        ruled = here("disqualify", "cup", "hung", "--reason", "It never moves")
        assert "hung is disqualified: It never moves" in ruled.stdout
        assert process.wait(120) == 0
    assert f"Secret: {first}" in (tmp_path / "out.log").read_text()

    voided = here("void", "cup", "r1-p1", "--reason", "Another").stdout
    fresh = stored(tmp_path).replays["r1-p1"]
    assert commitment(fresh) in voided
    assert fresh.hex() not in voided
    (again,) = printed_commands(voided, "run")
    replayed = sedma(*again, "--concurrency", 1, "--records", "all.jsonl", cwd=tmp_path).stdout
    assert fresh.hex() in replayed
    records = json_lines((tmp_path / "all.jsonl").read_text())
    assert [r["void_reason"] for r in records] == ["A power cut"] * 4 + ["Another"] * 4 + [""] * 4
    assert len({record["deals"][0]["deck"] for record in records}) == 6
    assert "decks of 12 were checked" in here("verify", "all.jsonl").stdout
    assert "void: A power cut" in here("pairings").stdout


def test_a_finished_event_is_reported_again_and_a_changed_one_refused(tmp_path, here):
    folder = tmp_path / "ann"
    folder.mkdir()
    (folder / "bot.toml").write_text(f'name = "ann"\nrun = {json.dumps(bot("punctual"))}')
    (folder / "weights").write_text("1")
    bots = {"ann": "./ann", "bob": "random"}
    write_event(tmp_path, "matches = 2", bots)
    first = sedma("run", "cup.toml", "--json", "--concurrency", 1024, cwd=tmp_path)
    assert "warning: --concurrency 1024 is more than the" in first.stderr
    write_event(tmp_path, "# Only the spelling differs.\nMatches = 2", bots)
    assert here("run", "cup.toml", "--json").stdout == first.stdout

    def refusal(*flags):
        line = here("run", "cup.toml", *flags, status=2).stderr
        assert line.endswith("or add --fresh to start a new tournament\n")
        return line

    assert "it was played without --no-clock" in refusal("--no-clock")
    for top, others, change in [
        ("matches = 4", bots, "matches was 2 and is 4"),
        ("matches = 2\nseed = 1", bots, "the seed"),
        ("matches = 2\nduplicate = false", bots, "duplicate was true and is false"),
        ("matches = 2", bots | {"bob": "greedy"}, "bob was 'random' and is 'greedy'"),
        ("matches = 2", bots | {"cyd": "greedy"}, "the bot cyd is new"),
        ("matches = 2", dict(reversed(bots.items())), "the order of the bots"),
    ]:
        write_event(tmp_path, top, others)
        assert change in refusal()
    write_event(tmp_path, "matches = 2", bots)
    (folder / "weights").write_text("2")
    assert "ann's file weights was changed" in refusal()
    assert "cup-2" in sedma("run", "cup.toml", "--fresh", cwd=tmp_path).stdout
    assert stored(tmp_path).matches == stored(tmp_path, "cup-2").matches == 2


def test_a_dry_run_starts_each_bot_and_stores_nothing(tmp_path):
    bots = {"ann": "greedy", "bob": "random", "broken": bot("exits_at_start")}
    write_event(tmp_path, "matches = 10", bots)
    done = sedma("run", "cup.toml", "--dry-run", cwd=tmp_path, status=1)
    assert done.stdout.startswith("ann is ready\nbob is ready\nbroken ")
    assert "weights.bin is missing" in done.stdout
    assert "30 matches: about " in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["cup.toml"]


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("target", [1, 3, 10])
def test_the_dry_run_s_duration_is_near_that_of_real_matches(tmp_path, players, target):
    matches = 2 * math.ceil(40 / target)
    bots = {"a": "random", "b": "random"}
    event = new_event([Stage("round_robin", matches)], bots, players, target, duplicate=False)
    with Database(tmp_path, create=True) as database:
        turns = Organiser(database, event).play().decisions
    event = replace(event, clock=Clock(move_time_ms=1000, bank_ms=0, margin_ms=0))
    assert longest_seconds(event, 1) == pytest.approx(turns, rel=0.2)


@pytest.mark.parametrize("edit", ["exit(3)", "{}\n# A new version."])
def test_a_bot_that_is_saved_during_a_run_stops_it_and_costs_no_result(tmp_path, here, edit):
    move = "[*json.loads(turn)['playable'], 'stop'][0]"
    code = f"import json, sys\nfor turn in sys.stdin: print({move}, flush=True)"
    script = tmp_path / "ann" / "bot.py"
    script.parent.mkdir()
    script.write_text(code)
    script.with_name("bot.toml").write_text('run = "python bot.py"\nprotocol = "stdio"')
    # The rival saves it while both are starting, so some of its processes may get the new code.
    saving = f"import pathlib\npathlib.Path('ann/bot.py').write_text({edit.format(code)!r})\n"
    (tmp_path / "saver.py").write_text(
        f"import os\nif 'SAVE' in os.environ: exec({saving!r})\n{code}"
    )
    write_event(tmp_path, "matches = 2", {"ann": "ann", "bob": "stdio:saver.py"})
    stopped = sedma("run", "cup.toml", cwd=tmp_path, status=1, SAVE="1").stderr
    assert "ann's file bot.py was changed during the run" in stopped
    assert "run the same command again" in stopped
    assert "--fresh" in stopped
    assert (stored(tmp_path).row.state, stored(tmp_path).matches) == ("paused", 0)
    script.write_text(code)
    sedma("run", "cup.toml", cwd=tmp_path)
    assert [record["faults"] for record in json_lines(here("export").stdout)] == [[], []]


def test_a_tournament_whose_bots_were_named_by_path_keeps_those_names(tmp_path, here):
    for name in ("olga", "petr"):
        (tmp_path / "Class of 27" / name).mkdir(parents=True)
        (tmp_path / "Class of 27" / name / "bot.toml").write_text(
            f"run = {json.dumps(bot('resigns'))}"
        )
    write_event(
        tmp_path, "matches = 2", {"Class": "Class of 27/olga", "Class-2": "Class of 27/petr"}
    )
    first = sedma("run", "cup.toml", "--json", "--concurrency", 1, cwd=tmp_path).stdout
    event = tmp_path / "cup.toml"
    event.write_text(re.sub("name = .*\n", "", event.read_text()))
    assert here("run", "cup.toml", "--json").stdout == first
