"""Entrants, their tokens, and rosters."""

import csv
import json
import re

import pytest

from tests.rpc.remote_bots import Code, begin, event, finished, presence, refused, unique
from tests.support import sedma, wait_until


def rows(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def test_the_commands_add_list_rotate_and_revoke(server, connect):
    name = unique("Žofie")
    added = json.loads(sedma("entrants", "add", name, "--json", cwd=server.folder).stdout)
    assert (list(added), added["name"]) == (["name", "token"], name)
    assert connect(server, added["token"]).welcomed().welcome.entrant == name
    wait_until(lambda: list(server.admin.entrants())[-1].latency_ms)
    line = sedma("entrants", "list", cwd=server.folder).stdout.splitlines()[-1]
    assert name in line and "online" in line and " ms" in line
    token = sedma("entrants", "rotate", name, cwd=server.folder).stdout.strip()
    bot = connect(server, token).welcomed()
    sedma("entrants", "revoke", name, cwd=server.folder)
    assert bot.ending()[0] is Code.UNAUTHENTICATED


def test_an_entrants_token_does_not_make_an_organiser(server, enter):
    variables = server.variables(enter(1)[0].token)
    done = sedma("entrants", "list", cwd=server.folder, status=2, **variables)
    assert "needs the admin's token" in done.stderr and "unset SEDMA_ADDRESS" in done.stderr


@pytest.mark.parametrize("verb", ["revoke", "rotate_token"])
def test_an_old_tokens_streams_and_watches_are_closed(server, enter, connect, verb):
    ann, bob = enter(2)
    bots = [connect(server, ann).welcomed() for _ in range(2)]
    other = connect(server, bob).welcomed()
    watch = server.client(ann.token).watch(server.admin.create_tournament(event(ann, bob)).id)
    next(watch)
    getattr(server.admin, verb)(ann.name.upper())
    for bot in (*bots, connect(server, ann)):
        assert bot.ending()[0] is Code.UNAUTHENTICATED
    with refused(Code.UNAUTHENTICATED, "TOKEN_NOT_VALID"):
        next(watch)
    now = presence(server, ann)
    assert (now.online, now.revoked, other.is_open) == (False, verb == "revoke", True)
    connect(server, server.admin.rotate_token(ann.name)).welcomed()


def test_names_that_will_not_do(server, enter):
    with refused(Code.ALREADY_EXISTS, "ALREADY_EXISTS"):
        server.admin.add_entrant(enter(1)[0].name.upper())
    for name in (" ", "x" * 65, "a\x1b[2Jb"):
        with refused(Code.INVALID_ARGUMENT, "INVALID_INPUT"):
            server.admin.add_entrant(name)
    with refused(Code.NOT_FOUND, "NOT_FOUND"):
        server.admin.revoke("nobody")


def test_an_import_adds_all_or_none(server):
    name = unique("first")
    for bad in ({"x" * 65: {}}, {name.upper(): {}}, {"wordy": {"note": "x" * 501}}):
        with refused(Code.INVALID_ARGUMENT, "INVALID_INPUT"):
            server.admin.import_entrants({name: {}} | bad)
    assert name not in [each.name for each in server.admin.entrants()]


def test_a_later_import_leaves_an_ended_tournament_as_it_was(server):
    admin, names = server.admin, (unique("ann"), unique("bob"))
    field = admin.import_entrants({name: {"class": "4A"} for name in names})
    ended, open_ = (admin.create_tournament(event(*field)).id for _ in range(2))
    admin.cancel(ended)
    before = admin.standings(ended)
    for year in ("5A", "6A"):
        admin.import_entrants({name: {"class": year, "room": "12"} for name in names})
        assert admin.standings(ended) == before
        assert admin.standings(open_).standings[0].details[0].value == year
    assert before.standings[0].details[0].value == "4A"


def test_a_rosters_other_columns_come_back_to_the_organiser_alone(server, connect, tmp_path):
    ann, bob = unique("ann"), unique("bob")
    roster, tokens = tmp_path / "class.csv", tmp_path / "class-tokens.csv"
    roster.write_text(f"Name;Student number\n{ann};S-4711\n{bob};=1+1\n")
    sedma("entrants", "import", roster, cwd=server.folder)
    assert tokens.stat().st_mode & 0o077 == 0
    written = tokens.read_bytes()
    sedma("entrants", "import", roster, cwd=server.folder, status=2)
    assert tokens.read_bytes() == written
    for row in rows(tokens, ";"):
        connect(server, row["token"])
    field = [each for each in server.admin.entrants() if each.name in (ann, bob)]
    id_ = begin(server, *field)
    finished(server, id_)

    output, variables = tmp_path / "standings.csv", server.variables(server.admin_token)
    sedma("standings", id_, "-o", output, cwd=tmp_path, **variables)
    numbers = {row["name"]: row["Student number"] for row in rows(output)}
    assert numbers == {ann: "S-4711", bob: "'=1+1"}
    for token in ("", rows(tokens, ";")[0]["token"]):
        assert "4711" not in str(server.client(token).standings(id_))
    again = server.admin.import_entrants({ann: {"STUDENT NUMBER": "S-1"}})
    assert (again[0].token, presence(server, field[0]).details[0].value) == ("", "S-1")


def test_a_roster_is_previewed_and_its_total_is_no_entrant(server, tmp_path):
    ann, bob, group = unique("Ann"), unique("Bob"), unique("4A")
    server.admin.add_entrant(bob)
    roster = tmp_path / "class.csv"
    roster.write_text(f"Student,Points\n{ann},3\n{bob},4\nTotal,7\n")
    words = ("entrants", "import", roster)
    error = sedma(*words, cwd=server.folder, status=2).stderr
    assert re.search("no column headed 'name'.*'Student', 'Points'.*--name-column", error)
    words += ("--name-column", "student", "--group", group)
    shown = [
        line.split() for line in sedma(*words, "--dry-run", cwd=server.folder).stdout.split("\n")
    ]
    assert shown[2:] == [[ann, "new", group, "3"], [bob, "changed", group, "4"], []]
    assert [each for each in server.admin.entrants() if each.group == group] == []
    assert "line 4 is left out" in sedma(*words, cwd=server.folder).stderr
    assert [each.name for each in server.admin.entrants() if each.group == group] == [bob, ann]
    [row] = rows(tmp_path / "class-tokens.csv")
    assert row["personal link"] == f"{server.pages}/join#{row['token']}"
