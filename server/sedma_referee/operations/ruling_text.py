"""Rulings and their previews in words, the same for a terminal and a page."""

from sedma.v1 import tournaments_pb2 as pb

from ..text import count

_RULINGS = {
    "disqualify": "{} is disqualified",
    "reinstate": "{} is no longer disqualified",
    "void": "{} is void",
}
_EFFECTS = {
    "set_aside": "its {} will be set aside",
    "waits": "it waits, and its {} will stand only if the same entrants reach it",
    "struck": "its {} will no longer count",
    "counts": "its {} will count again",
    "not_played": "it will not be played to its end",
    "played": "it will be played, with {}",
    "walkover": "it will be a walkover",
}


def ruling_text(kind: str, subject: str) -> str:
    return _RULINGS.get(kind, "{} was ruled on").format(subject)


def place_rows(preview: pb.PreviewRulingResponse) -> list[list[str]]:
    """Return a table of the entrants whose line changes. Its first row has the headings."""
    rows = [["Entrant", "Place", "Won–lost", "Points"]]
    for change in preview.places:
        pairs = zip(_cells(change.before), _cells(change.after), strict=True)
        rows.append([change.name, *(new if old == new else f"{old} → {new}" for old, new in pairs)])
    has_points = any(row[-1] != "–" for row in rows[1:])
    return [row if has_points else row[:-1] for row in rows]


def pairing_rows(preview: pb.PreviewRulingResponse) -> list[list[str]]:
    """Return a table of the pairings that are affected. Its first row has the headings."""
    rows = [["Pairing", "Entrants", "What happens"]]
    for change in preview.pairings:
        matches = count(change.matches, "match", "matches")
        effect = _EFFECTS.get(change.effect, "it changes").format(matches)
        rows.append([change.key, " – ".join(change.entrants), effect])
    return rows


def places_note(preview: pb.PreviewRulingResponse) -> str:
    """Return what a reader must know about the table of places, or nothing."""
    if not preview.places:
        return "Nobody's place or results would change now."
    if any(change.effect in ("played", "waits") for change in preview.pairings):
        return (
            "The new places are not final: they leave out the pairings that wait or will be played."
        )
    return ""


def _cells(place: pb.Place) -> list[str]:
    points = f"{place.points:g}" if place.HasField("points") else "–"
    return [str(place.rank), f"{place.wins}–{place.losses}", points]
