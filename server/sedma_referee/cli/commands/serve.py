"""The commands for running a server."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...errors import InputError
from .. import options
from ..options import DEFAULT_DATA, Level
from ..output.terminal import show, start_logging


def serve(
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="For bots and the API. Port 0 takes any.")
    ] = "127.0.0.1:7770",
    web: Annotated[
        str | None,
        Option(metavar="HOST:PORT", help="For the pages and metrics. [default: 127.0.0.1:7771]"),
    ] = None,
    tls_cert: Annotated[
        Path | None, Option(metavar="FILE", help="The certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its key, in PEM.")] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Listen beyond loopback without TLS.")
    ] = False,
    private: Annotated[
        bool, Option("--private", help="Show nothing to those who have no token.")
    ] = False,
    drain_time: Annotated[
        str, Option(metavar="DURATION", help="After SIGTERM, for matches in progress to end.")
    ] = "8s",
    concurrency: options.Concurrency = None,
    limit: options.Limit = None,
    mount: options.Mount = None,
    check_move_time: Annotated[
        str | None,
        Option(metavar="DURATION", help="For a turn in an upload's check. [default: 1s]"),
    ] = None,
    check_bank: Annotated[
        str | None, Option(metavar="DURATION", help="For longer turns there. [default: 5s]")
    ] = None,
    check_margin: Annotated[
        str | None, Option(metavar="DURATION", help="For transport there. [default: 50ms]")
    ] = None,
    check_startup_time: Annotated[
        str | None, Option(metavar="DURATION", help="For an upload to say hello. [default: 30s]")
    ] = None,
    cluster: options.Cluster = None,
    cluster_ca: options.ClusterCa = None,
    cluster_cert: options.ClusterCert = None,
    cluster_key: options.ClusterKey = None,
    data: options.Data = DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Run the service that remote bots connect to."""
    from sedma import Clock

    from ...logs import without_write_errors
    from ...rpc import Tls
    from ...submissions import CheckTimes
    from ..addresses import Address
    from ..flags import clock_from, cluster_from, duration_ms, limits_from, startup_from
    from ..serving import Server

    start_logging(log_level, log_json, Level.INFO)
    sys.stdout = without_write_errors(sys.stdout)  # A server's log usually takes both streams.
    if (tls_cert is None) != (tls_key is None):
        raise InputError("--tls-cert and --tls-key go together")
    tls = Tls(tls_cert, tls_key) if tls_cert and tls_key else None
    may_be_public = insecure or tls is not None
    Server(
        data=data,
        listen=Address.parse("--listen", listen, may_be_public),
        web=None if web is None else Address.parse("--web", web, may_be_public),
        tls=tls,
        is_private=private,
        drain_s=duration_ms("--drain-time", drain_time, 0) / 1000,
        concurrency=concurrency,
        limits=limits_from(limit, mount),
        check_times=CheckTimes(
            clock_from(Clock(), check_move_time, check_bank, None, check_margin, "--check-"),
            startup_from(check_startup_time, "--check-startup-time"),
        ),
        cluster=cluster_from(cluster, cluster_ca, cluster_cert, cluster_key),
    ).run()


def backup(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that is new or empty.")],
    data: options.Data = DEFAULT_DATA,
) -> None:
    """Copy a store, even while it is in use, into a new data folder."""
    from ...operations.backup import back_up

    back_up(data, folder)
    show(f"Copied. Every result reads back. To use the copy, give any command --data {folder}")
