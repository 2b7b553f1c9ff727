"""Runs the command line with a fault at its Nth write."""

import errno
import os
import signal
import sys
import traceback
from importlib import import_module
from itertools import count

import skillpress
from skillpress.cli.main import run

_WRITES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "os.chmod"}
_NOT_REACHED, _CRASHED = 100, 101


def _kill():
    os.kill(os.getpid(), signal.SIGKILL)


def _interrupt():
    raise KeyboardInterrupt


def _fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


FAULTS = {"kill": _kill, "interrupt": _interrupt, "full": _fill_disk}


def each_fault(fault, folder, arguments, reset):
    """Yields after each run that hit the fault, until a run has no write left to fail at."""
    for name in skillpress.__all__:  # Imported once here, so that the forks are quick.
        getattr(skillpress, name)
    import_module("skillpress.publish.archives")
    for number in count(1):
        reset()
        if (child := os.fork()) == 0:
            _run(FAULTS[fault], number, folder, arguments)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code != _CRASHED, f"a traceback at write {number}"
        if code == _NOT_REACHED:
            assert number > 2
            return
        yield code


def _run(fault, number, folder, arguments):
    writes = 0

    def watch(event, details):
        nonlocal writes
        opens_to_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if opens_to_write or event in _WRITES or event == "subprocess.Popen":
            writes += 1
            if writes == number:
                fault()

    code = _CRASHED
    try:
        os.chdir(folder)
        sys.argv = ["skillpress", *map(str, arguments)]
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        sys.dont_write_bytecode = True
        sys.addaudithook(watch)
        code = run() or (_NOT_REACHED if writes < number else 0)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(code)


def without_root_powers():
    """For preexec_fn: makes file permissions bind even the superuser."""
    if os.geteuid() == 0:
        import ctypes

        drop_from_bounding_set, override_permissions = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0
