"""Who is signed in, and the notices that wait to be shown. A restart forgets both."""

import enum
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from cachetools import TTLCache

SESSION_S = 24 * 3600
SIGN_IN_LINK_S = 3600
SIGNED_OUT = "signed-out"
"""The cookie has this in place of a session's id after Sign out."""
_NOTICE_S = 600
_SESSIONS_PER_TOKEN = 20


class SessionEnd(enum.StrEnum):
    EXPIRED = "Your session has expired."
    SIGNED_OUT = "You have signed out."
    TOKEN_CHANGED = "Your session ended because your token was replaced or revoked."
    RESTARTED = "Your session ended because the server was restarted."


class Sessions:
    """The cookie is a session's id and not the token, so it opens only the pages.

    Use this on the event loop only.
    """

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        # Ids begin with this, which tells a session of an earlier process from an expired one.
        self._prefix = secrets.token_hex(4)
        self._tokens: TTLCache[str, str] = TTLCache(100_000, SESSION_S, now)
        self._links: TTLCache[str, str] = TTLCache(100, SIGN_IN_LINK_S, now)
        self._ids_by_token: TTLCache[str, list[str]] = TTLCache(100_000, SESSION_S, now)

    def start(self, token: str) -> str:
        session = self._prefix + secrets.token_urlsafe(32)
        ids = [*self._ids_by_token.get(token, []), session]
        if len(ids) > _SESSIONS_PER_TOKEN:
            self.end(ids.pop(0))
        self._tokens[session], self._ids_by_token[token] = token, ids
        return session

    def end(self, session: str) -> None:
        if token := self._tokens.pop(session, None):
            self._ids_by_token.get(token, [session]).remove(session)

    def token(self, session: str) -> str:
        return self._tokens.get(session, "")

    def why_ended(self, session: str) -> SessionEnd:
        """Explain a cookie that signs nobody in."""
        if session == SIGNED_OUT:
            return SessionEnd.SIGNED_OUT
        if session in self._tokens:
            return SessionEnd.TOKEN_CHANGED
        return SessionEnd.EXPIRED if session.startswith(self._prefix) else SessionEnd.RESTARTED

    def new_link_key(self, token: str) -> str:
        """Make a key that signs in once and soon expires, so it may be printed into a log."""
        key = secrets.token_urlsafe(24)
        self._links[key] = token
        return key

    def use_link_key(self, key: str) -> str:
        return self._links.pop(key, "")


@dataclass(frozen=True)
class Notice:
    text: str
    secrets: Mapping[str, str] = field(default_factory=dict)
    secrets_csv: str = ""


class Notices:
    """A notice is shown once, by the page that it was left for. Pages take them in threads."""

    def __init__(self) -> None:
        self._waiting: TTLCache[tuple[str, str], Notice] = TTLCache(10_000, _NOTICE_S)
        self._lock = threading.Lock()

    def leave(self, id_: str, path: str, notice: Notice) -> None:
        """Keep the notice, unless one with this id is still waiting."""
        with self._lock:
            self._waiting.setdefault((id_, path), notice)

    def take(self, id_: str, path: str) -> Notice | None:
        with self._lock:
            return self._waiting.pop((id_, path), None)
