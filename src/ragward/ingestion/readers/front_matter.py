"""The block of fields that opens a Markdown or text file."""

import re
from dataclasses import dataclass, field
from typing import Any

from ragward.common.errors import InvalidInputError
from ragward.common.files import parse_yaml
from ragward.ingestion.content import Content, MetadataValue
from ragward.ingestion.readers.outline import Outline, tidy

_BLOCK = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"""^["']?([\w-]+)["']?[^\S\n]*[:=][^\S\n]*(.*)$""", re.MULTILINE)
_EMPHASIS = re.compile(r"</?(em|i|b|strong|code)>")
_SENSITIVITY_KEYS = ("sensitivity", "classification", "confidentiality")


@dataclass(frozen=True)
class FrontMatter:
    fields: list[tuple[str, Any]] = field(default_factory=list)

    def values(self, *keys: str) -> list[str]:
        found = [value for key, value in self.fields if key.lower() in keys]
        flat = [item for value in found for item in (value if isinstance(value, list) else [value])]
        return [tidy(_EMPHASIS.sub("", str(item))) for item in flat if item]

    def outline(self) -> Outline:
        outline = Outline(next(iter(self.values("title")), ""))
        for text in self.values("subtitle", "description", "summary"):
            outline.paragraph(text)
        return outline

    def content(self, outline: Outline) -> Content:
        metadata: dict[str, MetadataValue] = {}
        if keywords := [word.strip() for text in self.values("keywords") for word in text.split(",")]:
            metadata["keywords"] = keywords
        declared = tuple(self.values(*_SENSITIVITY_KEYS))
        return outline.content(metadata=metadata, declared_sensitivities=declared)


def split(text: str) -> tuple[FrontMatter, str]:
    block = _BLOCK.match(text)
    if not block or not (lines := _FIELD.findall(block[2] or "")):
        return FrontMatter(), text
    try:
        parsed = parse_yaml(block[2], "front matter")
    except InvalidInputError:
        parsed = None
    if isinstance(parsed, dict):
        return FrontMatter(list(parsed.items())), text[block.end() :]
    # TOML or broken YAML. Read line by line, so that a stray colon does not lose the sensitivity.
    is_prose = any(
        line and line[0] not in " \t#-[" and not _FIELD.match(line) for line in block[2].split("\n")
    )
    fields = [(key, value.partition(" #")[0].strip().strip("\"'")) for key, value in lines]
    return FrontMatter(fields), text if is_prose else text[block.end() :]
