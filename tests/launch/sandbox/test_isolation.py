"""What a sandboxed bot can see and reach. Every target is one that the test has set up."""

import asyncio
import os
import secrets
import socket

import pytest

from sedma_referee.launch.sandbox import Limits, Sandbox
from tests.launch.sandbox.sandboxing import (
    bot_folder,
    finish,
    inside,
    printed,
    program,
    starter,
    wait_for_output,
)


def test_only_the_play_socket_can_be_reached(sandbox, tmp_path):
    name = f"\0sedma-test-{secrets.token_hex(8)}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(name)
        abstract.listen()
        code = f"""
            play = os.environ["SEDMA_ADDRESS"].removeprefix("unix://")
            print(attempt(socket.socket().connect, {tcp.getsockname()}))
            print(attempt(socket.socket(socket.AF_UNIX).connect, {name!r}))
            print(attempt(socket.socket(socket.AF_UNIX).connect, play))
            print(attempt(socket.socket, socket.AF_PACKET, socket.SOCK_RAW))
            print(*os.listdir(os.path.dirname(play)))
        """
        found = printed(sandbox, bot_folder(tmp_path / "bot", code))
    assert found == ["ECONNREFUSED", "ECONNREFUSED", "ok", "EAFNOSUPPORT", "play"]


def test_only_tmp_can_be_written_to(sandbox, tmp_path):
    code = """
        for folder in (".", "/", "/usr", "/dev", "/etc", sys.prefix + "/lib", "/tmp", "/dev/shm"):
            print(os.access(folder, os.W_OK))
        print(attempt(open, "new", "w"))
    """
    bot = bot_folder(tmp_path / "bot", code)
    bot.folder.chmod(0o777)
    assert printed(sandbox, bot) == [*["False"] * 6, "True", "True", "EROFS"]


@pytest.mark.parametrize("place", ["bot", "data/bots/one", ""])
def test_the_data_folder_is_hidden_wherever_the_bot_is(sandbox, tmp_path, place):
    code = f"print(attempt(open, '{tmp_path}/data/secret'), attempt(open, 'bot.toml'))"
    assert printed(sandbox, bot_folder(tmp_path / place, code)) == ["ENOENT", "ok"]


def test_a_mount_is_on_the_path_without_the_data_folder_in_it(tmp_path):
    tools = tmp_path / "tools"
    for folder in ("bin", "data"):
        (tools / folder).mkdir(parents=True)
    (tools / "data" / "secret").touch()
    (tools / "bin" / "greet").write_text("#!/bin/sh\necho hello")
    (tools / "bin" / "greet").chmod(0o755)
    (tmp_path / "link").symlink_to(tools)
    sandbox = Sandbox(Limits(mounts=[str(tmp_path / "link")]), hidden=[tools / "data"])
    code = f"subprocess.run('greet'); print(os.listdir('{tmp_path}/link/data'))"
    assert printed(sandbox, bot_folder(tmp_path / "bot", code)) == ["hello", "[]"]


def test_a_folder_gets_no_other_bot_by_naming_it_or_linking_to_it(sandbox, tmp_path):
    other = bot_folder(tmp_path / "other", "").folder / "bot.py"
    code = "print(attempt(open, sys.argv[1]), attempt(open, 'link'))"
    bot = bot_folder(tmp_path / "bot", code, f'run = "python bot.py {other}"')
    (bot.folder / "link").symlink_to(other)
    assert printed(sandbox, bot) == ["ENOENT", "ENOENT"]


@pytest.mark.parametrize("mode", [0o644, 0o600])
def test_a_command_line_sees_only_what_it_names(sandbox, tmp_path, mode):
    bot_folder(tmp_path, "print(*sorted(os.listdir()), *os.listdir('book'))")
    (tmp_path / "bot.py").chmod(mode)
    bot_folder(tmp_path / "other", "")
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "openings").touch()
    found = printed(sandbox, program("python bot.py book / /tmp", tmp_path))
    assert found == ["book", "bot.py", "openings"]


