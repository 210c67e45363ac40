"""The peer: an ACPC poker dealer that was built elsewhere, with its example players."""

import contextlib
import re
import subprocess
import time

from tests.benchmarks.measuring import scratch

HANDS = 40_000
MATCHES_AT_ONCE = 2


def decisions_a_second(path):
    """`path` is the `dealer` program or its folder. Limit hold'em for two, logged, and quiet."""
    home = (path.parent if path.is_file() else path).absolute()
    game = home / "holdem.limit.2p.reverse_blinds.game"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with scratch() as folder:
        began = time.perf_counter()
        with contextlib.ExitStack() as running:
            for number in range(MATCHES_AT_ONCE):
                command = [home / "dealer", f"m{number}", game, str(HANDS), str(number), "a", "b"]
                dealer = subprocess.Popen(
                    [*command, "-q"], cwd=folder, text=True, **quiet | {"stdout": subprocess.PIPE}
                )
                running.enter_context(dealer)
                for port in dealer.stdout.readline().split():
                    player = [home / "example_player", game, "127.0.0.1", port]
                    running.enter_context(subprocess.Popen(player, **quiet))
                running.callback(dealer.wait)
        seconds = time.perf_counter() - began
        logs = "".join(log.read_text() for log in folder.glob("*.log"))
    hands = re.findall(r"(?m)^STATE:\d+:([^:]*):", logs)
    assert len(hands) == HANDS * MATCHES_AT_ONCE
    return sum(len(betting.replace("/", "")) for betting in hands) / seconds
