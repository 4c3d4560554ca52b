"""A node: the unit that is indexed, retrieved and cited."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ragward.common.digest import digest
from ragward.common.language import ENGLISH
from ragward.common.replies import Passage, Status
from ragward.guards.pii.spans import MarkedText
from ragward.policies.labels import AccessFilter, Acl, Label
from ragward.policies.vocabulary import IDENTIFIER_ENTITIES
from ragward.stores.properties import DATES, MarkedProperties

if TYPE_CHECKING:
    from ragward.stores.indexes.base import Vector

_FILLER = re.compile(r"\| (?:---)? (?=\|)")


@dataclass(frozen=True)
class Node:
    id: str
    document_id: str
    revision: int
    ordinal: int  # place in the document, from 0
    title: MarkedText
    heading: MarkedText  # the heading path, joined by " > "
    body: MarkedText
    label: Label
    page: int | None = None
    suspicious: bool = False  # holds text that reads as instructions to a model
    admitted_as: tuple[str, ...] = ()  # the caller's names among its readers, and their matches at its gates
    chunking: str = ""
    withheld: frozenset[str] = frozenset()  # the entity types in it that the caller may not see
    language: str = ENGLISH
    properties: MarkedProperties = field(default_factory=MarkedProperties)  # its document's
    status: Status = "current"  # today, and as far as the caller may know
    vector: "Vector | None" = field(default=None, compare=False, repr=False)  # of its anonymous text

    @classmethod
    def of_row(cls, row: Any, label: Label, access: AccessFilter, status: Status) -> "Node":
        """From the catalog, for a caller whom the filter admits."""
        title, heading, body = map(MarkedText.from_json, (row.title, row.heading, row.body))
        admitted_as = access.admitted_as(Acl.of_row(row))
        place = row.id, row.document_id, row.revision, row.ordinal
        parts = title, heading, body, label
        more = frozenset[str](), row.language, MarkedProperties.from_json(row.properties), status
        return cls(*place, *parts, row.page, row.suspicious, admitted_as, row.chunking, *more)

    @property
    def parts(self) -> tuple[MarkedText, MarkedText, MarkedText]:
        return self.title, self.heading, self.body

    def blanked(self, may_reveal: Callable[[str], bool]) -> "Node":
        """With nothing left of the values that may not be revealed, nor of the links that hold one."""
        kinds = {span.kind: span.type for part in self.parts for span in part.spans}
        hidden = {kind: entity for kind, entity in kinds.items() if not may_reveal(kind)}
        title, heading, body = (_blanked(part, hidden, may_reveal) for part in self.parts)
        properties = self.properties
        if properties.url and properties.url.withheld(may_reveal):
            properties = replace(properties, url=None)
        withheld = frozenset(hidden.values())
        if (title, heading, body, properties, withheld) == (*self.parts, self.properties, self.withheld):
            return self
        return replace(
            self, title=title, heading=heading, body=body, withheld=withheld, properties=properties
        )

    def passage(self, parts: Sequence[str], url: str | None) -> Passage:
        """With its parts and its document's address as one reader is to see them."""
        title, heading, text = parts
        return Passage(
            document_id=self.document_id,
            title=title,
            heading=heading,
            text=text,
            page=self.page,
            collection=self.label.collection,
            sensitivity=self.label.sensitivity,
            url=url,
            status=self.status,
            **{name: getattr(self.properties, name) for name in DATES},
        )

    @property
    def hidden(self) -> frozenset[str]:
        """The entity types that no local model is shown in it."""
        return self.withheld | IDENTIFIER_ENTITIES

    @property
    def searchable_text(self) -> str:
        return searchable_text(self.title, self.heading, self.body, self.hidden)


@dataclass(frozen=True)
class Chunk:
    """A node's text, before it has a place in the catalog."""

    title: MarkedText
    heading: MarkedText
    body: MarkedText
    page: int | None = None
    suspicious: bool = False
    inherits_identifiers: bool = False
    language: str = ENGLISH

    @property
    def anonymous_text(self) -> str:
        """What is embedded and keyword-indexed. It has no personal data, so search cannot confirm a guess."""
        parts = (self.title, self.heading, self.body)
        return without_filler(searchable_text(*parts, {span.type for part in parts for span in part.spans}))

    @cached_property
    def text_hash(self) -> str:
        return digest(self.anonymous_text)

    @property
    def has_identifiers(self) -> bool:
        return self.inherits_identifiers or holds_identifiers([self.title, self.heading, self.body])


def _blanked(part: MarkedText, hidden: Container[str], may_reveal: Callable[[str], bool]) -> MarkedText:
    if any(span.kind in hidden for span in part.spans):
        part = part.blanking(hidden)
    links = tuple(link for link in part.links if not (link.holds and link.withheld(may_reveal)))
    return part if links == part.links else replace(part, links=links)


def link_targets(nodes: Iterable[Node]) -> set[str]:
    """With their documents' own addresses."""
    links = ([it.properties.url, *(link for part in it.parts for link in part.links)] for it in nodes)
    return {link.target for some in links for link in some if link}


def holds_identifiers(texts: Iterable[MarkedText]) -> bool:
    return any(span.type in IDENTIFIER_ENTITIES for text in texts for span in text.spans)


def without_filler(text: str) -> str:
    """A table's rule and its empty cells, which can take much of the embedder's window."""
    return _FILLER.sub("", text)


def document_key(document_id: str) -> str:
    return digest("document", document_id)


def node_id(key: str, chunking: str, ordinal: int) -> str:
    """The same across revisions, so a hit from an index that lags still finds the current text."""
    return digest("node", key, chunking, ordinal)


def searchable_text(title: MarkedText, heading: MarkedText, body: MarkedText, hidden: Container[str]) -> str:
    path = " > ".join(part.hiding(hidden) for part in (title, heading) if part.text)
    return "\n".join(filter(None, [path, body.hiding(hidden)]))
