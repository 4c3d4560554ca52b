"""What a reader makes of a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

MetadataValue = str | int | float | bool | list[str]


@dataclass(frozen=True)
class Section:
    """Text under one heading path, on one page.

    `text` is plain: paragraphs apart by a blank line, list items as `- item` lines, and tables as
    `| a | b |` lines whose first is the header and whose second is `| --- | --- |`.
    """

    text: str
    headings: tuple[str, ...] = ()
    page: int | None = None  # from 1


@dataclass(frozen=True)
class PurviewLabel:
    id: str  # lower-case GUID without braces
    name: str | None = None


@dataclass(frozen=True)
class Content:
    """One document's worth of a file. A file of records yields several, each with its own `part`."""

    title: str
    sections: tuple[Section, ...]
    metadata: Mapping[str, MetadataValue] = field(default_factory=dict)
    part: str | None = None
    purview_labels: tuple[PurviewLabel, ...] = ()
    declared_sensitivity: str | None = None  # as front matter or a mail header spells it
    warnings: tuple[str, ...] = ()  # such as pages that gave no text
