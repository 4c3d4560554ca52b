"""Where an answer came from, kept so that it can be shown again later without storing any personal data.

A placeholder is recorded as a place in a node. Whoever opens the answer gets the value from that node, if
they may read the node and may see the value at that moment.
"""

from collections.abc import Callable, Sequence
from typing import TypedDict

from ragward.common.digest import digest
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.stores.nodes import Node


class Provenance(TypedDict):
    sources: list[tuple[str, str]]  # each node's id and fingerprint
    places: dict[str, tuple[int, int, int, int]]  # by placeholder: the source, its part, start and end


def provenance(
    nodes: Sequence[Node], texts: Sequence[str], placeholder_at: Callable[[Node, int, int, int], str]
) -> Provenance:
    """`placeholder_at` takes a node, a start, an end and the number of a part."""
    wanted = {placeholder for text in texts for placeholder in PLACEHOLDER.findall(text)}
    types = {placeholder[1:].rpartition("_")[0] for placeholder in wanted}
    places: dict[str, tuple[int, int, int, int]] = {}
    for position, node in enumerate(nodes):
        for number, part in enumerate(node.parts):
            for span in (span for span in part.spans if span.type in types):
                placeholder = placeholder_at(node, span.start, span.end, number)
                *_, start, end = places.get(placeholder, (0, 0))
                is_fuller = span.end - span.start > end - start  # the full name, not a surname
                if placeholder in wanted and is_fuller:
                    places[placeholder] = (position, number, span.start, span.end)
    return {"sources": [(node.id, fingerprint(node)) for node in nodes], "places": places}


def fingerprint(node: Node) -> str:
    """Without the personal data, or the hash could confirm a guess at it."""
    return digest([(part.hiding_all(), len(part.text)) for part in node.parts])
