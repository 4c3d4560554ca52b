"""The Weaviate index: one collection for each index version."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from weaviate.proto.v1 import aggregate_pb2, base_pb2, batch_delete_pb2, batch_pb2, search_get_pb2

from ragward.common.errors import PartFailedError, failing_as
from ragward.stores.database import batches
from ragward.stores.indexes import weaviate_schema
from ragward.stores.indexes.base import BM25_K1, Hit, IndexEntry, SearchScope, Vector
from ragward.stores.indexes.settings import IndexSettings
from ragward.stores.indexes.tokens import checked_keys, name_tokens
from ragward.stores.indexes.weaviate_link import REMEDY, WRITE_SECONDS, WeaviateLink

_Filters = base_pb2.Filters


class WeaviateIndex:
    def __init__(self, settings: IndexSettings, name: str, dimensions: int) -> None:
        self._settings = settings
        self._collection = f"Ragward_{name}"
        self._dimensions = dimensions
        self._link = WeaviateLink(settings)
        self._verified = False

    def check(self) -> None:
        with self._failing():
            self._verify(create=True)

    def replace(self, document_keys: Collection[str], entries: Sequence[IndexEntry]) -> None:
        # Each time: were the collection gone, auto-schema would make an unsafe one from the first object.
        self.check()
        with self._failing():
            # New objects first, so that a document never drops out of search while it is replaced.
            for batch in batches(entries, 250):
                self._upsert(batch)
            for keys in batches(checked_keys(document_keys), 100):
                wanted = set(keys)
                kept = [_object_id(entry) for entry in entries if entry.document_key in wanted]
                self._delete(_all_of(_any_of("document", keys), *([_none_of("_id", kept)] if kept else [])))

    def search_vector(self, vector: Vector, scope: SearchScope, limit: int) -> list[Hit]:
        near = {"vectors": [_packed(vector)]}
        found = self._search(scope, limit, near_vector=near, metadata={"uuid": True, "distance": True})
        return [Hit(row.id.replace("-", ""), 1 - row.distance) for row in found]

    def search_keyword(self, terms: Sequence[str], scope: SearchScope, limit: int) -> list[Hit]:
        if not terms:
            return []
        bm25 = {"query": " ".join(dict.fromkeys(terms)), "properties": ["terms"]}
        found = self._search(scope, limit, bm25_search=bm25, metadata={"uuid": True, "score": True})
        # Weaviate leaves out BM25's constant factor, which the other engines keep.
        return [Hit(row.id.replace("-", ""), row.score * (BM25_K1 + 1)) for row in found]

    def count(self) -> int:
        request = aggregate_pb2.AggregateRequest(collection=self._collection, objects_count=True)
        with self._failing():
            return int(self._read("Aggregate", request).single_result.objects_count)

    def optimize(self) -> None:
        """Weaviate does its own compaction."""

    def purge(self) -> None:
        """Weaviate cannot be told to compact. Deleted terms leave its files with the collection."""

    def drop(self) -> None:
        with self._failing():
            self._verified = False
            self._link.rest("DELETE", f"schema/{self._collection}", tolerate=404)

    def close(self) -> None:
        self._link.reconnect()  # lets go of the open channel

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            with failing_as("index", REMEDY):
                yield
        except BaseException:
            self._verified = False  # what comes back may be another server
            raise

    def _verify(self, *, create: bool) -> None:
        weaviate_schema.require_safe_version(self._link.rest("GET", "meta")["version"])
        path = f"schema/{self._collection}"
        live = self._link.rest("GET", path, tolerate=404)
        if live is None and create:
            definition = weaviate_schema.definition(self._collection, self._dimensions, self._settings)
            try:
                live = self._link.rest("POST", "schema", definition)
            except PartFailedError:
                # Another gateway may have made it meanwhile.
                if (live := self._link.rest("GET", path, tolerate=404)) is None:
                    raise
        if live is None:
            raise PartFailedError(
                "index", f"Weaviate has no collection {self._collection}. It is being rebuilt."
            )
        weaviate_schema.require_safe_schema(live, self._dimensions)
        self._verified = True

    def _read(self, method: str, request: Any) -> Any:
        if not self._verified:
            self._verify(create=False)
        return self._link.call(method, request, self._settings.timeout_seconds)

    def _search(self, scope: SearchScope, limit: int, **query: Any) -> list[Any]:
        # Weaviate reads an empty filter as "everything", and a limit of 0 as its default.
        if scope.is_empty or limit < 1:
            return []
        with self._failing():
            request = search_get_pb2.SearchRequest(
                collection=self._collection,
                filters=scope_filter(scope),
                limit=limit,
                properties={},
                uses_127_api=True,
                **query,
            )
            return [result.metadata for result in self._read("Search", request).results]

    def _upsert(self, entries: Sequence[IndexEntry]) -> None:
        request = batch_pb2.BatchObjectsRequest(
            objects=[self._object(entry) for entry in entries],
            consistency_level=base_pb2.CONSISTENCY_LEVEL_QUORUM,
        )
        # A batch succeeds as a call even when its objects are refused.
        if errors := self._link.call("BatchObjects", request, WRITE_SECONDS).errors:
            raise PartFailedError(
                "index",
                f"Weaviate refused {len(errors)} of {len(entries)} nodes. Its log says why: "
                "it turns read-only when its disk is 90% full, and needs most replicas up.",
            )

    def _object(self, entry: IndexEntry) -> Any:
        # An object without a vector would be accepted, and never found.
        if entry.vector.shape != (self._dimensions,):
            raise ValueError("a vector has the wrong size")
        item = batch_pb2.BatchObject(
            collection=self._collection,
            uuid=_object_id(entry),
            vector_bytes=entry.vector.astype("<f4").tobytes(),
        )
        item.properties.non_ref_properties.update(
            {
                "document": entry.document_key,
                "label": entry.label_key,
                "terms": " ".join(entry.terms),
            }
        )
        for name, names in (("readers", entry.acl.readers), ("denied", entry.acl.denied)):
            if names:
                item.properties.text_array_properties.add(prop_name=name, values=name_tokens(names))
        return item

    def _delete(self, where: Any) -> None:
        request = batch_delete_pb2.BatchDeleteRequest(
            collection=self._collection, filters=where, consistency_level=base_pb2.CONSISTENCY_LEVEL_QUORUM
        )
        # One call deletes at most the server's QUERY_MAXIMUM_RESULTS, and does not say that it stopped.
        while (reply := self._link.call("BatchDelete", request, WRITE_SECONDS)).matches:
            if reply.failed or not reply.successful:
                raise PartFailedError("index", "Weaviate could not delete some nodes. Its log says why.")


def scope_filter(scope: SearchScope) -> Any:
    # `contains_none` passes an object without the property, so it only ever narrows the two grants.
    clauses = [
        _any_of("label", checked_keys(scope.access.labels)),
        _any_of("readers", name_tokens(scope.access.names)),
        _none_of("denied", name_tokens(scope.access.deniable)),
    ]
    if scope.document_keys is not None:
        clauses.append(_any_of("document", checked_keys(scope.document_keys)))
    return _all_of(*clauses)


def _all_of(*clauses: Any) -> Any:
    return _Filters(operator=_Filters.OPERATOR_AND, filters=clauses)


def _any_of(name: str, values: list[str]) -> Any:
    return _clause(_Filters.OPERATOR_CONTAINS_ANY, name, values)


def _none_of(name: str, values: list[str]) -> Any:
    return _clause(_Filters.OPERATOR_CONTAINS_NONE, name, values)


def _clause(operator: Any, name: str, values: list[str]) -> Any:
    if not values:
        raise ValueError("a filter clause has no values")
    return _Filters(operator=operator, target={"property": name}, value_text_array={"values": values})


def _object_id(entry: IndexEntry) -> str:
    return str(uuid.UUID(entry.node_id))


def _packed(vector: Vector) -> Any:
    kind = base_pb2.Vectors.VECTOR_TYPE_SINGLE_FP32
    return base_pb2.Vectors(vector_bytes=vector.astype("<f4").tobytes(), type=kind)
