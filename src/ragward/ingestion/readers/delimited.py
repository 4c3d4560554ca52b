"""CSV and TSV, with the separator and any title rows detected."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ragward.common.errors import InvalidInputError
from ragward.ingestion.content import Content
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.outline import Outline

_SEPARATORS = "\t;|,"  # the comma is last: in a tie, it is the likeliest to be part of a value


def read(file: File) -> list[Content]:
    text = file.text().rstrip("\x1a")
    if announced := re.match(r'"?sep=(.)"?\n', text):
        separator, text = announced[1], text[announced.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:60_000], candidate))
    outline = Outline()
    try:
        rows = list(_rows(text, separator))
    except csv.Error:
        raise InvalidInputError(
            "a quotation mark is never closed, or a cell is over 128 KB. Mend that cell."
        ) from None
    if any(cell.count("\n") > 1 and text.endswith(cell) for row in rows[-1:] for cell in row):
        raise InvalidInputError(
            f"the quotation mark that opens a cell in row {len(rows)} is never closed. Close it."
        )
    if any("\n" in cell for row in rows for cell in row):
        _refuse_runaway_quote(text, separator)
    outline.tables(rows)
    return [outline.content()]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _refuse_runaway_quote(text: str, separator: str) -> None:
    """A stray mark swallows the rows up to the next one, which is then followed by text."""
    cell = re.compile(rf'(?:^|{re.escape(separator)}) *"((?:[^"]|"")*+)"', re.MULTILINE)
    for found in cell.finditer(text):
        if "\n" in found[1] and text[found.end() : found.end() + 1] not in f"{separator}\n ":
            line = text.count("\n", 0, found.start(1)) + 1
            raise InvalidInputError(
                f"the quotation mark that opens a cell in line {line} is never closed. Close it."
            )


def _fit(sample: str, separator: str) -> int:
    """How many rows agree on a number of columns."""
    widths = Counter(len(row) for row in islice(_rows(sample, separator), 200) if len(row) > 1)
    return max(widths.values(), default=0)
