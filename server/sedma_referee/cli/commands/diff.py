from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...errors import InputError, SedmaError
from ...text import count
from .. import options
from ..output.terminal import command_line, require_writable, say, start_logging, warn
from ..stored_matches import first_records, is_records_file


def diff(
    bots: Annotated[tuple[str, str], Argument(metavar="BOT BOT", help="The two bots to ask.")],
    source: Annotated[
        str | None,
        Option(
            "--from",
            metavar="WHAT",
            help="A match, tournament or records file to ask about. Without it, the two play.",
        ),
    ] = None,
    matches: Annotated[int, Option(min=1, max=1000, help="The most matches to ask about.")] = 1,
    top: Annotated[int, Option(min=1, help="How many positions to show or save.")] = 10,
    save: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add those with a verdict here, accepting the good moves."),
    ] = None,
    players: options.Players = None,
    target: options.Target = None,
    turning: options.Turning = None,
    sevens: options.Sevens = None,
    seed: Annotated[str | None, Option(help="Makes the decks repeatable. For testing.")] = None,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    startup_time: options.StartupTime = None,
    no_clock: options.NoClock = False,
    is_json: options.Json = False,
    data: options.DataOrServer = None,
) -> None:
    """List the positions where two bots choose differently, and which choice is better."""
    from ...bots.arguments import parse_bots
    from ...check.position_file import add_positions
    from ...check.recorded_play import RecordedPlay
    from ...events.event import Event
    from ...operations.diff import diff as diff_bots
    from ...operations.host import Host
    from ...operations.local_events import new_match
    from ..flags import clock_from, rules_from, startup_from, startup_seconds, with_clock_flags
    from ..output.answers import show_disagreements
    from ..output.local_play import tournament_progress
    from ..output.progress import progress_display

    def with_flags(base: Event) -> Event:
        clock = clock_from(base.clock, move_time, bank, None, None)
        return replace(
            base,
            startup_ms=startup_from(startup_time),
            rules=rules_from(base.rules, players, target, turning, sevens),
            clock=replace(clock, unlimited=no_clock),
            duplicate=False,
            seed=seed or None,
        )

    if source is not None and any(o is not None for o in (players, target, turning, sevens, seed)):
        raise InputError("--from sets the rules and the decks, so leave out their flags")
    if save:
        require_writable(save)
    start_logging(None, as_json=False)
    host = Host(data or options.DEFAULT_DATA, say, warn)
    if source is None:
        local = new_match(host, list(bots), with_flags, matches, None)
        say(f"Playing {local.id}, for its positions.")
        local.play(lambda *_: None, tournament_progress())
        source, data = local.id, host.data
    records = first_records(source, matches, data)
    plays = [
        (record, with_clock_flags(RecordedPlay.of_match(record), move_time, bank, no_clock))
        for record in records
        if record.deals
    ]
    if not plays:
        causes = [fault.explanation for record in records[:1] for fault in record.faults]
        raise SedmaError(" ".join([f"{source} has no positions.", *causes]))
    built = list(host.bots(host.build(parse_bots(bots, Path.cwd()))).values())
    with progress_display() as progress:
        asked, found = diff_bots(
            host, built, plays, startup_seconds(startup_time, no_clock), progress
        )
    show_disagreements([bot.name for bot in built], asked, found, top, is_json)
    if found and not is_json:
        again = ["ask", bots[0], found[0].name, *["--from", source] * is_records_file(source)]
        say(f"To ask about one again: {command_line(data, *again)}")
    if save:
        clear = [each.as_saved_position() for each in found[:top] if each.better is not None]
        added = add_positions(save, [each for each in clear if each.accepted])
        say(f"Added {count(added, 'position')} to {save}.")
