"""Comparing what comes out today with what the release gave."""

import json

from tests.compatibility.surface import RELEASED, key_paths
from tests.support import json_lines

_ABSENT = object()


def released(name):
    return (RELEASED / name).read_text(encoding="utf-8")


def differences(old, new, path=""):
    """Where `new` does not say what `old` said. Keys may have been added."""
    if isinstance(old, dict) and isinstance(new, dict):
        inner = [(old[key], new.get(key, _ABSENT), f"{path}.{key}") for key in old]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        inner = [(*pair, f"{path}[{n}]") for n, pair in enumerate(zip(old, new, strict=True))]
    else:
        # The last digits of a fit depend on the processor.
        is_near = isinstance(old, float) and isinstance(new, float) and abs(old - new) < 1e-3
        return [] if old == new or is_near else [f"{path} was {old!r}, and is {new!r}"]
    return [found for each in inner for found in differences(*each)]


def play_of(text):
    """The records of a file, without what depends on the time, the machine or the version."""
    records = json_lines(text)
    for record in records:
        del record["started_at"], record["ended_at"], record["referee_version"], record["bots"]
        for deal in record["deals"]:
            del deal["think_us"]
    return records


def lost_keys(name, output):
    """The keys that the release had in the JSON of this command or route, and `output` has not."""
    lines = (line.split(": ") for line in released("json-keys.txt").splitlines())
    promised = {key for source, key in lines if source == name}
    assert promised, f"json-keys.txt has nothing for {name}"
    return promised - key_paths(json.loads(output))
