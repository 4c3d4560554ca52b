"""What every index stores and promises."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragward.policies.labels import AccessFilter, Acl

Vector = NDArray[np.float32]

BM25_K1, BM25_B = 1.2, 0.75  # the defaults of LanceDB and Weaviate


@dataclass(frozen=True)
class IndexEntry:
    node_id: str  # 32 hex digits
    document_key: str  # 32 hex digits; an index never learns a document's id
    label_key: str
    acl: Acl
    terms: tuple[str, ...]  # already stemmed and segmented, so that all indexes agree
    vector: Vector  # unit length


@dataclass(frozen=True)
class SearchScope:
    """Where a search may look. `document_keys` comes from the caller's filters and only narrows."""

    access: AccessFilter
    document_keys: frozenset[str] | None = None

    @property
    def is_empty(self) -> bool:
        return self.access.admits_nothing or self.document_keys == frozenset()


@dataclass(frozen=True)
class Hit:
    node_id: str
    score: float  # cosine similarity or BM25; higher is better


class Index(Protocol):
    """Blocking and safe to share between threads. A failure is a `PartFailedError` of the part `index`.

    Writers take turns, except on a server: there `replace` also runs beside `optimize`, and beside itself
    for other documents.
    """

    def check(self) -> None:
        """Create the index if it is new; refuse a server version or a live schema that would be unsafe."""

    def replace(self, document_keys: Collection[str], entries: Sequence[IndexEntry]) -> None:
        """Hold exactly `entries` for these documents. Idempotent, and searchable by any process on return."""

    def search_vector(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        """The nearest nodes within the scope, best first."""

    def search_keyword(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        """The nodes within the scope that best match any of the terms, best first."""

    def count(self) -> int: ...

    def marker(self, expected: int = 0) -> int:
        """The last one that was set, or 0. It is lost or restored together with the entries.

        An engine with replicas asks a majority before it answers less than `expected`.
        """

    def set_marker(self, marker: int) -> None: ...

    def is_damaged(self) -> bool:
        """Whether its files can no longer be read. A server sees to its own."""
        return False

    def optimize(self) -> None:
        """Upkeep after writes, such as building search structures. Cheap when there is nothing to do."""

    def purge(self) -> None:
        """Remove deleted entries from the index's files, as far as the engine can."""

    def drop(self) -> None: ...

    def close(self) -> None: ...
