"""A real gRPC server whose every frame the test chooses, and the bot processes that dial it."""

import contextlib
import os
import queue
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from sedma import Card
from sedma.v1 import play_pb2, play_pb2_grpc

PATIENCE_S = 60
TOKEN = "right"
each_ending = pytest.mark.parametrize(
    "ending", [grpc.StatusCode.OK, grpc.StatusCode.FAILED_PRECONDITION], ids=["goodbye", "refusal"]
)


def turn(id, playable="KH 7S", *, trick="", holder=0, **fields):
    def cards(text):
        return [Card.parse(word) for word in text.split()]

    defaults = {"table": id, "time_left_ms": 50_000, "points": [0, 0], "score": [0, 0]}
    return play_pb2.Turn(
        id=id,
        hand=cards(playable),
        playable=cards(playable),
        trick=play_pb2.Trick(cards=cards(trick), holder=holder),
        rules=play_pb2.Rules(players=4, target=10, turning="always", sevens="equal"),
        **defaults | fields,
    )


def choices(frame):
    """A reply as {turn id: "KH", "stop", "resign", or None for no choice}."""
    return {
        action.turn_id: str(Card(action.card)) if action.card else action.WhichOneof("choice")
        for action in frame.actions
    }


class Stream:
    def __init__(self, hello, requests):
        self.hello = hello
        self.outbox = queue.Queue()
        self.has_ended = threading.Event()
        self._requests = requests

    def send(self, *turns, **fields):
        self.outbox.put(play_pb2.PlayResponse(turns=turns, **fields))

    def read(self):
        return next(self._requests)

    def ask(self, *turns, **fields):
        self.send(*turns, **fields)
        return choices(self.read())

    def ping(self, number, **fields):
        """Also checks that the bot has sent nothing else since it was last read."""
        self.send(ping=number, **fields)
        assert self.read() == play_pb2.PlayRequest(pong=number)

    def end(self, code=grpc.StatusCode.OK):
        self.outbox.put(code)


class Referee(play_pb2_grpc.RefereeServiceServicer):
    def __init__(self, folder):
        self.folder = folder
        self.epoch = 1
        self.silence_limit_ms = None
        """What each welcome carries."""
        self.hellos = []
        self.refusals = 0
        self._streams = queue.Queue()
        self._processes = []
        self._server = grpc.server(ThreadPoolExecutor(4))
        play_pb2_grpc.add_RefereeServiceServicer_to_server(self, self._server)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def Play(self, requests, context):
        if dict(context.invocation_metadata())["authorization"] != f"Bearer {TOKEN}":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "nobody has this token")
        stream = Stream(next(requests).hello, requests)
        self.hellos.append(time.monotonic())
        if self.refusals:
            self.refusals -= 1
            context.abort(grpc.StatusCode.UNAVAILABLE, "not yet")
        context.add_callback(stream.end)
        context.add_callback(stream.has_ended.set)
        welcome = play_pb2.Welcome(epoch=self.epoch, entrant="ann")
        stream.send(welcome=welcome, silence_limit_ms=self.silence_limit_ms)
        self._streams.put(stream)
        while isinstance(item := stream.outbox.get(), play_pb2.PlayResponse):
            yield item
        context.set_code(item)
        context.set_details("that is all")

    def accept(self):
        return self._streams.get(timeout=PATIENCE_S)

    def start(self, *command, cwd=None, stderr=None, **env):
        """Start a bot in `cwd`, or else the test's folder. Its output goes to `log`."""
        with (self.folder / "log").open("w") as log:
            process = subprocess.Popen(
                command,
                cwd=cwd or self.folder,
                env=os.environ | {"SEDMA_ADDRESS": self.address, "SEDMA_TOKEN": TOKEN} | env,
                stdout=log,
                stderr=stderr or log,
            )
        self._processes.append(process)
        return process

    def start_python(self, code, **env):
        return self.start(sys.executable, "-c", "import sedma\n" + code, **env)

    @property
    def log(self):
        return (self.folder / "log").read_text(encoding="utf-8")

    def wait_for_log(self, text):
        deadline = time.monotonic() + PATIENCE_S
        while text not in self.log:
            assert time.monotonic() < deadline, self.log
            time.sleep(0.01)

    def assert_ended_by(self, code, bot):
        """The bot takes this status for what it is, and does not dial again."""
        is_refused = code is not grpc.StatusCode.OK
        assert bot.wait(PATIENCE_S) == is_refused, self.log
        news = [line for line in self.log.splitlines() if line.startswith("sedma: ")]
        refusal = f"sedma: the referee at {self.address} refused this bot: that is all"
        assert news == [f"sedma: connected to {self.address} as ann"] + [refusal] * is_refused

    def close(self):
        self._server.stop(None)
        for process in self._processes:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
            process.wait()


@pytest.fixture(name="referee")
def referee_fixture(tmp_path):
    referee = Referee(tmp_path)
    yield referee
    referee.close()
