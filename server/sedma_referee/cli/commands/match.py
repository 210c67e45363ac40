"""The commands that launch bots and play them here."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from . import options
from .options import DEFAULT_DATA
from .output.terminal import start_logging


def demo(
    data: options.Data = DEFAULT_DATA,
    as_json: options.Json = False,
    records: options.Records = None,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play a short tournament of the built-in bots."""
    from .local_events import play_demo
    from .playing import Session

    start_logging(log_level, log_json)
    play_demo(Session(data, records=records, as_json=as_json))


def match(
    bots: Annotated[
        list[str] | None,
        Argument(
            metavar="BOT BOT",
            help="Each is [NAME=] and random, greedy, expert, a folder, COMMAND or stdio:COMMAND.",
        ),
    ] = None,
    matches: Annotated[
        int | None, Option(help="An even number. [default: 100, or with --sprt at most 100000]")
    ] = None,
    players: options.Players = None,
    target: options.Target = None,
    turning: options.Turning = None,
    sevens: options.Sevens = None,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    increment: options.Increment = None,
    margin: options.Margin = None,
    startup_time: options.StartupTime = None,
    no_clock: options.NoClock = False,
    seed: Annotated[str | None, Option(help="Makes the decks repeatable. For testing.")] = None,
    no_duplicate: Annotated[
        bool, Option("--no-duplicate", help="Fresh decks for each match, not for each pair.")
    ] = False,
    sprt: Annotated[
        tuple[float, float] | None,
        Option(metavar="ELO0 ELO1", help="Stop once the first bot's lead is seen to be either."),
    ] = None,
    alpha: Annotated[float | None, Option(help="The risk of a false H1. [default: 0.05]")] = None,
    beta: Annotated[float | None, Option(help="The risk of a false H0. [default: 0.05]")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted match.")] = False,
    from_match: Annotated[
        str | None, Option("--from", metavar="MATCH", help="Play this stored match's decks again.")
    ] = None,
    concurrency: options.Concurrency = None,
    max_tables: options.MaxTables = None,
    sandbox: options.Sandboxed = False,
    limit: options.Limit = None,
    mount: options.Mount = None,
    records: options.Records = None,
    as_json: options.Json = False,
    data: options.Data = DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play two bots against each other."""
    from .local_match import MatchFlags, play_match
    from .playing import Session, sandbox_from

    start_logging(log_level, log_json)
    flags = MatchFlags(
        matches=matches,
        rules=(players, target, turning, sevens),
        clock=(move_time, bank, increment, margin),
        startup_time=startup_time,
        no_clock=no_clock,
        seed=seed,
        no_duplicate=no_duplicate,
        sprt=sprt,
        alpha=alpha,
        beta=beta,
    )
    box = sandbox_from(sandbox, limit, mount, data)
    session = Session(data, concurrency, max_tables, box, records, as_json)
    play_match(session, bots or [], flags, resume=resume, from_match=from_match)


def run(
    event: options.EventFile,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the file, start each bot once, and play nothing.")
    ] = False,
    fresh: Annotated[
        bool, Option("--fresh", help="Start a new tournament. The earlier one stays stored.")
    ] = False,
    no_clock: options.NoClock = False,
    concurrency: options.Concurrency = None,
    max_tables: options.MaxTables = None,
    sandbox: options.Sandboxed = False,
    limit: options.Limit = None,
    mount: options.Mount = None,
    cluster: options.Cluster = None,
    cluster_ca: options.ClusterCa = None,
    cluster_cert: options.ClusterCert = None,
    cluster_key: options.ClusterKey = None,
    records: options.Records = None,
    as_json: options.Json = False,
    data: options.Data = DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play the tournament in an event file. Run again, it resumes."""
    from .flags import cluster_from
    from .local_events import check_event, play_event, read_local_event
    from .playing import Session, sandbox_from

    start_logging(log_level, log_json)
    box = sandbox_from(sandbox, limit, mount, data)
    dask = cluster_from(cluster, cluster_ca, cluster_cert, cluster_key)
    session = Session(data, concurrency, max_tables, box, records, as_json, dask)
    asked, programs = read_local_event(event, no_clock)
    if dry_run:
        check_event(session, asked, programs)
    else:
        play_event(session, asked, programs, event, fresh=fresh)
