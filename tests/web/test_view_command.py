"""`sedma view`: records files, addresses, and stopping."""

import json
import socket
from urllib.parse import urlsplit

import pytest

from sedma import Rules
from sedma_referee.errors import InputError
from sedma_referee.formats import Stage
from sedma_referee.operations import PUBLIC, ResultOperations
from sedma_referee.operations.records_file import store_records
from sedma_referee.store import Database
from tests.records.samples import as_dict, played, write_lines
from tests.support import PATIENCE_S, sedma
from tests.table.playing import SECRET
from tests.web.filling import Filler
from tests.web.viewing import get, viewing

pytestmark = pytest.mark.xdist_group("web")


def bare(seed, rules=None, **changes):
    """A record with only the fields that are required."""
    whole = as_dict(played(rules, seed))
    for deal in whole["deals"]:
        del deal["think_us"]
    required = ("format", "id", "rules", "seats", "deals", "score", "winner")
    return {name: whole[name] for name in required} | changes


def test_an_exported_file_gives_the_same_results(shown, tmp_path):
    lines = get(f"{shown.pages}/tournaments/odd/records.jsonl").text.splitlines()
    with Database(tmp_path, create=True) as database:
        store_records(database, write_lines(tmp_path, *lines))
        again, original = (
            ResultOperations(d).tournament(PUBLIC, "odd") for d in (database, shown.database)
        )
        assert list(again.records(database)) == list(original.records(shown.database))
    figures = [
        {(s.name, s.wins, s.forfeits, s.elo, s.elo_low, s.think_mean_ms) for s in each.standings}
        for each in (again, original)
    ]
    assert figures[0] == figures[1]


def test_a_file_of_bare_records_and_several_tournaments(tmp_path):
    path = write_lines(
        tmp_path,
        bare(1, id="Game/1 ü"),
        bare(2, seats=["ann", "ann", "ann", "ann"]),
        bare(3, seats=["ann", "bob", "cyd", "dan"], other_leg="missing"),
        bare(4, Rules(2, 1)),
        as_dict(played(seed=5)) | {"tournament": "Winter Cup", "disqualified": ["bob"]},
    )
    with viewing(tmp_path, path) as (pages, process):
        home = get(f"{pages}/").text
        assert (home.count("records file"), home.count("2 players, to 1 game point")) == (3, 1)
        for id_ in ("records", "records-2", "winter-cup"):
            for part in (
                "",
                "/matches",
                "/pairings",
                "/live",
                "/entrant?name=bob",
                "/standings.csv",
            ):
                assert get(f"{pages}/tournaments/{id_}{part}").status == 200, (id_, part)
        assert "commitment" not in get(f"{pages}/tournaments/records").text.lower()
        cup = get(f"{pages}/tournaments/winter-cup").text
        assert SECRET.hex() in cup
        assert "disqualified" in cup
        assert get(f"{pages}/replay", match="match-3", both=1).status == 200
        deal = json.loads(get(f"{pages}/replay/deal.json", match="Game/1 ü").body)
        assert len(deal["moves"]) == len(bare(1)["deals"][0]["moves"].split())
        assert get(f"{pages}/replay/turn.json", match="Game/1 ü").status == 200

        with socket.create_connection(("127.0.0.1", urlsplit(pages).port)) as viewer:
            viewer.sendall(
                b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
            )
            get(f"{pages}/")
            process.terminate()
            assert process.wait(PATIENCE_S) == 0
    assert not list(tmp_path.glob("sedma-view-*"))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([], "has no records"),
        ([bare(1), "not json"], "line 2"),
        ([bare(1), bare(1)], "two matches with the id 'match-1'"),
        ([bare(1, score=[9, 9])], "match-1 does not verify"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, lines, words):
    with Database(tmp_path, create=True) as database, pytest.raises(InputError, match=words):
        store_records(database, write_lines(tmp_path, *lines))


def test_the_command_says_what_is_wrong(shown, tmp_path):
    for arguments, words in [
        (["--web", "127.0.0.1:0"], "nothing is stored"),
        (["--web", "0.0.0.0:0"], "add --insecure"),
        (
            ["--web", urlsplit(shown.pages).netloc, "--data", shown.database.folder],
            "already in use",
        ),
    ]:
        assert words in sedma("view", *arguments, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_run_that_was_killed_is_shown_as_paused(tmp_path):
    with Database(tmp_path, create=True) as database:
        Filler(database, "cut", [Stage("round_robin", 2)], ["ann", "bob"])
    with viewing(tmp_path, database.path) as (pages, _):
        assert "badge paused" in get(f"{pages}/tournaments/cut").text
