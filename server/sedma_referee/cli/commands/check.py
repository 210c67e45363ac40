import typer

from .. import options
from ..output.terminal import say, show, show_json, show_lines, warn


def check(
    bot: options.Bot,
    move_time: options.MoveTime = None,
    bank: options.Bank = None,
    margin: options.Margin = None,
    startup_time: options.StartupTime = None,
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
    sandbox: options.Sandboxed = False,
    limit: options.Limit = None,
    mount: options.Mount = None,
) -> None:
    """Walk a bot through the protocol. It says how to fix each failure."""
    from sedma import Clock

    from ...operations import local_play
    from ...operations.host import Host, sandbox_from
    from ..flags import clock_from, startup_from

    clock = clock_from(Clock(), move_time, bank, None, margin)
    startup_ms = startup_from(startup_time)
    host = Host(data, say, warn, 1, sandbox_from(sandbox, limit, mount, data))
    on_step = None if is_json else lambda step: show_lines(step.lines())
    try:
        report, log_file = local_play.check(host, bot, clock, startup_ms, on_step)
    except local_play.FailedBuildError as error:
        if is_json:
            show_json(error.report.to_json())
        raise
    if is_json:
        show_json(report.to_json())
    else:
        show()
        if not report.passed and log_file.exists():
            show(f"Its output is in {log_file}")
        show_lines(report.summary())
    if not report.passed:
        raise typer.Exit(1)
