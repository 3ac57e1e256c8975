"""Work that the program must not fork in the middle of.

A child inherits the locks that other threads hold, Python's own for each module that is being
imported among them, but not the threads that would release them.
"""

import os
import threading

# In case the work waits for something that the forking thread holds.
_LONGEST_WAIT_SECONDS = 10


class _NoFork:
    """A fork in another thread waits until the `with` block has ended."""

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(
            before=self._before_fork, after_in_parent=self._after_fork, after_in_child=self._reset
        )

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._forking = threading.local()

    def _before_fork(self) -> None:
        self._forking.has_lock = self._lock.acquire(timeout=_LONGEST_WAIT_SECONDS)

    def _after_fork(self) -> None:
        if vars(self._forking).pop("has_lock", False):
            self._lock.release()


no_fork = _NoFork()
