"""Job objects, which do on Windows what process groups and the warden do elsewhere."""

import ctypes
import sys
from ctypes import wintypes

import psutil

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
# Without this, a bot that has crashed waits for someone to close a dialog.
_DIE_ON_UNHANDLED_EXCEPTION = 0x400
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x101

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set_processes_and_affinity", ctypes.c_size_t * 4),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class WindowsJob:
    """A process and all that it starts, which end with `close` or when this process does."""

    def __init__(self, pid: int) -> None:
        """Take in a process that was created suspended, so has no child yet, and let it run."""
        self._job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        process = wintypes.HANDLE(_kernel.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
        try:
            settings = (_EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits))
            _checked(_kernel.SetInformationJobObject(self._job, *settings))
            _checked(_kernel.AssignProcessToJobObject(self._job, process))
            psutil.Process(pid).resume()
        except (OSError, psutil.Error) as error:
            self.close()
            raise OSError(f"cannot put it in a job object: {error}") from None
        finally:
            _kernel.CloseHandle(process)

    def close(self) -> None:
        _kernel.CloseHandle(self._job)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
