from .. import options


def disqualify(
    tournament: options.TournamentId,
    name: options.EntrantName,
    reason: options.Reason,
    note: options.RulingNote = "",
    undo: options.Undo = False,
    dry_run: options.Preview = False,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Take an entrant out of a tournament of `sedma run`.

    For a server's, use `sedma tournaments disqualify` with the same arguments.
    """
    from ..rulings import rule

    kind = "reinstate" if undo else "disqualify"
    rule(kind, tournament, name, reason, note, data, is_json, dry_run, on_server=False)
