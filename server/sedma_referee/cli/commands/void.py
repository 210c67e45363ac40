from .. import options


def void(
    tournament: options.TournamentId,
    pairing: options.PairingKey,
    reason: options.Reason,
    note: options.RulingNote = "",
    dry_run: options.Preview = False,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Set aside a pairing of `sedma run`, to be played again.

    For a server's, use `sedma tournaments void` with the same arguments.
    """
    from ..rulings import rule

    rule("void", tournament, pairing, reason, note, data, is_json, dry_run, on_server=False)
