"""Each limit, broken by a bot that stops by itself soon after."""

import asyncio
import itertools
import json
from dataclasses import asdict, replace

import pytest

from sedma_referee.errors import InputError
from sedma_referee.launch.output import READS_PER_S, Throttle
from sedma_referee.launch.sandbox import Limits, Sandbox
from sedma_referee.launch.sandbox.usage import UsageReader
from tests.launch.sandbox.sandboxing import bot_folder, finish, printed, run, starter
from tests.support import wait_until

SMALL = Limits(memory_mb=60, processes=8, tmp_mb=30, output_mb=1)
MEMORY, TMP = "60 MB of memory", "30 MB in /tmp"
PROCESSES = "8 processes and threads"
GREED = {
    "memory": ("kept = b'x' * (80 << 20)", MEMORY),
    "memory of children": ("os.fork(); os.fork(); kept = b'x' * (20 << 20)", MEMORY),
    "memory with files": (
        "open('/tmp/a', 'wb').write(b'x' * (25 << 20)); kept = b'x' * (40 << 20)",
        MEMORY,
    ),
    "memory after the first thread has left": (
        "hoard = lambda: (time.sleep(0.2), b'x' * (80 << 20), time.sleep(100))\n"
        "threading.Thread(target=hoard).start(); libc.pthread_exit(0)",
        MEMORY,
    ),
    "tmp, ending in a crash": ("open('/tmp/a', 'wb').write(bytes(35 << 20)); sys.exit(1)", TMP),
    "shm": ("for n in range(35): open(f'/dev/shm/{n}', 'wb').write(bytes(1 << 20))", TMP),
    "processes": ("for _ in range(40): subprocess.Popen(['sleep', '100'])", PROCESSES),
    "threads": (
        "for _ in range(12): threading.Thread(target=time.sleep, args=(100,)).start()",
        PROCESSES,
    ),
    "open files": ("kept = [os.dup(1) for _ in range(1100)]", "1,024 open files"),
}


@pytest.mark.parametrize("greed", GREED)
def test_going_over_a_limit_ends_the_bot_and_says_which(tmp_path, greed):
    code, limit = GREED[greed]
    process = run(Sandbox(SMALL), bot_folder(tmp_path / "bot", f"{code}\ntime.sleep(100)"))
    assert process.exceeded_limit() == f"went over its limit of {limit}"


def test_printing_is_no_fault_and_the_log_says_what_it_dropped(tmp_path):
    code = "for _ in range(40): print('x' * 100_000)\nprint('the end')"

    async def main():
        async with starter(Sandbox(SMALL)) as start:
            process = await finish(start(bot_folder(tmp_path / "bot", code)))
            process.output.close()
            return process, process.output.path.read_text()

    process, log = asyncio.run(main())
    assert (process.exceeded_limit(), process.ending()) == (None, "exited with status 0")
    assert "the excess output is dropped, which is no fault" in log
    assert log.endswith("the end\n")
    assert len(log) < 2 << 20


def test_a_flood_is_read_at_a_bounded_rate_after_a_burst():
    throttle, now = Throttle(burst_mb=1), 100.0
    assert [throttle.rest_s(now) for _ in range(15)] == [0] * 15
    for _ in range(5 * READS_PER_S):
        now += throttle.rest_s(now)
    assert now == pytest.approx(105, abs=0.01)
    assert throttle.rest_s(now + 1) == 0


def test_the_kernel_stops_forks_between_two_looks(tmp_path):
    code = "import resource; print(*resource.getrlimit(resource.RLIMIT_NPROC))"
    assert printed(Sandbox(SMALL), bot_folder(tmp_path / "bot", code)) == ["18", "18"]


def test_pages_that_forks_share_count_once(tmp_path):
    code = """
        kept = b"x" * (30 << 20)
        for _ in range(3):
            if not os.fork():
                time.sleep(100)
        time.sleep(0.3)
    """
    process = run(Sandbox(SMALL), bot_folder(tmp_path / "bot", code))
    assert (process.exceeded_limit(), process.ending()) == (None, "exited with status 0")


@pytest.mark.parametrize("leaver", [2, 3], ids=["parent", "child"])
def test_a_fork_that_ends_while_it_is_measured_is_not_counted_twice(tmp_path, monkeypatch, leaver):
    """Processes 2 and 3 share 50 MB. One ends just before the share of 3 is read."""
    gate, read, looks = tmp_path / "gate", UsageReader._read, itertools.count()
    gate.mkdir()
    code = f"""
        kept = b"x" * (45 << 20)
        os.fork()
        while not os.path.exists(f"{gate}/{{os.getpid()}}"):
            time.sleep(0.01)
        os._exit(0)
    """

    def read_late(meter, path):
        if path == "3/smaps_rollup" and not next(looks):
            (gate / str(leaver)).touch()
            wait_until(lambda: b"RssAnon" not in read(meter, f"{leaver}/status"))
            (gate / "2").touch()
        return read(meter, path)

    monkeypatch.setattr(UsageReader, "_read", read_late)
    sandbox = Sandbox(replace(SMALL, mounts=[str(gate)]))
    process = run(sandbox, bot_folder(tmp_path / "bot", code))
    assert (process.exceeded_limit(), process.ending()) == (None, "exited with status 0")


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("sys.exit(3)", "exited with status 3"),
        ("os.abort()", "was killed by signal 6"),
        ("os.execlp('env', 'env', 'no-such-tool')", "is not in the sandbox"),
        # Disturbing the sandbox's own first process must not pass for a failure of the machine.
        ("os.kill(1, signal.SIGINT); os.kill(0, signal.SIGKILL)", "was killed by signal 9"),
    ],
)
def test_a_crash_is_told_as_it_is_outside(sandbox, tmp_path, code, ending):
    process = run(sandbox, bot_folder(tmp_path / "bot", code))
    assert process.exceeded_limit() is None
    assert ending in process.ending()


def test_limits_survive_json():
    limits = Limits(memory_mb=99, mounts=("/opt/go",))
    assert Limits(**json.loads(json.dumps(asdict(limits)))) == limits


@pytest.mark.parametrize("wrong", [{"tmp_mb": 0}, {"processes": "9"}, {"mounts": "/opt"}])
def test_a_wrong_limit_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Limits(**wrong)
