"""`sedma league`: an author's own versions, rated against each other."""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from ...errors import InputError
from ...text import count, format_duration
from .. import options
from ..output.terminal import command_line, say, show, show_json, show_table, start_logging, warn

app = options.new_app("Rate your bot's versions against each other. By itself, it shows the table.")

_USUAL_MS = 60_000


@app.callback(invoke_without_command=True)
def league(
    context: Context, is_json: options.Json = False, data: options.Data = options.DEFAULT_DATA
) -> None:
    if command := context.invoked_subcommand:
        context.default_map = {command: {"is_json": is_json, "data": data}}
    else:
        _show_table(data, is_json)


@app.command()
def add(
    bot: options.Bot,
    name: Annotated[str | None, Option(help="The version's name. [default: v1, v2, ...]")] = None,
    players: options.Players = None,
    target: options.Target = None,
    turning: options.Turning = None,
    sevens: options.Sevens = None,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    increment: options.Increment = None,
    margin: options.Margin = None,
    startup_time: options.StartupTime = None,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Add a snapshot of a bot as it is now. The first one sets the rules and the clock."""
    from ...events.event import Event
    from ...operations.host import Host
    from ...operations.league import add_version
    from ...operations.league_table import league_table
    from ..flags import clock_from, rules_from, startup_from

    def with_flags(base: Event) -> Event:
        return replace(
            base,
            startup_ms=startup_from(startup_time, base=base.startup_ms),
            rules=rules_from(base.rules, players, target, turning, sevens),
            clock=clock_from(base.clock, move_time, bank, increment, margin),
        )

    start_logging(None, as_json=False)
    name, is_new = add_version(Host(data, say, warn), bot, name, with_flags)
    versions = league_table(data).versions
    version = next(each for each in versions if each.name == name)
    if is_json:
        show_json(version._asdict() | {"added": is_new})
    elif not is_new:
        show(f"The league has this bot already, as {name}.")
    else:
        show(f"Added {name}" + f", as a copy in {version.folder}" * bool(version.folder) + ".")
        step = (
            ("run",) if len(versions) > 1 else ("add", "random" if name == "greedy" else "greedy")
        )
        show(f"Next: {command_line(data, 'league', *step)}")


@app.command()
def run(
    duration: Annotated[
        str | None,
        Option("--for", metavar="DURATION", help="How long to play. [default: 1m, or --matches]"),
    ] = None,
    matches: Annotated[int | None, Option(help="How many more to play. An even number.")] = None,
    concurrency: options.Concurrency = None,
    max_tables: options.MaxTables = None,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play the pairings that say most about the newest versions. Run again, it goes on."""
    from ...operations.host import Host
    from ...operations.league import Budget, league_run
    from ...operations.local_store import Summary
    from ..flags import duration_ms, stages_from
    from ..output.local_play import tournament_progress

    start_logging(log_level, log_json)
    if matches is not None:
        stages_from(matches)
    seconds = inf if matches and duration is None else duration_ms("--for", duration, _USUAL_MS)
    if not (seconds := seconds / 1000):
        raise InputError("--for must be more than 0")

    def announce(summary: Summary, _processes: int) -> None:
        limits = [f"{matches:,} matches"] if matches else []
        limits += [f"for {format_duration(seconds)}"] if seconds < inf else []
        stored = count(summary.tournament.matches, "match", "matches")
        say(f"The league has {stored}. Playing {', or '.join(limits)}.")

    host = Host(data, say, warn, concurrency, max_tables=max_tables)
    league_run(host, Budget(seconds, matches)).play(announce, tournament_progress())
    _show_table(data, is_json)


def _show_table(data: Path, is_json: bool) -> None:
    from ...operations.league_table import league_table
    from ..output.tables import PROVISIONAL

    table = league_table(data)
    lead, versions = table.difference, table.versions
    if is_json:
        parts = {"versions": [v._asdict() for v in versions], "difference": lead and lead._asdict()}
        show_json(table._asdict() | parts)
        return
    rows = [
        [
            each.name + " (disqualified)" * each.disqualified,
            f"{round(each.elo):+}" * each.rated,
            f"±{each.elo_high - each.elo:.0f}" * each.rated,
            *(each.wins, each.losses, each.forfeits),
            each.added_at[:16].replace("T", " "),
            each.source if each.digest else "built in",
        ]
        for each in versions
    ]
    show_table(
        ["Version", ">Elo", ">95%", ">Won", ">Lost", ">Forfeits", "Added, UTC", "From"], rows
    )
    show()
    if table.provisional:
        show(PROVISIONAL)
    if lead:
        elo, low, high = (f"{round(each):+}" for each in (lead.elo, lead.elo_low, lead.elo_high))
        show(
            f"{lead.newest} against {lead.previous}, in {lead.matches:,} matches: {elo} Elo "
            f"(95%: {low} to {high}), likelihood of superiority {lead.los:.1%}."
        )
    if table.matches:
        show(f"Elo is against the league's mean. On a chart: {command_line(data, 'view')}")
    else:
        show(f"Nothing has been played yet: {command_line(data, 'league', 'run')}")
