"""Microsoft Purview sensitivity labels, stored as `MSIP_Label_<GUID>_<key>` properties."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ragward.ingestion.content import PurviewLabel
from ragward.ingestion.readers.outline import tidy

_KEY = r"MSIP_Label_\{?([0-9a-f-]{36})\}?_(\w+)"
_IN_TEXT = re.compile(rf"""({_KEY})\s*[=>]\s*["']?([^;<"'\r\n]*)""", re.IGNORECASE)


def is_on(value: str) -> bool:
    return value.strip().lower() not in ("false", "0")


def from_properties(properties: Iterable[tuple[str, str]]) -> tuple[PurviewLabel, ...]:
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for name, value in properties:
        if (key := re.fullmatch(_KEY, name, re.IGNORECASE)) and value.strip():
            labels[key[1].lower()][key[2].lower()] = value
    return tuple(
        PurviewLabel(guid, tidy(values.get("name", ""))[:80] or None)
        for guid, values in labels.items()
        if is_on(values.get("enabled", "true"))
    )


def from_text(text: str) -> tuple[PurviewLabel, ...]:
    """From a mail header's `key=value;` pairs, or from XMP's elements and attributes."""
    return from_properties((found[1], found[4]) for found in _IN_TEXT.finditer(text))


def distinct(labels: Iterable[PurviewLabel]) -> tuple[PurviewLabel, ...]:
    """One for each id, with its name if any copy has it."""
    return tuple({label.id: label for label in sorted(labels, key=lambda label: bool(label.name))}.values())
