"""The pieces of an extractive answer, and their layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class Quote:
    """Whole sentences, list items or table rows: `nodes[passage].body.text[start:end]`."""

    passage: int
    start: int
    end: int


def compose(quotes: Sequence[Quote], texts: Sequence[str]) -> str:
    """The answer, from the text of each quote: a paragraph for each passage, with its citation."""
    paragraphs = []
    for passage, group in groupby(zip(quotes, texts, strict=True), key=lambda pair: pair[0].passage):
        text = "\n".join(text for _, text in group)
        # A marker after a closing fence would keep the code block open.
        paragraphs.append(text + ("\n" if text.endswith("```") else " ") + f"[{passage + 1}]")
    return "\n\n".join(paragraphs)
