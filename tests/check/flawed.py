"""A bot on the Python kit that counts cards from its turns and notices, with at most one flaw."""

import os
import sys
import time

import sedma
from sedma import stream
from sedma.bots import StatefulBot

FLAW = sys.argv[1]
IS_STUMPED = {
    "following": lambda turn: turn.trick.cards and not turn.may_stop and len(turn.hand) > 1,
    "turning": lambda turn: turn.may_stop and turn.playable,
    "only-stop": lambda turn: not turn.playable,
    "last-card": lambda turn: len(turn.hand) == 1 and not turn.stock_size and not turn.may_stop,
    "seat-3": lambda turn: turn.seat == 3,
    "two-players": lambda turn: turn.rules.players == 2,
    "when-beaten": lambda turn: turn.rules.turning == "when_beaten",
    "supreme": lambda turn: turn.rules.sevens == "supreme",
}.get(FLAW, lambda _: False)


class Counter:
    """Resigns as soon as a turn does not follow from all that this table was told before."""

    latest_table = None

    def __init__(self):
        self.deal, self.hand, self.seen, self.mine = 0, set(), [], []

    def choose(self, turn):
        assert not IS_STUMPED(turn), "stumped"
        if FLAW == "one-memory" and (self.mine or self.deal):
            assert Counter.latest_table == turn.table, "mixed up"
        Counter.latest_table = turn.table
        if FLAW == "thinks" and not self.mine:
            time.sleep(0.05)
        assert turn.deal == self.deal and self.hand <= set(turn.hand)
        self.count((*turn.earlier_tricks, turn.trick), turn.seat, turn.rules.players)
        assert len(self.seen) + turn.stock_size < 32
        if not turn.playable:
            return sedma.STOP
        self.mine.append(turn.playable[0])
        self.hand = set(turn.hand) - {turn.playable[0]}
        return turn.playable[0]

    def count(self, tricks, seat, players):
        played = [(n % players, c) for t in tricks for n, c in enumerate(t.cards, t.leader)]
        assert played[: len(self.seen)] == self.seen
        assert [card for who, card in played if who == seat] == self.mine
        self.seen, self.place = played, (seat, players)

    def notice(self, notice):
        if isinstance(notice, sedma.DealEnded):
            self.count(notice.tricks, *self.place)
            assert len({card for _, card in self.seen}) == 32
            self.deal, self.hand, self.seen, self.mine = self.deal + 1, set(), [], []


class Hearing(StatefulBot):
    def hear(self, message):
        if (FLAW, message.WhichOneof("event")) in (("unknown", None), ("late", "action_ignored")):
            raise KeyError("no such notice")
        super().hear(message)


if FLAW == "new-instance":
    stream.FINAL_STATUSES = list(stream.grpc.StatusCode)
    try:
        stream.play(Hearing(Counter), 1, "flawed", "1")
    except SystemExit:
        stream.play(Hearing(Counter), 1, "flawed", "1")
else:
    stream.play(Hearing(Counter), int(sys.argv[2]) if sys.argv[2:] else 1, "flawed", "1")
if FLAW == "lingers":
    time.sleep(600)
os._exit(4 if FLAW == "bad-exit" else 0)
