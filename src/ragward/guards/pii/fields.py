"""Values that stand under a label: table cells, and `Label: value` pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from ragward.guards.pii.rules import matches

_TABLE = regex.compile(r"(?m)(?:^[ \t]{0,8}\|.*+\n?)++")
_ROW = regex.compile(r".+")
_CELL = regex.compile(r"(?<=\|)(?:[^|\\]++|\\.?)*+(?=\||$)")
_PAIR = regex.compile(
    r"""(?m)(?<=^|[|;,.({] ?)[ \t>*"'-]{0,8}+(?P<label>\p{L}[\p{L} _/'-]{0,32}+)[*"']{0,2}[ ]?:[*]{0,2}"""
    r"(?=[ \t]{0,40}+\n?(?P<value>[^\n|]{1,200}+))"
)
_DECORATION = " \t*_`\"'"


@dataclass(frozen=True)
class Field:
    label: str  # in lower case, with spaces between its words
    start: int
    end: int
    is_cell: bool  # a cell ends where its value does; after a colon, more may follow


def fields(text: str) -> Iterator[Field]:
    if "|" in text:
        for table in matches(_TABLE, text):
            yield from _cells(text, *table.span())
    if ":" in text:
        for pair in matches(_PAIR, text):
            yield Field(_label(pair["label"]), *_trimmed(text, *pair.span("value")), is_cell=False)


def _cells(text: str, start: int, end: int) -> Iterator[Field]:
    header: list[str] = []
    for row in _ROW.finditer(text, start, end):
        cells = [_trimmed(text, *cell.span()) for cell in _CELL.finditer(text, *row.span())]
        filled = [cell for cell in cells if text[cell[0] : cell[1]].strip(" :-")]
        # A form has its labels down the left. Its first row differs from a header only by what it holds.
        if len(filled) == 2 and (header or any(map(str.isdigit, text[filled[1][0] : filled[1][1]]))):
            yield Field(_label(text[filled[0][0] : filled[0][1]]), *filled[1], is_cell=True)
        for label, cell in zip(header, cells, strict=False):
            if text[cell[0] : cell[1]].strip(" :-"):
                yield Field(label, *cell, is_cell=True)
        if not header and len(filled) >= min(2, len(cells) - 1):
            header = [_label(text[left:right]) for left, right in cells]


def _label(text: str) -> str:
    spaced = regex.sub(r"(?<=\p{Ll})(?=\p{Lu})|_", " ", text[:60])
    return " ".join(spaced.lower().strip(_DECORATION + ":").split())


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    value = text[start:end].lstrip(_DECORATION)
    return end - len(value), end - len(value) + len(value.rstrip(_DECORATION))
