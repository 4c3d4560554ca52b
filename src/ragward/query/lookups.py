"""Search results and whole documents: content that leaves as it is stored, masked, with no model writing."""

from dataclasses import dataclass
from typing import Any

from ragward.audit.request import RequestAudit
from ragward.common.errors import NotFoundError, RateLimitedError
from ragward.common.replies import DocumentView, Passage, SearchResults
from ragward.common.workers import Workers
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Redactor
from ragward.enforcement.retrieval import AuthorizedRetriever, Refusal
from ragward.guards.pii.spans import MarkedText
from ragward.policies.labels import Label
from ragward.query.requests import Search
from ragward.stores.documents import Documents
from ragward.stores.nodes import Node

NO_SUCH_DOCUMENT = "No such document."
_HOUR = 3600


@dataclass(frozen=True)
class Lookups:
    finder: AuthorizedRetriever
    documents: Documents
    workers: Workers

    async def search(self, search: Search, trail: RequestAudit) -> SearchResults:
        with trail.recording_failure():
            reply, nodes = await self.workers.run(self._search, search, trail)
            await trail.close(reply.outcome, nodes)
        return reply

    async def document(self, document_id: str, trail: RequestAudit) -> DocumentView:
        with trail.recording_failure():
            reply, nodes = await self.workers.run(self._document, document_id, trail)
            await trail.close("answered", nodes)
        return reply

    def _search(self, search: Search, trail: RequestAudit) -> tuple[SearchResults, list[Node]]:
        asked = self.finder.understand(search.query, [], trail)
        reply = SearchResults(request_id=trail.request_id, outcome="no_answer", intent=asked.intent)
        intent = "lookup" if asked.intent == "smalltalk" else asked.intent  # "hello" is a fair search term
        try:
            nodes = self.finder.find(asked, intent, search.filters, search.top_k, trail).nodes
        except Refusal as refusal:
            return reply.model_copy(update={"outcome": "refused", "notice": str(refusal)}), []
        results = _passages(asked.view, nodes, trail)
        return reply.model_copy(update={"outcome": "answered", "results": results} if nodes else {}), nodes

    def _document(self, document_id: str, trail: RequestAudit) -> tuple[DocumentView, list[Node]]:
        snapshot, view = self.finder.admit(trail)
        version = self.finder.indexer.version(snapshot.live_index)
        # Read before the nodes, whose recheck then vouches for this revision.
        document, content = self.documents.get(document_id), self.documents.content(document_id)
        readable = ReadableNodes(self.finder.database, snapshot, view.rights.read_filter())
        nodes = readable.of_document(document_id, version.recipe.chunking)
        if not nodes:
            raise NotFoundError(NO_SUCH_DOCUMENT)
        try:
            nodes = self.finder.afford(nodes, snapshot, trail)
        except Refusal as refusal:
            raise RateLimitedError(str(refusal), _HOUR) from None
        label = min(
            (node.label for node in nodes), key=lambda it: snapshot.policy.levels.rank(it.sensitivity)
        )
        passages = _passages(view, nodes, trail)
        current = content and document and document.revision == nodes[0].revision
        metadata = content.metadata if content and current else {}
        reply = DocumentView(
            id=document_id,
            title=passages[0].title,
            text=_joined(passages),
            revision=nodes[0].revision,
            metadata={name: _shown(value, view, label) for name, value in metadata.items()},
            passages=passages,
            **label.to_json(),
        )
        return reply, nodes


def _passages(view: Redactor, nodes: list[Node], trail: RequestAudit) -> list[Passage]:
    with trail.stage("masking"):
        view.learn(nodes)
        passages = [view.passage(node) for node in nodes]
    trail.note_masking(view.masking().withheld)
    return passages


def _joined(passages: list[Passage]) -> str:
    blocks, path = [], [""]
    for passage in passages:
        headings = passage.heading.split(" > ")
        blocks += [
            f"{'#' * depth} {name}"
            for depth, name in enumerate(headings, 1)
            if name and headings[:depth] != path[:depth]
        ]
        blocks.append(passage.text)
        path = headings
    return "\n\n".join(blocks)


def _shown(value: Any, view: Redactor, label: Label) -> Any:
    if isinstance(value, tuple):
        return [view.shown(item, label) for item in value]
    return view.shown(value, label) if isinstance(value, MarkedText) else value
