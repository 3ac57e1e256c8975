"""A job's folder: its lock and its database in the current format."""

from __future__ import annotations

import asyncio
import fcntl
import sqlite3
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import IO

from noxa.core.errors import EngineError, UsageError
from noxa.frontier import tables
from noxa.jobs.migration import migrate_format_1
from noxa.jobs.schema import FIRST_TABLES, FORMAT_2_TABLES, FORMAT_VERSION

DATABASE_NAME = "job.sqlite3"

_APPLICATION_ID = int.from_bytes(b"noxa")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
{tables.SCHEMA}
{FIRST_TABLES}
{FORMAT_2_TABLES}
COMMIT;
"""
# A crawler whose client was killed takes a moment to notice.
_LOCK_ATTEMPTS = 15


@asynccontextmanager
async def open_store(folder: str) -> AsyncIterator[sqlite3.Connection]:
    """Whatever is not committed when the block ends is rolled back."""
    path = Path(folder)
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((path / "lock").open("ab"))
        except FileExistsError:
            raise UsageError(f"Cannot use {folder} as a job folder: it is a file.") from None
        except OSError as error:
            raise UsageError(f"Cannot use {folder} as a job folder: {error.strerror}.") from None
        await _acquire(lock, folder)
        try:
            database = stack.enter_context(closing(sqlite3.connect(path / DATABASE_NAME)))
            _prepare(database, folder)
            yield database
        except sqlite3.OperationalError as error:
            raise EngineError(
                f"Cannot write to the job in {folder} ({error}). If the disk is full, make room; "
                "the same command then continues."
            ) from None
        except sqlite3.DatabaseError as error:
            raise EngineError(f"{path / DATABASE_NAME} is damaged or no job ({error}).") from None


async def _acquire(lock: IO[bytes], folder: str) -> None:
    for _ in range(_LOCK_ATTEMPTS):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            await asyncio.sleep(0.1)
    raise UsageError(f"The job in {folder} is in use: another noxa process is running it.")


def _prepare(database: sqlite3.Connection, folder: str) -> None:
    (owner,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    is_new = database.execute("SELECT 1 FROM sqlite_master").fetchone() is None
    if not is_new and owner != _APPLICATION_ID:
        raise UsageError(f"{folder} holds a {DATABASE_NAME} that is not a noxa job.")
    if version > FORMAT_VERSION:
        raise UsageError(
            f"The job in {folder} has format {version}, and this noxa reads up to "
            f"{FORMAT_VERSION}; upgrade noxa."
        )
    # A commit survives any kill. A power cut may undo the last ones, but leaves the file whole.
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
    if is_new:
        database.executescript(_SCHEMA)
    elif version == 1:
        migrate_format_1(database)
