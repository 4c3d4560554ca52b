"""The index versions of a workspace, each opened with the embedder that built it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.guards.languages import LanguageGuard
from ragward.inference.embedder import Embedder
from ragward.inference.models import Models
from ragward.ingestion.chunking import Chunker
from ragward.stores import entries, outbox
from ragward.stores.database import Database
from ragward.stores.indexes.base import Index
from ragward.stores.keyed_terms import MayReveal, TermKey, TermLookup
from ragward.stores.nodes import Chunk, Node
from ragward.stores.progress import IndexProgress, load_progress
from ragward.stores.reports import NameLookup, find_named
from ragward.stores.tables import CATALOG_LOCK
from ragward.stores.vectors import load_vectors
from ragward.stores.versions import (
    IndexRequest,
    IndexSpec,
    IndexVersion,
    create_version,
    list_versions,
    live_number,
    make_live,
)

BEHIND = "it is behind the catalog, and is being refilled. Try again shortly."


class IndexVersions:
    def __init__(
        self,
        database: Database,
        models: Models,
        configured: IndexRequest,
        open_index: Callable[[IndexVersion], Index],
        term_key: TermKey,
        languages: LanguageGuard,
    ) -> None:
        self.configured, self.languages = configured, languages
        self._database, self._models = database, models
        self._open_index, self._term_key = open_index, term_key
        self._known: dict[int, IndexVersion] = {}
        self._open: dict[str, Index] = {}
        self._checked: set[str] = set()
        self._lock = threading.Lock()
        self._probe = cache(_probe)

    def versions(self) -> list[IndexVersion]:
        with self._database.read() as connection:
            return list_versions(connection)

    def live(self) -> IndexVersion:
        with self._database.read() as connection:
            number = live_number(connection)
        return self.version(number)

    def serving(self, number: int | None) -> IndexVersion:
        return self.version(number) if number else self.live()

    def version(self, number: int) -> IndexVersion:
        """Number 0 is the live version of a workspace that has none yet: it is made from the settings."""
        number = number or self._create_first()
        known = self._known  # another thread may put an older list back
        if number not in known:
            self._known = known = {version.number: version for version in self.versions()}
        if number not in known:
            raise ConfigurationError(f"There is no index version {number}. See `ragward index list`.")
        return known[number]

    def index(self, version: IndexVersion) -> Index:
        """Checked on first use; after a failure the next call tries again."""
        index = self._unchecked(version)
        if version.name not in self._checked:
            index.check()
            self._checked.add(version.name)
        return index

    def searchable(self, version: IndexVersion) -> Index:
        """The index, unless it lacks something that it was once sent."""
        index, progress = self.index(version), self.progress(version)
        if progress.is_filling or not self._is_in_step(version, progress):
            raise PartFailedError("index", BEHIND)
        return index

    def keyed_terms(self, version: IndexVersion, may_reveal: MayReveal) -> TermLookup:
        return partial(self._term_key.look_up, self._database, version.number, may_reveal)

    def report_names(self, version: IndexVersion) -> NameLookup:
        return partial(find_named, self._database, version.recipe.chunking)

    def progress(self, version: IndexVersion) -> IndexProgress:
        with self._database.read() as connection:
            return load_progress(connection, version.number)

    def embedder(self, version: IndexVersion) -> Embedder:
        embedder = self._models.embedder_named(version.recipe.embedder)
        if not _same_model(self._probe(embedder), version.recipe.probe):
            raise ConfigurationError(
                f"The model {embedder.id} is not the one that built index version {version.number}, so their "
                "vectors do not compare. Put that model back, or run `ragward index build`."
            )
        return embedder

    def recipe(self, order: IndexRequest) -> IndexSpec:
        embedder = self._models.embedder_named(order.embedder)
        probe, tokens = self._probe(embedder), order.chunk_tokens or embedder.window
        if tokens > embedder.window:
            raise ConfigurationError(f"{embedder.id} reads {embedder.window} tokens. Choose smaller chunks.")
        earlier = (version.recipe for version in self.versions() if version.recipe.embedder == embedder.id)
        known = next((recipe.embedder_id for recipe in earlier if _same_model(probe, recipe.probe)), None)
        key = known or digest(embedder.id, probe)
        return IndexSpec(order.index, embedder.id, key, probe, tokens, order.languages)

    def chunker(self, version: IndexVersion) -> Chunker:
        return Chunker(self.embedder(version).count_tokens, version.recipe.chunk_tokens, self.languages)

    def with_vectors(self, nodes: Sequence[Node]) -> list[Node]:
        """Each with its stored vector, if the local embedder made it."""
        recipe, hashes = self.live().recipe, [Chunk(*node.parts).text_hash for node in nodes]
        is_local = recipe.embedder == self._models.settings.embedder
        found = load_vectors(self._database, recipe.embedder_id, hashes) if is_local else {}
        return [replace(node, vector=found.get(key)) for node, key in zip(nodes, hashes, strict=True)]

    def backlog(self, version: IndexVersion) -> int:
        with self._database.read() as connection:
            return outbox.backlog(connection, version.number)

    def expected(self, version: IndexVersion) -> int:
        """How many nodes it should hold."""
        with self._database.read() as connection:
            return entries.count_indexable(connection, version.recipe.chunking)

    def drop(self, version: IndexVersion) -> None:
        """Unchecked, so that a damaged index can go too."""
        with closing(self._open_index(version)) as index:
            index.drop()

    def release_pruned(self) -> None:
        """Close the indexes of versions that are gone."""
        opened = set(self._open)
        self._known = known = {version.number: version for version in self.versions()}
        with self._lock:
            for name in opened - {version.name for version in known.values()}:
                if index := self._open.pop(name, None):
                    index.close()

    def close(self) -> None:
        for index in self._open.values():
            index.close()

    def _create_first(self) -> int:
        recipe = self.recipe(self.configured)
        with self._database.write(CATALOG_LOCK) as connection:
            if not live_number(connection):
                make_live(connection, create_version(connection, recipe).number)
            return live_number(connection)

    def _unchecked(self, version: IndexVersion) -> Index:
        with self._lock:
            if version.name not in self._open:
                self._open[version.name] = self._open_index(version)
            return self._open[version.name]

    def _is_in_step(self, version: IndexVersion, before: IndexProgress) -> bool:
        """A write moves the index's marker first, and the catalog's after it."""
        held = self._unchecked(version).marker(before.marker)
        return held == before.marker or before.marker < held <= self.progress(version).marker + 1


def _probe(embedder: Embedder) -> list[float]:
    vector = embedder.embed_documents(["Staff may carry over five days of annual leave."])[0]
    return [round(float(value), 4) for value in vector]


def _same_model(probe: list[float], other: list[float]) -> bool:
    """Processors and precisions differ a little; other weights differ a lot."""
    return len(probe) == len(other) and float(np.dot(probe, other)) > 0.97
