"""A document's text with its personal data marked. Nodes are cut from it, so re-chunking scans nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ragward.guards.pii.spans import MarkedText

Scalar = MarkedText | int | float | bool


@dataclass(frozen=True)
class MarkedSection:
    heading: MarkedText  # the heading path, joined by " > "
    body: MarkedText
    page: int | None = None


@dataclass(frozen=True)
class MarkedContent:
    title: MarkedText
    sections: tuple[MarkedSection, ...]
    metadata: Mapping[str, Scalar | tuple[MarkedText, ...]]

    def fields(self) -> Iterator[tuple[str, Scalar]]:
        for name, value in self.metadata.items():
            yield from ((name, item) for item in (value if isinstance(value, tuple) else [value]))

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title.to_json(),
            "sections": [[part.heading.to_json(), part.body.to_json(), part.page] for part in self.sections],
            "metadata": {name: _value_to_json(value) for name, value in self.metadata.items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MarkedContent":
        read = MarkedText.from_json
        return cls(
            read(stored["title"]),
            tuple(
                MarkedSection(read(heading), read(body), page) for heading, body, page in stored["sections"]
            ),
            {name: _value_from_json(value) for name, value in stored["metadata"].items()},
        )


def _value_to_json(value: Scalar | tuple[MarkedText, ...]) -> Any:
    if isinstance(value, tuple):
        return {"list": [item.to_json() for item in value]}
    return value.to_json() if isinstance(value, MarkedText) else value


def _value_from_json(stored: Any) -> Scalar | tuple[MarkedText, ...]:
    if isinstance(stored, dict):
        return tuple(map(MarkedText.from_json, stored["list"]))
    return MarkedText.from_json(stored) if isinstance(stored, list) else stored
