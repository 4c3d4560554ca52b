"""A node: the unit that is indexed, retrieved and cited."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

from ragward.inference.pii.spans import MarkedText
from ragward.policies.labels import Label
from ragward.policies.vocabulary import IDENTIFIER_ENTITIES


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
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def searchable_text(self) -> str:
        return searchable_text(self.title, self.heading, self.body)


def searchable_text(
    title: MarkedText, heading: MarkedText, body: MarkedText, hidden: Container[str] = IDENTIFIER_ENTITIES
) -> str:
    """What is embedded and keyword-indexed. Identifiers are left out, so search cannot confirm a guess."""
    path = " > ".join(part.hiding(hidden) for part in (title, heading) if part.text)
    return "\n".join(filter(None, [path, body.hiding(hidden)]))
