"""Keeping each index version in step with the catalog."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError, LockLostError, PartFailedError
from ragward.common.language import ENGLISH
from ragward.guards.languages import LanguageGuard
from ragward.inference.embedder import Embedder
from ragward.inference.models import Models
from ragward.ingestion.chunking import Chunker
from ragward.policies.labels import Label
from ragward.policies.vocabulary import REMOTE_EMBEDDER
from ragward.stores import entries, outbox
from ragward.stores.content import find_contents
from ragward.stores.database import Database, batches
from ragward.stores.documents import find_documents
from ragward.stores.indexes.base import Index, IndexEntry, Vector
from ragward.stores.keyed_terms import KeyedTerm, MayReveal, TermKey, TermLookup, list_terms
from ragward.stores.nodes import Chunk, Node, document_key
from ragward.stores.progress import IndexProgress, load_progress, save_progress, start_filling
from ragward.stores.reports import NameLookup, find_named
from ragward.stores.snapshots import Snapshots
from ragward.stores.tables import CATALOG_LOCK
from ragward.stores.terms import index_terms
from ragward.stores.vectors import load_vectors, store_vectors
from ragward.stores.versions import (
    IndexRequest,
    IndexSpec,
    IndexVersion,
    create_version,
    list_versions,
    live_number,
    make_live,
)
from ragward.stores.writes import catalog_write

logger = logging.getLogger(__name__)

_DOCUMENTS_PER_WRITE = 200
_BEHIND = "it is behind the catalog, and is being refilled. Try again shortly."

_Entries = tuple[list[IndexEntry], dict[str, list[KeyedTerm]]]  # with each document's keyed terms


class Indexer:
    def __init__(
        self,
        database: Database,
        snapshots: Snapshots,
        models: Models,
        configured: IndexRequest,
        open_index: Callable[[IndexVersion], Index],
        identifier_level: str,
        term_key: TermKey,
        languages: LanguageGuard,
    ) -> None:
        self.languages = languages
        self._database = database
        self._snapshots = snapshots
        self._models = models
        self.configured = configured
        self._open_index = open_index
        self._identifier_level = identifier_level
        self._term_key = term_key
        self._known: dict[int, IndexVersion] = {}
        self._open: dict[str, Index] = {}
        self._checked: set[str] = set()
        self.unoptimized: set[int] = set()  # versions that this process has written to since `optimize`
        self._lock = threading.Lock()
        self._probe = cache(_probe)
        # Counting reads every node, and an index should hold the same until it is written to.
        self._expected_at = lru_cache(maxsize=4)(lambda number, _marker: self.expected(self.version(number)))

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
            raise PartFailedError("index", _BEHIND)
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

    def vectors(self, version: IndexVersion, chunks: Sequence[tuple[Chunk, Label | None]]) -> list[Vector]:
        """Each chunk's vector, embedding only text that the catalog has no vector for."""
        recipe, hashes = version.recipe, [chunk.text_hash for chunk, _ in chunks]
        found = load_vectors(self._database, recipe.embedder_id, hashes)
        if missing := [(key, *pair) for key, pair in zip(hashes, chunks, strict=True) if key not in found]:
            embedder = self.embedder(version)
            for batch in batches(self._texts_to_embed(embedder, missing).items(), 256):
                made = embedder.embed_documents([text for _, text in batch])
                fresh = {key: vector for (key, _), vector in zip(batch, made, strict=True)}
                store_vectors(self._database, recipe.embedder_id, fresh)
                found |= fresh
        # What a remote embedder may not receive is found by its keywords alone.
        blank = np.full(recipe.dimensions, recipe.dimensions**-0.5, dtype=np.float32)
        return [found.get(key, blank) for key in hashes]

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

    def catch_up(
        self,
        version: IndexVersion | None = None,
        document_ids: Collection[str] | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> int:
        """Write what the outbox owes a version (the live one by default), for some documents or for all."""
        version, done = version or self.live(), 0
        keys = None if document_ids is None else list(map(document_key, document_ids))
        while tickets := self._pending(version, keys):
            # Before the lock, which all workers share. But all who fill a version would embed the same texts.
            made = None if self.progress(version).is_filling else self._entries(version, tickets)
            tickets = self._write_in_turn(version, tickets, made)
            self.unoptimized.add(version.number)
            done += len(tickets)
            if progress:
                progress(len(tickets))
        return done

    def prepare(self, version: IndexVersion, keys: Collection[str]) -> None:
        """Cut and embed these documents ahead of `catch_up`. Any number of processes may do so at once."""
        self._entries(version, keys)

    def optimize(self, version: IndexVersion | None = None) -> None:
        version = version or self.live()
        with self.exclusive(version):
            self.unoptimized.discard(version.number)
            self.index(version).optimize()

    def purge(self, version: IndexVersion) -> None:
        with self.exclusive(version):
            self.index(version).purge()

    def heal(self, version: IndexVersion | None = None) -> bool:
        """Catch up, and say whether the index had to be refilled."""
        version = version or self.live()
        was_lost = self.empty_if_lost(version)
        self.catch_up(version)
        expected = self._expected_at(version.number, self.progress(version).marker)
        # One of a server's shards can be lost while the one with the marker is not.
        if self.index(version).count() < expected and not self.backlog(version):
            with self._database.write(CATALOG_LOCK) as connection:
                outbox.enqueue_all(connection, version.number)
            self.catch_up(version)
        self.optimize(version)
        return was_lost

    def empty_if_lost(self, version: IndexVersion) -> bool:
        """Start again with an index that is damaged, gone, or restored from another time."""
        if not self._is_lost(version):
            return False
        with self.exclusive(version):  # what was seen may have been another writer at work
            return self._restart_if_lost(version)

    def empty_if_outdated(self, version: IndexVersion) -> None:
        """So that no promotion or rollback brings back an earlier release's terms."""
        with self.exclusive(version):
            if self.progress(version).has_old_terms and version.number != self.live().number:
                self._empty(version)

    def exclusive(self, version: IndexVersion) -> AbstractContextManager[None]:
        """The lock at which a version's writers take turns, in all processes."""
        return self._database.exclusive(f"index-{version.number}")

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

    def _pending(self, version: IndexVersion, keys: list[str] | None) -> dict[str, str]:
        with self._database.read() as connection:
            return outbox.pending(connection, version.number, _DOCUMENTS_PER_WRITE, keys)

    def _unchecked(self, version: IndexVersion) -> Index:
        with self._lock:
            if version.name not in self._open:
                self._open[version.name] = self._open_index(version)
            return self._open[version.name]

    def _is_in_step(self, version: IndexVersion, before: IndexProgress) -> bool:
        """A write moves the index's marker first, and the catalog's after it."""
        held = self._unchecked(version).marker(before.marker)
        return held == before.marker or before.marker < held <= self.progress(version).marker + 1

    def _is_lost(self, version: IndexVersion) -> bool:
        index = self._unchecked(version)
        if index.is_damaged():
            return True
        try:
            return not self._is_in_step(version, self.progress(version))
        except PartFailedError:
            index.check()  # makes it anew if it is gone, and fails in turn if it is down
            return not self._is_in_step(version, self.progress(version))

    def _restart_if_lost(self, version: IndexVersion) -> bool:
        if is_lost := self._is_lost(version):
            logger.warning(
                "Index version %d is damaged, missing or out of date. Refilling it.", version.number
            )
            self._empty(version)
        return is_lost

    def _empty(self, version: IndexVersion) -> None:
        """Make the index anew, and owe it every document. The caller holds `exclusive`."""
        # No index has this marker until the last line, so one that stops halfway counts as lost.
        marker = self.progress(version).marker + 2
        with self._database.write(CATALOG_LOCK) as connection:
            progress = load_progress(connection, version.number)._replace(marker=marker, is_filling=True)
            save_progress(connection, version.number, progress)
        index = self._unchecked(version)
        index.drop()
        index.check()
        with self._database.write(CATALOG_LOCK) as connection:
            start_filling(connection, version.number, marker)
        index.set_marker(marker)

    def _write_in_turn(
        self, version: IndexVersion, seen: dict[str, str], made: _Entries | None
    ) -> dict[str, str]:
        """Only documents whose ticket still stands, or a slow writer could put an old state over a new."""
        tickets = {}
        try:
            with self.exclusive(version):
                if tickets := dict(self._pending(version, list(seen)).items() & seen.items()):
                    self._write(version, tickets, made)
        except PartFailedError:
            # Settled by another, so this one had lost the lock. Weaviate cannot refuse its late write.
            if tickets and (overtaken := tickets.keys() - self._pending(version, list(tickets))):
                with self._database.write(CATALOG_LOCK) as connection:
                    outbox.enqueue(connection, overtaken)
            raise
        return tickets

    def _write(self, version: IndexVersion, tickets: dict[str, str], made: _Entries | None) -> None:
        if self._restart_if_lost(version):
            tickets |= self._pending(version, list(tickets))
            made = None
        index, progress = self.index(version), self.progress(version)
        fresh, keyed = made or self._entries(version, tickets)
        index.replace(tickets, [entry for entry in fresh if entry.document_key in tickets])
        # Or a server that was restarted meanwhile would be marked as whole.
        if not self._is_in_step(version, progress):
            raise PartFailedError("index", _BEHIND)
        if self.progress(version).marker != progress.marker:  # an older marker would have the index refilled
            raise LockLostError("index", "another process wrote to it while this one paused. Try again.")
        index.set_marker(progress.marker + 1)
        with self._database.write(CATALOG_LOCK) as connection:
            outbox.settle(connection, version.number, tickets)
            list_terms(connection, version.number, {key: keyed[key] for key in tickets})
            now = load_progress(connection, version.number)
            is_filling = now.is_filling and bool(outbox.pending(connection, version.number, 1, None))
            save_progress(
                connection, version.number, now._replace(marker=progress.marker + 1, is_filling=is_filling)
            )

    def _entries(self, version: IndexVersion, keys: Collection[str]) -> _Entries:
        self._cut_missing(version, keys)
        with self._database.read() as connection:
            nodes = entries.indexable_nodes(connection, version.recipe.chunking, keys)
        if outdated := [node for node in nodes if node.text_hash != node.chunk.text_hash]:
            with self._database.write(CATALOG_LOCK) as connection:
                entries.rehash(connection, outdated)
        labels = self._snapshots.current().labels_by_key
        vectors = self.vectors(version, [(node.chunk, labels[node.label_key]) for node in nodes])
        fresh, by_document = [], {key: list[KeyedTerm]() for key in keys}
        for node, vector in zip(nodes, vectors, strict=True):
            keyed = self._term_key.terms_of(node.chunk, node.label_key)
            language = node.chunk.language if node.chunk.language in version.recipe.languages else ENGLISH
            terms = (*index_terms(node.chunk.anonymous_text, language), *map(self._term_key.indexed, keyed))
            fresh.append(IndexEntry(node.id, node.document_key, node.label_key, node.acl, terms, vector))
            by_document[node.document_key] += keyed
        return fresh, by_document

    def _cut_missing(self, version: IndexVersion, keys: Collection[str]) -> None:
        """Make this version's nodes for documents that were ingested under another chunking."""
        with self._database.read() as connection:
            ids = entries.ids_without_nodes(connection, version.recipe.chunking, keys)
            # Documents before contents: a change in between then shows under the lock below.
            before = find_documents(connection, ids)
            contents = find_contents(connection, [document.key for document in before.values()])
        if not contents:
            return
        chunks = {key: self.chunker(version).chunks(content) for key, content in contents.items()}
        levels = self._snapshots.current().policy.levels
        with catalog_write(self._database, levels, self._identifier_level) as write:
            for now in find_documents(write.connection, before).values():
                if (now.content_hash, now.detector) == (before[now.id].content_hash, before[now.id].detector):
                    write.add_nodes(now, version.recipe.chunking, chunks[now.key])

    def _texts_to_embed(
        self, embedder: Embedder, chunks: list[tuple[str, Chunk, Label | None]]
    ) -> dict[str, str]:
        if not embedder.is_remote:
            return {key: chunk.anonymous_text for key, chunk, _ in chunks}
        rights = self._snapshots.current().rights(frozenset())
        return {
            key: chunk.anonymous_text
            for key, chunk, label in chunks
            if label
            and rights.may_receive(REMOTE_EMBEDDER, [label])
            and self.languages.admits(chunk.language)
        }


def _probe(embedder: Embedder) -> list[float]:
    vector = embedder.embed_documents(["Staff may carry over five days of annual leave."])[0]
    return [round(float(value), 4) for value in vector]


def _same_model(probe: list[float], other: list[float]) -> bool:
    """Processors and precisions differ a little; other weights differ a lot."""
    return len(probe) == len(other) and float(np.dot(probe, other)) > 0.97
