"""Telling a part that kills its workers from one that was on a machine that went down."""

from dataclasses import dataclass

MOST_LOSSES = 3


@dataclass(frozen=True)
class Loss:
    """A worker was lost after it had begun a part."""

    worker_id: str
    address: str
    neighbours: frozenset[str]
    """The addresses of the other workers that its machine had then."""


class LossCount:
    """The losses of one part. Workers that were on one machine together count once.

    A machine that shuts down ends its workers one by one, and Dask moves the part from each to
    the next.
    """

    def __init__(self) -> None:
        self.count = 0
        self._counted: set[str] = set()

    def add(self, loss: Loss) -> None:
        if loss.address not in self._counted:
            self.count += 1
            self._counted |= loss.neighbours
        self._counted.discard(loss.address)  # A new worker may get the same address.
