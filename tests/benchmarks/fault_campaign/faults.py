"""The faults: which are drawn from a seed, and how each is brought about."""

import contextlib
import io
import itertools
import random
import signal
import threading
import time
from dataclasses import dataclass

import psutil

from tests.benchmarks.fault_campaign.disks import ignoring_full_disk
from tests.benchmarks.fault_campaign.entrants import REMOTE, archive

# For each kind: how many there are in 200 faults, and the least and most seconds that one lasts.
KINDS = {
    "kill_server": (20, 0, 0),
    "kill_worker": (14, 0, 0),
    "short_stall": (40, 0.05, 2),
    "long_stall": (3, 22, 35),
    "cut_link": (45, 0, 0),
    "silent_link": (30, 0, 0),
    "full_store": (12, 0.5, 3),
    "full_logs": (28, 1, 5),
    "full_while_receiving": (4, 0.5, 1),
    "full_while_building": (4, 2.5, 4),
}
MOST_WORKER_KILLS = 2
"""For one life of the server: after a part's third, its pairing may wait for the organiser."""
_PATIENCE_S = 30
_LEAD = 3
"""For how many later faults the turns are played while one waits or lasts."""


@dataclass(frozen=True)
class Fault:
    kind: str
    delay_s: float
    length_s: float
    choice: int
    """It picks the link, the worker or the disks."""
    then_cluster: bool = False


def draw(seed, count):
    """The first nine have one of each kind but the long stall."""
    dice = random.Random(seed)
    first = [kind for kind in KINDS if kind != "long_stall"]
    rest = [kind for kind, (n, *_) in KINDS.items() for _ in range(n - (kind in first))]
    waiting = dice.sample(first, len(first))
    while len(waiting) < count:
        waiting += dice.sample(rest, len(rest))
    # A worker can be killed only after a start with a cluster, so its kill waits for one.
    kinds, owed, allowed = [], 0, 0
    for kind in waiting[:count]:
        if kind == "kill_worker":
            owed += 1
        else:
            kinds.append(kind)
            allowed = MOST_WORKER_KILLS if kind == "kill_server" else allowed
        while owed and allowed:
            kinds.append("kill_worker")
            owed, allowed = owed - 1, allowed - 1
    kinds += ["cut_link"] * owed
    faults = []
    for index, kind in enumerate(kinds):
        next_life = itertools.takewhile(lambda later: later != "kill_server", kinds[index + 1 :])
        delay_s, length_s = dice.uniform(0, 1.5), dice.uniform(*KINDS[kind][1:])
        faults.append(Fault(kind, delay_s, length_s, dice.randrange(6), "kill_worker" in next_life))
    return faults


class _PausingArchive(io.BytesIO):
    """After its first part has been read, it sets `paused` and waits for `resumed`."""

    def __init__(self, content, paused, resumed):
        super().__init__(content)
        self._paused, self._resumed = paused, resumed

    def read(self, size=-1):
        if self.tell():
            self._paused.set()
            self._resumed.wait()
        return super().read(size)


