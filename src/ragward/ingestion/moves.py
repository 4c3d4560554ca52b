"""Recognising the sources that were copied or moved together with their workspace."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from ragward.ingestion.known_sources import Options
from ragward.ingestion.storage import Storage, exists, folders_above, inside
from ragward.stores.documents import Documents

_FILES_TRIED = 100


@dataclass(frozen=True)
class MoveFinder:
    home: str
    marker: str  # the name of a file that every workspace has
    documents: Documents
    storage_for: Callable[[str], Storage]

    def moves(self, known: Mapping[str, Options], targets: Collection[str]) -> dict[str, str]:
        """Old and new addresses of the sources that the targets touch.

        Such a source lies where it did as seen from the workspace, and still has one of its files.
        """
        moves: dict[str, str] = {}
        for source, options in known.items():
            for earlier_home in self._earlier_homes(source, options):
                new = posixpath.normpath(inside(self.home, posixpath.relpath(source, earlier_home)))
                is_named = any(is_within(new, target) or is_within(target, new) for target in targets)
                if is_named and new not in (*known, *moves.values()) and self._has_a_file(source, new):
                    moves[source] = new
        return moves

    def _earlier_homes(self, source: str, options: Options) -> Iterator[str]:
        if "://" in source:
            return
        if options.home:
            yield options.home
            return
        # 0.1.0 kept no home. It was a folder around the source that is a workspace, or is gone.
        for folder in (*folders_above(source), source):
            if self._exists(inside(folder, self.marker)) or (folder != source and not self._exists(folder)):
                yield folder

    def _has_a_file(self, source: str, new: str) -> bool:
        paths = [d.origin.path for d in islice(self.documents.of_source(source), _FILES_TRIED) if d.origin]
        if set(paths) == {posixpath.basename(source)}:  # the source is one file
            return self._exists(new)
        return any(self._exists(inside(new, path)) for path in paths)

    def _exists(self, address: str) -> bool:
        return bool(exists(self.storage_for(address), address))


def is_within(address: str, folder: str) -> bool:
    return address == folder or folder in folders_above(address)
