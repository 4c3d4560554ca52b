"""The embedded index: one LanceDB table in the workspace's data folder."""

import secrets
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import lancedb
import numpy as np
import pyarrow as pa
from filelock import FileLock
from lancedb.index import FTS, Bitmap, BTree, IvfFlat, LabelList

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.stores.indexes.base import Hit, IndexEntry, SearchScope, Vector
from ragward.stores.indexes.embedded_files import (
    MARKER_FILE,
    TABLE,
    Marker,
    failing,
    has_file_cut_short,
    manifests,
)
from ragward.stores.indexes.embedded_memory import MemoryTable
from ragward.stores.indexes.embedded_view import (
    PARTITION_ROWS,
    TableSnapshot,
    partitions_of,
    quoted,
    vector_indexes,
)
from ragward.stores.indexes.tokens import checked_keys, name_tokens

_ATTEMPTS = 4
_VERBATIM = FTS(
    base_tokenizer="whitespace",
    max_token_length=None,
    lower_case=False,
    stem=False,
    remove_stop_words=False,
    ascii_folding=False,
)
_COLUMN_INDEXES = {
    "terms": _VERBATIM,
    "document": BTree(),
    "label": Bitmap(),
    "readers": LabelList(),
    "denied": LabelList(),
}


class _Open(NamedTuple):
    connection: Any
    latest: Any  # the table, following every write
    view: TableSnapshot
    manifests: frozenset[str] = frozenset()  # the files of its versions, from before `view` was compared


