"""Text together with the places where personal data was found in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ragward.policies.vocabulary import ORG_CONTACT

# The type of text that only looks like a placeholder.
LITERAL = "LITERAL"


def entity_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,39}", name) or name == LITERAL:
        raise ValueError(f"{name[:40]!a} cannot name an entity; use capitals, as in EMPLOYEE_ID")
    return name


@dataclass(frozen=True, order=True)
class Span:
    """Offsets are in code points; `type` is an entity name such as `PERSON`."""

    start: int
    end: int
    type: str
    of_organisation: bool = False  # an office's address or a help line, and no person's

    @property
    def kind(self) -> str:
        """What decides who may see it: the names that a policy can `reveal` it by, with spaces between."""
        return f"{self.type} {ORG_CONTACT}" if self.of_organisation else self.type


@dataclass(frozen=True)
class MarkedText:
    text: str
    spans: tuple[Span, ...] = ()  # in order, never overlapping

    def slice(self, start: int, end: int) -> "MarkedText":
        """A part of the text. A span that is cut stays a span on both sides."""
        spans = tuple(
            replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans_within(start, end)
        )
        return MarkedText(self.text[start:end], spans)

    def spans_within(self, start: int, end: int) -> tuple[Span, ...]:
        """The spans that touch this range."""
        first = bisect_right(self.spans, start, key=lambda span: span.end)
        return self.spans[first : bisect_left(self.spans, end, key=lambda span: span.start)]

    @classmethod
    def join(cls, separator: str, parts: Iterable["MarkedText"]) -> "MarkedText":
        texts: list[str] = []
        spans: list[Span] = []
        offset = 0
        for part in parts:
            spans += (replace(span, start=span.start + offset, end=span.end + offset) for span in part.spans)
            texts.append(part.text)
            offset += len(part.text) + len(separator)
        return cls(separator.join(texts), tuple(spans))

    def hiding(self, types: Container[str]) -> str:
        """The text with each span of these types replaced by its bare type, such as `<US_SSN>`."""
        pieces, position = [], 0
        for span in self.spans:
            if span.type in types:
                pieces += [self.text[position : span.start], f"<{span.type}>"]
                position = span.end
        return "".join([*pieces, self.text[position:]])

    def blanking(self, kinds: Container[str]) -> "MarkedText":
        """With the same offsets, and nothing left of the spans of these kinds."""
        characters = list(self.text)
        for span in (span for span in self.spans if span.kind in kinds):
            characters[span.start : span.end] = "x" * (span.end - span.start)
        return MarkedText("".join(characters), self.spans)

    def runs(self, types: Container[str]) -> list[str]:
        """The spans of these types alone. Those with no word between them stay together."""
        runs: list[list[int]] = []
        for span in (span for span in self.spans if span.type in types):
            if runs and not any(map(str.isalnum, self.text[runs[-1][1] : span.start])):
                runs[-1][1] = span.end
            else:
                runs.append([span.start, span.end])
        return [self.text[start:end] for start, end in runs]

    def hiding_all(self) -> str:
        return self.hiding({span.type for span in self.spans})

    def to_json(self) -> list[Any]:
        return [self.text, [[it.start, it.end, it.type, *[True] * it.of_organisation] for it in self.spans]]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "MarkedText":
        return cls(stored[0], tuple(Span(*span) for span in stored[1]))
