"""Plain text, with hard-wrapped lines joined."""

import re
from itertools import pairwise

from ragward.ingestion.content import Content
from ragward.ingestion.readers import front_matter
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.outline import LIST_ITEM, Outline, join_wrapped

_RULE = re.compile(r"([=~*_-])\1{2,}")
_FIELD = re.compile(r"[\w ]{1,30}: ")
_WRAP_WIDTHS = range(55, 121)


def read(file: File) -> list[Content]:
    front, body = front_matter.split(file.text())
    outline = front.outline()
    add_text(outline, body)
    return [front.content(outline)]


def add_text(outline: Outline, text: str) -> None:
    for block in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in block.splitlines() if line.strip()]
        if len(lines) > 1 and _RULE.fullmatch(lines[1]) and len(lines[0]) <= len(lines[1]) + 3:
            outline.heading(1 if lines[1][0] == "=" else 2, lines.pop(0))
        outline.paragraph("\n".join(_unwrap([line for line in lines if not _RULE.fullmatch(line)])))


def _unwrap(lines: list[str]) -> list[str]:
    width = max(map(len, lines), default=0)
    joined = lines[:1]
    for previous, line in pairwise(lines):
        was_full = width in _WRAP_WIDTHS and len(previous) + len(line.split()[0]) >= width - 5
        runs_on = line[0].islower() and len(previous) > 30
        stands_alone = LIST_ITEM.match(line) or _FIELD.match(line) or line[0] in "|>"
        if (was_full or runs_on) and not stands_alone:
            joined[-1] = join_wrapped(joined[-1], line)
        else:
            joined.append(line)
    return joined
