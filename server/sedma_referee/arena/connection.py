"""What a player needs of its connection to a bot, be that a Play stream or a pair of pipes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Protocol

import grpc

from sedma.v1.play_pb2 import Hello, PlayRequest

from .timeouts import FrameTimer

MAX_TABLES = 1024
MAX_HELLO_CHARACTERS = 64


class Refusal(Exception):
    """Ends a stream with a status."""

    def __init__(self, code: grpc.StatusCode, details: str) -> None:
        super().__init__(details)
        self.code, self.details = code, details


class Violation(Refusal):
    """The bot broke the protocol. The details are a clause with the bot as its subject."""

    def __init__(self, details: str, code: grpc.StatusCode = grpc.StatusCode.INVALID_ARGUMENT):
        super().__init__(code, details)


class Receiver(Protocol):
    def receive(self, request: PlayRequest) -> None: ...


class TokenHolder(Protocol):
    """Whoever a token stands for."""

    hello_limit_s: float | None

    def greet(self, connection: Connection) -> Receiver:
        """Take a connection that has said hello, or raise a `Refusal`."""

    def lose(self, connection: Connection, violation: Violation | None) -> None:
        """The stream has ended, with or without a hello. Called once."""


class Connection(ABC):
    hello: Hello
    sent_at: float
    """When it was last handed a frame, in monotonic time."""

    @abstractmethod
    def send(self, frame: bytes, timer: FrameTimer | None = None) -> None:
        """Send a serialised PlayResponse. One with turns comes with the `timer` for them."""

    @abstractmethod
    def close(self, reason: Refusal | None = None) -> None:
        """End the connection once what was sent has been written. No reason means goodbye."""

    @abstractmethod
    def welcome(self, epoch: int, entrant: str, max_tables: int, also: bytes = b"") -> None:
        """Answer the hello. `also` is a serialised PlayResponse with more for the same frame."""

    @abstractmethod
    def count_unsolicited(self, amount: int) -> None:
        """Count frames or actions that answer no turn. Too many raise a `Violation`."""
