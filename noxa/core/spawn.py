"""Start one of noxa's own processes, joined to this one by a socket."""

from __future__ import annotations

import os
import socket
import subprocess
import sys

DEBUG_VARIABLE = "NOXA_DEBUG"

# A fresh interpreter, unlike multiprocessing, never imports or re-runs the user's script.
_BOOT = (
    "import sys; sys.path.append(sys.argv[2]); from {module} import main; main(int(sys.argv[1]))"
)
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

# Otherwise glibc gives each page's memory back to the system, and faults it in for the next.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}


def debugging() -> bool:
    return os.environ.get(DEBUG_VARIABLE, "") not in ("", "0")


def spawn(module: str, *, own_group: bool = False) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Run `main(descriptor)` of `module`, and return the process with our end of its socket."""
    ours, theirs = socket.socketpair()
    with theirs:
        boot = _BOOT.format(module=module)
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", boot, str(theirs.fileno()), _PACKAGE_PARENT],
            env=_ALLOCATOR | os.environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=None if debugging() else subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=own_group,
        )
    return process, ours


def use_one_math_thread() -> None:
    """Call before numpy loads. Its matrices here are tiny, and idle threads spin."""
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
