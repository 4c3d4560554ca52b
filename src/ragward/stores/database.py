"""Connections, transactions and locks, alike on SQLite and PostgreSQL."""

import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, MetaData, Table, create_engine, event, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from ragward.common.errors import ConfigurationError, PartFailedError

metadata = MetaData()

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Lists short enough for an `IN (...)`."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Database:
    """The workspace's SQL database. A failure is a `PartFailedError` of the part that the caller names."""

    def __init__(self, url: str | Path) -> None:
        try:
            parsed = URL.create("sqlite", database=str(url)) if isinstance(url, Path) else make_url(url)
        except (ArgumentError, ValueError):
            raise ConfigurationError("[database] url is not a URL like postgresql+psycopg://...") from None
        backend = parsed.get_backend_name()
        if parsed.drivername in ("sqlite", "sqlite+pysqlite") and parsed.database not in (
            None,
            "",
            ":memory:",
        ):
            self.file: Path | None = Path(str(parsed.database))
            self.engine = _sqlite_engine(parsed)
            self._writers = threading.Lock()  # threads queue here, so only other processes poll the file
            self._write_file_lock = self._file_lock("write")
        elif backend == "postgresql":
            self.file = None
            self.engine = _postgres_engine(parsed.set(drivername="postgresql+psycopg"))
        else:
            raise ConfigurationError("[database] url must name a SQLite file or a PostgreSQL database.")

    @contextmanager
    def read(self, part: str = "catalog") -> Iterator[Connection]:
        """Each statement sees all that was committed before it."""
        with _translated(part), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, lock: str, part: str = "catalog", *, durable: bool = True) -> Iterator[Connection]:
        """A transaction. Those that name the same `lock` run one at a time.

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
                    self.lock(connection, lock)
                    if not durable:
                        connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
                    yield connection

    def lock(self, connection: Connection, name: str) -> None:
        """Hold `name` until the transaction ends. On SQLite a write transaction is alone anyway."""
        if not self.file:
            connection.execute(select(func.pg_advisory_xact_lock(_lock_id(name))))

    @contextmanager
    def exclusive(self, name: str, part: str = "catalog") -> Iterator[None]:
        """A lock across processes for work outside a transaction. It dies with its holder."""
        if self.file:
            with self._file_lock(name):
                yield
        else:
            with self.write(f"exclusive {name}", part):
                yield

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.file else postgresql.insert(table)

    def close(self) -> None:
        self.engine.dispose()

    def _file_lock(self, name: str) -> AbstractContextManager[Any]:
        return FileLock(f"{self.file}.{name}.lock", timeout=600, poll_interval=0.002)


def _lock_id(name: str) -> int:
    return zlib.crc32(f"ragward {name}".encode())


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


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        hide_parameters=True,
        pool_size=8,
        max_overflow=-1,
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
            url,
            hide_parameters=True,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            pool_size=8,
            max_overflow=24,
            connect_args={"connect_timeout": 5},
        )
    except ModuleNotFoundError:
        raise ConfigurationError('PostgreSQL needs its driver: pip install ".[postgres]"') from None
