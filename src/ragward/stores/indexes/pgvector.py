"""The pgvector index: two PostgreSQL tables for each index version."""

import time
import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pgvector
import psycopg

from ragward.common.errors import ConfigurationError, failing_as
from ragward.stores.database import Database
from ragward.stores.indexes import pgvector_bm25
from ragward.stores.indexes.base import Hit, Index, IndexEntry, SearchScope, Vector
from ragward.stores.indexes.settings import IndexSettings
from ragward.stores.indexes.tokens import checked_keys, name_tokens

SCANNED_NODES = 10_000  # a scope no larger than this, or than a tenth of the index, is searched exactly
MOST_GRAPH_DIMENSIONS = 4000

_MARKER = " marker"  # its row among the terms, none of which has a space
_REMEDY = "Check that PostgreSQL is up and its disk has room; see `ragward doctor`."


class PgvectorIndex(Index):
    def __init__(self, settings: IndexSettings, name: str, dimensions: int, database: Database) -> None:
        self._database = Database(settings.url) if settings.url else database
        if self._database.file:
            raise ConfigurationError(
                "The pgvector index needs PostgreSQL. Set [database] url or [index] url."
            )
        self._owns_database = bool(settings.url)
        self._timeout_ms = max(1, round(settings.timeout_seconds * 1000))
        self._table = f"ragward_index_{name}"
        self._dimensions = dimensions
        self._columns = {
            "node": "text",
            "document": "uuid",
            "label": "uuid",
            "length": "integer",
            "readers": "uuid[]",
            "denied": "uuid[]",
            "counts": "jsonb",
            "vector": f"vector({dimensions})",
        }
        self._is_wide = lru_cache(maxsize=1024)(self._measure_scope)

    def check(self) -> None:
        with self._writing("pgvector schema") as connection:
            _require_extension(connection)
            if not _exists(connection, self._table):
                self._create(connection)
            live = connection.execute(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
                "WHERE attrelid = %s::regclass AND attnum > 0 AND attnotnull",
                [self._table],
            )
            if dict(live.fetchall()) != self._columns or not _exists(connection, f"{self._table}_terms"):
                raise ConfigurationError(
                    f"The table {self._table} is not an index of {self._dimensions}-dimensional vectors made "
                    "by Ragward. Drop it and restart, and it is rebuilt from the catalog."
                )

    def replace(self, document_keys: Collection[str], entries: Sequence[IndexEntry]) -> None:
        self.check()
        table, counts = self._table, [Counter(entry.terms) for entry in entries]
        with (
            self._database.write(f"{table} rows", "index", keys=document_keys) as transaction,
            failing_as("index", _REMEDY),
        ):
            connection: Any = transaction.connection.driver_connection
            gone = connection.execute(
                f"DELETE FROM {table} WHERE document = ANY(%s::uuid[]) RETURNING counts",
                [_array(checked_keys(document_keys))],
            )
            changes = pgvector_bm25.changes([row[0] for row in gone], counts)
            with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["text", "uuid", "uuid", "int4", "uuid[]", "uuid[]", "jsonb", "bytea"])
                for row in map(_row, entries, counts):
                    copy.write_row(row)
            self._database.lock(transaction, table, "index")  # only now, since all writers share these rows
            pgvector_bm25.tally(connection, table, changes)

    def search_vector(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        if scope.is_empty or limit < 1:
            return []
        # The choice of plan affects only speed and recall, so it may be a minute old.
        is_wide = self._is_wide(scope, int(time.monotonic() // 60))
        with self._searching() as connection:
            where, values = _where(scope)
            values["vector"] = "[" + ",".join(map("{:.7g}".format, vector.tolist())) + "]"
            select = (
                f"SELECT node, -(vector <#> %(vector)s::vector) AS score FROM {self._table} WHERE {where}"
            )
            rows = self._walk_graph(connection, select, values, limit) if is_wide else []
            if len(rows) < limit:
                rows = connection.execute(f"{select} ORDER BY score DESC LIMIT {limit:d}", values).fetchall()
        return sorted((Hit(*row) for row in rows), key=lambda hit: -hit.score)

    def search_keyword(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        if scope.is_empty or limit < 1 or not terms:
            return []
        with self._searching() as connection:
            return pgvector_bm25.best_matches(connection, self._table, terms, *_where(scope), limit)

    def count(self) -> int:
        with self._searching() as connection:
            return self._tally(connection)

    def marker(self, expected: int = 0) -> int:
        with self._searching() as connection:
            return self._tally(connection, _MARKER)

    def set_marker(self, marker: int) -> None:
        with self._writing(self._table) as connection:
            connection.execute(
                f"INSERT INTO {self._table}_terms VALUES (%s, %s, 0) "
                "ON CONFLICT (term) DO UPDATE SET nodes = excluded.nodes",
                [_MARKER, marker],
            )

    def optimize(self) -> None:
        table = self._table
        with self._connection() as connection:
            rows = self._tally(connection)
            # The last write's rows wait in a list that every search reads.
            for column in ("readers", "counts"):
                connection.execute("SELECT gin_clean_pending_list(%s::regclass)", [f"{table}_{column}"])
            known = connection.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [table])
            if abs(rows - known.fetchone()[0]) > 100 + rows / 10:
                connection.execute(f"ANALYZE {table}, {table}_terms")
            wants_graph = rows > SCANNED_NODES and self._dimensions <= MOST_GRAPH_DIMENSIONS
            if wants_graph and not _exists(connection, f"{table}_graph"):
                self._build_graph(connection, rows)

    def purge(self) -> None:
        """Frees the space for reuse. VACUUM FULL would also wipe it, but stops every search while it runs."""
        with self._connection() as connection:
            connection.execute(f"DELETE FROM {self._table}_terms WHERE nodes = 0")
            connection.execute(f"VACUUM (ANALYZE, INDEX_CLEANUP ON) {self._table}, {self._table}_terms")

    def drop(self) -> None:
        with self._writing(self._table) as connection:
            connection.execute(f"DROP TABLE IF EXISTS {self._table}, {self._table}_terms")

    def close(self) -> None:
        if self._owns_database:
            self._database.close()

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        with self._database.read("index") as connection, failing_as("index", _REMEDY):
            yield connection.connection.driver_connection

    @contextmanager
    def _writing(self, lock: str) -> Iterator[Any]:
        with self._database.write(lock, "index") as connection, failing_as("index", _REMEDY):
            yield connection.connection.driver_connection

    @contextmanager
    def _searching(self) -> Iterator[Any]:
        with self._connection() as connection, connection.transaction():
            # A plan cached for one reader can be a hundred times too slow for another.
            connection.execute(
                f"SET LOCAL statement_timeout = {self._timeout_ms}; SET LOCAL jit = off; "
                "SET LOCAL max_parallel_workers_per_gather = 0; "
                "SET LOCAL plan_cache_mode = force_custom_plan",
                prepare=False,
            )
            yield connection

    def _create(self, connection: Any) -> None:
        table = self._table
        columns = ", ".join(f"{name} {kind} NOT NULL" for name, kind in self._columns.items())
        # Rows stay whole and uncompressed while they fit a page, since a search reads thousands.
        connection.execute(
            f"""CREATE TABLE {table} ({columns}, PRIMARY KEY (node)) WITH (toast_tuple_target = 8160);
            CREATE INDEX {table}_document ON {table} (document);
            CREATE INDEX {table}_label ON {table} (label);
            CREATE INDEX {table}_readers ON {table} USING gin (readers);
            CREATE INDEX {table}_counts ON {table} USING gin (counts);
            DROP TABLE IF EXISTS {table}_terms;
            CREATE TABLE {table}_terms (
                term text COLLATE "C" PRIMARY KEY, nodes bigint NOT NULL, length bigint NOT NULL
            ) WITH (fillfactor = 70)"""
        )

    def _tally(self, connection: Any, term: str = "") -> int:
        row = connection.execute(f"SELECT nodes FROM {self._table}_terms WHERE term = %s", [term]).fetchone()
        return int(row[0]) if row else 0

    def _measure_scope(self, scope: SearchScope, _minute: int) -> bool:
        """HNSW filters after it searches, so it serves only a reader who may see much of the index."""
        with self._searching() as connection:
            if not _exists(connection, f"{self._table}_graph"):
                return False
            most = max(SCANNED_NODES, self._tally(connection) // 10)
            where, values = _where(scope)
            beyond = connection.execute(
                f"SELECT FROM {self._table} WHERE {where} OFFSET {most} LIMIT 1", values
            )
            return bool(beyond.rowcount)

    def _walk_graph(self, connection: Any, select: str, values: dict[str, Any], limit: int) -> list[Any]:
        half = f"halfvec({self._dimensions})"
        connection.execute(
            "SET LOCAL enable_sort = off; SET LOCAL hnsw.iterative_scan = relaxed_order; "
            f"SET LOCAL hnsw.ef_search = {min(1000, max(400, 10 * limit))}; "
            "SET LOCAL hnsw.max_scan_tuples = 100000; SET LOCAL hnsw.scan_mem_multiplier = 8",
            prepare=False,
        )
        order = f"vector::{half} <#> %(vector)s::vector::{half}"
        return list(connection.execute(f"{select} ORDER BY {order} LIMIT {limit:d}", values))

    def _build_graph(self, connection: Any, rows: int) -> None:
        megabytes = min(2048, 64 + rows * (2 * self._dimensions + 1000) // 2**20)
        with connection.transaction():
            # A parallel build needs more shared memory than a container has by default.
            connection.execute(
                f"SET LOCAL maintenance_work_mem = '{megabytes}MB'; "
                "SET LOCAL max_parallel_maintenance_workers = 0; "
                f"CREATE INDEX IF NOT EXISTS {self._table}_graph ON {self._table} "
                f"USING hnsw ((vector::halfvec({self._dimensions})) halfvec_ip_ops)"
            )
        self._is_wide.cache_clear()


def _exists(connection: Any, relation: str) -> bool:
    return connection.execute("SELECT to_regclass(%s)", [relation]).fetchone()[0] is not None


def _require_extension(connection: Any) -> None:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except (
        psycopg.errors.InsufficientPrivilege,
        psycopg.errors.FeatureNotSupported,
        psycopg.errors.UndefinedFile,
    ):
        raise ConfigurationError(
            "PostgreSQL lacks pgvector. Install it, and run CREATE EXTENSION vector there as a superuser."
        ) from None
    version = connection.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'").fetchone()[0]
    if [int(part) for part in version.split(".")[:2]] < [0, 8]:
        raise ConfigurationError(f"pgvector {version} loses hits under a filter. Upgrade it to 0.8 or later.")


def _where(scope: SearchScope) -> tuple[str, dict[str, Any]]:
    where = (
        "label = ANY(%(labels)s::uuid[]) AND readers && %(names)s::uuid[] "
        "AND (cardinality(denied) = 0 OR NOT denied && %(deniable)s::uuid[])"
    )
    values = {
        "labels": _array(checked_keys(scope.access.labels)),
        "names": _array(name_tokens(scope.access.readers)),
        "deniable": _array(name_tokens(scope.access.deniable)),
    }
    if scope.document_keys is not None:
        where += " AND document = ANY(%(documents)s::uuid[])"
        values["documents"] = _array(checked_keys(scope.document_keys))
    return where, values


def _array(tokens: list[str]) -> str:
    return "{" + ",".join(tokens) + "}"


def _row(entry: IndexEntry, counts: Counter[str]) -> tuple[Any, ...]:
    return (
        entry.node_id,
        uuid.UUID(entry.document_key),
        uuid.UUID(entry.label_key),
        len(entry.terms),
        [uuid.UUID(token) for token in name_tokens(entry.acl.indexed_readers)],
        [uuid.UUID(token) for token in name_tokens(entry.acl.indexed_denied)],
        counts,
        pgvector.Vector(entry.vector).to_binary(),
    )
