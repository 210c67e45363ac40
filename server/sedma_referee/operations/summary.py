"""What a command is told of a tournament in its own store, beyond what the API tells."""

from sedma.v1.tournaments_pb2 import GetStandingsResponse

from ..director.tournament import Tournament
from ..director.worst_deals import ComparedDeal, worst_deals
from ..store import Database, matches
from ..store.origins import CommandOrigin
from .tournament_messages import standings_message, tournament_message


class Summary:
    def __init__(self, database: Database, stored: Tournament) -> None:
        self._database, self._stored = database, stored
        self.tournament = tournament_message(stored)
        self.has_ended = stored.row.has_ended
        self.decisions, self.seconds = stored.decisions, stored.row.seconds
        self.sprt, self.head_to_head = stored.event.sprt, stored.head_to_head
        self.replay_secrets = stored.replays

    def event_file(self) -> str:
        return self._stored.row.origin_as(CommandOrigin).file

    def standings(self) -> GetStandingsResponse:
        return standings_message(self._stored, {})

    def worst_deals(self, entrant: str, most: int) -> list[ComparedDeal]:
        return worst_deals(self._stored.records(self._database), entrant, most)

    def first_forfeit(self) -> str | None:
        wanted = matches.Filter(self._stored.row.seq, forfeits_only=True)
        with self._database.reading() as connection:
            rows = matches.find(connection, wanted, beyond=0, limit=1)
        return rows[0].record.id if rows else None
