import csv
import io
import json
import os
import stat
import subprocess

import pytest

from sedma_referee.formats import Stage
from sedma_referee.store import Database
from tests.director.playing import Organiser, new_event
from tests.support import SEDMA, environment, json_lines

FORMULA = '=HYPERLINK("x","y")'
BOTS = {FORMULA: "greedy", "[red]Žižka": "random", "名人": "resigns"}


@pytest.fixture(autouse=True)
def cup(tmp_path):
    with Database(tmp_path / "sedma-data", create=True) as database:
        organiser = Organiser(database, new_event([Stage("round_robin", 10)], BOTS))
        organiser.play()
        yield organiser


def test_the_table_has_every_column_and_a_cross_table(here):
    lines = here("standings").stdout.splitlines()
    assert lines[0] == "Cup (cup): finished, 30 matches"
    assert " ".join(lines[2].split()) == "# Entrant Won Lost Diff Elo 95% Think Worst Forfeits"
    assert [line.split()[1] for line in lines[4:7]] == list(BOTS)
    assert lines[6].split()[2:5] == ["0", "20", "-20"]
    assert lines[6].endswith("20 resign")
    assert lines[12].split() == ["3", "名人", "0–10", "0–10", "·"]
    assert len(lines[12]) + 2 == len(lines[11]), "a wide character takes two columns"


def test_json_and_csv_agree_and_no_name_is_a_formula(here, tmp_path):
    here("disqualify", "Cup", "名人", "--reason", "It \x1b[2J resigns")
    lines = json.loads(here("standings", "--json").stdout)["standings"]
    text = here("standings", "--csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["name"] for row in rows] == [f"'{FORMULA}", "[red]Žižka", "名人"]
    assert [int(row["wins"]) for row in rows] == [line["wins"] for line in lines]
    assert float(rows[1]["elo"]) == pytest.approx(lines[1]["elo"], abs=0.001)
    assert (rows[2]["elo"], rows[2]["disqualified"]) == ("", "True")
    assert rows[0]["wins against [red]Žižka"] == rows[0]["wins"]
    here("standings", "-o", "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == text.encode("utf-8-sig")
    assert "名人 is disqualified: It \\x1b[2J resigns" in here("standings").stdout


def test_a_match_replays_alike_from_the_store_and_from_its_export(here):
    here("export", "-o", "all.jsonl")
    assert here("replay").stdout == here("replay", "all.jsonl").stdout
    words = ("cup.r2-p1.3b", "--both", "--deal", 0)
    assert here("replay", *words).stdout == here("replay", "all.jsonl", *words).stdout


def test_a_tilde_is_the_home_folder_and_a_dash_is_standard_output(here, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert len(json_lines(here("export", "--data=~/sedma-data", "-o", "-").stdout)) == 30


def test_verify_names_the_wrong_line_and_exits_1(here, tmp_path):
    records = json_lines(here("export", "cup").stdout)
    file = tmp_path / "all.jsonl"
    file.write_text("\n".join(map(json.dumps, records)))
    assert here("verify", file).stdout.startswith("Verified 30 matches")
    records[12]["winner"] ^= 1
    file.write_text("\n".join(map(json.dumps, records)))
    report = here("verify", "all.jsonl", status=1).stdout
    assert report.startswith(f"all.jsonl, line 13 ({records[12]['id']}): ")
    assert report.endswith("Wrong: 1 of 30 records.\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("standings cpu", "no tournament 'cpu'; did you mean 'cup'"),
        ("standings --json --csv", "choose one"),
        ("export cpu -o kept", "no tournament"),
        ("export -o sedma-data/sedma.db", "the store itself"),
        ("export -o missing/out", "cannot write"),
        ("replay cup", "no match 'cup' is stored; if that is a tournament, name one of its"),
        ("replay cup.r1-p1.0a --deal 5", "no deal 5"),
        ("replay missing.jsonl", "cannot read missing.jsonl"),
        ("verify missing.jsonl", "cannot read missing.jsonl"),
        ("void cup r1-p1", "--reason"),
    ],
)
def test_a_mistake_is_one_line_and_spoils_no_file(here, tmp_path, words, cause):
    (tmp_path / "kept").write_text("precious")
    (line,) = here(*words.split(), status=2).stderr.splitlines()
    assert cause in line
    assert (tmp_path / "kept").read_text() == "precious"


@pytest.mark.parametrize("command", ["export", "standings"])
def test_a_closed_pipe_ends_it_quietly(tmp_path, command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SEDMA, command], cwd=tmp_path, env=environment(), **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize("command", ["export", "standings"])
def test_a_write_that_fails_half_way_leaves_the_earlier_file(tmp_path, command):
    (tmp_path / "kept").write_text("precious")
    with Database(tmp_path / "sedma-data"):  # Its shared memory is a file too.
        done = subprocess.run(
            ["prlimit", "--fsize=100", *SEDMA, command, "-o", "kept"],
            cwd=tmp_path,
            env=environment(PYTHONDONTWRITEBYTECODE=1),
            capture_output=True,
        )
    assert (done.returncode, done.stderr) == (1, b"sedma: cannot write kept: File too large\n")
    assert (tmp_path / "kept").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["kept", "sedma-data"]


def test_a_replaced_file_keeps_its_links_and_permissions_and_a_pipe_stays_one(here, tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    here("export", "-o", "link")
    assert len(json_lines((tmp_path / "private").read_text())) == 30
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        here("standings", "-o", "pipe")
        assert "Žižka".encode() in pipe.read()
