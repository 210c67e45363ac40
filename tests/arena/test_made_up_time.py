"""The clock, the slots and the players' frames, on a loop whose time the test moves."""

from types import SimpleNamespace

import pytest

from sedma import Clock, Rules
from sedma.v1.play_pb2 import Action, Hello, PlayRequest, PlayResponse
from sedma_referee.arena.clocks import BEAT_S, STALL_S, Backlog, FairClock, Stopwatch
from sedma_referee.arena.frame_queue import FrameQueue
from sedma_referee.arena.live_match import LiveMatch
from sedma_referee.arena.player import HANG_S, Player
from sedma_referee.arena.resources import Ids
from sedma_referee.arena.slots import Share, Slots
from sedma_referee.events.mode import Mode
from sedma_referee.table import Table


def test_a_stopwatch_counts_steady_beats_in_full_and_little_of_a_gap():
    watch = Stopwatch()
    watch.beat(50)
    start = watch.read(50)
    for beat in range(1, 251):
        assert watch.beat(50 + beat * BEAT_S) == 0
    assert watch.read(51) - start == pytest.approx(1)
    before_the_beat = watch.read(54)
    assert watch.beat(54) == pytest.approx(3 - STALL_S)
    assert watch.read(54) == pytest.approx(before_the_beat)
    assert watch.read(54) - start == pytest.approx(1 + STALL_S)


def test_an_alarm_waits_out_a_stall_and_an_idle_clock_sleeps(loop):
    clock, rung = FairClock(), []
    clock.set_alarm(lambda: rung.append(loop.now), 0.2)
    loop.run(0.1)
    loop.stall(3)
    loop.run(1)
    assert rung == [pytest.approx(103.2, abs=0.02)]
    assert clock.stalled_s == pytest.approx(3, abs=0.02)
    assert not loop.calls


def asker(slots, share, granted, name):
    def grant():
        granted.append(name)

    slots.request(share, grant)
    return grant


def test_a_free_slot_goes_to_the_pairing_that_holds_fewest_and_to_practice_last():
    slots, granted = Slots(2), []
    greedy, modest, practice = Share(), Share(), Share(is_practice=True)
    for share, name in [(greedy, "g1"), (greedy, "g2"), (practice, "p"), (greedy, "g3")]:
        asker(slots, share, granted, name)
    withdrawn = asker(slots, modest, granted, "never")
    asker(slots, modest, granted, "m")
    assert slots.withdraw(withdrawn)
    assert granted == ["g1", "g2"]
    for share in (greedy, greedy, modest):
        slots.release(share)
    assert granted == ["g1", "g2", "m", "g3", "p"]


def test_a_seized_slot_is_owed_before_any_is_granted():
    slots, share, granted = Slots(1), Share(), []
    asker(slots, share, granted, "first")
    asker(slots, share, granted, "second")
    slots.seize(share)
    slots.release(share)
    assert granted == ["first"]
    slots.release(share)
    assert granted == ["first", "second"]


class Seat(Player):
    """A player whose stream is a list."""

    def __init__(self, arena, name, frame_queue, tables):
        super().__init__(arena, name, Mode.LAUNCHED, frame_queue)
        self.frames, self.has_hung = [], False
        connection = SimpleNamespace(
            hello=Hello(max_tables=tables),
            send=lambda data, _timer=None: self.frames.append(PlayResponse.FromString(data)),
            welcome=lambda *_: None,
            count_unsolicited=lambda _: None,
        )
        self._welcome(connection, tables)

    def match_over(self, is_forfeit):
        pass

    def _hang(self):
        self.has_hung = True

    @property
    def batches(self):
        return [frame.turns for frame in self.frames if frame.turns]

    def answer(self, *turns):
        moves = [{"card": t.playable[0]} if t.playable else {"stop": True} for t in turns]
        actions = [Action(turn_id=t.id, **move) for t, move in zip(turns, moves, strict=True)]
        self.receive(PlayRequest(actions=actions))


