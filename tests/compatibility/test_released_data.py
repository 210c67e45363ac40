"""The second promise: what a release has stored opens whole, and a seed gives the same records."""

import csv
import io
import json
import sys

import pytest

from sedma.client import ApiError
from sedma_referee.records import verify_record
from tests.compatibility.promises import differences, lost_keys, play_of, released
from tests.compatibility.surface import (
    PATIENT,
    RELEASED,
    SEEDED_MATCH,
    TOURNAMENTS,
    fetch,
    printed,
    results,
)
from tests.support import Server, json_lines, sedma, wait_until
from tests.web.browsing import Visitor


def exported(tournament):
    lines = released("export.jsonl").splitlines()
    return "\n".join(line for line in lines if json.loads(line)["tournament"] == tournament)


@pytest.mark.parametrize("tournament", TOURNAMENTS)
def test_the_store_gives_the_same_results(folder, tournament):
    old, new = json.loads(released("results.json"))[tournament], results("sedma-data", tournament)
    for each in (old, new):
        each["csv"] = list(csv.DictReader(io.StringIO(each["csv"])))
        each["standings"]["tournament"].pop("revision")
    old["records"] = json_lines(exported(tournament))
    new["records"] = json_lines(printed("export", tournament))
    assert old["records"] and not differences(old, new)


def test_the_store_can_be_backed_up(folder):
    printed("backup", "copy")
    assert printed("export", "--data", "copy") == printed("export")


@pytest.mark.parametrize("name", ["export.jsonl", "match.jsonl"])
def test_records_verify_and_replay(name):
    matches = len(released(name).splitlines())
    assert printed("verify", RELEASED / name).startswith(f"Verified {matches} matches")
    assert json_lines(released(name))[0]["id"] in printed("replay", RELEASED / name)


def test_a_seed_gives_the_same_match(tmp_path):
    words = (*SEEDED_MATCH.split(), *PATIENT, "--json", "--records", "out.jsonl")
    assert not lost_keys("match", sedma(*words, cwd=tmp_path).stdout)
    records = (tmp_path / "out.jsonl").read_text()
    assert not differences(play_of(released("match.jsonl")), play_of(records))


def test_a_seed_gives_the_same_event(folder):
    words = ("run", "finished.toml", "--data", "new", "--json", "--records", "out.jsonl")
    assert not lost_keys("run", sedma(*words, cwd=folder).stdout)
    records = (folder / "out.jsonl").read_text()
    assert not differences(play_of(exported("finished")), play_of(records))


def test_an_interrupted_run_ends_as_it_would_have(folder):
    done = sedma("run", "interrupted.toml", "--records", "out.jsonl", cwd=folder)
    assert "2 of them stored" in done.stdout
    records = (folder / "out.jsonl").read_text()
    assert not differences(play_of(released("uninterrupted.jsonl")), play_of(records))


def check_signing_in(server, tokens):
    """The pages take each token, typed or in a personal link, and show what was stored."""
    for name, token in tokens.items():
        heading = "<h1>Organise" if name == "admin" else f"<h1><bdi>{name}"
        assert heading in Visitor(server.pages).submit("/sign-in", token=token).text
        assert Visitor(server.pages).post("/join/personal", link=f"/join#{token}").status == 303
    assert "Version 1" in Visitor(server.pages, tokens["ann"]).get("/me").text
    grades = Visitor(server.pages, tokens["admin"]).get("/admin/events/hosted/grades.csv")
    rows = csv.DictReader(io.StringIO(grades.body.decode("utf-8-sig")))
    assert [(row["name"], row["class"], row["status"]) for row in rows] == [
        ("ann", "4A", "played"),
        ("bob", "4B", "no upload"),
    ]


def check_renaming_and_erasing(server, token):
    admin, own = server.admin, server.client(token)

    def results_with(name):
        found = []
        for id_ in ("hosted", "running"):
            records, lines = list(admin.records(id_)), admin.standings(id_).standings
            assert any(name in record.seats for record in records)
            assert not any(map(verify_record, records))
            found.append([(e.name == name or e.name, e.rank, e.wins, e.losses) for e in lines])
        return found

    before = results_with("ann")
    admin.rename_entrant("ann", "Vorpal")
    assert results_with("Vorpal") == before
    assert own.submission().entrant == "Vorpal"
    admin.erase_entrant("Vorpal")
    assert results_with("Erased entrant") == before
    with pytest.raises(ApiError, match="token"):
        own.submission()
    assert not list((server.data / "uploads").iterdir())
    stored = b"".join(path.read_bytes() for path in server.data.glob("sedma.db*"))
    assert [each for each in (b"Vorpal", b'"ann"', b'"4A"') if each in stored] == []
    assert b'"4B"' in stored


def test_a_server_goes_on_with_the_same_tokens_uploads_and_routes(folder):
    tokens = json.loads(released("tokens.json"))
    (folder / "sedma-data" / "admin.token").write_text(tokens["admin"])
    with Server(folder) as server:
        admin = server.client(tokens["admin"])
        check_signing_in(server, tokens)
        for route, kind in map(str.split, released("routes.txt").splitlines()):
            kind_now, body = fetch(server, route)
            assert kind_now == kind, route
            assert "turn.json" not in route or not lost_keys(route, body)
        for command in ("tournaments list", "entrants list", "submissions list"):
            assert not lost_keys(command, printed(*command.split(), "--json"))
        for name in ("cup", "round-robin", "hosted", "running", "ladder"):
            text = (folder / f"{name}.toml").read_text(encoding="utf-8")
            assert admin.create_tournament(text).state == "prepared"

        # One pairing is stored. The others wait for bob, and one of them needs ann's upload too.
        bob = [sys.executable, "-m", "sedma_referee.house", "greedy"]
        server.run(bob, log=folder / "bob.log", **server.variables(tokens["bob"]))
        wait_until(lambda: admin.tournament("running").state == "finished")
        records = json_lines(printed("export", "running"))
        assert [record["faults"] for record in records] == [[]] * 6
        before = {each["id"]: each["deals"] for each in json_lines(exported("running"))}
        assert before.items() <= {each["id"]: each["deals"] for each in records}.items()

        played = admin.resume("ladder").matches
        wait_until(lambda: admin.tournament("ladder").matches > played)
        admin.pause("ladder")
        check_renaming_and_erasing(server, tokens["ann"])
