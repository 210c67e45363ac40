"""A renaming or an erasure changes names, and no result."""

from dataclasses import replace

import pytest

from sedma_referee.director.renaming import ERASED, Renaming, rename_in_tournament, replace_names
from sedma_referee.director.tournament import Tournament, stored_event
from sedma_referee.events.mode import Mode
from sedma_referee.formats import Stage
from sedma_referee.store import Database, ladders, tournaments
from sedma_referee.store.origins import RequestOrigin
from sedma_referee.store.tournaments import Kind
from tests.web.filling import Filler

NAMES = ["ann", "bob", "cyd", "dee", "zoe"]
STAGES = {
    "ladder": [Stage("ladder", 2)],
    "cup": [Stage("swiss", 2, rounds=2, advance=4), Stage("knockout", 2)],
    "gauntlet": [Stage("gauntlet", 2, challengers=("bob",))],
}


def served(database, stages):
    filler = Filler(database, "event", stages, NAMES, mode=Mode.HOSTED)
    event = stored_event(filler.row)
    text = replace(event, entries=tuple(replace(e, source=e.name) for e in event.entries)).to_json()
    origin = RequestOrigin(request="", asked=text, warnings=())
    with database.writing() as connection:
        tournaments.update(connection, filler.row.seq, kind=Kind.SERVED, event=text, origin=origin)
    return filler


def figures(tournament):
    return [(each.wins, each.losses, each.forfeits, each.rank) for each in tournament.standings]


@pytest.mark.parametrize(
    ("kind", "new", "shown"),
    [("ladder", "yan", "yan"), ("cup", "", ERASED), ("gauntlet", "zoe", "zoe-2")],
)
def test_results_stay_under_a_name_that_sorts_elsewhere_or_is_taken(tmp_path, kind, new, shown):
    with Database(tmp_path, create=True) as database:
        filler = served(database, STAGES[kind])
        if kind != "ladder":
            filler.play_all()
        for version in range(14 if kind == "ladder" else 0):
            for name in ("bob", "cyd"):
                filler.upload(name, f"{version:064}", 0)
            filler.play_ladder(2)
        with database.writing() as connection:
            before = Tournament.load(connection, "event")
            rename_in_tournament(connection, before.row, Renaming("bob", new))
            after = Tournament.load(connection, "event", before)
            if after.ladder:
                assert shown in {each.name for each in after.ladder.archive.frozen}
                ladders.require_true_sums(connection, after.row)
        names = [shown if each.name == "bob" else each.name for each in before.standings]
        assert [each.name for each in after.standings] == names
        assert figures(after) == figures(before)
        assert after.ladder or after.plan.finished
        with database.reading() as connection:
            assert "bob" not in "\n".join(connection.connection.iterdump())


def test_only_the_whole_name_is_replaced_in_text():
    text = "ANN and Ann Lee were banned; ann appealed"
    replaced = replace_names(text, {"Ann": "X"}, ["Ann Lee"])
    assert replaced == "X and Ann Lee were banned; X appealed"
