"""The embedded index: one LanceDB table in the workspace's data folder."""

import math
import secrets
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa
from filelock import FileLock
from lancedb.index import FTS, Bitmap, BTree, IvfFlat, LabelList
from lancedb.query import MatchQuery

from ragward.common.errors import ConfigurationError, failing_as
from ragward.stores.indexes.base import Hit, IndexEntry, SearchScope, Vector
from ragward.stores.indexes.tokens import checked_keys, name_tokens

PARTITION_ROWS = 1000
COMPARED_VECTORS = 20_000  # a scope no larger than this is searched exactly
LEAST_PROBED_SHARE = 0.1

_TABLE = "nodes"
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


class EmbeddedIndex:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._dimensions = dimensions
        self._view: _View | None = None
        names = pa.list_(pa.string())
        self._schema = pa.schema(
            [(column, pa.string()) for column in ("node", "document", "write", "label", "terms")]
            + [("readers", names), ("denied", names), ("vector", pa.list_(pa.float32(), dimensions))]
        )

    def check(self) -> None:
        with _failing():
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                self._create_missing_parts()
            self._view = _View(self._open())

    def replace(self, document_keys: Collection[str], entries: Sequence[IndexEntry]) -> None:
        if not document_keys:
            return
        if self._view is None:
            self.check()
        with _failing():
            table, write = self._current().table, secrets.token_hex(8)
            # New rows first, so that a document never drops out of search while it is replaced.
            if entries:
                table.add(self._rows(entries, write))
            outdated = f"document IN ({_quoted(checked_keys(document_keys))}) AND write != '{write}'"
            if table.count_rows(outdated):
                table.delete(outdated)

    def search_vector(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        def query(view: _View, where: str) -> Any:
            nearest = view.table.search(vector, vector_column_name="vector", query_type="vector")
            return nearest.distance_type("dot").nprobes(view.probes(where))

        return [Hit(node, 1 - distance) for node, distance in self._search(query, "_distance", scope, limit)]

    def search_keyword(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        def query(view: _View, _where: str) -> Any:
            return view.table.search(MatchQuery(" ".join(dict.fromkeys(terms)), "terms"), query_type="fts")

        return [Hit(*row) for row in self._search(query, "_score", scope, limit)] if terms else []

    def count(self) -> int:
        with _failing():
            return int(self._current().table.count_rows())

    def optimize(self) -> None:
        with _failing():
            view = self._current()
            stats = view.table.stats()
            rows = stats["num_rows"]
            unindexed = max(index.num_unindexed_rows for index in view.table.list_indices())
            # Rows and files outside the search structures are scanned by every search.
            if (
                unindexed > min(rows // 50, 1000)
                or stats["fragment_stats"]["num_fragments"] > 16 + rows // 20_000
            ):
                _compact(view.table)
            wanted = _partitions_for(rows)
            if rows and not wanted / 2 <= view.partitions <= wanted * 2:
                _partition_vectors(view.table, rows)
                _compact(view.table)

    def purge(self) -> None:
        with _failing():
            table = self._current().table
            _compact(table, materialize_deletions_threshold=0.0)
            # An updated keyword index keeps the terms of deleted rows, and centroids recall their vectors.
            for column, config in _COLUMN_INDEXES.items():
                table.create_index(column, config=config)
            _partition_vectors(table, table.count_rows())
            _compact(table)

    def drop(self) -> None:
        self._view = None
        with _failing():
            if self._folder.exists():
                shutil.rmtree(self._folder)
            Path(f"{self._folder}.lock").unlink(missing_ok=True)

    def close(self) -> None:
        self._view = None

    def _search(
        self, query: Callable[["_View", str], Any], score: str, scope: SearchScope, limit: int
    ) -> list[tuple[str, float]]:
        if scope.is_empty or limit < 1:
            return []

        def run(view: _View) -> Any:
            return (
                query(view, where)
                .where(where, prefilter=True)
                .select(["node", score])
                .limit(limit)
                .to_arrow()
            )

        with _failing():
            where = _where(scope)
            try:
                found = run(self._current())
            except (OSError, RuntimeError, ValueError):
                # Upkeep deletes the files of old versions, also from under a search.
                self._view = None
                found = run(self._current())
        # A node is there twice for a moment while it is replaced.
        best: dict[str, float] = {}
        for node, value in zip(found["node"].to_pylist(), found[score].to_pylist(), strict=True):
            best.setdefault(node, value)
        return list(best.items())

    def _current(self) -> "_View":
        view = self._view
        if view is None:
            view = self._view = _View(self._open())
        elif view.table.version != view.version:
            newer = _View(view.table)
            # A connection caches every search structure that it has read, so new ones get a new connection.
            view = self._view = newer if newer.structures == view.structures else _View(self._open())
        return view

    def _connect(self) -> Any:
        # Without the interval, an open table never sees another process's writes.
        return lancedb.connect(self._folder, read_consistency_interval=timedelta(0))

    def _open(self) -> Any:
        if not self._folder.exists():
            raise FileNotFoundError(self._folder)
        return self._connect().open_table(_TABLE)

    def _create_missing_parts(self) -> None:
        connection = self._connect()
        if _TABLE not in connection.list_tables().tables:
            connection.create_table(_TABLE, schema=self._schema)
        table = connection.open_table(_TABLE)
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
            "readers": [name_tokens(entry.acl.readers) for entry in entries],
            "denied": [name_tokens(entry.acl.denied) for entry in entries],  # a null would hide the row
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
        }
        return pa.table(columns, schema=self._schema)


class _View:
    """What search needs to know about one version of the table."""

    def __init__(self, table: Any) -> None:
        self.table = table
        self.version = table.version
        indexes = table.list_indices()
        self.structures = {index.index_uuid for index in indexes}
        self.partitions = max((int(name.split("_")[1]) for name in _vector_indexes(indexes)), default=0)
        self._count = lru_cache(maxsize=256)(table.count_rows)

    def probes(self, where: str) -> int:
        """How many partitions to search. The narrower the scope, the farther apart its nodes lie."""
        everything = 1_000_000
        if self.partitions * PARTITION_ROWS <= COMPARED_VECTORS:
            return everything
        share = COMPARED_VECTORS / max(self._count(where), 1)
        return everything if share >= 1 else math.ceil(self.partitions * max(share, LEAST_PROBED_SHARE))


def _failing() -> AbstractContextManager[None]:
    return failing_as(
        "index", "Check that the data folder is there and its disk has room; see `ragward doctor`."
    )


def _where(scope: SearchScope) -> str:
    names = _quoted(name_tokens(scope.access.names))
    where = (
        f"label IN ({_quoted(checked_keys(scope.access.labels))}) "
        f"AND array_has_any(readers, [{names}]) AND NOT array_has_any(denied, [{names}])"
    )
    if scope.document_keys is not None:
        where += f" AND document IN ({_quoted(checked_keys(scope.document_keys))})"
    return where


def _quoted(tokens: list[str]) -> str:
    return "'" + "','".join(tokens) + "'"


def _partitions_for(rows: int) -> int:
    return max(1, rows // PARTITION_ROWS)


def _vector_indexes(indexes: Sequence[Any]) -> list[str]:
    return [index.name for index in indexes if index.columns == ["vector"]]


def _partition_vectors(table: Any, rows: int) -> None:
    """Vectors stay whole: the default, product quantisation, loses most true neighbours."""
    partitions = _partitions_for(rows)
    name = f"vector_{partitions}" if rows else None  # LanceDB does not report the number of partitions
    if rows:
        config = IvfFlat(distance_type="dot", num_partitions=partitions, max_iterations=10, sample_rate=64)
        table.create_index("vector", config=config, name=name)
    for other in _vector_indexes(table.list_indices()):
        if other != name:
            table.drop_index(other)


def _compact(table: Any, **options: float) -> None:
    """Merge small files, index new rows and delete old versions. Safe because writers take turns."""
    table.optimize(
        cleanup_older_than=timedelta(milliseconds=1),
        delete_unverified=True,
        compaction_options={"target_rows_per_fragment": 50_000, **options},
    )
