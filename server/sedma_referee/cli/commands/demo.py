from .. import options
from ..connection import open_source
from ..output.terminal import command_line, say, show, start_logging, warn


def demo(
    data: options.Data = options.DEFAULT_DATA,
    is_json: options.Json = False,
    records: options.Records = None,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play a short tournament of the built-in bots."""
    from ...operations.host import Host
    from ...operations.local_events import new_demo
    from ..output.local_play import check_records_file, show_play

    start_logging(log_level, log_json)
    check_records_file(records, data, is_json)
    local = new_demo(Host(data, say, warn))
    records = records or data / f"{local.id}.jsonl"
    show_play(local, records, is_json)
    if not is_json:
        with open_source(data) as source:
            first = next(source.records(local.id))
        show(f"One match, trick by trick: {command_line(data, 'replay', first.id)}")
        show(f"Check every move: {command_line(None, 'verify', str(records))}")
        show("Write a bot: sedma new python mybot && sedma match mybot greedy")
