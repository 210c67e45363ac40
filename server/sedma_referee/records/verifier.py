"""Plays a record again from its decks, and reports where it says something else."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sedma import Rules
from sedma.bots import MAX_NOTE_CHARACTERS
from sedma.v1.records_pb2 import DealRecord, MatchRecord

from ..errors import InputError
from ..rules import DECK, Deal, IllegalMoveError, UnreadableMoveError, commitment, shuffle
from ..table import RECORD_FORMAT
from ..text import count, printable
from .conversions import deck_of, move_of, moves_of, rules_of
from .reader import from_json_line, numbered_lines

_LONGEST_PROBLEM = 400
_SECRET = re.compile("[0-9a-fA-F]{64}")


@dataclass(frozen=True, slots=True)
class Mismatch:
    """One thing that is wrong with a record. Deals and moves count from 0."""

    problem: str
    deal: int | None = None
    move: int | None = None

    def __str__(self) -> str:
        problem = printable(self.problem[:_LONGEST_PROBLEM])
        if self.deal is None:
            return problem
        move = "" if self.move is None else f", move {self.move}"
        return f"deal {self.deal}{move}: {problem}"


@dataclass(frozen=True, slots=True)
class VerifiedLine:
    """The verdict on one line of a file. An unreadable line has no id and one mismatch."""

    line: int
    id: str
    deals: int
    mismatches: list[Mismatch]
    decks_checked: bool
    """The decks can be checked only if the record has its secret."""


def verify_file(path: str | os.PathLike[str]) -> Iterator[VerifiedLine]:
    """Yield a verdict for each line that is not blank. Only a file that cannot be read raises."""
    for number, line in numbered_lines(path):
        try:
            record = from_json_line(line)
        except InputError as error:
            yield VerifiedLine(number, "", 0, [Mismatch(str(error))], decks_checked=False)
        else:
            has_secret = bool(record.shuffle.secret)
            yield VerifiedLine(
                number, record.id, len(record.deals), verify_record(record), has_secret
            )


def verify_record(record: MatchRecord) -> list[Mismatch]:
    """List everything that is wrong with the record."""
    if record.format != RECORD_FORMAT:
        return [Mismatch(f"format is {record.format}, and this referee reads {RECORD_FORMAT}")]
    try:
        rules = rules_of(record)
    except ValueError as error:
        return [Mismatch(f"in the rules, {error}")]
    check = _Check(record, rules)
    check.match()
    return check.mismatches


def require_verified(record: MatchRecord) -> None:
    if mismatches := verify_record(record):
        raise InputError(f"match {printable(record.id[:100])} does not verify: {mismatches[0]}")


class _Check:
    """It follows the moves and never the claimed results, so one wrong claim is one mismatch."""

    def __init__(self, record: MatchRecord, rules: Rules) -> None:
        self.mismatches: list[Mismatch] = []
        self._record = record
        self._rules = rules
        self._secret = self._revealed_secret()

    def match(self) -> None:
        record, rules = self._record, self._rules
        if len(record.seats) != rules.players:
            self._note(f"seats has {count(len(record.seats), 'name')} for {rules.players} players")
        score = [0, 0]
        deal = None
        all_played = True
        for number, entry in enumerate(record.deals):
            if max(score) >= rules.target:
                self._note(f"the match was already over, at {score[0]} to {score[1]}", number)
                self._result(score)
                return
            deal = self._deal(number, entry)
            if deal is None:
                all_played = False
            else:
                won = deal.game_points
                score = [score[0] + won[0], score[1] + won[1]]
        if not all_played:
            return
        if record.HasField("notes"):
            self._bots_notes()
        if record.forfeit:
            self._forfeit(deal, score)
        else:
            self._result(score)

    def _note(self, problem: str, deal: int | None = None, move: int | None = None) -> None:
        self.mismatches.append(Mismatch(problem, deal, move))

    def _compare(self, name: str, claimed: object, true: object, place: Sequence[int] = ()) -> None:
        if claimed != true:
            self._note(f"{name} should be {true}, not {claimed}", *place)

    def _revealed_secret(self) -> bytes | None:
        shuffled = self._record.shuffle
        if not shuffled.secret:
            return None
        if not _SECRET.fullmatch(shuffled.secret):
            self._note("the secret is not 64 hexadecimal digits")
            return None
        secret = bytes.fromhex(shuffled.secret)
        if commitment(secret) != shuffled.commitment.lower():
            self._note("the commitment is not the SHA-256 of the secret")
        return secret

    def _deal(self, number: int, entry: DealRecord) -> Deal | None:
        """Play the deal's moves. Return None if they cannot be followed to a result."""
        deal = self._dealt(number, entry)
        if deal is None:
            return None
        play = deal.play
        try:
            for word in entry.moves.split():
                play(move_of(word))
        except (IllegalMoveError, UnreadableMoveError) as error:
            self._note(str(error), number, len(deal.moves))
            return None
        made = len(deal.moves)
        if not deal.is_over and not (
            self._record.forfeit and number == len(self._record.deals) - 1
        ):
            self._note(f"the moves end here, but seat {deal.seat} is still to move", number, made)
            return None
        self._trick_winners(number, entry, deal)
        last = (number, made - 1 if deal.is_over else made)
        self._compare("points", entry.points[:], deal.points if deal.is_over else [0, 0], last)
        self._compare("game_points", entry.game_points[:], list(deal.game_points), last)
        if (times := len(entry.think_us)) and times != made:
            self._note(f"think_us has {count(times, 'time')} for {count(made, 'move')}", number)
        return deal

    def _dealt(self, number: int, entry: DealRecord) -> Deal | None:
        leader = number % self._rules.players
        self._compare("leader", entry.leader, leader, (number,))
        try:
            deck = deck_of(entry)
            deal = Deal(self._rules, deck, leader)
        except ValueError:
            self._note(_deck_problem(entry.deck), number)
            return None
        if self._secret and tuple(deck) != shuffle(
            self._secret, self._record.shuffle.label, number
        ):
            self._note("the deck is not the one that the secret and the label give", number)
        return deal

    def _trick_winners(self, number: int, entry: DealRecord, deal: Deal) -> None:
        claimed, true = entry.trick_winners[:], [trick.holder for trick in deal.earlier_tricks]
        if len(claimed) != len(true):
            self._compare("trick_winners", claimed, true, (number,))
        elif claimed != true:
            for trick, move in enumerate(self._last_moves_of_tricks(number, entry, deal)):
                if claimed[trick] != true[trick]:
                    problem = f"seat {true[trick]} won trick {trick}, not seat {claimed[trick]}"
                    self._note(problem, number, move)

    def _last_moves_of_tricks(self, number: int, entry: DealRecord, deal: Deal) -> Iterator[int]:
        again = Deal(self._rules, deck_of(entry), number % self._rules.players)
        for place, move in enumerate(deal.moves):
            again.play(move)
            if not again.trick_cards:
                yield place

    def _bots_notes(self) -> None:
        """A note's seat decides who may read it, so it must be the seat that moved."""
        record, seats, noted = self._record, {}, set()
        for number in {note.deal for note in record.notes.entries}:
            if number < len(record.deals):
                entry = record.deals[number]
                deal = Deal(self._rules, deck_of(entry), number % self._rules.players)
                for move in moves_of(entry):
                    seats[number, len(deal.moves)] = deal.seat
                    deal.play(move)
                if not deal.is_over:
                    seats[number, len(deal.moves)] = deal.seat
        for note in record.notes.entries:
            place = note.deal, note.move
            if place not in seats:
                self._note("there is a note, but no such move", *place)
            elif place in noted:
                self._note("the move has more than one note", *place)
            elif len(note.text) > MAX_NOTE_CHARACTERS:
                self._note(f"the note is longer than {MAX_NOTE_CHARACTERS} characters", *place)
            else:
                self._compare("the note's seat", note.seat, seats[place], place)
            noted.add(place)

    def _result(self, score: list[int]) -> None:
        record, target = self._record, self._rules.target
        self._compare("score", record.score[:], score)
        if max(score) < target:
            self._note(
                f"the match stops at {score[0]} to {score[1]}, short of the target of {target},"
                " and is not a forfeit"
            )
        else:
            self._compare("winner", record.winner, int(score[1] > score[0]))
        if record.faults and not record.forfeit:
            self._note("there is a fault, but forfeit is false")

    def _forfeit(self, deal: Deal | None, score: list[int]) -> None:
        record = self._record
        self._compare("score", record.score[:], score)
        if len(record.faults) != 1:
            self._note(f"a forfeit has one fault, not {len(record.faults)}")
            return
        fault = record.faults[0]
        offender, place = fault.seat, [0, 0]
        if deal is None:
            if offender >= self._rules.players:
                self._note(f"the fault is of seat {offender}, and there is no such seat")
        elif deal.is_over:
            self._note(
                "a forfeit's last deal is unfinished, and this is not", len(record.deals) - 1
            )
            return
        else:
            offender, place = deal.seat, [len(record.deals) - 1, len(deal.moves)]
            self._compare("the seat at fault", fault.seat, offender, place)
        self._compare("the fault's deal and move", [fault.deal, fault.move], place)
        self._compare("winner", record.winner, 1 - offender % 2)


def _deck_problem(deck: str) -> str:
    written, whole = Counter(deck.upper().split()), Counter(map(str, DECK))
    surplus, missing = " ".join(written - whole), " ".join(whole - written)
    lacks = [f"lacks {missing}"] if missing else []
    has = [f"has {surplus} too many"] if surplus else []
    return f"the deck must hold each of the 32 cards once, but it {' and '.join(lacks + has)}"
