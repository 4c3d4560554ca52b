"""How much of the log one auditor may know of."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select, true

from ragward.audit.tables import entries, mentions
from ragward.common.errors import ForbiddenError
from ragward.policies.rights import Rights
from ragward.stores.database import batches
from ragward.stores.tables import documents, nodes


@dataclass(frozen=True)
class Auditor:
    name: str
    label_keys: frozenset[str] | None = None  # None: every label, and the records that name no document

    @classmethod
    def of(cls, name: str, rights: Rights) -> "Auditor":
        rights.require_somewhere("audit")
        return cls(name, None if rights.may_everywhere("audit") else rights.label_keys("audit"))

    @property
    def sees_everything(self) -> bool:
        return self.label_keys is None

    def require_everything(self) -> None:
        if not self.sees_everything:
            raise ForbiddenError("This needs the `audit` right on every label. Ask an administrator.")

    def sees_mention(self) -> ColumnElement[bool]:
        """The label of the time must be in scope, and so must today's: relabelling binds old records too."""
        if self.label_keys is None:
            return true()
        keys = sorted(self.label_keys)
        in_scope = select(nodes.c.id).where(
            nodes.c.document_key == documents.c.key, nodes.c.label_key.in_(keys)
        )
        moved_away = select(documents.c.key).where(
            documents.c.id == mentions.c.document_id, ~in_scope.exists()
        )
        return mentions.c.label_key.in_(keys) & ~moved_away.exists()

    def hidden_mentions(self, connection: Connection, seqs: Iterable[int]) -> set[tuple[int, int]]:
        """Each as a record's number and a position among its documents."""
        if self.sees_everything:
            return set()
        hidden = select(mentions.c.seq, mentions.c.position).where(~self.sees_mention())
        return {
            (seq, position)
            for batch in batches(seqs)
            for seq, position in connection.execute(hidden.where(mentions.c.seq.in_(batch)))
        }

    def partly_hidden(self, connection: Connection, request_ids: Iterable[str]) -> set[str]:
        """The requests that involve a document out of scope. Their text and counts could speak of it."""
        if self.sees_everything:
            return set()
        hidden = select(mentions.c.seq).where(mentions.c.seq == entries.c.seq, ~self.sees_mention())
        query = select(entries.c.request_id).where(hidden.exists()).distinct()
        return {
            request_id
            for batch in batches(set(request_ids))
            for request_id in connection.scalars(query.where(entries.c.request_id.in_(batch)))
        }