def test_a_folder_that_only_its_owner_can_read_runs_unchanged(sandbox, tmp_path):
    bot = bot_folder(tmp_path / "bot", "print(os.access('.', os.W_OK))")
    (bot.folder / "bot.py").chmod(0o600)
    bot.folder.chmod(0o700)
    assert printed(sandbox, bot) == ["False"]
    assert bot.folder.stat().st_mode & 0o777 == 0o700


def test_the_referees_environment_and_processes_are_out_of_sight(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("ORGANISER_PASSWORD", "swordfish")
    code = """
        pids = sorted(name for name in os.listdir("/proc") if name.isdigit())
        print(*pids, any("swordfish" in open(f"/proc/{pid}/environ").read() for pid in pids))
        print(*sorted(os.listdir("/proc/self/fd")))
    """
    found = printed(sandbox, bot_folder(tmp_path / "bot", code))
    assert found == ["1", "2", "False", "0", "1", "2", "3"]


def test_a_bot_has_no_privileges(sandbox, tmp_path):
    code = """
        status = dict(line.split(":", 1) for line in open("/proc/self/status"))
        print(int(status["CapEff"], 16), status["NoNewPrivs"], attempt(libc.unshare, 0x10000000))
        print("ready")
        time.sleep(100)
    """

    async def main():
        async with starter(sandbox) as start:
            process = start(bot_folder(tmp_path / "bot", code))
            await wait_for_output(process, "ready")
            assert process.output.last_lines().split() == ["0", "1", "EPERM", "ready"]
            (bot,) = inside(process.popen.pid)
            assert set(bot.uids()) == {os.geteuid() or 65534}

    asyncio.run(main())


def test_two_copies_of_a_bot_share_no_files_locks_or_queues(sandbox, tmp_path):
    code = """
        file = open("bot.py")
        print(os.path.exists("/tmp/hand"), os.path.exists("/dev/shm/cards"))
        open("/tmp/hand", "w").close(), open("/dev/shm/cards", "w").close()
        print(attempt(fcntl.flock, file, fcntl.LOCK_EX | fcntl.LOCK_NB))
        fcntl.lockf(file, fcntl.LOCK_SH)
        # The list may also show locks that other programs on the machine hold on other files.
        print(open("/proc/locks").read().count(f":{os.stat('bot.py').st_ino} "))
        print(attempt(libc.inotify_init1, 0))
        print(attempt(libc.msgget, 7, 0o1600), attempt(libc.semget, 7, 1, 0o1600))
        print(attempt(socket.socket(socket.AF_UNIX).bind, "\\0partner"))
        print("ready")
        time.sleep(100)
    """
    bot = bot_folder(tmp_path / "bot", code)
    expected = ["False", "False", "ok", "0", "ENOSYS", "ENOSYS", "ENOSYS", "ok", "ready"]

    async def main():
        async with starter(sandbox) as start:
            for role in ("first", "partner", "later run"):
                process = start(bot)
                await wait_for_output(process, "ready")
                assert process.output.last_lines().split() == expected, role
                if role == "partner":
                    process.kill()
                    await finish(process)

    asyncio.run(main())


def test_keyrings_and_uncounted_memory_are_closed(sandbox, tmp_path):
    code = """
        import mmap, platform
        add_key = {"x86_64": 248, "aarch64": 217}[platform.machine()]
        print(attempt(libc.syscall, add_key, b"user", b"hand", b"KH", 2, -2))
        print(attempt(os.memfd_create, "hoard"), attempt(libc.shmget, 0, 4096, 0o1600))
        print(attempt(mmap.mmap, -1, 4096))
        print(attempt(mmap.mmap, os.open("/dev/zero", os.O_RDWR), 4096))
    """
    found = printed(sandbox, bot_folder(tmp_path / "bot", code))
    assert found == ["ENOSYS", "ENOSYS", "ENOSYS", "EPERM", "ENODEV"]
