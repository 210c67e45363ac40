from .. import options


def disqualify(
    tournament: options.TournamentId,
    name: options.EntrantName,
    reason: options.Reason,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Take an entrant out of a tournament of `sedma run`.

    For a server's, use `sedma tournaments disqualify` with the same arguments.
    """
    from ..rulings import rule

    rule("disqualify", tournament, name, reason, data, is_json, on_server=False)
