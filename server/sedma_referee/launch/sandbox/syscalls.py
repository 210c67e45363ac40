"""The seccomp filter: system calls that would get round a limit, the pause or the isolation."""

import errno
import functools
import platform
import struct
from dataclasses import dataclass

from .limits import SandboxError

_MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
# libseccomp knows these numbers, but its own Python binding is not on PyPI.
# Each call has one for each machine. None is a call that the machine does not have.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "cachestat": (451, 451),
    "clone": (56, 220),
    "clone3": (435, 435),
    "fallocate": (285, 47),
    "fanotify_init": (300, 262),
    "fcntl": (72, 25),
    "flock": (73, 32),
    "futimesat": (261, None),
    "inotify_init": (253, None),
    "inotify_init1": (294, 26),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "kill": (62, 129),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mincore": (27, 232),
    "mmap": (9, 222),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "perf_event_open": (298, 241),
    "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424),
    "prctl": (157, 167),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "sched_setaffinity": (203, 122),
    "semget": (64, 190),
    "setns": (308, 268),
    "setpgid": (109, 154),
    "setsid": (112, 157),
    "shmget": (29, 194),
    "socket": (41, 198),
    "syslog": (103, 116),
    "tgkill": (234, 131),
    "timer_create": (222, 107),
    "tkill": (200, 130),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
    "utime": (132, None),
    "utimensat": (280, 88),
    "utimes": (235, None),
}

# Linux's values, which are the same on both machines. This module is imported on any system.
_SIGCONT = 18
_CLONE_NEWUSER, _CLONE_EXIT_SIGNAL = 0x10000000, 0xFF
_MAP_SHARED_ANONYMOUS = 0x21
_F_SETSIG, _F_SETLEASE, _F_NOTIFY = 10, 1024, 1026
_F_LOCKS = (6, 7, 37, 38)
_PR_SET_PDEATHSIG = 1
_UNIX_INET_INET6_NETLINK = (1, 2, 10, 16)
_X32_CALLS = 0x40000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _ERROR, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_IGNORED = _ERROR  # The call does nothing, and says that it succeeded.
_REFUSED = _ERROR | errno.EPERM
_MISSING = _ERROR | errno.ENOSYS  # Libraries then use an older way.


@dataclass(frozen=True)
class _Argument:
    index: int
    value: int
    mask: int = 0xFFFFFFFF


_Rule = tuple[str, int, tuple[_Argument, ...]]
_Instruction = tuple[int, int, int, int]


def _rules(calls: str, action: int, *conditions: _Argument) -> list[_Rule]:
    return [(call, action, conditions) for call in calls.split()]


_ALWAYS = (
    # All stay in one process group, so that one signal pauses them and none can wake another.
    *_rules("setsid setpgid", _IGNORED),
    *_rules("kill tkill rt_sigqueueinfo pidfd_send_signal", _IGNORED, _Argument(1, _SIGCONT)),
    *_rules("tgkill rt_tgsigqueueinfo", _IGNORED, _Argument(2, _SIGCONT)),
    *_rules("fcntl", _REFUSED, _Argument(1, _F_SETSIG), _Argument(2, _SIGCONT)),
    *_rules("prctl", _REFUSED, _Argument(0, _PR_SET_PDEATHSIG), _Argument(1, _SIGCONT)),
    *_rules("clone", _REFUSED, _Argument(0, _SIGCONT, _CLONE_EXIT_SIGNAL)),
    # Only the referee says which cores it runs on.
    *_rules("sched_setaffinity", _IGNORED),
    # A filter cannot read the arguments of these.
    *_rules("timer_create clone3 io_uring_setup", _MISSING),
    # Memory that belongs to no process and is not in /tmp could not be counted.
    *_rules("memfd_create memfd_secret shmget msgget semget mq_open", _MISSING),
    *_rules("mmap", _REFUSED, _Argument(3, _MAP_SHARED_ANONYMOUS, _MAP_SHARED_ANONYMOUS)),
    *_rules("clone", _REFUSED, _Argument(0, _CLONE_NEWUSER, _CLONE_NEWUSER)),
    *_rules("unshare setns ptrace process_vm_readv process_vm_writev pidfd_getfd", _REFUSED),
    *_rules("add_key request_key keyctl bpf perf_event_open userfaultfd syslog", _MISSING),
    # Some families, such as vsock, reach out of a network namespace.
    *(("socket", _ALLOW, (_Argument(0, family),)) for family in _UNIX_INET_INET6_NETLINK),
    *_rules("socket", _ERROR | errno.EAFNOSUPPORT),
)
# fallocate could fill a disk between two of the monitor's polls.
_BUILDING = _rules("fallocate", _ERROR | errno.EOPNOTSUPP)
# Partners see the same files and devices, and could talk by locking, watching or touching them.
_PLAYING = (
    *_rules("flock utime utimes futimesat utimensat", _IGNORED),
    *(("fcntl", _IGNORED, (_Argument(1, command),)) for command in _F_LOCKS),
    *(("fcntl", _REFUSED, (_Argument(1, command),)) for command in (_F_SETLEASE, _F_NOTIFY)),
    *_rules("inotify_init inotify_init1 fanotify_init mincore cachestat", _MISSING),
)


@functools.cache
def seccomp_filter(*, building: bool) -> bytes:
    """The compiled filter, for bubblewrap's --seccomp."""
    if platform.machine() not in _MACHINES:
        raise SandboxError(
            f"the sandbox runs on {' and '.join(_MACHINES)}, and this is {platform.machine()}"
        )
    machine = _MACHINES.index(platform.machine())
    # The same calls have other numbers in the 32-bit interfaces, so those are closed.
    program: list[_Instruction] = [
        (_LOAD, 0, 0, _ARCH_AT),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER_AT),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _MISSING),
    ]
    for call, action, conditions in (*_ALWAYS, *(_BUILDING if building else _PLAYING)):
        if (number := _NUMBERS[call][machine]) is not None:
            program += _compile(number, action, conditions)
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _compile(number: int, action: int, conditions: tuple[_Argument, ...]) -> list[_Instruction]:
    """Build the code from its end, since a test that fails jumps over all that follows it."""
    code: list[_Instruction] = [(_RETURN, 0, 0, action)]
    for argument in conditions:
        code[:0] = [
            (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * argument.index),
            (_AND, 0, 0, argument.mask),
            (_IF_EQUAL, 0, len(code), argument.value),
        ]
    return [(_LOAD, 0, 0, _NUMBER_AT), (_IF_EQUAL, 0, len(code), number), *code]
