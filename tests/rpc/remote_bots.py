"""Cheap remote bots, each a thread, and the events that they play in."""

import contextlib
import itertools
import queue
import threading
import time
import uuid

import grpc
import pytest

from sedma.channel import Endpoint
from sedma.client import ApiError
from sedma.v1 import play_pb2
from sedma_referee.records import verify_record
from tests.support import wait_until

Code = grpc.StatusCode
_numbers = itertools.count(1)


def unique(stem):
    """Tests share a server, so no two may use one name."""
    return f"{stem}-{next(_numbers)}"


def channel(server, address=None):
    return Endpoint.parse(address or server.address, str(server.ca_file)).channel()


def bearer(token):
    return (("authorization", f"Bearer {token}"),) if token else ()


def open_stream(through, token, requests):
    """A Play stream that sends these byte strings."""
    parse = play_pb2.PlayResponse.FromString
    play = through.stream_stream("/sedma.v1.RefereeService/Play", response_deserializer=parse)
    return play(requests, metadata=bearer(token))


def hello_frame(**fields):
    return play_pb2.PlayRequest(hello=play_pb2.Hello(**fields)).SerializeToString()


class Bot:
    """One stream. It plays its first playable card, unless it is held, and never reconnects."""

    note = ""

    def __init__(self, server, token, *, held=False, think_s=0, address=None, first=None, **hello):
        self.instance = hello.setdefault("instance", uuid.uuid4().hex)
        self.welcome, self.turns, self.notices = None, [], []
        self._held, self._think_s, self._kept = held, think_s, []
        self._lock, self._outbox = threading.Lock(), queue.SimpleQueue()
        self._channel = channel(server, address)
        self._call = open_stream(self._channel, token, iter(self._outbox.get, None))
        for frame in [hello_frame(**hello)] if first is None else first:
            self.send(frame)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def is_open(self):
        return self._reader.is_alive()

    def welcomed(self):
        wait_until(lambda: self.welcome or not self.is_open)
        assert self.welcome, self.ending()
        return self

    def ending(self):
        """Waits for the stream's end, and returns its status and message."""
        wait_until(lambda: not self.is_open)
        return self._call.code(), self._call.details()

    def send(self, frame):
        self._outbox.put(frame)

    def release(self):
        with self._lock:
            self._held = False
            if self._kept:
                self._answer(self._kept)

    def close(self):
        self._call.cancel()
        self._outbox.put(None)
        self._channel.close()

    def _read(self):
        with contextlib.suppress(grpc.RpcError):
            for frame in self._call:
                if frame.ping:
                    self.send(play_pb2.PlayRequest(pong=frame.ping).SerializeToString())
                if frame.HasField("welcome"):
                    self.welcome = frame.welcome
                self.notices += frame.notices
                with self._lock:
                    self.turns += frame.turns
                    if self._held:
                        self._kept += frame.turns
                    elif frame.turns:
                        time.sleep(self._think_s)
                        self._answer(frame.turns)

    def _answer(self, turns):
        reply = first_cards(turns)
        for action in reply.actions:
            action.note = self.note
        self.send(reply.SerializeToString())


def first_cards(turns):
    reply = play_pb2.PlayRequest()
    for turn in turns:
        choice = {"card": turn.playable[0]} if turn.playable else {"stop": True}
        reply.actions.add(turn_id=turn.id, **choice)
    return reply


def event(*field, top="", players=2, matches=2, clock='move_time = "60s"', name=None):
    """The text of a quick event among these entrants, and built-ins given by name."""
    lines = [f'name = "{name or unique("cup")}"', f"matches = {matches}", top]
    lines += ["[rules]", f"players = {players}", "target = 1", "[clock]", clock]
    for each in field:
        key = "run" if isinstance(each, str) else "entrant"
        lines += ["[[bots]]", f'{key} = "{getattr(each, "name", each)}"']
    return "\n".join(lines)


def begin(server, *field, **settings):
    return server.admin.create_tournament(event(*field, **settings), start=True).id


def finished(server, id_):
    """Waits for the end, checks that each match is stored once and true, and returns them."""
    wait_until(lambda: server.admin.tournament(id_).state == "finished")
    records = list(server.admin.records(id_))
    counted = [record for record in records if not record.voided]
    assert len(counted) == server.admin.tournament(id_).matches
    assert len({record.id for record in records}) == len(records)
    for record in records:
        assert record.shuffle.secret
        assert verify_record(record) == []
    return records


def faults(records):
    return [(r.seats[fault.seat], fault.kind) for r in records for fault in r.faults]


def presence(server, entrant):
    return next(each for each in server.admin.entrants() if each.name == entrant.name)


@contextlib.contextmanager
def refused(code, reason, match=None):
    with pytest.raises(ApiError, match=match) as caught:
        yield
    assert (caught.value.code, caught.value.reason) == (code, reason)
