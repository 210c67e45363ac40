"""A server whose data folder is on a small disk, which fills at each stage of an upload."""

import contextlib
import os
import shutil
import subprocess

import pytest

from sedma.client import ApiError
from tests.submissions.uploading import Entrant, event, play, shell_bot
from tests.support import Server, wait_until

MB = 1 << 20


class Disk:
    def __init__(self, folder):
        self._ballast = folder / "ballast"

    def fill(self, but_mb=0):
        with contextlib.suppress(OSError), self._ballast.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(MB))
        os.truncate(self._ballast, self._ballast.stat().st_size - but_mb * MB)

    def empty(self):
        self._ballast.unlink(missing_ok=True)


@pytest.fixture(scope="module")
def host(tmp_path_factory, working_sandbox):
    folder = tmp_path_factory.mktemp("full")
    data, gate = folder / "sedma-data", folder / "gate"
    data.mkdir()
    gate.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs", data]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("only root can mount a small disk")
    try:
        with Server(folder, "--mount", gate) as server:
            yield server, Disk(data), gate
    finally:
        subprocess.run(["umount", "--lazy", data], check=True)


@pytest.fixture
def scene(host):
    server, disk, gate = host
    (gate / "open").unlink(missing_ok=True)
    server.admin.set_deadline("none")
    entrant = Entrant(server, f"ann{len(list(server.admin.submissions()))}")
    yield server, disk, gate, entrant
    disk.empty()
    assert "Traceback" not in server.log


def state(entrant):
    return entrant.client.submission(1).state


def passes_once_there_is_room(entrant, disk):
    report = entrant.client.wait_for_check(1).report
    assert "disk was full" in report and "no fault of the bot's" in report
    disk.empty()
    wait_until(lambda: state(entrant) in ("passed", "failed"))
    assert state(entrant) == "passed", entrant.client.submission(1).report


@pytest.mark.parametrize(
    "build",
    [
        "head -c 8M /dev/urandom > big 2>&- || { sleep 1; rm big; exit 1; }; rm big",
        "[ $(df -m --output=avail . | tail -1) -gt 8 ] || exec echo No space left on device",
        "head -c 8M /dev/urandom > big 2>&-; [ $(stat -c %s big) = 8388608 ] || exit 0; rm big",
    ],
    ids=["fails in silence and tidies up", "fails without filling the disk", "seems to succeed"],
)
def test_a_build_that_lacks_room_is_held_and_goes_on_by_itself(scene, build):
    _, disk, _, ann = scene
    disk.fill(but_mb=4)
    ann.client.submit(shell_bot(build=build))
    passes_once_there_is_room(ann, disk)


def test_an_upload_with_no_room_to_unpack_is_taken_and_holds_a_final_only_until_there_is(scene):
    server, disk, _, ann = scene
    disk.fill(but_mb=4)
    ann.client.submit(shell_bot(weights=bytes(8 * MB)))
    server.admin.set_deadline("now")
    final = event("final").replace('submissions = "all"', "") + f'[[bots]]\nsubmission="{ann.name}"'
    with pytest.raises(ApiError, match="have not been checked yet"):
        server.admin.create_tournament(final, start=True)
    passes_once_there_is_room(ann, disk)
    assert play(server, server.admin.create_tournament(final, start=True).id).keys() == {ann.name}


def test_a_verdict_that_cannot_be_stored_is_shown_as_held_and_stored_later(scene):
    server, disk, gate, ann = scene
    waits = f"until [ -e {gate}/open ]; do sleep 0.1; done"
    digest = ann.client.submit(shell_bot(build=f"sed -i '1a {waits}' play.sh")).digest
    wait_until((server.data / "builds" / digest / ".sedma-build" / ".gitignore").exists)
    disk.fill()
    (gate / "open").touch()
    wait_until(lambda: [each.state for each in ann.client.submissions()] == ["held"])
    passes_once_there_is_room(ann, disk)


def test_a_bot_s_own_failure_on_a_small_disk_is_still_its_own(scene):
    _, disk, _, ann = scene
    disk.fill(but_mb=4)
    assert "ended with status 3" in ann.submit(shell_bot(build="exit 3"), "failed").report


@pytest.mark.parametrize(("room_mb", "size_mb"), [(0, 0), (2, 3)])
def test_an_upload_that_cannot_be_kept_is_refused_with_the_cause(scene, room_mb, size_mb):
    server, disk, _, ann = scene
    weights = os.urandom(size_mb * MB)
    disk.fill(but_mb=room_mb)
    with pytest.raises(ApiError, match=r"disk is full.*submit again"):
        ann.client.submit(shell_bot(weights=weights))
    assert not list((server.data / "incoming").iterdir())
    disk.empty()
    assert ann.submit(shell_bot(weights=weights)).version == 1


def test_a_bot_that_is_built_again_for_play_never_plays_half_built(scene):
    server, disk, _, ann = scene
    build = "head -c 8M /dev/urandom > big; [ $(stat -c %s big) = 8388608 ] || exit 0; rm big"
    digest = ann.submit(shell_bot("again", build)).digest
    cup = event("cup").replace('submissions = "all"', "") + f'[[bots]]\nsubmission="{ann.name}"'
    server.kill()
    shutil.rmtree(server.data / "builds" / digest)
    server.start()
    admin = server.admin = server.client(server.admin_token)
    disk.fill(but_mb=4)
    admin.create_tournament(cup, start=True)
    assert "is full" in wait_until(lambda: admin.tournament("cup").warnings)[0]
    disk.empty()
    assert play(server, "cup") == {ann.name: {digest}}
