"""Which of a tournament's pages a static site has, and the file that each address becomes."""

import hashlib
import html
import posixpath
import re
from collections import defaultdict, deque
from itertools import product
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from sedma.v1.records_pb2 import MatchRecord

from ..text import slug

# A user's quotation mark is always escaped, so only the templates' own markup can match these.
_ADDRESS = re.compile(r' (href|src)="(/[^"]*)"')
_MODULE = re.compile(r'<script type="module" src="/static/([\w.-]+)"></script>')
_POLLING = re.compile(r' data-(every|revision)="\d+"')
_REPLAYED = re.compile(r'href="/replay\?match=([^"&]*)')
_FILE_SAFE_ID = re.compile(r"[a-z0-9._-]{1,200}")


class Replayable(NamedTuple):
    id: str
    other_leg: str
    pairing: str
    seats: tuple[str, ...]


class ReplayChoice:
    """Shares the replays evenly among pairings: each one's last matches, later pairings first."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._pairings: dict[str, deque[Replayable]] = defaultdict(lambda: deque(maxlen=most))

    def offer(self, record: MatchRecord) -> None:
        if _FILE_SAFE_ID.fullmatch(record.id):
            match = Replayable(record.id, record.other_leg, record.pairing, tuple(record.seats))
            self._pairings[record.pairing].append(match)

    def chosen(self) -> list[Replayable]:
        by_pair = [
            (place // 2, match)
            for matches in reversed(self._pairings.values())
            for place, match in enumerate(reversed(matches))
        ]
        best = [match for _, match in sorted(by_pair, key=lambda each: each[0])[: self._most]]
        ids = {"", *(match.id for match in best)}
        return [match for match in best if match.other_leg in ids]


class Page(NamedTuple):
    kind: str
    """This is `replay`, or what follows the tournament's id in the address."""
    query: str


def replay_file(match: str, suffix: str) -> str:
    """published.js makes these names too."""
    return f"replays/match-{match}{suffix}"


class StaticLinks:
    """Rewrites the links of drawn pages, and collects the pages that they lead to."""

    def __init__(self, tournament: str, replays: list[Replayable]) -> None:
        self._home = f"/tournaments/{tournament}"
        self._replays = {match.id: match for match in replays}
        self._pairings = {match.pairing for match in replays}
        self._meetings = {two for match in replays for two in product(match.seats, repeat=2)}
        self._seen: set[str] = set()
        self.undrawn: deque[tuple[str, Page]] = deque()
        """These pages, each after its file's name, have been linked to and not yet drawn."""
        self.assets: set[str] = set()
        self._add("index.html", Page("", ""))
        for match in replays:
            self._replay({"match": match.id})

    def rewritten(self, page: str, file: str) -> str:
        """Make each link relative to `file`, or drop its target if the site lacks that."""
        listed = _REPLAYED.findall(page)
        # A list ends with its replays, or else a long tournament would need thousands of pages.
        list_goes_on = bool(listed) and listed[-1] in self._replays

        def relative(found: re.Match[str]) -> str:
            url = urlsplit(html.unescape(found[2]))
            query = dict(parse_qsl(url.query))
            target = self._file(unquote(url.path), query, list_goes_on)
            if target is None:
                return ""
            place = urlencode([each for each in query.items() if each[0] in ("deal", "move")])
            path = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{file}"))
            address = url._replace(path=path, query=place).geturl()
            return f' {found[1]}="{html.escape(address)}"'

        def script(found: re.Match[str]) -> str:
            """Keep only the replay's script, since the others talk to a server."""
            is_needed = found[1] == "replay.js"
            return '<script defer src="/static/replay.js"></script>' if is_needed else ""

        return _ADDRESS.sub(relative, _MODULE.sub(script, _POLLING.sub("", page)))

    def _file(self, path: str, query: dict[str, str], list_goes_on: bool) -> str | None:
        if path.startswith("/static/"):
            self.assets.add(path.removeprefix("/static/"))
            return path[1:]
        match path.removeprefix(self._home):
            case "/" | "" if not query:
                return "index.html"
            case "/records.jsonl" | "/standings.csv" as download:
                return download[1:]
            case "/replay":
                return self._replay(query)
            case "/replay/record.jsonl" if query["match"] in self._replays:
                return replay_file(query["match"], ".jsonl")
            case "/live" if self._replays:
                return self._replay({"match": next(iter(self._replays)), "both": "1"})
            case "/matches" if self._has_list(query) and (list_goes_on or "page" not in query):
                if "opponent" in query:
                    names = query["entrant"], query["opponent"]
                    query["entrant"], query["opponent"] = sorted(names)
                return self._page("matches", query)
            case "" | "/entrant" | "/pairings" as kind:
                return self._page(kind[1:], query)
        return None

    def _has_list(self, query: dict[str, str]) -> bool:
        if "pairing" in query:
            return query["pairing"] in self._pairings and "forfeits" not in query
        if "opponent" in query:
            names = query["entrant"], query["opponent"]
            return names in self._meetings and "forfeits" not in query
        return True

    def _replay(self, query: dict[str, str]) -> str | None:
        if (match := self._replays.get(query["match"])) is None:
            return None
        both = int("both" in query and bool(match.other_leg))
        file = replay_file(match.id, ".both.html" if both else ".html")
        return self._add(file, Page("replay", urlencode({"match": match.id, "both": both})))

    def _page(self, kind: str, query: dict[str, str]) -> str:
        """Names that differ only in case, accents or their ends get files of their own."""
        query = dict(sorted(query.items()))
        page, stem = Page(kind, urlencode(query)), kind or "standings"
        if query:
            digest = hashlib.sha256(page.query.encode()).hexdigest()[:10]
            stem = f"{slug(' '.join([stem, *query.values()]), stem)}-{digest}"
        return self._add(f"pages/{stem}.html", page)

    def _add(self, file: str, page: Page) -> str:
        if file not in self._seen:
            self._seen.add(file)
            self.undrawn.append((file, page))
        return file
