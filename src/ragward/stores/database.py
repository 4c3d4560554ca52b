"""Connections, transactions and locks, alike on SQLite and PostgreSQL."""

import json
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    MetaData,
    Row,
    Select,
    Table,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.common.workers import in_background
from ragward.stores import locks

metadata = MetaData()

IDLE_SECONDS = 30
_WAIT_SECONDS = 600  # a lock can be held for a migration, or while an index is built
# A server that has vanished is noticed within a minute. The URL's own values come first.
_LIBPQ_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "4",
    "tcp_user_timeout": "60000",
}

_JSON = json.JSONDecoder()

Item = TypeVar("Item")
Query = Select[*tuple[Any, ...]]
Rows = Sequence[Row[*tuple[Any, ...]]]


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Lists short enough for an `IN (...)`."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Database:
    """The workspace's SQL database. A failure is a `PartFailedError` of the part that the caller names."""

    def __init__(self, url: str | Path, idle_seconds: float = IDLE_SECONDS) -> None:
        """On PostgreSQL, whoever holds a lock and is silent for `idle_seconds` loses it."""
        self._idle_seconds = idle_seconds
        self._held: ContextVar[tuple[locks.HeldLock, ...]] = ContextVar("held_locks", default=())
        self._turns: dict[str, threading.Lock] = {}
        try:
            parsed = URL.create("sqlite", database=str(url)) if isinstance(url, Path) else make_url(url)
        except (ArgumentError, ValueError):
            raise ConfigurationError("[database] url is not a URL like postgresql+psycopg://...") from None
        is_file = parsed.database not in (None, "", ":memory:")
        if parsed.drivername in ("sqlite", "sqlite+pysqlite") and is_file:
            self.file: Path | None = Path(str(parsed.database))
            self.engine = _sqlite_engine(parsed)
            self._writers = threading.Lock()  # threads queue here, so only other processes poll the file
            self._write_file_lock = self._file_lock("write")
        elif parsed.get_backend_name() == "postgresql":
            self.file = None
            self.engine = _postgres_engine(parsed.set(drivername="postgresql+psycopg"))
        else:
            raise ConfigurationError("[database] url must name a SQLite file or a PostgreSQL database.")

    @contextmanager
    def read(self, part: str = "catalog") -> Iterator[Connection]:
        """Each statement sees all that was committed before it."""
        with _translated(part), self.engine.connect() as connection:
            yield connection

    def rows(self, query: Executable, part: str = "catalog", **values: object) -> Rows:
        with self.read(part) as connection:
            return connection.execute(query, values).all()

    def scalar(self, query: Query, part: str = "catalog", **values: object) -> Any:
        """The first row's first value, or None."""
        return next((row[0] for row in self.rows(query, part, **values)), None)

    def pages(self, query: Query, key: str, part: str = "catalog") -> Iterator[Rows]:
        """In order of a unique column, holding no connection between pages."""
        column = query.selected_columns[key]
        rest = query = query.order_by(column).limit(500)
        while page := self.rows(rest, part):
            yield page
            rest = query.where(column > getattr(page[-1], key))

    @contextmanager
    def write(
        self,
        lock: str,
        part: str = "catalog",
        *,
        keys: Collection[str] | None = None,
        durable: bool = True,
        urgent: bool = False,
    ) -> Iterator[Connection]:
        """A transaction. Those that name one `lock` run in turn, unless they give `keys` and share none.

        It is on disk on return, unless `durable` is off for data that a power cut may take.
        """
        with _translated(part), self.engine.connect() as connection:
            if self.file:
                # SQLite before 3.51.3 can corrupt a WAL when one connection checkpoints while another
                # writes. Checkpoints run inside commits, so a lock around the commit rules that out.
                with self._writers, self._write_file_lock, connection.begin():
                    connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    yield connection
            else:
                with connection.execution_options(isolation_level="READ COMMITTED").begin():
                    if keys is None:
                        self.lock(connection, lock, part, urgent=urgent)
                    else:
                        locks.share(connection, lock, keys, part, self._idle_seconds, _WAIT_SECONDS)
                    if not durable:
                        connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
                    yield connection
                    for held in self._held.get():
                        held.confirm()

    def lock(self, connection: Connection, name: str, part: str = "catalog", *, urgent: bool = False) -> None:
        """Hold `name` until the transaction ends. On SQLite a write transaction is alone anyway.

        If `urgent`, wait only long enough for a frozen holder to lose it.
        """
        if not self.file:
            wait = 1.5 * self._idle_seconds if urgent else _WAIT_SECONDS
            locks.take(connection, name, part, self._idle_seconds, wait)

    @contextmanager
    def exclusive(self, name: str, part: str = "catalog") -> Iterator[None]:
        """A lock across processes for work outside a transaction. It dies with its holder.

        If it is lost meanwhile, no `write` inside it commits, and it ends in a `LockLostError`.
        """
        if self.file:
            with self._file_lock(name):
                yield
            return
        # Threads queue here, or they could fill a pooler's connections while the holder needs one more.
        with (
            self._turns.setdefault(name, threading.Lock()),
            self.write(f"exclusive {name}", part) as connection,
            self._holding(connection, part),
        ):
            yield

    @contextmanager
    def shared(self, name: str, keys: Collection[str], part: str = "catalog") -> Iterator[Callable[[], None]]:
        """As `exclusive`, but on PostgreSQL sharers who have no key in common hold it together.

        It gives a function for a last step in which they take turns. That returns once this one's has come.
        """
        if self.file:
            with self._file_lock(name):
                yield lambda: None
            return
        with (
            self._turns.setdefault(name, threading.Lock()),
            self.write(f"exclusive {name}", part, keys=keys) as connection,
            self._holding(connection, part) as held,
        ):

            def take_turn() -> None:
                with held.using():
                    self.lock(connection, f"turn {name}", part)

            yield take_turn

    @contextmanager
    def if_free(self, name: str, part: str = "catalog") -> Iterator[bool]:
        """As `exclusive`, but it gives False at once if another has the lock."""
        with ExitStack() as stack:
            if self.file:
                try:
                    stack.enter_context(FileLock(f"{self.file}.{name}.lock", timeout=0))
                    is_ours = True
                except Timeout:
                    is_ours = False
            else:
                connection = stack.enter_context(self.read(part))
                stack.enter_context(connection.execution_options(isolation_level="READ COMMITTED").begin())
                if is_ours := locks.take_if_free(connection, f"exclusive {name}", self._idle_seconds):
                    stack.enter_context(self._holding(connection, part))
            yield is_ours

    @contextmanager
    def _holding(self, connection: Connection, part: str) -> Iterator[locks.HeldLock]:
        held = locks.HeldLock(connection, part)
        outside = self._held.set((*self._held.get(), held))
        try:
            with in_background(partial(held.keep_alive, self._idle_seconds / 5), wait=None):
                yield held
            held.confirm()
        finally:
            self._held.reset(outside)

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.file else postgresql.insert(table)

    def close(self) -> None:
        self.engine.dispose()

    def _file_lock(self, name: str) -> AbstractContextManager[Any]:
        return FileLock(f"{self.file}.{name}.lock", timeout=_WAIT_SECONDS, poll_interval=0.002)


@contextmanager
def _translated(part: str) -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, OSError) as error:
        # A driver's message can quote a row, so only its code is kept.
        cause = error.orig if isinstance(error, DBAPIError) else error
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "strerror", None)
        remedy = "Check that the database is up and its disk has room; `ragward doctor` tests both."
        raise PartFailedError(part, f"database error ({code or type(cause).__name__}). {remedy}") from error


def _decoded(stored: str) -> Any:
    """In half the time of `json.loads`, for the hundreds of short values that a search reads."""
    return _JSON.raw_decode(stored)[0]


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        hide_parameters=True,
        json_deserializer=_decoded,
        pool_size=8,
        max_overflow=-1,
        pool_use_lifo=True,  # a write empties the page cache of every connection but its own
        connect_args={"timeout": 30, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    try:
        return create_engine(
            url.set(query={**_LIBPQ_OPTIONS, **url.query}),
            hide_parameters=True,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=24,
            # Behind a pooler, the next transaction runs in another session.
            connect_args={"prepare_threshold": None},
        )
    except ModuleNotFoundError:
        raise ConfigurationError('PostgreSQL needs its driver: pip install ".[postgres]"') from None
