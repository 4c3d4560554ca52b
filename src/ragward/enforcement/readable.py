"""The one way by which a node's text reaches a caller: rechecked in the catalog, whatever an index said."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, bindparam, select

from ragward.guards.pii.spans import MarkedText
from ragward.policies.labels import AccessFilter, Acl
from ragward.stores.database import Database, batches
from ragward.stores.filters import Filters
from ragward.stores.indexes.base import SearchScope
from ragward.stores.nodes import Node, document_key, node_id
from ragward.stores.snapshots import Snapshot
from ragward.stores.tables import acl_names, documents, nodes

_FEW_NAMES = 32
_DOCUMENT_COLUMNS = (documents.c.revision, documents.c.title, documents.c.readers, documents.c.denied)
_NODES = select(nodes, documents.c.id.label("document_id"), *_DOCUMENT_COLUMNS).join(documents)
_BY_ID = _NODES.where(nodes.c.id.in_(bindparam("ids", expanding=True)))
_BY_DOCUMENT = _NODES.where(
    nodes.c.document_key == bindparam("key"), nodes.c.chunking == bindparam("chunking")
).order_by(nodes.c.ordinal)


class ReadableNodes:
    """One caller's view of the nodes."""

    def __init__(
        self, database: Database, snapshot: Snapshot, access: AccessFilter, filters: Filters | None = None
    ) -> None:
        self._database = database
        self._labels = snapshot.labels_by_key
        self._access = access
        self._document_keys: frozenset[str] | None = None
        if filters is not None:
            self._narrow(filters)

    def scope(self) -> SearchScope:
        """The same view, for pushing down into an index."""
        names = self._access.names
        if len(names) > _FEW_NAMES:  # each name costs an index a lookup, and most groups are in no ACL
            with self._database.read() as connection:
                queries = (select(acl_names).where(acl_names.c.name.in_(batch)) for batch in batches(names))
                names = frozenset(name for query in queries for name in connection.scalars(query))
        return SearchScope(AccessFilter(self._access.labels, names), self._document_keys)

    def load(self, node_ids: Iterable[str]) -> dict[str, Node]:
        return {node.id: node for batch in batches(node_ids) for node in self._admitted(_BY_ID, ids=batch)}

    def neighbours(self, node: Node) -> list[Node]:
        key = document_key(node.document_id)
        found = self.load(node_id(key, node.chunking, node.ordinal + step) for step in (-1, 1))
        same_revision = (other for other in found.values() if other.revision == node.revision)
        return sorted(same_revision, key=lambda other: other.ordinal)

    def of_document(self, document_id: str, chunking: str) -> list[Node]:
        """Empty alike for a hidden document and a missing one."""
        return self._admitted(_BY_DOCUMENT, key=document_key(document_id), chunking=chunking)

    def _narrow(self, filters: Filters) -> None:
        if filters.narrows_labels:
            kept = frozenset(key for key in self._access.labels if filters.keeps(self._labels[key]))
            self._access = AccessFilter(kept, self._access.names)
        with self._database.read() as connection:
            self._document_keys = filters.document_keys(connection)

    def _admitted(self, query: Select[Any], **parameters: object) -> list[Node]:
        with self._database.read() as connection:
            rows = connection.execute(query, parameters).all()
        return [
            Node(
                row.id,
                row.document_id,
                row.revision,
                row.ordinal,
                MarkedText.from_json(row.title),
                MarkedText.from_json(row.heading),
                MarkedText.from_json(row.body),
                self._labels[row.label_key],
                row.page,
                row.suspicious,
                tuple(name for name in row.readers if name in self._access.names),
                row.chunking,
            )
            for row in rows
            if self._access.admits(row.label_key, Acl(frozenset(row.readers), frozenset(row.denied)))
            and (self._document_keys is None or row.document_key in self._document_keys)
        ]
