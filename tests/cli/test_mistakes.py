import shlex

import pytest

from tests.cli.commands import write_event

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
        (f"{MATCH} --alpha 0.1", "add --sprt"),
        (f"{MATCH} --concurrency 0", "--concurrency"),
        (f"{MATCH} --records missing/out.jsonl", "cannot write"),
        (f"{MATCH} --records - --json", "give --records a file"),
        (f"{MATCH} --data cup.toml", "cannot keep data in cup.toml"),
        (f"{MATCH} --resume", "nothing is stored"),
        (f"{MATCH} --from match-1.r1-p1.0a", "nothing is stored"),
        (f"{MATCH} --from x --resume", "leave out"),
        (f"{MATCH} --from x --seed 1", "leave out --seed"),
        ("run missing.toml", "cannot read missing.toml"),
        ("run .", "cannot read"),
        ("run cup.toml", "cup.toml, bot 'bob': 'randum'"),
        ("run typo.toml", "line 1: unknown key 'macthes'; did you mean 'matches'"),
        ("run ladder.toml", "a ladder needs a server"),
        ("standings", "nothing is stored"),
    ],
)
def test_a_mistake_is_one_line_before_anything_is_played_or_made(here, tmp_path, words, cause):
    write_event(tmp_path, "", {"ann": "greedy", "bob": "randum"})
    (tmp_path / "typo.toml").write_text("macthes = 2")
    (tmp_path / "ladder.toml").write_text('format = "ladder"')
    done = here(*shlex.split(words), status=2)
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert line.isprintable()
    assert not done.stdout
    assert not (tmp_path / "sedma-data").exists()
