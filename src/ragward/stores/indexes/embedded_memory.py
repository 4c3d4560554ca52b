"""Exact search of a small table in memory. LanceDB takes several times as long just to plan a search."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragward.stores.indexes.base import BM25_B, BM25_K1, Hit, SearchScope, Vector
from ragward.stores.indexes.tokens import checked_keys, name_tokens

Mask = NDArray[np.bool_]
_COLUMNS = ("terms", "label", "document", "readers", "denied")


class _Postings(NamedTuple):
    """For each token, the rows that hold it and how often. Tokens are kept as 64-bit hashes."""

    hashes: NDArray[np.int64]
    rows: NDArray[np.int32]
    counts: NDArray[np.float32]
    lengths: NDArray[np.int32]  # of each row

    @classmethod
    def of_rows(cls, tokens_by_row: Iterable[Sequence[str]]) -> "_Postings":
        remembered = cache(_hash)
        hashed = [np.fromiter(map(remembered, tokens), np.int64) for tokens in tokens_by_row]
        lengths = np.array(list(map(len, hashed)), np.int32)
        hashes = np.concatenate(hashed)
        order = hashes.argsort(kind="stable")
        hashes, rows = hashes[order], np.arange(len(hashed), dtype=np.int32).repeat(lengths)[order]
        is_first = np.ones(len(hashes), bool)
        is_first[1:] = (hashes[1:] != hashes[:-1]) | (rows[1:] != rows[:-1])
        counts = np.diff(np.flatnonzero(is_first), append=len(hashes)).astype(np.float32)
        return cls(hashes[is_first], rows[is_first], counts, lengths)

    def of(self, tokens: Iterable[str]) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float32]]]:
        wanted = np.fromiter(map(_hash, tokens), np.int64)
        starts, stops = self.hashes.searchsorted(wanted), self.hashes.searchsorted(wanted, "right")
        for start, stop in zip(starts[starts < stops], stops[starts < stops], strict=True):
            yield self.rows[start:stop], self.counts[start:stop]

    def holding_any(self, tokens: Iterable[str]) -> Mask:
        mask = np.zeros(len(self.lengths), bool)
        for rows, _ in self.of(tokens):
            mask[rows] = True
        return mask


class MemoryTable:
    """A copy of one version of a table that has rows. It keeps nothing of any search."""

    def __init__(self, nodes: list[str], vectors: Vector, columns: Sequence[_Postings]) -> None:
        self.nodes, self.vectors, self._columns = nodes, vectors, columns
        self._terms, self._labels, self._documents, self._readers, self._denied = columns
        lengths = self._terms.lengths
        self._saturation = BM25_K1 * (1 - BM25_B + BM25_B * lengths / (lengths.mean() or 1))

    @classmethod
    def of_rows(cls, rows: Any) -> "MemoryTable":
        """From an Arrow table."""
        vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1).copy()
        terms, labels, documents, readers, denied = (rows[name].to_pylist() for name in _COLUMNS)
        columns = map(str.split, terms), zip(labels), zip(documents), readers, denied
        return cls(rows["node"].to_pylist(), vectors, list(map(_Postings.of_rows, columns)))

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Any]) -> "MemoryTable":
        columns = [_Postings(*(arrays[f"{name}-{part}"] for part in _Postings._fields)) for name in _COLUMNS]
        return cls(arrays["nodes"].tolist(), arrays["vectors"], columns)

    def arrays(self) -> dict[str, Any]:
        return {"nodes": np.array(self.nodes), "vectors": self.vectors} | {
            f"{name}-{part}": array
            for name, column in zip(_COLUMNS, self._columns, strict=True)
            for part, array in column._asdict().items()
        }

    def nearest(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        return self._best(self.vectors @ vector.astype(np.float32), self._within(scope), limit)

    def matching(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        scores = np.zeros(len(self.nodes))
        for rows, counts in self._terms.of(dict.fromkeys(terms)):
            rarity = math.log(1 + (len(scores) - len(rows) + 0.5) / (len(rows) + 0.5))
            scores[rows] += rarity * (BM25_K1 + 1) * counts / (counts + self._saturation[rows])
        return self._best(scores, self._within(scope) & (scores > 0), limit)

    def _within(self, scope: SearchScope) -> Mask:
        mask = self._labels.holding_any(checked_keys(scope.access.labels))
        mask &= self._readers.holding_any(name_tokens(scope.access.readers))
        mask &= ~self._denied.holding_any(name_tokens(scope.access.deniable))
        if scope.document_keys is not None:
            mask &= self._documents.holding_any(checked_keys(scope.document_keys))
        return mask

    def _best(self, scores: NDArray[Any], mask: Mask, limit: int) -> list[Hit]:
        rows = np.flatnonzero(mask)
        if len(rows) > limit > 0:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        rows = rows[np.argsort(-scores[rows], kind="stable")[: max(limit, 0)]]
        # A node is there twice for a moment while it is replaced.
        best: dict[str, float] = {}
        for row, score in zip(rows.tolist(), scores[rows].tolist(), strict=True):
            best.setdefault(self.nodes[row], score)
        return [Hit(*pair) for pair in best.items()]


def _hash(token: str) -> int:
    hashed = hashlib.blake2b(token.encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)
