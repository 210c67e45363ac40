from sedma import Rules
from sedma_referee.formats import Stage
from sedma_referee.store import Database, matches
from tests.web.filling import Filler


def steps_to_find_forfeits(folder, played):
    """Counts the instructions that SQLite runs, in a tournament that has no forfeit."""
    with Database(folder, create=True) as database:
        filler = Filler(database, "cup", [Stage("round_robin", played)], ["ann", "bob"], Rules())
        filler.play_all()
        wanted = matches.Filter(filler.row.seq, entrant="ann", forfeits_only=True)
        steps = []
        with database.writing() as connection:
            connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
            assert matches.find(connection, wanted, beyond=0, limit=50, newest_first=True) == []
            return len(steps)


def test_finding_forfeits_does_not_read_the_other_matches(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.web.filling.FORFEIT_SHARE", 0)
    few, many = (steps_to_find_forfeits(tmp_path / str(count), count) for count in (2, 400))
    assert many < 2 * few
