"""What a remote bot is charged for, and how its link is watched, with made-up time."""

import pytest

from sedma import Clock, Rules
from sedma.v1.play_pb2 import Hello, PlayRequest, PlayResponse
from sedma_referee.arena import remote_player
from sedma_referee.arena.live_match import LiveMatch
from sedma_referee.arena.lobby import Lobby
from sedma_referee.arena.resources import ArenaResources
from sedma_referee.table import Table
from tests.rpc.remote_bots import first_cards

SHORT = Clock(move_time_ms=100, margin_ms=10, bank_ms=0)


class Link:
    """A connection that keeps its frames. A write ends at once, unless `is_slow` is set."""

    def __init__(self, loop, lobby, name="ann", **hello):
        self.hello = Hello(instance=name, **hello)
        self.frames, self.is_slow, self.is_closed, self._loop = [], False, False, loop
        self._visitor = lobby.admit(name)
        self.player = self._visitor.greet(self)

    def send(self, data, timer=None):
        self.sent_at = self._loop.now
        self.frames.append(PlayResponse.FromString(data))
        if timer is not None:
            self.finish_write = timer.frame_left
            if not self.is_slow:
                self._loop.call_soon(timer.frame_left)

    def welcome(self, _epoch, _entrant, _tables, also):
        self.send(also)

    def close(self, _reason=None):
        self.is_closed = True
        self._visitor.lose(self, None)

    def count_unsolicited(self, _amount):
        pass

    @property
    def turns(self):
        return [turn for frame in self.frames for turn in frame.turns]

    def answer(self):
        self.player.receive(first_cards(self.turns[-1:]))


@pytest.fixture
def lobby(loop):
    return Lobby(ArenaResources(1, None, is_public=True))


def deal(loop, ann, bob, clock=SHORT):
    """Ann is asked to lead. Returns the match's record."""
    table = Table(Rules(players=2), clock, bytes(32), "t", (1, 2))
    ann.player.tables = bob.player.tables = 1
    LiveMatch(table, [ann.player, bob.player], lambda _: None).pass_turn()
    loop.run()
    return table.record


@pytest.fixture
def links(loop, lobby):
    return Link(loop, lobby), Link(loop, lobby, "bob")


def kinds(record):
    return [fault.kind for fault in record.faults]


@pytest.mark.parametrize(("stall_s", "expected"), [(0.04, []), (0.1, ["timeout"])])
def test_a_stall_while_the_bot_thinks_is_not_refunded(loop, links, stall_s, expected):
    record = deal(loop, *links)
    loop.run(0.005)
    loop.stall(stall_s)
    loop.run(0.06)
    links[0].answer()
    assert kinds(record) == expected


@pytest.mark.parametrize("stall_s", [0.2, 30])
@pytest.mark.parametrize("catching_up_s", [0, 0.03])
def test_the_stall_in_which_the_answer_came_is_refunded(loop, links, stall_s, catching_up_s):
    record = deal(loop, *links)
    loop.run(0.05)
    loop.stall(stall_s)
    loop.run(catching_up_s)
    links[0].answer()
    loop.run()
    assert links[1].turns
    assert kinds(record) == []


def test_a_stall_before_the_frame_left_is_refunded(loop, links):
    links[0].is_slow = True
    record = deal(loop, *links)
    loop.stall(0.1)
    links[0].finish_write()
    loop.run(0.09)
    links[0].answer()
    assert kinds(record) == []


@pytest.mark.parametrize("is_noticed_late", [False, True])
def test_clocks_wait_for_a_bot_whose_link_a_stall_broke(loop, lobby, links, is_noticed_late):
    record = deal(loop, *links)
    loop.stall(30)
    loop.run(0.5 * is_noticed_late)
    links[0].close()
    loop.run(5)
    assert lobby.is_online("ann", "cup")
    again = Link(loop, lobby)
    assert again.turns[0].time_left_ms == 100
    loop.run(0.1)
    again.answer()
    loop.run()
    assert links[1].turns
    assert kinds(record) == []


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_stall_does_not_excuse_a_bot_for_ever(loop, lobby, links, is_gone):
    record = deal(loop, *links)
    if is_gone:
        links[0].close()
    for _ in range(8):
        loop.stall(2)
        loop.run(3)
    assert kinds(record) == ["timeout"]


def test_dropping_its_link_gains_a_bot_no_time(loop, lobby, links):
    record = deal(loop, *links)
    loop.run(0.005)
    loop.stall(0.04)
    loop.run(0.03)
    links[0].close()
    loop.run(0.015)
    again = Link(loop, lobby)
    assert again.turns[0].time_left_ms == pytest.approx(10, abs=2)
    loop.run(0.04)
    again.answer()
    assert kinds(record) == ["timeout"]


def test_only_a_bot_that_asked_for_heartbeats_gets_them(loop, lobby):
    ann, bob = Link(loop, lobby, heartbeats=True), Link(loop, lobby, "bob")
    deal(loop, ann, bob, Clock(move_time_ms=60_000))
    assert ann.frames[0].silence_limit_ms == remote_player.SILENCE_LIMIT_MS
    for _ in range(300):
        loop.run(0.1)
        assert loop.now - ann.sent_at < remote_player.SILENCE_LIMIT_MS / 2000
    assert not any(frame.HasField("silence_limit_ms") for frame in bob.frames)


@pytest.mark.parametrize("is_silent", [False, True])
def test_an_idle_bot_rests_and_is_seated_only_once_its_link_has_answered(loop, lobby, is_silent):
    ann = Link(loop, lobby, heartbeats=True)
    assert lobby.free_player("ann", "cup") is ann.player
    loop.run(remote_player.IDLE_S + 1)
    resting = len(ann.frames)
    assert ann.frames[-1] == PlayResponse(silence_limit_ms=0)
    loop.run(3)
    assert len(ann.frames) == resting

    assert lobby.free_player("ann", "cup") is None
    assert ann.frames[-1].silence_limit_ms == remote_player.SILENCE_LIMIT_MS
    if not is_silent:
        ann.player.receive(PlayRequest(pong=ann.frames[-1].ping))
    loop.run(remote_player.PONG_LIMIT_S + 0.1)
    assert ann.is_closed == is_silent
    assert lobby.free_player("ann", "cup") is (None if is_silent else ann.player)


@pytest.mark.parametrize(("clock", "thinking"), [(SHORT, 1), (Clock(), 0)])
def test_bulk_play_is_asked_to_yield_only_to_a_short_clock(loop, lobby, links, clock, thinking):
    deal(loop, *links, clock)
    assert len(lobby.arena.on_short_clocks) == thinking
    loop.run(10)
    assert not lobby.arena.on_short_clocks
