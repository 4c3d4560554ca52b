"""Keeping each index version in step with the catalog."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache

import numpy as np

from ragward.common.errors import PartFailedError
from ragward.common.language import ENGLISH
from ragward.guards.languages import LanguageGuard
from ragward.inference.embedder import Embedder
from ragward.inference.models import Models
from ragward.ingestion.index_versions import BEHIND, IndexVersions
from ragward.policies.labels import Label
from ragward.policies.vocabulary import REMOTE_EMBEDDER
from ragward.stores import entries, outbox
from ragward.stores.content import find_contents
from ragward.stores.database import Database, batches
from ragward.stores.documents import find_documents
from ragward.stores.indexes.base import Index, IndexEntry, Vector
from ragward.stores.keyed_terms import KeyedTerm, TermKey, list_terms
from ragward.stores.locks import MOST_KEYS
from ragward.stores.nodes import Chunk, document_key
from ragward.stores.progress import load_progress, save_progress, start_filling
from ragward.stores.snapshots import Snapshots
from ragward.stores.tables import CATALOG_LOCK
from ragward.stores.terms import index_terms
from ragward.stores.vectors import load_vectors, store_vectors
from ragward.stores.versions import IndexRequest, IndexVersion
from ragward.stores.writes import catalog_write

logger = logging.getLogger(__name__)

_DOCUMENTS_PER_WRITE = 200

_Entries = tuple[list[IndexEntry], dict[str, list[KeyedTerm]]]  # with each document's keyed terms


class Indexer(IndexVersions):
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
        super().__init__(database, models, configured, open_index, term_key, languages)
        self._snapshots, self._identifier_level = snapshots, identifier_level
        self.unoptimized: set[int] = set()  # versions that this process has written to since `optimize`
        # Counting reads every node, and an index should hold the same until it is written to.
        self._expected_at = lru_cache(maxsize=4)(lambda number, _marker: self.expected(self.version(number)))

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
            if self.empty_if_lost(version):
                tickets = self._pending(version, keys)
            # Before the lock. But all who fill a version would embed the same texts.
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
        # Gateways do this every second during a load, and must not hold up its workers.
        lock = "upkeep" if _is_on_server(version) else "index"
        with self._database.exclusive(f"{lock}-{version.number}"):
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
        """Waits for a version's writers in all processes, and keeps them out."""
        return self._database.exclusive(f"index-{version.number}")

    def _pending(self, version: IndexVersion, keys: list[str] | None) -> dict[str, str]:
        most = MOST_KEYS if _is_on_server(version) else _DOCUMENTS_PER_WRITE
        with self._database.read() as connection:
            return outbox.pending(connection, version.number, most, keys)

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
        tickets, keys = {}, list(seen) if _is_on_server(version) else ["all"]
        try:
            with self._database.shared(f"index-{version.number}", keys) as take_turn:
                if tickets := dict(self._pending(version, list(seen)).items() & seen.items()):
                    fresh, keyed = made or self._entries(version, tickets)
                    self.index(version).replace(tickets, [it for it in fresh if it.document_key in tickets])
                    self._settle(version, tickets, keyed, take_turn)
        except PartFailedError:
            # Settled by another, so this one had lost the lock. Weaviate cannot refuse its late write.
            if tickets and (overtaken := tickets.keys() - self._pending(version, list(tickets))):
                with self._database.write(CATALOG_LOCK) as connection:
                    outbox.enqueue(connection, overtaken)
            raise
        return tickets

    def _settle(
        self,
        version: IndexVersion,
        tickets: dict[str, str],
        keyed: dict[str, list[KeyedTerm]],
        take_turn: Callable[[], None],
    ) -> None:
        take_turn()
        progress = self.progress(version)
        # Or a server that was restarted meanwhile would be marked as whole.
        if not self._is_in_step(version, progress):
            raise PartFailedError("index", BEHIND)
        take_turn()  # fails if the lock was lost meanwhile: an older marker would have the index refilled
        self.index(version).set_marker(progress.marker + 1)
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


def _is_on_server(version: IndexVersion) -> bool:
    """Then it takes writes for different documents side by side."""
    return bool(version.recipe.index["backend"] != "embedded")
