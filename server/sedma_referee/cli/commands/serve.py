from __future__ import annotations

import os
import sys
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, urlsplit

from typer import Option

from ...errors import InputError
from .. import options
from ..output.terminal import command_line, say, show, start_logging, warn

if TYPE_CHECKING:
    from ...operations.server import Server
    from ...rpc import RpcServer, Tls
    from ..flags import Address

_LONGEST_SOCKET_PATH = 100


def serve(
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="The address for bots and the API. Port 0 picks one.")
    ] = "127.0.0.1:7770",
    web: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            help="The address of the pages and metrics. [default: 127.0.0.1:7771]",
        ),
    ] = None,
    public_url: Annotated[
        str | None,
        Option(metavar="URL", help="Where visitors reach the pages, as in https://sedma.example."),
    ] = None,
    public_address: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="What bots set SEDMA_ADDRESS to. [default: --public-url's host, --listen's port]",
        ),
    ] = None,
    trusted_proxy: Annotated[
        list[str] | None,
        Option(
            metavar="ADDRESS",
            help="Believe X-Forwarded-For from this IP address or network. Repeatable.",
        ),
    ] = None,
    tls_cert: Annotated[
        Path | None, Option(metavar="FILE", help="The certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[
        Path | None, Option(metavar="FILE", help="The key of --tls-cert, in PEM.")
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Listen beyond loopback without TLS.")
    ] = False,
    private: Annotated[
        bool, Option("--private", help="Show nothing to those who have no token.")
    ] = False,
    drain_time: Annotated[
        str, Option(metavar="DURATION", help="How long matches may go on after SIGTERM.")
    ] = "8s",
    concurrency: options.Concurrency = None,
    limit: options.Limit = None,
    mount: options.Mount = None,
    keep: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=DAYS",
            help="How long to keep old files. [default: logs=180, builds=7, practices=forever]",
        ),
    ] = None,
    check_move_time: Annotated[
        str | None,
        Option(metavar="DURATION", help="The move time in an upload's check. [default: 1s]"),
    ] = None,
    check_bank: Annotated[
        str | None, Option(metavar="DURATION", help="The bank in an upload's check. [default: 5s]")
    ] = None,
    check_margin: Annotated[
        str | None,
        Option(metavar="DURATION", help="The margin in an upload's check. [default: 50ms]"),
    ] = None,
    check_startup_time: Annotated[
        str | None,
        Option(metavar="DURATION", help="The time an upload has to start. [default: 30s]"),
    ] = None,
    cluster: options.Cluster = None,
    cluster_ca: options.ClusterCa = None,
    cluster_cert: options.ClusterCert = None,
    cluster_key: options.ClusterKey = None,
    data: options.Data = options.DEFAULT_DATA,
    log_level: options.LogLevel = None,
    log_json: options.LogJson = False,
) -> None:
    """Run the service that remote bots connect to."""
    from sedma import Clock

    from ...logs import without_write_errors
    from ...operations.addresses import TrustedProxies
    from ...operations.event_loop import run_referee
    from ...operations.host import Host, cluster_from, limits_from
    from ...operations.retention import retention_from
    from ...operations.server import open_server
    from ...rpc import Tls
    from ..flags import Address, clock_from, duration_ms, public_url_from, startup_from

    start_logging(log_level, log_json, options.Level.INFO)
    sys.stdout = without_write_errors(sys.stdout)  # A server's log usually takes both streams.
    if (tls_cert is None) != (tls_key is None):
        raise InputError("--tls-cert and --tls-key go together")
    tls = Tls(tls_cert, tls_key) if tls_cert and tls_key else None
    may_be_public = insecure or tls is not None
    api = Address.parse("--listen", listen, may_be_public)
    pages = None if web is None else Address.parse("--web", web, may_be_public)
    url = "" if public_url is None else public_url_from(public_url)
    if public_address is not None:
        Address.parse("--public-address", public_address.removeprefix("https://"), True)
    proxies, retention = TrustedProxies(trusted_proxy or ()), retention_from(keep or ())
    drain_s = duration_ms("--drain-time", drain_time, 0) / 1000
    limits = limits_from(limit, mount)
    clock = clock_from(Clock(), check_move_time, check_bank, None, check_margin, "--check-")
    startup_ms = startup_from(check_startup_time, "--check-startup-time")
    dask = cluster_from(cluster, cluster_ca, cluster_cert, cluster_key)
    host = Host(data, say, warn, concurrency, cluster=dask)

    async def run() -> None:
        async with open_server(
            host,
            limits,
            clock,
            startup_ms,
            is_private=private,
            proxies=proxies,
            retention=retention,
        ) as server:
            await _serve(server, api, pages, tls, drain_s, url, (public_address or "").strip())

    run_referee(run())


async def _serve(
    server: Server,
    listen: Address,
    web: Address | None,
    tls: Tls | None,
    drain_s: float,
    public_url: str,
    public_address: str,
) -> None:
    import socket

    from ...operations.access import admin_token
    from ...operations.server_files import ADMIN_TOKEN_FILE
    from ...rpc import RpcServer
    from ...web import Site, serve_pages

    data, rpc = server.host.data, RpcServer(server.dispatcher, server.play)
    listen = replace(listen, port=rpc.listen(str(listen.exact), tls))
    local_address = _listen_locally(rpc, data, server.scratch)
    is_everywhere = listen.host in ("0.0.0.0", "::")
    named = replace(listen, host=socket.gethostname()) if is_everywhere else listen
    # A proxy in front of the pages does not make a loopback port public.
    if public_url and not listen.is_loopback:
        named = replace(listen, host=urlsplit(public_url).hostname or "")
    public = public_address or f"{'https://' if tls else ''}{named}"
    site = Site(public, server.play.live_tables, server.metrics.text, public_url, server.retention)
    web_address, tls_files = astuple(web) if web else None, astuple(tls) if tls else None

    def greet() -> None:
        show(f"Listening on {listen}. The admin's token is in {data / ADMIN_TOKEN_FILE}.")
        show(f"Pages: {url}")
        key = site.sessions.new_link_key(admin_token(data / ADMIN_TOKEN_FILE))
        show("To organise in a browser, open this link. It works once, within an hour:")
        show(f"  {public_url or url.rstrip('/')}/sign-in?key={key}")
        show("To connect a first bot, in another terminal:")
        show(f"  {command_line(data, 'entrants', 'add', 'ann')}")
        show("  sedma new python mybot")
        show(f"  SEDMA_ADDRESS={public} SEDMA_TOKEN=… sedma practice mybot")
        if tls:
            show("If you made the certificate yourself, a bot also needs it as SEDMA_CA_FILE.")

    await rpc.start()
    try:
        async with serve_pages(server.dispatcher, site, web_address, tls_files) as url:
            server.entrants.pages_url = public_url or url.rstrip("/")
            await server.run(local_address, greet, rpc.announce_drain, drain_s)
    finally:
        await rpc.stop()


def _listen_locally(rpc: RpcServer, data: Path, scratch: Path) -> str:
    """Listen for commands on this machine, which then need no certificate and no port."""
    if sys.platform == "win32":
        return f"127.0.0.1:{rpc.listen('127.0.0.1:0')}"
    # The path is the same after a restart, so that a waiting command finds the server again.
    path = data.resolve() / "locks" / "api"
    if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH:
        path = scratch / "api"
    address = f"unix://{quote(str(path))}"
    rpc.listen(address)
    return address
