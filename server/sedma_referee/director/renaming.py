"""Giving an entrant another name in a server's tournaments, or erasing it from them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sedma.v1.records_pb2 import MatchRecord

from ..events.event import Entry, Event
from ..records import keep_notes
from ..store import Connection, ladders, matches, pairings, tournaments
from ..store.origins import RequestOrigin
from ..store.tournaments import Ruling, RulingKind, State, TournamentRow
from ..table import FaultKind
from ..text import spelling_of_name, unused_name
from .tournament import asked_event, stored_event

ERASED = "Erased entrant"
_PAGE = 200


@dataclass(frozen=True)
class Renaming:
    account: str
    new: str
    """This is empty for an erasure."""

    def owns(self, entry: Entry) -> bool:
        # An event file may spell the account in any letter case.
        source = spelling_of_name(entry.source).casefold()
        return not entry.mode.is_trusted and source == self.account.casefold()

    def in_text(self, text: str, others: Iterable[str] = ()) -> str:
        return replace_names(text, {self.account: self.new or ERASED}, others)


def replace_names(text: str, new: Mapping[str, str], others: Iterable[str] = ()) -> str:
    """Replace whole words in any letter case, except where they are part of one of `others`."""
    folded = {old.casefold(): name for old, name in new.items()}
    longer = (name for name in others if any(old in name.casefold() for old in folded))
    names = "|".join(map(re.escape, sorted({*new, *longer}, key=len, reverse=True)))
    pattern = rf"(?i)(?<!\w)(?:{names})(?!\w)"
    return re.sub(pattern, lambda found: folded.get(found[0].casefold(), found[0]), text)


def rename_in_tournament(connection: Connection, row: TournamentRow, renaming: Renaming) -> None:
    """No result changes. Nothing may be playing the tournament if the entrant is in it."""
    event, asked = stored_event(row), asked_event(row)
    names = _new_names(renaming, [*event.entries, *asked.entries])
    others = {*event.names, *asked.names} - names.keys()
    words = {renaming.account: renaming.new or ERASED} if renaming.account not in others else {}
    words |= names

    def in_text(text: str) -> str:
        return text and replace_names(text, words, others) if words else text

    def renamed(ruling: Ruling) -> Ruling:
        is_about = ruling.kind != RulingKind.VOID and ruling.subject in names
        return replace(
            ruling,
            subject=names[ruling.subject] if is_about else ruling.subject,
            reason=in_text(ruling.reason),
            note="" if is_about and not renaming.new else in_text(ruling.note),
        )

    origin = row.origin_as(RequestOrigin)
    roster = dict(origin.roster or {})
    if (details := roster.pop(renaming.account, None)) is not None and renaming.new:
        roster[renaming.new] = details
    new_event = _renamed_event(event, renaming, words, has_begun=bool(row.started_at))
    new_asked = _renamed_event(asked, renaming, words, has_begun=False)
    values = {
        "event": row.event if new_event == event else new_event.to_json(),
        "origin": replace(
            origin,
            asked=origin.asked if new_asked == asked else new_asked.to_json(),
            warnings=tuple(map(in_text, origin.warnings)),
            roster=roster or None,
        ),
        "disqualified": {
            names.get(name, name): replace(ruling, reason=in_text(ruling.reason))
            for name, ruling in row.disqualified.items()
        },
        "ruling_log": tuple(map(renamed, row.ruling_log)),
    }
    if row.owner == renaming.account:
        key = row.request_id and renaming.new + row.request_id.removeprefix(row.owner)
        values |= {"owner": renaming.new, "request_id": key}
    if any(getattr(row, column) != value for column, value in values.items()):
        tournaments.update(connection, row.seq, is_ruling=True, **values)
    for pairing in pairings.each(connection, row.seq, pairings.names_or_has_text(names)):
        entrants = tuple(names.get(name, name) for name in pairing.pairing.entrants)
        texts = {"void_reason": in_text(pairing.void_reason), "held": in_text(pairing.held)}
        if entrants != pairing.pairing.entrants:
            _rename_in_records(connection, pairing.seq, names, is_erasure=not renaming.new)
        elif (pairing.void_reason, pairing.held) == tuple(texts.values()):
            continue
        pairings.update(connection, pairing, entrants=entrants, **texts)
    if names and event.format.is_endless:
        ladders.rename(connection, tournaments.get(connection, row.id), names)


def still_plays(row: TournamentRow, renaming: Renaming) -> bool:
    """Whether the tournament's schedule needs the entrant's bot."""
    if row.state not in (State.RUNNING, State.PAUSED) or row.owner:
        return False
    event = stored_event(row)
    own = {entry.name for entry in event.entries if renaming.owns(entry)}
    return not event.format.is_endless and bool(own - row.disqualified.keys())


def _new_names(renaming: Renaming, entries: list[Entry]) -> dict[str, str]:
    """A name that an event file gave the entrant's bot outlasts a renaming, but no erasure."""
    taken = {entry.name for entry in entries if not renaming.owns(entry)}
    usual = re.compile(re.escape(renaming.account) + r"(-\d+)?", re.IGNORECASE)
    own = (entry.name for entry in entries if renaming.owns(entry))
    changing = (name for name in own if not renaming.new or usual.fullmatch(name))
    return dict.fromkeys(changing, unused_name(renaming.new or ERASED, taken))


def _renamed_event(
    event: Event, renaming: Renaming, names: Mapping[str, str], *, has_begun: bool
) -> Event:
    """An erased entrant keeps its place in an event that has begun, with no account behind it."""
    entries = tuple(
        replace(entry, name=names.get(entry.name, entry.name), source=renaming.new)
        if renaming.owns(entry)
        else entry
        for entry in event.entries
        if renaming.new or has_begun or not renaming.owns(entry)
    )
    stages = tuple(
        replace(stage, challengers=tuple(names.get(name, name) for name in stage.challengers))
        for stage in event.stages
    )
    if mark := event.pass_mark:
        mark = replace(mark, opponent=names.get(mark.opponent, mark.opponent))
    return replace(event, entries=entries, stages=stages, pass_mark=mark)


def _rename_in_records(
    connection: Connection, pairing: int, names: Mapping[str, str], *, is_erasure: bool
) -> None:
    after = (-1, 0)
    while page := matches.of_pairing(connection, pairing, after, _PAGE):
        for row in (packed.unpack() for packed in page):
            if is_erasure:
                _erase_words(row.record, names)
            for fault in row.record.faults:
                if (old := row.record.seats[fault.seat]) in names:
                    fault.explanation = fault.explanation.replace(old, names[old], 1)
            row.record.seats[:] = [names.get(name, name) for name in row.record.seats]
            matches.rewrite(connection, row)
        after = page[-1].number, page[-1].leg


def _erase_words(record: MatchRecord, names: Mapping[str, str]) -> None:
    """Remove whatever the bot wrote itself, which an explanation may quote."""
    keep_notes(record, set(record.seats) - names.keys())
    for name, bot in zip(record.seats, record.bots, strict=False):
        if name in names:
            bot.name = bot.version = ""
    for fault in record.faults:
        if record.seats[fault.seat] in names:
            fault.explanation = ""
            if fault.kind != FaultKind.ILLEGAL_MOVE:
                fault.sent = ""
