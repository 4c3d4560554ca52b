"""Finding the personal data and the links in a document's content, once."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.overlaps import Claims
from ragward.guards.pii.spans import Link, MarkedText
from ragward.guards.pii.targets import Targets
from ragward.ingestion.content import Content, MetadataValue, Section
from ragward.ingestion.links import safe_target, with_bare_links, with_links
from ragward.ingestion.properties import Properties
from ragward.stores.content import MarkedContent, MarkedSection, Scalar
from ragward.stores.properties import MarkedProperties

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def mark_contents(detector: PiiDetector, contents: Sequence[Content]) -> list[MarkedContent]:
    """All of a document is scanned together, since a value found in one part is marked in every part."""
    documents = [_Document(content.with_details()) for content in contents]
    found = detector.mark_each([texts for it in documents for texts in (it.texts, it.targets.texts)])
    return list(map(_Document.marked, documents, found[::2], found[1::2]))


class _Document:
    """Content with its links taken out of the text, ready to be scanned."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._url = url = safe_target(content.properties.url) if content.properties.url else None
        self._short = {text: with_bare_links(text) for text in _short_texts(content)}
        self._prose = {
            it: with_links(it, url) for part in content.sections for it in (_path(part), _storable(part.text))
        }
        parts = [*self._short.values(), *self._prose.values()]
        self.texts = list(dict.fromkeys(part.text for part in parts))
        linked = {link.target for part in parts for link in part.links}
        self.targets = Targets(sorted(linked.union(filter(None, [url]))))

    def marked(self, in_texts: Sequence[MarkedText], in_targets: Sequence[MarkedText]) -> MarkedContent:
        content, url, given = self._content, self._url, self._content.properties
        scanned, held = {it.text: it for it in in_texts}, self.targets.kinds(in_targets, in_texts)
        short, prose = (
            {text: _joined(it, scanned[it.text], held) for text, it in some.items()}
            for some in (self._short, self._prose)
        )
        sections = (
            MarkedSection(prose[_path(it)], prose[_storable(it.text)], it.page) for it in content.sections
        )
        own: dict[str, Any] = {
            "url": Link(0, 0, url, tuple(sorted(held[url]))) if url else None,
            "supersedes": tuple(map(_storable, given.supersedes)),
        }
        properties = MarkedProperties(**vars(given) | own)
        return MarkedContent(
            short[_storable(content.title)], tuple(sections), _metadata(content, short), properties
        )


def unmarked(content: MarkedContent) -> Content:
    sections = tuple(Section(it.body.written(), (it.heading.written(),), it.page) for it in content.sections)
    own: dict[str, Any] = {"url": content.properties.url and content.properties.url.target}
    properties = Properties(**vars(content.properties) | own)
    metadata = content.plain_metadata(MarkedText.written)
    return Content(content.title.written(), sections, metadata, properties=properties)


def _short_texts(content: Content) -> Iterator[str]:
    yield _storable(content.title)
    for name, value in content.metadata.items():
        yield from _lines(name, value)


def _joined(linked: MarkedText, scanned: MarkedText, held: Mapping[str, set[str]]) -> MarkedText:
    """A link holds what its label does too: the page behind a withheld name would give the name away."""
    if not linked.links:
        return scanned
    claims = Claims(scanned.text)
    for link in (link for link in linked.links if link.is_bare):
        claims.reserve(link.start, link.end)
    spans = [replace(span, start=it.start, end=it.end) for span in scanned.spans for it in claims.take(span)]
    marked = MarkedText(scanned.text, tuple(spans))

    def holds(link: Link) -> tuple[str, ...]:
        return tuple(
            sorted(held[link.target].union(it.kind for it in marked.spans_within(link.start, link.end)))
        )

    return replace(marked, links=tuple(replace(link, holds=holds(link)) for link in linked.links))


def _lines(name: str, value: MetadataValue) -> list[str]:
    return [_storable(f"{name}: {item}") for item in (value if isinstance(value, list) else [value])]


def _entity_in_name(name: str, lines: list[MarkedText]) -> str | None:
    """One word that reads as a person's name, such as `Mark` or `Grant`, is taken for a field's own."""
    name = (linked := with_bare_links(name)).text
    if held := [
        kind for line in lines[:1] for link in line.links[: len(linked.links)] for kind in link.holds
    ]:
        return held[0].partition(" ")[0]
    spans = (span for line in lines for span in line.spans if span.end <= len(name))
    return next((it.type for it in spans if it.type != "PERSON" or " " in name[it.start : it.end]), None)


def _metadata(
    content: Content, known: Mapping[str, MarkedText]
) -> dict[str, Scalar | tuple[MarkedText, ...]]:
    def field(name: str, value: object) -> MarkedText:
        # Scanned behind its name, which is often the only cue: `passport: 512345678`.
        line = known[_storable(f"{name}: {value}")]
        return line.slice(len(with_bare_links(f"{name}: ").text), len(line.text))

    def marked(name: str, value: MetadataValue) -> Scalar | tuple[MarkedText, ...]:
        if isinstance(value, list):
            return tuple(field(name, item) for item in value)
        if isinstance(value, bool):
            return value
        return field(name, value) if isinstance(value, str) or field(name, value).spans else value

    fields: dict[str, Scalar | tuple[MarkedText, ...]] = {}
    personal: dict[str, tuple[MarkedText, ...]] = {}  # names are never masked, so these become values
    for name, value in content.metadata.items():
        lines = [known[line] for line in _lines(name, value)]
        if entity := _entity_in_name(name, lines):
            personal[f"<{entity}>"] = (*personal.get(f"<{entity}>", ()), *lines)
        else:
            fields[_storable(name)] = marked(name, value)
    return fields | personal


def _path(section: Section) -> str:
    return _storable(" > ".join(filter(None, section.headings)))


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
