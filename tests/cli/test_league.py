"""`sedma league`, with stdio bots that start quickly."""

import json
import re
import shutil
import signal

import pytest

from sedma_referee.operations.league import load_league
from tests.support import SEDMA, background, json_lines, sedma, wait_until
from tests.web.viewing import MARKUP, get, viewing

PLAYS = """import json, sys
for line in sys.stdin:
    print((json.loads(line)["playable"] or ["stop"])[0], flush=True)
"""
FORFEITS = PLAYS.replace('json.loads(line)["playable"]', "[]")
QUICK = ("--players", 2, "--target", 1, "--move-time", "30s")


def write_bot(folder, code):
    (folder / "bot").mkdir(exist_ok=True)
    (folder / "bot/bot.toml").write_text('run = "python -S bot.py"\nprotocol = "stdio"\n')
    (folder / "bot/bot.py").write_text(code)


def league(folder, *arguments):
    return json.loads(sedma("league", *arguments, "--json", cwd=folder).stdout)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A broken version, a mended one and a command. The original is gone before any play."""
    folder = tmp_path_factory.mktemp("league")
    write_bot(folder, FORFEITS)
    league(folder, "add", "bot", *QUICK)
    write_bot(folder, PLAYS)
    league(folder, "add", f"stdio:python -S {folder}/bot/bot.py", "--name", MARKUP)
    league(folder, "add", "bot")
    shutil.rmtree(folder / "bot")
    league(folder, "run", "--matches", 24)
    return folder


@pytest.fixture
def copy(played, tmp_path):
    shutil.copytree(played / "sedma-data", tmp_path / "sedma-data")
    return tmp_path


def test_each_version_plays_as_it_was_added_and_the_newest_meets_all(copy, here):
    table = json.loads(here("league", "--json").stdout)
    broken, command, newest = table["versions"]
    assert [each["name"] for each in table["versions"]] == ["v1", MARKUP, "v3"]
    assert (table["matches"], table["provisional"], newest["wins"]) == (24, False, 18)
    assert (broken["forfeits"], command["forfeits"], newest["forfeits"]) == (12, 0, 0)
    assert broken["elo_high"] < newest["elo"]
    lead = table["difference"]
    assert (lead["newest"], lead["previous"], lead["matches"], lead["elo"]) == ("v3", MARKUP, 12, 0)

    here("disqualify", "league", MARKUP, "--reason", "A copy")
    assert re.search(r"v3 against v1, in 12 matches: \+\d{3} Elo", here("league").stdout)


def test_a_timed_run_adds_to_the_last_and_the_records_verify(copy, here):
    table = league(copy, "run", "--for", "1s")
    assert table["matches"] >= 24 and not table["provisional"]
    assert load_league(copy / "sedma-data").ladder.last_round > 2
    (copy / "all.jsonl").write_text(here("export").stdout)
    assert len(json_lines((copy / "all.jsonl").read_text())) == table["matches"]
    here("verify", "all.jsonl")


def test_a_timed_run_deals_few_matches_until_it_knows_the_bots_pace(copy, here):
    league(copy, "run", "--for", "50s", "--matches", 8)
    pairings = [record["pairing"] for record in json_lines(here("export").stdout)]
    assert pairings.count("r3-p1") == 2


def test_an_interrupted_pairing_is_played_on(copy):
    def unfinished():
        return [row for row in load_league(copy / "sedma-data").history if not row.complete]

    write_bot(copy, PLAYS.replace("    print", '    __import__("time").sleep(0.003)\n    print'))
    league(copy, "add", "bot")
    command = [*SEDMA, "league", "run", "--for", "1h", "--max-tables", 2, "--concurrency", 1]
    with background(command, cwd=copy, log=copy / "log") as process:
        wait_until(lambda: any(row.tally.matches for row in unfinished()))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1 and "league run goes on" in (copy / "log").read_text()
    (row,), before = unfinished(), load_league(copy / "sedma-data")
    assert before.row.state == "paused" and "v4" in row.pairing.entrants
    assert league(copy, "run", "--matches", 2)["matches"] == before.matches + 2
    assert not unfinished()
    assert load_league(copy / "sedma-data").ladder.last_round == row.pairing.round


def test_the_page_draws_each_version_with_its_interval(copy):
    with viewing(copy) as (url, _):
        page = get(f"{url}/tournaments/league").text
    chart = page.partition('id="league"')[2].partition("</section>")[0]
    heights = [float(y) for y in re.findall(r'<circle cx="[\d.]+%" cy="([\d.]+)%"', chart)]
    assert len(heights) == chart.count('class="range"') == 3 and heights[0] == max(heights)
    assert "<img src=x" not in page


def test_a_damaged_snapshot_does_not_play_until_it_is_added_again(copy, here):
    (copy / "sedma-data/league/v3/bot.py").write_text(FORFEITS)
    assert "v3 cannot play: bot.py was changed" in here("league", "run", status=1).stderr
    write_bot(copy, PLAYS)
    assert league(copy, "add", "bot")["name"] == "v3"
    assert "already, as v3" in here("league", "add", "bot").stdout


def test_a_copy_that_cannot_start_or_be_built_is_not_added(copy, here):
    write_bot(copy, "import os; os.path.exists('weights') or os._exit(3)")
    (copy / "bot/weights").touch()
    (copy / "bot/bot.toml").write_text('run = "python -S bot.py"\nexclude = ["weights"]\n')
    assert "nothing was added" in sedma("league", "add", "bot", cwd=copy, status=1).stderr
    (copy / "bot/bot.toml").write_text('run = "python bot.py"\nbuild = "python -S missing.py"\n')
    assert "cannot build" in here("league", "add", "bot", status=1).stderr
    assert len(json.loads(here("league", "--json").stdout)["versions"]) == 3
    assert len(list((copy / "sedma-data/league").iterdir())) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["add", "v1=greedy"], "has a version 'v1' already"),
        (["add", "greedy", "--target", 3], "target was 1 and is 3"),
        (["add", "python -c pass"], "names no file to copy"),
        (["run", "--for", "0"], "must be more than 0"),
        (["run", "--for", "soon"], "not a duration"),
        (["run", "--matches", 3], "must be even"),
        (["--data", "elsewhere", "run"], "has no league yet"),
    ],
)
def test_mistakes_are_explained(copy, here, words, message):
    assert message in here("league", *words, status=2).stderr


def test_one_bot_is_told_to_find_an_opponent(here):
    assert "Added greedy" in here("league", "add", "greedy").stdout
    assert "needs two bots" in here("league", "run", status=2).stderr


def test_a_backup_has_the_snapshots(copy, here):
    def files(data):
        found = (path for path in (data / "league").rglob("*") if path.is_file())
        return {path.relative_to(data): path.read_bytes() for path in found}

    here("backup", "backup")
    assert files(copy / "backup") == files(copy / "sedma-data") != {}
