"""The notes that bots sent with their moves."""

from collections.abc import Container

from sedma.v1.records_pb2 import MatchRecord


def notes_of_deal(record: MatchRecord, deal: int) -> dict[int, str]:
    """Return the texts by the numbers of their moves."""
    return {note.move: note.text for note in record.notes.entries if note.deal == deal}


def keep_notes(record: MatchRecord, entrants: Container[str] = ()) -> None:
    """Remove the notes of all but `entrants`, and with them every sign that there were any."""
    seats = {seat for seat, name in enumerate(record.seats) if name in entrants}
    kept = [note for note in record.notes.entries if note.seat in seats] if seats else []
    record.ClearField("notes")
    if kept:
        record.notes.entries.extend(kept)
