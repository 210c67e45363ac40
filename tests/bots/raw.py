"""A bot on gRPC and the generated messages alone, so that it can do what no kit would.

Each script beside this one misbehaves in one way. Its options are words such as `tables=8`.
With `diary=FOLDER`, each process writes there what it is sent and when it answers.
"""

import glob
import json
import os
import queue
import secrets
import sys
import time

import grpc

from sedma.v1.play_pb2 import Action, Hello, PlayRequest, PlayResponse


def option(name, default):
    given = dict(word.split("=", 1) for word in sys.argv[1:])
    return type(default)(given.get(name, default))


def note(**entry):
    if folder := option("diary", ""):
        with open(f"{folder}/{os.getpid()}.diary", "a") as file:
            print(json.dumps({"at": time.time(), **entry}), file=file)


def may_misbehave():
    """With `once=FILE`, only the first process that asks may."""
    try:
        if marker := option("once", ""):
            open(marker, "x").close()
    except FileExistsError:
        return False
    return True


def wait_for_files(folder, pattern, count):
    while len(glob.glob(f"{folder}/{pattern}")) < count:
        time.sleep(0.01)


def legal(turn):
    """A pure function of the turn, as repeatable runs need."""
    if turn.playable:
        return Action(turn_id=turn.id, card=turn.playable[turn.seed % len(turn.playable)])
    return Action(turn_id=turn.id, stop=True)


class Stream:
    def __init__(self, hello=True):
        self._outbox = queue.SimpleQueue()
        settings = [("grpc.enable_http_proxy", 0), ("grpc.max_send_message_length", -1)]
        self._channel = grpc.insecure_channel(os.environ["SEDMA_ADDRESS"], settings)
        play = self._channel.stream_stream(
            "/sedma.v1.RefereeService/Play", response_deserializer=PlayResponse.FromString
        )
        token = [("authorization", "Bearer " + os.environ["SEDMA_TOKEN"])]
        self.call = play(iter(self._outbox.get, None), metadata=token)
        if hello:
            self.say_hello()

    def say_hello(self):
        hello = Hello(name="raw", max_tables=option("tables", 1), instance=secrets.token_hex(8))
        self.send(PlayRequest(hello=hello).SerializeToString())

    def send(self, data):
        """None closes the bot's half of the stream."""
        self._outbox.put(data)

    def answer(self, actions):
        note(answers=True)
        self.send(PlayRequest(actions=actions).SerializeToString())

    def frames(self):
        try:
            for frame in self.call:
                note(frame=frame.SerializeToString().hex())
                yield frame
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")

    def turns(self):
        """The turns of each frame that has any."""
        return (frame.turns for frame in self.frames() if frame.turns)


def play(choose=legal):
    stream = Stream()
    for turns in stream.turns():
        stream.answer([choose(turn) for turn in turns])
