"""The files of a static site: a tournament's pages as the public sees them, needing no server."""

import base64
import gzip
import json
import re
from collections.abc import AsyncIterator
from itertools import islice
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request

from sedma.v1.records_pb2 import GetRecordRequest, MatchRecord

from ..operations import PUBLIC, Access, Caller, Dispatcher, ResultOperations
from ..operations.public_tournament import PublicTournament
from ..operations.publishing import require_publishable
from ..operations.spreadsheets import standings_csv
from ..records import to_json_line
from . import pages, replay_pages
from .cache import PageCache
from .page_request import Handler, PageRequest, Site
from .sessions import Notices
from .static_links import Page, ReplayChoice, StaticLinks, replay_file
from .table_json import deal_json

_HANDLERS: dict[str, Handler] = {
    "": pages.tournament_page,
    "entrant": pages.entrant,
    "matches": pages.match_list,
    "pairings": pages.pairing_list,
    "replay": replay_pages.replay,
}
_ASSETS = Path(__file__).with_name("static")
_IMPORT = re.compile(r'(?<=from ")\./([\w.-]+)(?=";)')
_CHUNK = 100


class StaticSite:
    """All is read as by a visitor with no token, whoever asks, so nothing private can get in."""

    def __init__(self, reader: ResultOperations, id_: str, most_replays: int) -> None:
        self._reader = reader
        self.tournament = tournament = PublicTournament(reader, PUBLIC, id_)
        require_publishable(tournament.summary())
        self._records = tournament.records()
        self._choice = ReplayChoice(most_replays)
        self.matches = self.replays = self.set_aside = 0
        """Matches that were set aside are published too, and are among `matches`."""

    async def files(self) -> AsyncIterator[tuple[str, bytes]]:
        """Yield each file's name and content. A long file comes in several parts in a row.

        Each step is short and runs in a thread, so that a server's bots and viewers do not wait.
        """
        in_thread = self._reader.in_thread
        yield "standings.csv", await in_thread(self._standings, PUBLIC)
        while lines := await in_thread(self._next_records, PUBLIC):
            yield "records.jsonl", lines
        replays = await in_thread(lambda _: self._choice.chosen(), PUBLIC)
        self.replays = len(replays)
        for match in replays:
            line, script = await in_thread(self._replay_data, PUBLIC, match.id)
            yield replay_file(match.id, ".jsonl"), line
            yield replay_file(match.id, ".js"), script
        links, app = StaticLinks(self.tournament.id, replays), self._app()
        while links.undrawn:
            file, page = links.undrawn.popleft()
            reply = await _HANDLERS[page.kind](self._request(app, page))
            yield file, await in_thread(_rewritten, PUBLIC, links, bytes(reply.body), file)
        for name in sorted(links.assets):
            yield f"static/{name}", _asset(name)

    def _standings(self, _: Caller) -> bytes:
        return standings_csv(self.tournament.standings()).encode("utf-8-sig")

    def _next_records(self, _: Caller) -> bytes:
        records = list(islice(self._records, _CHUNK))
        self.matches += len(records)
        self.set_aside += sum(record.voided for record in records)
        for record in records:
            self._choice.offer(record)
        return b"".join(map(_line, records))

    def _replay_data(self, caller: Caller, id_: str) -> tuple[bytes, bytes]:
        """Return the record, and its deals as a script, since a page on file:// cannot fetch."""
        record = self._reader.get_record(caller, GetRecordRequest(id=id_)).record
        # The one after the last is shown beside a longer leg.
        deals = [deal_json(record, number) for number in range(len(record.deals) + 1)]
        packed = base64.b64encode(gzip.compress(json.dumps(deals).encode(), 6, mtime=0))
        return _line(record), b'document.currentScript.packedDeals = "%s";\n' % packed

    def _app(self) -> Starlette:
        app = Starlette()
        app.state.dispatcher = Dispatcher(Access(), self._reader)
        app.state.site = Site(is_static=True, has_all_replays=self.replays == self.matches)
        app.state.cache, app.state.notices = PageCache(), Notices()
        return app

    def _request(self, app: Starlette, page: Page) -> PageRequest:
        id_ = self.tournament.id
        path = "/replay" if page.kind == "replay" else f"/tournaments/{id_}/{page.kind}"
        scope = {"type": "http", "method": "GET", "headers": [], "server": ("", 0), "app": app}
        scope |= {"path": path, "path_params": {"id": id_}, "query_string": page.query.encode()}
        return PageRequest(Request(scope))


def _line(record: MatchRecord) -> bytes:
    return f"{to_json_line(record)}\n".encode()


def _rewritten(_: Caller, links: StaticLinks, page: bytes, file: str) -> bytes:
    return links.rewritten(page.decode(), file).encode()


def _asset(name: str) -> bytes:
    if name.endswith(".js"):
        return f'import("{_module_url(name)}");\n'.encode()
    return (_ASSETS / name).read_bytes()


def _module_url(name: str) -> str:
    """Browsers load no module from file://, but they do from an address that holds its text."""
    source = (_ASSETS / ("published.js" if name == "asking.js" else name)).read_text("utf-8")
    whole = _IMPORT.sub(lambda found: _module_url(found[1]), source)
    return f"data:text/javascript;base64,{base64.b64encode(whole.encode()).decode()}"
