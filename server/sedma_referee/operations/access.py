"""Who a token stands for, and the one table of who may do what."""

import enum
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..errors import InputError, RoleError, TokenError
from ..files import replacing
from ..store.accounts import Account, hash_token, new_token
from ..store.organisers import Organiser


class Role(enum.Flag):
    PUBLIC = enum.auto()
    ENTRANT = enum.auto()
    ADMIN = enum.auto()
    """The admin and the co-organisers have this role."""
    MAIN_ADMIN = enum.auto()
    """In the table, this stands for the admin without the co-organisers."""


_WITH_TOKEN = Role.ENTRANT | Role.ADMIN
_ANYONE = Role.PUBLIC | _WITH_TOKEN

ALLOWED = {
    "Play": Role.ENTRANT,
    "StartPractice": Role.ENTRANT,
    "GetTournament": _ANYONE,
    "ListTournaments": _ANYONE,
    "WatchTournament": _ANYONE,
    "ListPairings": _ANYONE,
    "GetStandings": _ANYONE,
    "GetRecord": _ANYONE,
    "ListRecords": _ANYONE,
    "StreamRecords": _ANYONE,
    "GetSubmissionRules": _ANYONE,
    "GetInvitation": _ANYONE,
    "Join": _ANYONE,
    # Only the pages of `sedma play` have this. They are private when other machines can reach them.
    "PlayInPerson": _ANYONE,
    # An entrant may do these only with what is its own.
    "Submit": _WITH_TOKEN,
    "CancelTournament": _WITH_TOKEN,
    "GetSubmission": _WITH_TOKEN,
    "ListSubmissions": _WITH_TOKEN,
    "DownloadSubmission": _WITH_TOKEN,
    "RollBack": _WITH_TOKEN,
    "ReadLogs": _WITH_TOKEN,
    "SetDeadline": Role.ADMIN,
    "ListSubmissionSummaries": Role.ADMIN,
    "DownloadAllSubmissions": Role.ADMIN,
    "RenameEntrant": Role.ADMIN,
    "EraseEntrant": Role.ADMIN,
    "DeleteTournament": Role.ADMIN,
    "CreateTournament": Role.ADMIN,
    "DryRun": Role.ADMIN,
    "StartTournament": Role.ADMIN,
    "PauseTournament": Role.ADMIN,
    "ResumeTournament": Role.ADMIN,
    "Disqualify": Role.ADMIN,
    "Reinstate": Role.ADMIN,
    "VoidPairing": Role.ADMIN,
    "PreviewRuling": Role.ADMIN,
    "ListRulings": Role.ADMIN,
    "GetGrades": Role.ADMIN,
    "AddEntrant": Role.ADMIN,
    "ImportEntrants": Role.ADMIN,
    "PreviewImport": Role.ADMIN,
    "ListEntrants": Role.ADMIN,
    "RotateToken": Role.ADMIN,
    "RevokeEntrant": Role.ADMIN,
    "SetGroup": Role.ADMIN,
    "CreateInvitation": Role.ADMIN,
    "ListInvitations": Role.ADMIN,
    "WithdrawInvitation": Role.ADMIN,
    "ApproveEntrants": Role.ADMIN,
    "DeclineEntrants": Role.ADMIN,
    "ListAuditLog": Role.ADMIN,
    "ListOrganisers": Role.ADMIN,
    "AddOrganiser": Role.MAIN_ADMIN,
    "RemoveOrganiser": Role.MAIN_ADMIN,
    # Only the pages have these. A site holds nothing private, but is costly to make.
    "DownloadSite": Role.ADMIN,
    "GetDiskUsage": Role.ADMIN,
}

# An invitation's code takes the place of a token.
_OPEN_WHEN_PRIVATE = ("GetInvitation", "Join")

_WHOSE = {
    Role.ENTRANT: "an entrant's",
    Role.ADMIN: "the admin's",
    Role.MAIN_ADMIN: "the admin's own",
}


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str = ""
    """Only an entrant has a name."""
    organiser: str = ""
    """This is the name of a co-organiser."""

    @property
    def seen_by(self) -> str | None:
        """The caller may see this entrant's practices, or everyone's if it is None."""
        return None if self.role is Role.ADMIN else self.name

    def may_see(self, owner: str) -> bool:
        return not owner or self.seen_by in (None, owner)


PUBLIC, ADMIN = Caller(Role.PUBLIC), Caller(Role.ADMIN)


class Access:
    """Tokens are looked up in memory, so that a flood of wrong ones costs next to nothing."""

    def __init__(self, admin_token: str = "", *, is_private: bool = False) -> None:
        self.is_private = is_private
        self._admin = {hash_token(admin_token): ADMIN} if admin_token else {}
        self._callers = self._admin
        self._waiting: dict[bytes | None, str] = {}

    @classmethod
    def with_key(cls, key: str) -> Self:
        """Admit only those who have `key`, as an entrant who owns nothing."""
        access = cls(is_private=True)
        access._callers = {hash_token(key): Caller(Role.ENTRANT)}
        return access

    def set_accounts(self, accounts: Sequence[Account], organisers: Iterable[Organiser]) -> None:
        self._waiting = {each.token_hash: each.name for each in accounts if each.waiting}
        approved = (each for each in accounts if not each.waiting)
        entrants = {a.token_hash: Caller(Role.ENTRANT, a.name) for a in approved if a.token_hash}
        others = {each.token_hash: Caller(Role.ADMIN, organiser=each.name) for each in organisers}
        self._callers = entrants | others | self._admin

    def why_waiting(self, token: str) -> str:
        """Explain a token that does not work yet. For any other, return nothing."""
        name = self._waiting.get(hash_token(token))
        return f"the organiser has not approved {name} yet" if name else ""

    def admit(self, token: str, operation: str) -> Caller:
        """Return whom the token stands for, if that caller may do `operation`."""
        caller = self._callers.get(hash_token(token)) if token else PUBLIC
        if caller is None:
            raise TokenError(
                self.why_waiting(token) or "the token is wrong, or has been revoked or replaced"
            )
        allowed = ALLOWED[operation]
        if self.is_private and operation not in _OPEN_WHEN_PRIVATE:
            allowed &= ~Role.PUBLIC
        if not allowed & (Role.ADMIN | Role.MAIN_ADMIN if caller is ADMIN else caller.role):
            refusal = TokenError if caller is PUBLIC else RoleError
            raise refusal(f"this needs {_WHOSE.get(allowed, 'a')} token")
        return caller


def admin_token(path: Path) -> str:
    """Read the admin's token from a file, which is made the first time for its owner only."""
    try:
        with open(path, "a+", encoding="utf-8-sig", opener=_for_owner) as file:
            file.seek(0)
            token = file.read().strip()
        if not token:
            token = new_token()
            with replacing(path) as draft:
                draft.write_text(token + "\n", encoding="ascii")
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot keep the admin's token in {path}: {error}") from None
    return token


def _for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
