"""The embedded index, searched from a saved copy while it is small and unchanged.

Loading LanceDB is a third of a command's time and a fifth of a gateway's memory, so it waits for a write.
"""

import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ragward.stores.indexes.base import Hit, Index, IndexEntry, SearchScope, Vector
from ragward.stores.indexes.embedded_files import Marker, checksum, failing, has_file_cut_short, manifests
from ragward.stores.indexes.embedded_memory import MemoryTable

if TYPE_CHECKING:
    from ragward.stores.indexes.embedded import EmbeddedIndex

COPY_FILE = "copy-1.npz"  # the number is its format's

_State = tuple[Marker, frozenset[str]]


class _Copy(NamedTuple):
    state: _State
    table: MemoryTable


class CopiedIndex(Index):
    """The copy is a cache: it is used only if the table has the very bytes that it was made from."""

    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder, self._dimensions = folder, dimensions
        self._copy = _load(folder, dimensions)
        self._saved = self._optimized = self._copy and self._copy.state
        self._opened: EmbeddedIndex | None = None
        self._opening = threading.Lock()

    def check(self) -> None:
        if not self._current():
            self._lance().check()

    def replace(self, document_keys: Collection[str], entries: Sequence[IndexEntry]) -> None:
        self._without_copy().replace(document_keys, entries)

    def search_vector(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        if copy := self._current():
            return copy.table.nearest(vector, scope, limit)
        return self._lance().search_vector(vector, scope, limit)

    def search_keyword(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        if copy := self._current():
            return copy.table.matching(terms, scope, limit)
        return self._lance().search_keyword(terms, scope, limit)

    def count(self) -> int:
        return len(copy.table.nodes) if (copy := self._current()) else self._lance().count()

    def marker(self, expected: int = 0) -> int:
        return copy.state[0].number if (copy := self._current()) else self._lance().marker(expected)

    def set_marker(self, marker: int) -> None:
        self._lance().set_marker(marker)

    def is_damaged(self) -> bool:
        return has_file_cut_short(self._folder) if self._current() else self._lance().is_damaged()

    def optimize(self) -> None:
        """A copy is saved at a command's one call, and in a gateway once the writes have paused."""
        if self._current():
            return
        is_quiet = self._optimized in (None, _state(self._folder))
        self._lance().optimize()
        self._optimized = state = _state(self._folder)
        if is_quiet and state != self._saved and (table := self._lance().copy()):
            with failing():
                np.savez(self._folder / COPY_FILE, checksum=checksum(self._folder), **table.arrays())
            self._saved = state

    def purge(self) -> None:
        self._without_copy().purge()

    def drop(self) -> None:
        self._without_copy().drop()

    def close(self) -> None:
        self._copy = None
        if self._opened:
            self._opened.close()

    def _current(self) -> _Copy | None:
        if (copy := self._copy) and copy.state != _state(self._folder):
            copy = self._copy = None
        return copy

    def _without_copy(self) -> "EmbeddedIndex":
        self._copy = self._saved = None
        with failing():
            (self._folder / COPY_FILE).unlink(missing_ok=True)
        return self._lance()

    def _lance(self) -> "EmbeddedIndex":
        with self._opening:
            if self._opened is None:
                from ragward.stores.indexes.embedded import EmbeddedIndex

                self._opened = EmbeddedIndex(self._folder, self._dimensions)
            return self._opened


def _state(folder: Path) -> _State | None:
    """None if the folder cannot be read, which LanceDB then reports."""
    with suppress(OSError):
        return Marker.read(folder), manifests(folder)
    return None


def _load(folder: Path, dimensions: int) -> _Copy | None:
    state = _state(folder)  # first, so that a write from here on shows
    # A damaged archive raises errors of many kinds, and LanceDB has all that it held.
    with suppress(Exception), (folder / COPY_FILE).open("rb") as file:
        arrays = np.load(file)
        if state and arrays["checksum"] == checksum(folder):
            table = MemoryTable.of_arrays(arrays)
            return _Copy(state, table) if table.vectors.shape[1] == dimensions else None
    return None
