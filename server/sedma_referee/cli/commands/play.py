from typing import Annotated

from typer import Option

from ...errors import InputError
from .. import options
from ..output.terminal import say, show, start_logging, warn

_PHONE_ADDRESS = "0.0.0.0:7772"


def play(
    bot: options.Bot,
    partner: Annotated[
        str | None,
        Option(metavar="BOT", help="Your partner among four. [default: another copy of BOT]"),
    ] = None,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="Your name at the table and in the record.")
    ] = "human",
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
    phone: Annotated[
        bool, Option("--phone", help="Let in other machines that have the key in the link.")
    ] = False,
    web: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT",
            help=f"The page's address. [default: 127.0.0.1:7771, or with --phone {_PHONE_ADDRESS}]",
        ),
    ] = None,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Play against a bot yourself, in a browser."""
    import asyncio
    from dataclasses import replace

    from ...events.event import Event
    from ...operations import Access, Dispatcher
    from ...operations.event_loop import on_stop_signal, run_referee
    from ...operations.host import Host
    from ...operations.local_store import open_store
    from ...operations.person_play import PlayChoices, new_key, open_person_play
    from ...text import clean_name
    from ...web import Site, serve_pages
    from ..flags import Address, clock_from, rules_from, startup_from

    start_logging(None, as_json=False)
    web = _PHONE_ADDRESS if phone and web is None else web
    address = None if web is None else Address.parse("--web", web, may_be_public=True)
    if address and not (phone or address.is_loopback):
        raise InputError(
            f"--web {web} would let other machines play; add --phone, which needs a key"
        )
    if seed == "":
        raise InputError("--seed cannot be empty")
    usual = Event("", (), ())
    clock = clock_from(usual.clock, move_time, bank, increment, margin)
    event = replace(
        usual,
        rules=rules_from(usual.rules, players, target, turning, sevens),
        clock=replace(clock, unlimited=no_clock),
        startup_ms=startup_from(startup_time),
        seed=seed,
    )
    if partner is not None and event.rules.players == 2:
        raise InputError("two players have no partners, so leave out --partner or --players 2")
    host = Host(data, say, warn)
    choices = PlayChoices.of(host, event, clean_name(name), bot, partner)
    key = new_key() if phone else ""

    async def serve(dispatcher: Dispatcher) -> None:
        stop = asyncio.Event()
        on_stop_signal(stop.set)
        async with open_person_play(host, dispatcher.reader.database, choices) as person_play:
            site = Site(play=person_play)
            host_and_port = (address.host, address.port) if address else None
            async with serve_pages(dispatcher, site, host_and_port, None) as url:
                _show_links(url, key, is_everywhere=bool(address and address.host == "0.0.0.0"))
                await stop.wait()

    with open_store(data, create=True) as store:
        store.reader.shows_all_notes = True
        run_referee(serve(Dispatcher(Access.with_key(key) if key else Access(), store.reader)))


def _show_links(url: str, key: str, *, is_everywhere: bool) -> None:
    port = url.rstrip("/").rpartition(":")[2]
    urls = [f"http://{ip}:{port}/" for ip in _own_addresses()] if is_everywhere else []
    for each in urls or [url]:
        show(f"Play: {each}play{f'?key={key}' if key else ''}")
    if key:
        show("Open that on a phone in the same network. It is not encrypted, so use one you trust.")
    else:
        show("To play on a phone, add --phone.")
    show("Press Ctrl-C to stop.")


def _own_addresses() -> list[str]:
    """Return this machine's IPv4 addresses, since a phone seldom knows it by its name."""
    import socket

    import psutil

    from ...text import is_loopback_address

    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in working
        and each.family == socket.AF_INET
        and not is_loopback_address(each.address)
    ]
