"""Where an answer came from, kept so that it can be shown again later without storing any personal data.

A placeholder is recorded as a place in a node. Whoever opens the answer gets the value from that node, if
they may read the node and may see the value at that moment.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ragward.common.digest import digest
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Redactor
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.guards.pii.spans import MarkedText
from ragward.stores.nodes import Node


def provenance(nodes: Sequence[Node], view: Redactor, texts: Sequence[str]) -> dict[str, Any]:
    wanted = {placeholder for text in texts for placeholder in PLACEHOLDER.findall(text)}
    types = {placeholder[1:].rpartition("_")[0] for placeholder in wanted}
    places: dict[str, list[int]] = {}
    for position, node in enumerate(nodes):
        for number, part in enumerate(_parts(node)):
            for span in (span for span in part.spans if span.type in types):
                placeholder = view.masked(part.slice(span.start, span.end), node.label)
                *_, start, end = places.get(placeholder, [0, 0])
                if (
                    placeholder in wanted and span.end - span.start > end - start
                ):  # the full name, not a surname
                    places[placeholder] = [position, number, span.start, span.end]
    return {"sources": [[node.id, _fingerprint(node)] for node in nodes], "places": places}


def sources(stored: Mapping[str, Any], readable: ReadableNodes) -> list[Node] | None:
    """The answer's passages, or None unless each is unchanged and readable now."""
    found = readable.load(node_id for node_id, _ in stored["sources"])
    if all(key in found and _fingerprint(found[key]) == mark for key, mark in stored["sources"]):
        return [found[node_id] for node_id, _ in stored["sources"]]
    return None


def visible_values(stored: Mapping[str, Any], nodes: Sequence[Node], view: Redactor) -> dict[str, str]:
    """By placeholder, the values that this viewer may see."""
    values = {}
    for placeholder, (position, number, start, end) in stored["places"].items():
        marked = _parts(nodes[position])[number].slice(start, end)
        if view.shown(marked, nodes[position].label) == marked.text:
            values[placeholder] = marked.text
    return values


def _parts(node: Node) -> tuple[MarkedText, ...]:
    return node.title, node.heading, node.body


def _fingerprint(node: Node) -> str:
    """Without the personal data, or the hash could confirm a guess at it."""
    return digest([(part.hiding_all(), len(part.text)) for part in _parts(node)])
