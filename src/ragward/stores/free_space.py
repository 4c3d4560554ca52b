"""Zeroing the unused bytes of a SQLite file while others write to it.

`secure_delete` misses the copies left behind when rows moved between pages, and `VACUUM` stops every writer.
While a reader that began on an empty journal lasts, SQLite writes only to the journal, so the file can be
wiped in place. No byte in use changes. The layout is that of https://sqlite.org/fileformat.html.

It runs as a program, because closing a file drops all of a process's locks on it, SQLite's included.
"""

import os
import sqlite3
import struct
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from ragward.common.errors import ConflictError, PartFailedError

_READERS_SECONDS = 30  # for older readers to finish, in turns short enough for writers to wait out
_TURN_SECONDS = 0.25
_STILL_READ = 75  # an exit status
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a b-tree page's first byte
_MOST_PAGES = 1 << 25  # past it, the page number that begins an overflow page can look like such a byte


def wipe_free_space(file: Path) -> None:
    """Afterwards neither the file nor its journal holds anything that was deleted before."""
    with FileLock(f"{file}.wipe.lock"):  # each reads while it waits, and would keep the other waiting
        done = subprocess.run([sys.executable, "-P", "-m", __name__, file], capture_output=True, text=True)
    if done.returncode == _STILL_READ:
        raise ConflictError("Another program is reading the database, which keeps its journal. Close it.")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise PartFailedError("catalog", f"its file was not wiped ({cause}). Run `ragward doctor`.")


class _Pages:
    """A database file that nothing else is writing to."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        size, reserved, self._first_trunk, self._is_auto_vacuum = struct.unpack(
            ">16xH2xB11xI16xI", os.pread(descriptor, 56, 0)
        )
        self.size = 65536 if size == 1 else size
        self._usable = self.size - reserved
        self.count = os.fstat(descriptor).st_size // self.size

    @property
    def are_recognisable(self) -> bool:
        """The map pages of `auto_vacuum` can also begin as b-tree pages do."""
        return self.count < _MOST_PAGES and not self._is_auto_vacuum

    def wipe(self, numbers: Iterable[int]) -> None:
        free, zeros = self._free(), bytes(self.size)
        for number in (it for it in numbers if it <= self.count):
            page = self._read(number)
            for start, end in [(free[number], self._usable)] if number in free else _gaps(page, number):
                if page[start:end] != (blank := zeros[: end - start]):
                    os.pwrite(self._descriptor, blank, (number - 1) * self.size + start)
        os.fsync(self._descriptor)

    def _free(self) -> dict[int, int]:
        """The pages of the free list, each with the number of its bytes that the list itself takes."""
        free, trunk = dict[int, int](), self._first_trunk
        while trunk:
            page = self._read(trunk)
            following, count = struct.unpack_from(">II", page)
            free |= dict.fromkeys(struct.unpack_from(f">{count}I", page, 8), 0)
            free[trunk], trunk = 8 + 4 * count, following
        return free

    def _read(self, number: int) -> bytes:
        return os.pread(self._descriptor, self.size, (number - 1) * self.size)


def _gaps(page: bytes, number: int) -> Iterator[tuple[int, int]]:
    """Of a b-tree page: the space between its cell pointers and its cells, and that of each free block."""
    start = 100 if number == 1 else 0
    kind, block, cells, content = struct.unpack_from(">BHHH", page, start)
    if kind in _HEADER_BYTES:
        yield start + _HEADER_BYTES[kind] + 2 * cells, content or 65536
        while block:
            following, size = struct.unpack_from(">HH", page, block)
            yield block + 4, block + size
            block = following


class _Wipe:
    def __init__(self, file: Path, descriptor: int, connection: sqlite3.Connection) -> None:
        self._descriptor, self._connection = descriptor, connection
        self._journal = Path(f"{file.resolve()}-wal")
        self._writers = FileLock(f"{file}.write.lock", poll_interval=0.002)  # that of `Database.write`
        self._rewritten: set[int] = set()

    def run(self) -> None:
        self._connection.execute("PRAGMA synchronous=FULL")
        self._connection.execute(f"PRAGMA busy_timeout={_TURN_SECONDS * 1000:.0f}")
        pages = self._freeze()
        if pages.are_recognisable:
            self._writers.release()
            self._rewritten.clear()
            # The offsets in a damaged page could point at bytes that are in use, even in another page.
            if self._connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise SystemExit("it is damaged; restore a backup")
            pages.wipe(range(1, pages.count + 1))
            # What was written meanwhile can be a copy of a page from before it was wiped.
            self._freeze().wipe(sorted(self._rewritten))
            self._connection.rollback()
            # Any commit makes other connections drop their cached pages, which they could write back.
            [version] = self._connection.execute("PRAGMA user_version").fetchone()
            self._connection.execute(f"PRAGMA user_version = {version}")
        else:
            self._connection.rollback()
            self._connection.execute("VACUUM")
            self._writers.release()
            self._freeze()

    def _freeze(self) -> _Pages:
        """Empty the journal and begin to read. The writers' lock is held on return."""
        connection, deadline = self._connection, time.monotonic() + _READERS_SECONDS
        while time.monotonic() < deadline:
            self._writers.acquire()
            self._rewritten.update(self._journalled())
            connection.rollback()
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            # Also after a failure, so that no page leaves the journal unseen.
            connection.execute("BEGIN")
            connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
            if not self._journal.stat().st_size:
                return _Pages(self._descriptor)
            self._writers.release()
            time.sleep(4 * _TURN_SECONDS)
        raise SystemExit(_STILL_READ)

    def _journalled(self) -> Iterator[int]:
        with self._journal.open("rb") as journal:
            size = int.from_bytes(journal.read(32)[8:12])
            while frame := journal.read(24 + size):
                yield int.from_bytes(frame[:4]) or 1


def _main(file: Path) -> None:
    with (
        file.open("r+b", buffering=0) as opened,  # closed last, after the connection
        closing(sqlite3.connect(file, timeout=_READERS_SECONDS, isolation_level=None)) as connection,
    ):
        _Wipe(file, opened.fileno(), connection).run()


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
