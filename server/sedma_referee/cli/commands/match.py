from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from ...errors import InputError
from .. import options
from ..output.terminal import say, start_logging, warn

_USUAL_MATCHES = 100
_SPRT_MATCHES = 100_000


def match(
    bots: Annotated[
        list[str] | None,
        Argument(
            metavar="BOT BOT",
            help="Each is [NAME=] and random, greedy, expert, a folder, COMMAND or stdio:COMMAND.",
        ),
    ] = None,
    matches: Annotated[
        int | None, Option(help="An even number. [default: 100, or with a test at most 100000]")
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
    sprt_points: Annotated[
        tuple[float, float] | None,
        Option(metavar="P0 P1", help="Like --sprt, in game points a deal: it takes fewer matches."),
    ] = None,
    alpha: Annotated[float | None, Option(help="The risk of a false H1. [default: 0.05]")] = None,
    beta: Annotated[float | None, Option(help="The risk of a false H0. [default: 0.05]")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted match.")] = False,
    from_match: Annotated[
        str | None, Option("--from", metavar="MATCH", help="Play this stored match's decks again.")
    ] = None,
    deal: Annotated[
        int | None, Option(min=0, help="With --from, play only this deal, counting from 0.")
    ] = None,
    concurrency: options.Concurrency = None,
    max_tables: options.MaxTables = None,
    sandbox: options.Sandboxed = False,
    limit: options.Limit = None,
    mount: options.Mount = None,
    records: options.Records = None,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play two bots against each other."""
    from ...events.event import Event
    from ...operations.host import Host, sandbox_from
    from ...operations.local_events import interrupted_match, new_match
    from ..flags import clock_from, rules_from, sprt_from, stages_from, startup_from
    from ..output.local_play import check_records_file, show_play

    def with_flags(base: Event) -> Event:
        clock = clock_from(base.clock, move_time, bank, increment, margin)
        return replace(
            base,
            stages=base.stages if matches is None else stages_from(matches),
            startup_ms=startup_from(startup_time, base=base.startup_ms),
            rules=rules_from(base.rules, players, target, turning, sevens),
            clock=replace(clock, unlimited=clock.unlimited or no_clock),
            duplicate=base.duplicate and not no_duplicate,
            seed=seed,
            sprt=sprt_from(base.sprt, sprt, sprt_points, alpha, beta),
        )

    start_logging(log_level, log_json)
    box = sandbox_from(sandbox, limit, mount, data)
    host = Host(data, say, warn, concurrency, box, max_tables=max_tables)
    check_records_file(records, data, is_json)
    bots = bots or []
    if len(bots) != 2 and (bots or not resume):
        raise InputError(
            f"name two bots, not {len(bots)}, as in: sedma match greedy random. "
            "A command with spaces needs quotes"
        )
    if seed == "":
        raise InputError("--seed cannot be empty")
    if from_match is not None and resume:
        raise InputError("--from starts a new match, so leave out --from or --resume")
    if deal is not None and from_match is None:
        raise InputError("--deal picks a deal of a stored match; add --from MATCH")
    has_test = bool(sprt or sprt_points)
    if from_match is not None and (seed or has_test or no_duplicate or matches not in (None, 2)):
        raise InputError(
            "--from plays one match's decks as a pair, "
            "so leave out --seed, --sprt, --sprt-points, --matches and --no-duplicate"
        )
    if resume:
        local = interrupted_match(host, bots, with_flags)
    else:
        usual_matches = _SPRT_MATCHES if has_test else _USUAL_MATCHES
        local = new_match(host, bots, with_flags, usual_matches, from_match, deal)
    show_play(local, records, is_json)
