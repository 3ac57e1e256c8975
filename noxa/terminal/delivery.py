"""Making sure that what was written has been taken: read from its pipe, or stored on disk."""

from __future__ import annotations

import errno
import fcntl
import os
import select
import socket
import stat
import sys
import termios
import time
from collections.abc import Callable
from pathlib import Path

_POLL_MILLISECONDS = 10
_QUIET_SECONDS = 10


def wait_until_taken(descriptor: int, notify: Callable[[str], None]) -> None:
    """Raises BrokenPipeError if the reader leaves with data unread."""
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode):
        _flush(descriptor)
    elif stat.S_ISFIFO(mode):
        _wait_until_read(descriptor, _unread_in_pipe, notify)
    elif stat.S_ISSOCK(mode) and sys.platform == "linux":
        _wait_until_read(descriptor, _unread_in_socket, notify)


def flush_to_disk(path: Path) -> None:
    """A file's content, or a folder's list of names."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, PermissionError):
        # Another program has taken it already, or this one may only write there.
        return
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some file systems cannot.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise


def _wait_until_read(
    descriptor: int, unread: Callable[[int], int], notify: Callable[[str], None]
) -> None:
    hang_up = select.poll()
    hang_up.register(descriptor, 0)
    tell_at: float | None = time.monotonic() + _QUIET_SECONDS
    while unread(descriptor):
        # Counted again, since the reader may have read the rest just before it left.
        if hang_up.poll(_POLL_MILLISECONDS) and unread(descriptor):
            raise BrokenPipeError
        if tell_at and time.monotonic() > tell_at:
            tell_at = None
            notify("Waiting for the output to be read to its end.")


def _unread_in_pipe(descriptor: int) -> int:
    # Linux tells the writer by the first, and macOS by the second.
    return _count(descriptor, termios.FIONREAD) or os.fstat(descriptor).st_size


def _unread_in_socket(descriptor: int) -> int:
    unread = _count(descriptor, termios.TIOCOUTQ)
    with socket.socket(fileno=os.dup(descriptor)) as connection:
        # A reader that leaves takes the unread data with it, and only this error remains.
        if connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise BrokenPipeError
    return unread


def _count(descriptor: int, request: int) -> int:
    return int.from_bytes(fcntl.ioctl(descriptor, request, bytes(4)), sys.byteorder)