def seated(loop, matches, tables=8, slots=None, clock=None, target=10):
    """Ann leads at every table. A turn may take 1.05 s, and 5 s more from the bank.

    Only with a `clock` do frames follow the pace. Otherwise they are full from the first.
    """
    arena = SimpleNamespace(clock=FairClock(), turn_ids=Ids(), epoch=1, pace_s={}, decisions=0)
    frame_queue = FrameQueue(slots or Slots(2))
    players, records = [Seat(arena, name, frame_queue, tables) for name in ("ann", "bob")], []
    for player in players if clock is None else ():
        player._frame_size = len
    for n in range(matches):
        table = Table(
            Rules(players=2, target=target),
            clock or Clock(),
            bytes(32),
            f"t{n}",
            (2 * n + 1, 2 * n + 2),
        )
        records.append(table.record)
        LiveMatch(table, players, lambda _: None).pass_turn()
    loop.run()
    return *players, records


def test_a_queue_has_one_frame_out_until_all_of_it_is_answered(loop):
    ann, bob, _ = seated(loop, 3)
    [(first, *others)] = ann.batches
    ann.answer(first)
    loop.run(0.5)
    assert not bob.batches
    ann.answer(*others)
    assert list(map(len, bob.batches)) == [3]


def test_a_frame_keeps_to_the_bots_claim_and_goes_to_whoever_has_most_waiting(loop):
    ann, bob, _ = seated(loop, 5, tables=2)
    ann.answer(*ann.batches[0])
    assert not bob.batches
    ann.answer(*ann.batches[1])
    assert list(map(len, ann.batches + bob.batches)) == [2, 2, 2]


def test_time_spent_waiting_for_a_slot_is_not_charged(loop):
    slots = Slots(1)
    slots.seize(other := Share())
    ann, bob, records = seated(loop, 1, slots=slots)
    loop.run(20)
    slots.release(other)
    loop.run(1.04)
    ann.answer(*ann.batches[0])
    bob.answer(*bob.batches[0])
    assert ann.batches[1][0].time_left_ms == 6000
    assert not records[0].faults


@pytest.mark.parametrize(("seconds", "is_lost"), [(6.03, False), (6.07, True)])
def test_a_turn_may_take_move_time_and_margin_and_bank_besides_a_stall(loop, seconds, is_lost):
    ann, _, [record] = seated(loop, 1)
    loop.run(1)
    loop.stall(30)
    loop.run(seconds - 1)
    ann.answer(*ann.batches[0])
    assert record.forfeit == is_lost


def test_an_answer_that_arrived_during_a_stall_is_read_before_the_ruling(loop):
    ann, _, [record] = seated(loop, 1)
    loop.run(6.049)
    loop.stall(3)
    loop.run()
    ann.answer(*ann.batches[0])
    loop.run(0.1)
    assert not record.faults


def test_a_late_answer_is_a_timeout_whatever_it_says(loop):
    ann, _, [record] = seated(loop, 1)
    loop.run(7)
    ann.receive(PlayRequest(actions=[Action(turn_id=ann.batches[0][0].id, stop=True)]))
    loop.run(2 * HANG_S)
    assert [(fault.kind, fault.allowed_ms) for fault in record.faults] == [("timeout", 6050)]
    assert not ann.has_hung


def test_a_timeout_at_one_table_takes_no_time_from_another(loop):
    ann, bob, (poor, rich) = seated(loop, 2)
    ann.answer(ann.batches[0][1])
    loop.run(6)
    ann.answer(ann.batches[0][0])
    bob.answer(*bob.batches[0])
    turn = max(ann.batches[1], key=lambda turn: turn.time_left_ms)
    loop.run(6)
    assert poor.forfeit
    assert not ann.has_hung
    ann.answer(turn)
    assert not rich.forfeit
    loop.run(HANG_S + 0.1)
    assert ann.has_hung


@pytest.mark.parametrize(
    ("spells", "asked", "waited"),
    [
        ([], 0, 0),
        ([(40, 42), (43, 46), (47, 50)], 0, 7),
        ([(30, 33), (47, 50)], 0, 3),
        ([(40, 43)], 0, 0),
        ([(49.9, 50)], 0, 0),
        ([(45, 48)], 48, 0),
        ([(41, 50)], 40, 5),
    ],
)
def test_an_answer_is_not_charged_for_the_frames_that_it_waited_behind(spells, asked, waited):
    backlog = Backlog()
    for began, ended in spells:
        backlog.worked(began / 1000, ended / 1000)
    assert backlog.waited(asked / 1000, 0.050) == pytest.approx(waited / 1000)
