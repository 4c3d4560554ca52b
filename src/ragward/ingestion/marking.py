"""Finding the personal data in a document's content, once."""

import re
from collections.abc import Iterator, Mapping

from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.spans import MarkedText
from ragward.ingestion.content import Content, MetadataValue, Section
from ragward.stores.content import MarkedContent, MarkedSection, Scalar

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def mark_content(detector: PiiDetector, content: Content) -> MarkedContent:
    """All of a document is scanned together, since a value found in one part is marked in every part."""
    texts = list(dict.fromkeys(_texts(content)))
    return _assemble(content, dict(zip(texts, detector.mark(texts), strict=True)))


def unmarked(content: MarkedContent) -> Content:
    sections = tuple(Section(part.body.text, (part.heading.text,), part.page) for part in content.sections)
    return Content(content.title.text, sections, content.plain_metadata(lambda marked: marked.text))


def _texts(content: Content) -> Iterator[str]:
    yield _storable(content.title)
    for section in content.sections:
        yield from (_path(section), _storable(section.text))
    for name, value in content.metadata.items():
        yield from _lines(name, value)


def _lines(name: str, value: MetadataValue) -> list[str]:
    return [_storable(f"{name}: {item}") for item in (value if isinstance(value, list) else [value])]


def _entity_in_name(name: str, lines: list[MarkedText]) -> str | None:
    """One word that reads as a person's name, such as `Mark` or `Grant`, is taken for a field's own."""
    spans = (span for line in lines for span in line.spans if span.end <= len(name))
    return next((it.type for it in spans if it.type != "PERSON" or " " in name[it.start : it.end]), None)


def _assemble(content: Content, known: Mapping[str, MarkedText]) -> MarkedContent:
    def field(name: str, value: object) -> MarkedText:
        # Scanned behind its name, which is often the only cue: `passport: 512345678`.
        line = known[_storable(f"{name}: {value}")]
        return line.slice(len(name) + 2, len(line.text))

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
    return MarkedContent(
        known[_storable(content.title)],
        tuple(MarkedSection(known[_path(s)], known[_storable(s.text)], s.page) for s in content.sections),
        fields | personal,
    )


def _path(section: Section) -> str:
    return _storable(" > ".join(filter(None, section.headings)))


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
