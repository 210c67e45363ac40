"""Recorded moves as a NumPy .npz file, written one match at a time."""

import contextlib
import gzip
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from sedma.v1.records_pb2 import MatchRecord

from ..errors import InputError
from ..files import replacing
from .encoding import encode
from .moves import MOVE_INDEX, MOVES
from .observation import ENCODING_VERSION, OBSERVATION_FIELDS, OBSERVATION_SIZE
from .recorded import Example, record_examples

_ARRAYS = {
    "observations": ("i1", (OBSERVATION_SIZE,)),
    "masks": ("?", (len(MOVES),)),
    "moves": ("u1", ()),
    "points": ("i1", (2,)),
    "game_points": ("i1", (2,)),
    "won": ("?", ()),
    "forfeit": ("?", ()),
    "entrant": ("<i4", ()),
    "match": ("<i4", ()),
}
"""The type of each array, and the shape of one move's part of it."""


def write_examples(records: Iterable[MatchRecord], path: Path) -> int:
    """Write a row for each move, and return their number. An error leaves the file as it was."""
    entrants: dict[str, int] = {}
    count = 0
    with replacing(path) as draft, contextlib.ExitStack() as stack:
        # An array's header holds its length, so the rows wait on the disk until that is known.
        parts = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=draft.parent)) for name in _ARRAYS
        }
        for number, record in enumerate(records):
            examples = list(record_examples(record))
            count += len(examples)
            for name, rows in _rows(examples, number, entrants).items():
                parts[name].write(gzip.compress(np.asarray(rows, _ARRAYS[name][0]).tobytes(), 1))
        if not count:
            raise InputError("there are no moves to write; play some with sedma match first")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for name, part in parts.items():
                _add_array(archive, name, part, count)
            for name, value in (("entrants", [*entrants]), ("version", ENCODING_VERSION)):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, value)
    return count


def _rows(examples: list[Example], match: int, entrants: dict[str, int]) -> dict[str, ArrayLike]:
    observations = encode([example.turn for example in examples])
    outcomes = [example.outcome for example in examples]
    return {
        "observations": observations,
        "masks": observations[:, OBSERVATION_FIELDS["legal"]],
        "moves": [MOVE_INDEX[example.action] for example in examples],
        "points": [each.points or (0, 0) for each in outcomes],
        "game_points": [each.game_points or (0, 0) for each in outcomes],
        "won": [each.won for each in outcomes],
        "forfeit": [each.forfeit for each in outcomes],
        "entrant": [entrants.setdefault(each.entrant, len(entrants)) for each in outcomes],
        "match": [match] * len(examples),
    }


def _add_array(archive: zipfile.ZipFile, name: str, part: IO[bytes], count: int) -> None:
    kind, shape = _ARRAYS[name]
    header = {"descr": np.dtype(kind).str, "fortran_order": False, "shape": (count, *shape)}
    part.seek(0)
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member, gzip.open(part) as rows:
        np.lib.format.write_array_header_1_0(member, header)
        shutil.copyfileobj(rows, member)
