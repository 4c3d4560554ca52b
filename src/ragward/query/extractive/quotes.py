"""The pieces of an extractive answer, and their layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ragward.stores.nodes import Node


@dataclass(frozen=True)
class Quote:
    """Whole sentences, list items or table rows: `node.body.text[start:end]`."""

    node: Node
    start: int
    end: int


def without_repeats(quotes: Sequence[Quote]) -> list[Quote]:
    """Two parts of a question can be answered by the same sentences."""
    merged: list[Quote] = []
    for node in dict.fromkeys(quote.node for quote in quotes):
        for quote in sorted((it for it in quotes if it.node == node), key=lambda it: it.start):
            if merged and merged[-1].node == node and quote.start <= merged[-1].end:
                merged[-1] = Quote(node, merged[-1].start, max(quote.end, merged[-1].end))
            else:
                merged.append(quote)
    return merged


def compose(quotes: Sequence[Quote], texts: Sequence[str], nodes: Sequence[Node]) -> str:
    """The answer, from the text of each quote: a paragraph for each passage, with its citation."""
    paragraphs = []
    for node, group in groupby(zip(quotes, texts, strict=True), key=lambda pair: pair[0].node):
        text = "\n".join(text for _, text in group)
        # A marker after a closing fence would keep the code block open.
        paragraphs.append(text + ("\n" if text.endswith("```") else " ") + f"[{nodes.index(node) + 1}]")
    return "\n\n".join(paragraphs)