class Injector:
    """Full disks last while the next faults come. The other faults follow each other."""

    def __init__(self, server, entrants, events, journal):
        self._server, self._entrants = server, entrants
        self._events, self._journal = events, journal
        self._uploading, self._versions = threading.Lock(), itertools.count(1)
        self._shown_at_kill = 0
        self.lasting = []
        self.turns_wanted = 0
        """It is ahead of what the next fault waits for, so that this fault meets play."""
        self.turns_at_faults = []

    def inject(self, faults, turns):
        """Each fault waits for its share of `turns`.

        Returns when the last has begun. Those in `lasting` may go on, or wait for an upload.
        """
        for number, fault in enumerate(faults, 1):
            due = turns * number // len(faults)
            self.turns_wanted = min(turns, due + _LEAD * turns // len(faults))
            self._journal.wait(lambda: self._server.is_ready)
            time.sleep(fault.delay_s)
            self._journal.wait(lambda due=due: self._events.honest_turns >= due)
            if fault.kind.startswith("full"):
                self.lasting.append(self._journal.start_thread(getattr(self, fault.kind), fault))
            else:
                getattr(self, fault.kind)(fault)
        self.turns_wanted = turns

    def kill_server(self, fault):
        self._wait_for_play()
        self._record(fault)
        self._server.kill(then_cluster=fault.then_cluster)
        self._shown_at_kill = len(self._events.shown)

    def kill_worker(self, fault):
        workers = self._journal.wait(self._server.busy_workers)
        self._record(fault)
        with contextlib.suppress(psutil.NoSuchProcess):
            workers[fault.choice % len(workers)].kill()

    def short_stall(self, fault):
        self._wait_for_play()
        self._record(fault)
        self._server.process.send_signal(signal.SIGSTOP)
        time.sleep(fault.length_s)
        self._server.process.send_signal(signal.SIGCONT)

    long_stall = short_stall

    def cut_link(self, fault):
        for link in self._links(fault):
            link.cut()

    def silent_link(self, fault):
        for link in self._links(fault):
            link.is_silent = True

    def full_store(self, fault):
        """SQLite first uses up the room in its own files, so this lasts until play has stopped."""

        def has_stopped():
            admin = self._server.admin
            running = [admin.tournament(each.id) for each in admin.tournaments("running")]
            return any("full" in warning for each in running for warning in each.warnings)

        with self._full("store", fault):
            if self._journal.wait(has_stopped, _PATIENCE_S / 3):
                self._journal.count("times that a full store stopped play")

    def full_logs(self, fault):
        # The log's last block has room left, which is taken too.
        with self._full("logs", fault), ignoring_full_disk(), self._server.log.open("a") as log:
            log.write(" " * (-log.tell() % 4096 - 1) + "\n")

    def full_while_receiving(self, fault):
        paused, resumed = threading.Event(), threading.Event()
        with self._uploading:
            sending = self._journal.start_thread(self._upload, _PausingArchive, paused, resumed)
            self._journal.wait(paused.is_set)
            with self._full("store", fault):
                resumed.set()
            self._journal.join([sending])

    def full_while_building(self, fault):
        """Half of these fill the store as well, where the result of the check is written."""
        with self._uploading:
            upload = self._upload(io.BytesIO)
            self._journal.wait(lambda: self._entrants.state(upload) != "queued")
            build = self._server.disks["builds"].path / upload.digest
            self._journal.wait(lambda: any(build.glob("*/part-1")), _PATIENCE_S)
            store = self._server.disks["store"].full if fault.choice % 2 else contextlib.nullcontext
            with store(), self._full("builds", fault):
                if not any(build.glob("*/part-19")):
                    self._journal.count("builds that met a full disk")

    def _upload(self, opener, *details):
        """An entrant tries again if the server fails. A refusal that blames it is a problem."""
        content = archive("quick", version=next(self._versions))
        self._journal.wait(self._has_room_to_upload)
        return self._journal.wait(
            lambda: self._entrants.submit("uploader", opener(content, *details))
        )

    def _has_room_to_upload(self):
        uploads = self._server.admin.submissions("uploader")
        return sum(upload.state not in ("passed", "failed") for upload in uploads) < 2

    @contextlib.contextmanager
    def _full(self, disk, fault):
        with self._server.disks[disk].full():
            self._record(fault)
            yield
            time.sleep(fault.length_s)
        self._journal.note(f"there is room again on the disk of the {disk}")

    def _links(self, fault):
        name = REMOTE[fault.choice % len(REMOTE)]
        links = self._journal.wait(self._entrants.proxies[name].working_links)
        self._record(fault, name)
        return links

    def _wait_for_play(self):
        self._journal.wait(lambda: len(self._events.shown) > self._shown_at_kill, _PATIENCE_S)

    def _record(self, fault, target=""):
        self._journal.count(fault.kind)
        self.turns_at_faults.append(turns := self._events.honest_turns)
        self._journal.note(
            f"{fault.kind} {target or f'{fault.length_s:.1f} s'}, after {turns} turns"
        )
