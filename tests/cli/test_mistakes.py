import gzip
import shlex

import pytest

from tests.cli.support import write_event

MATCH = "match greedy random"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match gredy random", "did you mean 'greedy'"),
        ("match ./nowhere random", "no file or folder"),
        ("match greedy", "name two bots"),
        ("match 'a\x1b[2J=greedy' random", "control character"),
        (f"{MATCH} --macthes 4", "--matches"),
        (f"{MATCH} --matches 3", "must be even"),
        (f"{MATCH} --matches many", "--matches"),
        (f"{MATCH} --players 3", "--players"),
        (f"{MATCH} --target 0", "--target"),
        (f"{MATCH} --sevens best", "--sevens"),
        (f"{MATCH} --move-time 200", "--move-time: '200' is not a duration"),
        (f"{MATCH} --move-time 0 --bank 0", "no bot could move"),
        (f"{MATCH} --seed ''", "--seed"),
        (f"{MATCH} --sprt 10 0", "must be below"),
        (f"{MATCH} --sprt 0 10 --beta 0.7", "beta must be"),
        (f"{MATCH} --sprt-points 0 10", "between -3 and 3 game points a deal"),
        (f"{MATCH} --sprt 0 10 --sprt-points 0 0.03", "one of --sprt and --sprt-points"),
        (f"{MATCH} --sprt-points 0 0.03 --from match-1.r1-p1.0a", "--sprt-points"),
        (f"{MATCH} --alpha 0.1", "add --sprt"),
        (f"{MATCH} --concurrency 0", "--concurrency"),
        (f"{MATCH} --records missing/out.jsonl", "cannot write"),
        (f"{MATCH} --records - --json", "give --records a file"),
        (f"{MATCH} --data cup.toml", "cannot keep data in cup.toml"),
        (f"{MATCH} --resume", "nothing is stored"),
        (f"{MATCH} --from match-1.r1-p1.0a", "nothing is stored"),
        (f"{MATCH} --deal 1", "add --from"),
        ("replay --move 1", "needs --deal"),
        ("tournaments --json get", "after get"),
        (f"{MATCH} --from x --resume", "leave out"),
        (f"{MATCH} --from x --seed 1", "leave out --seed"),
        ("run missing.toml", "cannot read missing.toml"),
        ("run .", "cannot read"),
        ("run cup.toml", "cup.toml, bot 'bob': 'randum'"),
        ("run typo.toml", "line 1: unknown key 'macthes'; did you mean 'matches'"),
        ("run ladder.toml", "a ladder needs a server"),
        ("verify cup.toml", "cup.toml is an event file, not a records file; sedma run plays it"),
        ("replay cup.toml", "cup.toml is an event file, not a records file"),
        ("view cup.toml", "cup.toml is an event file, not a records file"),
        ("verify games.jsonl.gz", "games.jsonl.gz is an archive, not a records file; unpack"),
        ("verify old.db", "old.db is a database, not a records file"),
        ("run games.jsonl", "games.jsonl is a records file, not an event file; sedma verify"),
        ("run bot.toml", "bot.toml is a bot's bot.toml, not an event file"),
        ("run bot.py", "bot.py is a program, not an event file"),
        ("tournaments create games.jsonl", "games.jsonl is a records file, not an event file"),
        ("entrants import roster.xlsx", "is a spreadsheet, not a CSV file; for sedma entrants"),
        ("entrants import cup.toml", "cup.toml is an event file, not a CSV file"),
        ("match cup.toml greedy", "cup.toml is an event file, not a bot; sedma run plays it"),
        ("check games.jsonl", "games.jsonl is a records file, not a bot"),
        ("standings", "nothing is stored"),
    ],
)
def test_a_mistake_is_one_line_before_anything_is_played_or_made(here, tmp_path, words, cause):
    write_event(tmp_path, "", {"ann": "greedy", "bob": "randum"})
    (tmp_path / "typo.toml").write_text("macthes = 2")
    (tmp_path / "ladder.toml").write_text('format = "ladder"')
    (tmp_path / "games.jsonl").write_text('{"format":1,"id":"m","seats":["a","b"]}\n')
    (tmp_path / "games.jsonl.gz").write_bytes(gzip.compress(b"{}"))
    (tmp_path / "old.db").write_bytes(b"SQLite format 3\0")
    (tmp_path / "roster.xlsx").write_bytes(b"PK\3\4\xff")
    (tmp_path / "bot.toml").write_text('run = "python bot.py"')
    (tmp_path / "bot.py").write_text("import sedma")
    done = here(*shlex.split(words), status=2)
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert line.isprintable()
    assert not done.stdout
    assert not (tmp_path / "sedma-data").exists()
