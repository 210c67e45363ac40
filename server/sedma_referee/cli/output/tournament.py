"""Showing a server's tournament, and following it to its end."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...errors import SedmaError
from . import tables
from .progress import progress_display
from .terminal import as_json, say, show, show_json

if TYPE_CHECKING:
    from sedma.client import Client
    from sedma.v1.tournaments_pb2 import Tournament


def report_tournament(
    client: Client, tournament: Tournament, is_json: bool, wait: bool = False
) -> None:

    if not is_json:
        tables.show_tournament(tournament)
    if not is_json and tournament.commitment:
        tables.show_commitment_and_secret(tournament)
        for pairing in client.pairings(tournament.id) if tournament.secret else ():
            is_due = pairing.expected_matches and not (tournament.ended_at or pairing.disqualified)
            if pairing.commitment and not pairing.void_reason and (pairing.matches or is_due):
                show(f"Commitment for {pairing.key}, which is played again: {pairing.commitment}")
    if not wait:
        if is_json:
            show_json(tournament)
        return
    warned = set(tournament.warnings)
    with progress_display() as update:
        for now in client.watch(tournament.id):
            update(now.matches, now.expected_matches or None, tables.progress(now))
            for warning in set(now.warnings) - warned:
                say(warning)
            warned.update(now.warnings)
    response = client.standings(tournament.id)
    if is_json:
        show_json(as_json(response.tournament) | {"standings": as_json(response)["standings"]})
    else:
        show()
        tables.show_standings(response)
        if response.tournament.secret and not tournament.secret:
            show()
            show(f"Secret: {response.tournament.secret}")
    # Cancelling is how a ladder ends.
    if response.tournament.state == "cancelled" and tournament.stages[0].format != "ladder":
        raise SedmaError(f"{tournament.id} was cancelled")
