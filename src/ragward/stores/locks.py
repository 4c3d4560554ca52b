"""PostgreSQL's advisory locks, held so that a frozen holder loses them.

Every lock and setting lasts one transaction, as a pooler such as PgBouncer requires.
"""

import threading
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError, SQLAlchemyError

from ragward.common.errors import LockLostError, PartFailedError

MOST_KEYS = 64  # the locks that PostgreSQL by default has room for, for each connection
_LOCK_NOT_AVAILABLE = "55P03"
_TAKE = text(
    "SELECT set_config('idle_in_transaction_session_timeout', :idle, true), "
    "set_config('lock_timeout', :wait, true), pg_advisory_xact_lock(:id)"
)
_SHARE = text(_TAKE.text.replace("pg_advisory_xact_lock", "pg_advisory_xact_lock_shared"))
_TAKE_KEYS = text("SELECT pg_advisory_xact_lock(:space, key) FROM unnest(CAST(:keys AS integer[])) AS key")
_TRY = text(
    "SELECT pg_try_advisory_xact_lock(:id), set_config('idle_in_transaction_session_timeout', :idle, true)"
)
# The idle time-out misses a client that stopped in the middle of a statement, or of reading its result.
_END_SILENT_HOLDER = text(
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) "
    "WHERE locktype = 'advisory' AND granted AND datname = current_database() "
    "AND classid = 0 AND objid::bigint = :id AND objsubid = 1 "
    "AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => :idle)"
)


def take(connection: Connection, name: str, part: str, idle_seconds: float, wait_seconds: float) -> None:
    with _waiting(connection, name, part, idle_seconds, wait_seconds) as values:
        connection.execute(_TAKE, values)


def share(
    connection: Connection,
    name: str,
    keys: Collection[str],
    part: str,
    idle_seconds: float,
    wait_seconds: float,
) -> None:
    """Hold `name` with other sharers, and each key alone. All take keys in one order, so none deadlock."""
    with _waiting(connection, name, part, idle_seconds, wait_seconds) as values:
        connection.execute(_SHARE, values)
        numbers = sorted({_number(key) >> 1 for key in keys})
        connection.execute(_TAKE_KEYS, {"space": _number(name) >> 1, "keys": numbers})


@contextmanager
def _waiting(
    connection: Connection, name: str, part: str, idle_seconds: float, wait_seconds: float
) -> Iterator[dict[str, object]]:
    number = _number(name)
    try:
        yield {"id": number, "idle": f"{idle_seconds}s", "wait": f"{wait_seconds}s"}
    except OperationalError as error:
        if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
            raise
        with connection.engine.connect() as another:
            another.execute(_END_SILENT_HOLDER, {"id": number, "idle": idle_seconds})
        raise PartFailedError(
            part, f"another gateway or command held its lock for {wait_seconds:g} seconds. Try again."
        ) from None


def take_if_free(connection: Connection, name: str, idle_seconds: float) -> bool:
    return bool(connection.scalar(_TRY, {"id": _number(name), "idle": f"{idle_seconds}s"}))


def _number(name: str) -> int:
    return zlib.crc32(f"ragward {name}".encode())


class HeldLock:
    """A lock on a connection that does nothing else, while its holder works elsewhere."""

    def __init__(self, connection: Connection, part: str) -> None:
        self._connection, self._part = connection, part
        self._in_use = threading.Lock()

    @contextmanager
    def using(self) -> Iterator[Connection]:
        try:
            with self._in_use:
                yield self._connection
        except SQLAlchemyError as error:
            raise LockLostError(
                self._part, "its lock was lost, as this process paused or the connection broke. Try again."
            ) from error

    def confirm(self) -> None:
        with self.using() as connection:
            connection.exec_driver_sql("SELECT 1")

    def keep_alive(self, every_seconds: float, done: threading.Event) -> None:
        with suppress(LockLostError):  # the holder learns of it from its own `confirm`
            while not done.wait(every_seconds):
                self.confirm()
