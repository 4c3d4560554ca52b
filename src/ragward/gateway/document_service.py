"""Changes to documents on a caller's behalf, under the `ingest` right."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from ragward.audit.changes import recording
from ragward.audit.log import AuditLog
from ragward.common.errors import ForbiddenError, NotFoundError, PartFailedError
from ragward.enforcement.readable import ReadableNodes
from ragward.ingestion.content import MetadataValue, content_from_text
from ragward.ingestion.drafts import Draft, Outcome
from ragward.ingestion.indexer import Indexer
from ragward.ingestion.ingestor import Ingestor
from ragward.policies.access import Access
from ragward.policies.labels import Label
from ragward.policies.principals import Principal
from ragward.policies.rights import Rights
from ragward.query.lookups import NO_SUCH_DOCUMENT
from ragward.query.requests import Text
from ragward.stores.changes import Change, ChangeHook
from ragward.stores.database import Database
from ragward.stores.documents import DocumentRecord, Documents
from ragward.stores.snapshots import Snapshots

logger = logging.getLogger(__name__)

_FORBIDDEN = "This needs the `ingest` right on the document's label, both as it is and as it would become."


class DocumentBody(Access):
    """An access key that is left out stays as it was. A new document without them is quarantined."""

    text: Text
    title: Annotated[Text, Field(max_length=1000)] | None = None
    metadata: dict[Annotated[Text, Field(max_length=200)], MetadataValue | None] | None = Field(
        None, max_length=200
    )

    def draft(self, document_id: str) -> Draft:
        metadata = {name: value for name, value in (self.metadata or {}).items() if value is not None}
        content = content_from_text(self.title or "", self.text, metadata)
        return Draft(document_id, content, Access().overlaid(self))


@dataclass(frozen=True)
class DocumentService:
    """Every method blocks."""

    database: Database
    ingestor: Ingestor
    indexer: Indexer
    documents: Documents
    snapshots: Snapshots
    audit: AuditLog
    rights: Callable[[Principal], Rights]

    def put(self, principal: Principal, drafts: Sequence[Draft], request_id: str) -> list[Outcome]:
        """Searchable on return."""
        rights = self.rights(principal)
        rights.require_somewhere("ingest")
        levels = rights.policy.levels
        sound = [d for d in drafts if d.content.sections and d.access.sensitivity in (None, *levels.names)]
        for draft in sound:  # before anything is embedded, perhaps remotely
            if (label := draft.access.label(levels)) and not _may_ingest(rights, label):
                raise ForbiddenError(_FORBIDDEN)
        outcomes = self.ingestor.put(drafts, self._change_hook(principal, rights, request_id), revive=True)
        self.indexer.catch_up(document_ids=[draft.id for draft in drafts])
        return outcomes

    def amend(
        self, principal: Principal, document_id: str, change: Access, request_id: str
    ) -> DocumentRecord:
        rights = self._rights_over(principal, document_id)
        document = self.ingestor.amend(document_id, change, self._change_hook(principal, rights, request_id))
        self._tell_index(document_id)
        return document

    def delete(self, principal: Principal, document_id: str, request_id: str) -> None:
        rights = self._rights_over(principal, document_id)
        self.ingestor.remove([document_id], self._change_hook(principal, rights, request_id), tombstone=True)
        self._tell_index(document_id)

    def _rights_over(self, principal: Principal, document_id: str) -> Rights:
        rights, document = self.rights(principal), self.documents.get(document_id)
        if document and _may_ingest(rights, document.label):
            return rights
        snapshot, chunking = self.snapshots.current(), self.indexer.live().recipe.chunking
        if ReadableNodes(self.database, snapshot, rights.read_filter()).of_document(document_id, chunking):
            raise ForbiddenError(_FORBIDDEN)
        raise NotFoundError(NO_SUCH_DOCUMENT)

    def _change_hook(self, principal: Principal, rights: Rights, request_id: str) -> ChangeHook:
        record = recording(self.audit, principal.name, request_id)

        def check_and_record(connection: Connection, changes: Sequence[Change]) -> None:
            states = (state for change in changes for state in (change.before, change.after) if state)
            if not all(_may_ingest(rights, state.label) for state in states):
                raise ForbiddenError(_FORBIDDEN)
            record(connection, changes)

        return check_and_record

    def _tell_index(self, document_id: str) -> None:
        """The change binds already, through the recheck, so an index that is down must not fail it."""
        try:
            self.indexer.catch_up(document_ids=[document_id])
        except PartFailedError as error:
            logger.warning("The index will learn of a change later: %s", error)


def _may_ingest(rights: Rights, label: Label | None) -> bool:
    return rights.may("ingest", label) if label else rights.may_everywhere("ingest")
