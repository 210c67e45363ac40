from typing import Annotated

from typer import Option

from .. import options
from ..output import tables
from ..output.terminal import say, start_logging, warn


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
    is_json: options.Json = False,
    data: options.Data = options.DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Play the tournament in an event file. Run again, it resumes."""
    from ...operations.host import Host, cluster_from, sandbox_from
    from ...operations.local_events import find_or_create, read_local_event
    from ...operations.local_play import try_event
    from ..output.local_play import check_records_file, show_play

    start_logging(log_level, log_json)
    box = sandbox_from(sandbox, limit, mount, data)
    dask = cluster_from(cluster, cluster_ca, cluster_cert, cluster_key)
    host = Host(data, say, warn, concurrency, box, dask, max_tables)
    check_records_file(records, data, is_json)
    asked, programs = read_local_event(event, no_clock)
    if dry_run:
        tables.show_dry_run(try_event(host, asked, programs), is_json)
    else:
        local = find_or_create(host, asked, programs, event, fresh=fresh)
        show_play(local, records, is_json)