class EmbeddedIndex:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._dimensions = dimensions
        self._open: _Open | None = None
        self._table_id = 0
        self._has_been_read = False  # whole, and nothing has failed since
        self._last_optimized = 0  # the table's version at that time
        names = pa.list_(pa.string())
        self._schema = pa.schema(
            [(column, pa.string()) for column in ("node", "document", "write", "label", "terms")]
            + [("readers", names), ("denied", names), ("vector", pa.list_(pa.float32(), dimensions))]
        )

    def check(self) -> None:
        with self._failing():
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                self._create_missing_parts()
            self._open = self._connect()

    def replace(self, document_keys: Collection[str], entries: Sequence[IndexEntry]) -> None:
        if not document_keys:
            return
        if self._open is None or not self._folder.exists():
            self.check()
        with self._failing():
            table, write = self._current().latest, secrets.token_hex(8)
            # New rows first, so that a document never drops out of search while it is replaced.
            if entries:
                table.add(self._rows(entries, write))
            outdated = f"document IN ({quoted(checked_keys(document_keys))}) AND write != '{write}'"
            if table.count_rows(outdated):
                table.delete(outdated)

    def search_vector(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        if scope.is_empty or limit < 1:
            return []
        return self._search(lambda view: view.nearest(vector, scope, limit))

    def search_keyword(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        if scope.is_empty or limit < 1 or not terms:
            return []
        return self._search(lambda view: view.matching(terms, scope, limit))

    def count(self) -> int:
        with self._failing():
            return int(self._current().latest.count_rows())

    def copy(self) -> MemoryTable | None:
        """None if the table is empty or large."""
        with self._failing():
            return self._current().view.copy()

    def marker(self, expected: int = 0) -> int:
        with self._failing():
            return self._read_marker().number

    def set_marker(self, marker: int) -> None:
        with self._failing():
            self._table_id = self._read_marker().table_id or secrets.randbits(63)
            Marker(marker, self._current().view.version, self._table_id).write(self._folder)

    def is_damaged(self) -> bool:
        """Each file's ending is looked at. All is read only at first and after a failure."""
        if not (self._folder / MARKER_FILE).exists():
            return False  # it is new, or its marker tells that it is lost
        try:
            if has_file_cut_short(self._folder):
                return True
            if not self._has_been_read:
                self._open = None
                self._search(lambda view: view.read_through(self._dimensions))
                self._has_been_read = True
            with self._failing():
                return bool(self._read_marker().table_version > self._current().latest.version)
        except (OSError, PartFailedError):
            return True

    def optimize(self) -> None:
        with self._failing():
            table = self._current().latest
            stats, indexes = table.stats(), table.list_indices()
            rows, files = stats["num_rows"], stats["fragment_stats"]["num_fragments"]
            outgrown = rows and not 0.5 <= partitions_of(indexes) / _partitions_for(rows) <= 2
            if outgrown:
                _partition_vectors(table, rows)
            # Rows and files outside the search structures are scanned by every search.
            unindexed = max(index.num_unindexed_rows for index in indexes)
            is_quiet = table.version == self._last_optimized
            tolerated = 0 if is_quiet else min(rows // 50, 1000)
            if outgrown or unindexed > tolerated or files > 16 + rows // 20_000:
                _compact(table)
            self._last_optimized = table.version

    def purge(self) -> None:
        self.optimize()
        with self._failing():
            table = self._current().latest
            _compact(table, materialize_deletions_threshold=0.0)
            # An updated keyword index keeps the terms of deleted rows, and centroids recall their vectors.
            for column, config in _COLUMN_INDEXES.items():
                table.create_index(column, config=config)
            _partition_vectors(table, table.count_rows())
            _compact(table)

    def drop(self) -> None:
        self._open = None
        with self._failing():
            if self._folder.exists():
                shutil.rmtree(self._folder)
            Path(f"{self._folder}.lock").unlink(missing_ok=True)

    def close(self) -> None:
        self._open = None

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            with failing():
                yield
        except PartFailedError:
            self._has_been_read = False
            raise

    def _read_marker(self) -> Marker:
        marker = Marker.read(self._folder)
        if marker.table_id and marker.table_id != self._table_id:
            self._table_id, self._open = marker.table_id, None
        return marker

    def _search(self, run: Callable[[TableSnapshot], list[Hit]]) -> list[Hit]:
        with self._failing():
            for _ in range(_ATTEMPTS - 1):
                # Upkeep deletes the files of old versions, also from under a search.
                with suppress(OSError, RuntimeError, ValueError):
                    return run(self._current().view)
                self._open = None
            return run(self._current().view)

    def _current(self) -> _Open:
        if not self._folder.exists():
            self._open = None
            raise PartFailedError("index", f"its folder {self._folder} is gone. It is being rebuilt.")
        known, listed = self._open, manifests(self._folder)
        if known is None:
            known = self._connect()
        elif known.manifests == listed:
            return known
        elif known.latest.version != known.view.version:
            view = TableSnapshot(known.connection.open_table(TABLE), known.view)
            # A connection caches every search structure that it has read, so new ones get a new connection.
            is_alike = view.structures == known.view.structures
            known = known._replace(view=view) if is_alike else self._connect()
        known = self._open = known._replace(manifests=listed)
        return known

    def _connect(self) -> _Open:
        session = lancedb.Session.default()
        connection = lancedb.connect(self._folder, session=session)
        # Without the interval, an open table never sees another process's writes.
        following = lancedb.connect(self._folder, session=session, read_consistency_interval=timedelta(0))
        return _Open(connection, following.open_table(TABLE), TableSnapshot(connection.open_table(TABLE)))

    def _create_missing_parts(self) -> None:
        connection = lancedb.connect(self._folder)
        if TABLE not in connection.list_tables().tables:
            connection.create_table(TABLE, schema=self._schema)
        table = connection.open_table(TABLE)
        if table.schema != self._schema:
            raise ConfigurationError(
                f"The index in {self._folder} is not one of {self._dimensions}-dimensional vectors made by "
                "Ragward. Move the folder away, and it is rebuilt from the catalog."
            )
        indexed = {index.columns[0] for index in table.list_indices()}
        for column in _COLUMN_INDEXES.keys() - indexed:
            table.create_index(column, config=_COLUMN_INDEXES[column])

    def _rows(self, entries: Sequence[IndexEntry], write: str) -> Any:
        vectors = np.stack([entry.vector for entry in entries]).astype(np.float32, copy=False)
        columns = {
            "node": [entry.node_id for entry in entries],
            "document": [entry.document_key for entry in entries],
            "write": [write] * len(entries),
            "label": [entry.label_key for entry in entries],
            "terms": [" ".join(entry.terms) for entry in entries],
            "readers": [name_tokens(entry.acl.indexed_readers) for entry in entries],
            "denied": [name_tokens(entry.acl.indexed_denied) for entry in entries],  # a null hides the row
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
        return pa.table(columns, schema=self._schema)


def _partitions_for(rows: int) -> int:
    return max(1, rows // PARTITION_ROWS)


def _partition_vectors(table: Any, rows: int) -> None:
    """Vectors stay whole: the default, product quantisation, loses most true neighbours."""
    partitions = _partitions_for(rows)
    name = f"vector_{partitions}" if rows else None
    if rows:
        config = IvfFlat(distance_type="dot", num_partitions=partitions, max_iterations=10, sample_rate=64)
        table.create_index("vector", config=config, name=name)
    for other in vector_indexes(table.list_indices()):
        if other != name:
            table.drop_index(other)


def _compact(table: Any, **options: float) -> None:
    """Merge small files, index new rows and delete old versions. Safe because writers take turns."""
    table.optimize(
        cleanup_older_than=timedelta(milliseconds=1),
        delete_unverified=True,
        compaction_options={"target_rows_per_fragment": 50_000, **options},
    )
