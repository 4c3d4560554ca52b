"""Searching one version of the embedded index's table."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from lancedb.query import MatchQuery

from ragward.stores.indexes.base import Hit, SearchScope, Vector
from ragward.stores.indexes.embedded_memory import MemoryTable
from ragward.stores.indexes.tokens import checked_keys, name_tokens

PARTITION_ROWS = 1000
COMPARED_VECTORS = 25_000  # a scope no larger than this is searched exactly
LEAST_PROBED_SHARE = 0.1
MEMORY_ROWS = 10_000  # a table with fewer is copied into memory
_ALL_PARTITIONS = 1_000_000


class TableSnapshot:
    """`table` stays at its version, so what is learnt about it holds."""

    def __init__(self, table: Any, earlier: "TableSnapshot | None" = None) -> None:
        self.table = table
        self.version = table.version
        indexes = table.list_indices()
        self.structures = {index.index_uuid for index in indexes}
        self._partitions = partitions_of(indexes)
        self._count = lru_cache(maxsize=256)(table.count_rows)
        self._rows, self._searches = table.count_rows(), itertools.count()
        self._memory: MemoryTable | None = None
        # A row's address is never given to another row, so an earlier version's ids still hold.
        self._known_ids: tuple[Any, Any] = earlier._known_ids if earlier else (np.empty(0, np.uint64), None)

    def nearest(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        if memory := self._in_memory():
            return memory.nearest(vector, scope, limit)
        return self._nearest(vector, _where(scope), limit)

    def matching(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        if memory := self._in_memory():
            return memory.matching(terms, scope, limit)
        return self._matching(terms, _where(scope), limit)

    def read_through(self, dimensions: int) -> list[Hit]:
        """Reads every row and uses every search structure, so it fails if a search would."""
        for _ in self.table.search().to_batches():
            pass
        terms = " ".join(self.table.search().select(["terms"]).limit(1).to_arrow()["terms"].to_pylist())
        where = "label != '' AND document != '' AND NOT array_has_any(readers, ['']) "
        where += "AND NOT array_has_any(denied, [''])"
        nearest = self._nearest(np.ones(dimensions, np.float32), where, 1)
        return nearest + self._matching(terms.split() or ["word"], where, 1)

    def copy(self) -> MemoryTable | None:
        if 0 < self._rows < MEMORY_ROWS and self._memory is None:
            self._memory = MemoryTable.of_rows(self.table.to_arrow())
        return self._memory

    def _in_memory(self) -> MemoryTable | None:
        """One search makes the copy, and the others go on without it meanwhile."""
        return self.copy() if next(self._searches) == searches_before_copy(self._rows) else self._memory

    def _nearest(self, vector: Vector, where: str, limit: int) -> list[Hit]:
        query = self.table.search(vector, vector_column_name="vector", query_type="vector")
        query = query.distance_type("dot").nprobes(self._probes(where))
        return [Hit(node, 1 - distance) for node, distance in self._run(query, "_distance", where, limit)]

    def _matching(self, terms: Sequence[str], where: str, limit: int) -> list[Hit]:
        query = self.table.search(MatchQuery(" ".join(dict.fromkeys(terms)), "terms"), query_type="fts")
        return [Hit(*row) for row in self._run(query, "_score", where, limit)]

    def _run(self, query: Any, score: str, where: str, limit: int) -> list[tuple[str, float]]:
        found = query.where(where, prefilter=True).select([score]).with_row_id(True).limit(limit).to_arrow()
        # A node is there twice for a moment while it is replaced.
        best: dict[str, float] = {}
        for node, value in zip(self._ids(found["_rowid"].to_numpy()), found[score].to_pylist(), strict=True):
            best.setdefault(node, value)
        return list(best.items())

    def _ids(self, wanted: Any) -> list[str]:
        """Node ids are kept in memory, because fetching them from the table takes as long as the search."""
        if not len(wanted):
            return []
        addresses, ids = self._known_ids
        places = np.searchsorted(addresses, wanted)
        if places.max() == len(addresses) or (addresses[places] != wanted).any():
            rows = self.table.search().select(["node"]).with_row_id(True).to_arrow().sort_by("_rowid")
            addresses, ids = self._known_ids = rows["_rowid"].to_numpy(), rows["node"].combine_chunks()
            places = np.searchsorted(addresses, wanted)
        return list(ids.take(places).to_pylist())

    def _probes(self, where: str) -> int:
        """How many partitions to search. The narrower the scope, the farther apart its nodes lie."""
        if self._partitions * PARTITION_ROWS <= COMPARED_VECTORS:
            return _ALL_PARTITIONS
        share = COMPARED_VECTORS / max(self._count(where), 1)
        return _ALL_PARTITIONS if share >= 1 else math.ceil(self._partitions * max(share, LEAST_PROBED_SHARE))


def searches_before_copy(rows: int) -> int:
    """They take about as long as copying does, so a single command or a table in flux is spared it."""
    return 8 + rows // 200


@lru_cache(maxsize=32)  # each leg of a search asks
def _where(scope: SearchScope) -> str:
    names, deniable = _array(name_tokens(scope.access.readers)), _array(name_tokens(scope.access.deniable))
    where = (
        f"label IN ({quoted(checked_keys(scope.access.labels))}) "
        f"AND array_has_any(readers, {names}) AND NOT array_has_any(denied, {deniable})"
    )
    if scope.document_keys is not None:
        where += f" AND document IN ({quoted(checked_keys(scope.document_keys))})"
    return where


def _array(tokens: list[str]) -> str:
    """As one string, which is planned six times as fast as a literal for each of thousands of tokens."""
    return f"string_to_array('{','.join(tokens)}', ',')"


def quoted(tokens: list[str]) -> str:
    return "'" + "','".join(tokens) + "'"


def vector_indexes(indexes: Sequence[Any]) -> list[str]:
    return [index.name for index in indexes if index.columns == ["vector"]]


def partitions_of(indexes: Sequence[Any]) -> int:
    """LanceDB does not report the number, so it is the end of the vector index's name."""
    return max((int(name.removeprefix("vector_")) for name in vector_indexes(indexes)), default=0)
