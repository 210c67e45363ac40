"""The TOML file of positions with their accepted answers, which people write and edit."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sedma import Card, Clock, Move, Rules

from ..errors import InputError, SedmaError
from ..events.event_keys import RulesTable
from ..events.toml_file import TomlFile, quote_value, read_text
from ..events.toml_tables import TomlTable
from ..file_kinds import FileKind, kind_of, require_kind
from ..rules import DECK, Deal, IllegalMoveError, UnreadableMoveError, View, parse_move
from ..rules.deal import HAND_SIZE
from ..text import printable
from .recorded_play import RecordedPlay


@dataclass(frozen=True)
class SavedPosition:
    """The position is where `play` ends."""

    name: str
    play: RecordedPlay
    accepted: Sequence[Move] = ()

    def accepts(self, move: Move | None) -> bool:
        return move is not None and any(is_same_choice(move, each) for each in self.accepted)


def is_same_choice(one: Move, other: Move) -> bool:
    """Two cards of one rank are the same choice, since suits never matter."""
    if isinstance(one, Card) and isinstance(other, Card):
        return one.rank is other.rank
    return one is other


def parse_moves(value: object) -> list[Move]:
    """Read moves with spaces or commas between them, or a list of such. Raises `ValueError`."""
    texts: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f'must be cards in quotes, such as "KH TS", not {quote_value(value)}')
    try:
        return [parse_move(word[:20]) for word in re.findall(r"[^\s,;]+", " ".join(texts))]
    except UnreadableMoveError as error:
        raise ValueError(f"has a mistake: {error}") from None


def text_of(moves: Iterable[Move]) -> str:
    return " ".join(map(str, moves))


def describe(view: View) -> str:
    trick = f"the trick is {text_of(view.trick.cards)}" if view.trick.cards else "is to lead"
    turning = "; it may turn or stop" * view.may_stop
    return f"Seat {view.seat} holds {text_of(view.hand)}, and {trick}{turning}."


_Moves = Annotated[list[Move], BeforeValidator(parse_moves)]


class _PositionTable(RulesTable):
    name: str = Field("", max_length=500)
    accept: _Moves = Field([])
    hands: list[_Moves] = Field([])
    stock: _Moves = Field([])
    moves: _Moves = Field([])
    deal: int = Field(0, ge=0, le=2000)
    score: list[Annotated[int, Field(ge=0)]] = Field([0, 0])
    secret: str = ""
    label: str = ""


class _FileTable(TomlTable):
    positions: list[_PositionTable] = Field([])


class _Mistake(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def read_positions(path: Path) -> list[SavedPosition]:
    if positions := _parse(_read(path), path):
        return positions
    raise InputError(printable(f"{path} has no [[positions]]; see docs/reference/positions.md"))


def add_positions(path: Path, positions: Sequence[SavedPosition]) -> int:
    """Append the positions that the file does not have yet, and return how many that was."""
    before = _read(path) if path.exists() else ""
    # Names cannot tell, since every data folder has a match-1.
    plays, new = [each.play for each in _parse(before, path)], []
    for table in map(_table_text, positions):
        if (play := _parse(table, path)[0].play) not in plays:
            plays.append(play)
            new.append(table)
    text = "".join(f"\n{table}" for table in new)
    _parse(before + text, path)
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text if before else text.lstrip())
    except OSError as error:
        raise SedmaError(printable(f"cannot write {path}: {error.strerror}")) from None
    return len(new)


def _read(path: Path) -> str:
    # Any TOML file passes for an event file, even one whose only mistake is a misspelt header.
    if kind_of(path) is not FileKind.EVENT:
        require_kind(path, FileKind.POSITIONS)
    return read_text(path)


def _parse(text: str, path: Path) -> list[SavedPosition]:
    file, positions = TomlFile(text, str(path)), []
    for index, table in enumerate(_FileTable.from_file(file).positions):
        try:
            play = _play_of(table)
        except _Mistake as mistake:
            raise file.error(("positions", index, mistake.key), str(mistake)) from None
        positions.append(SavedPosition(table.name or f"position {index + 1}", play, table.accept))
    return positions


def _play_of(table: _PositionTable) -> RecordedPlay:
    players = len(table.hands)
    if players not in (2, 4) or any(len(hand) != HAND_SIZE for hand in table.hands):
        example = '["AH 8C 9C JC", "7S KD QD 8D"]'
        raise _Mistake("hands", f"hands needs the 4 cards dealt to each of 2 or 4 seats: {example}")
    if "players" in table.model_fields_set and table.players != players:
        raise _Mistake("players", f"players is {table.players}, but there are {players} hands")
    if len(table.score) != 2 or max(table.score) >= table.target:
        raise _Mistake("score", f"score needs two numbers below the target of {table.target}")
    if not re.fullmatch("(?:[0-9a-fA-F]{64})?", table.secret):
        raise _Mistake("secret", "secret must be 64 hexadecimal digits, or be left out")
    rules, deck = Rules(players, table.target, table.turning, table.sevens), _deck_of(table)
    deal = Deal(rules, deck, table.deal % players)
    try:
        for move in table.moves:
            deal.play(move)
    except IllegalMoveError as error:
        raise _Mistake("moves", f"move {len(deal.moves)} is not legal: {error}") from None
    if deal.is_over:
        raise _Mistake("moves", "the moves end the deal, so nobody is to move")
    if problem := why_not_acceptable(table.accept, deal):
        raise _Mistake("accept", f"accept {problem}")
    secret, score = bytes.fromhex(table.secret), (table.score[0], table.score[1])
    moves = [(move, 0) for move in table.moves]
    return RecordedPlay(rules, Clock(), secret, table.label, {table.deal: deck}, moves, score)


def why_not_acceptable(accepted: Sequence[Move], deal: Deal) -> str:
    legal = deal.legal_moves()
    if accepted and set(accepted) <= set(legal):
        return ""
    return f"needs one or more of the legal moves of seat {deal.seat}, which are {text_of(legal)}"


def _deck_of(table: _PositionTable) -> list[Card]:
    """The cards that the table leaves out go to the bottom of the stock."""
    leader = table.deal % len(table.hands)
    from_leader = table.hands[leader:] + table.hands[:leader]
    dealt = [card for circuit in zip(*from_leader, strict=True) for card in circuit]
    deck: list[Card] = []
    for key, cards in (("hands", dealt), ("stock", table.stock)):
        for card in cards:
            if not isinstance(card, Card):
                raise _Mistake(key, f"{key} has {card}, which is not a card")
            if card in deck:
                raise _Mistake(key, f"{card} is in the hands and the stock more than once")
            deck.append(card)
    return deck + [card for card in DECK if card not in deck]


def _table_text(position: SavedPosition) -> str:
    play, usual = position.play, Rules()
    rules, number, now = play.rules, play.end.deal_number, play.end.deal
    start = Deal(rules, play.decks[number], number % rules.players)
    options = ("target", "turning", "sevens")
    values = {
        "name": position.name,
        "accept": text_of(position.accepted),
        "hands": list(map(text_of, start.hands)),
        "stock": text_of(start.stock),
        "moves": text_of(now.moves),
        "deal": number,
        "score": play.end.score,
        **{key: value for key in options if (value := getattr(rules, key)) != getattr(usual, key)},
        "secret": play.secret.hex(),
        "label": play.label,
    }
    # These values are written in TOML as in JSON.
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    return "\n".join(["[[positions]]", f"# {describe(now.view(now.seat))}", *lines, ""])
