"""What a line of Markdown takes from the lines above it: a lead-in, or the names of its columns."""

import re

from ragward.guards.faithfulness.markup import bullet

_RULE = re.compile(r"[\s|:-]+")
_HEADING = re.compile(r"\s*(?:#{1,6}\s|(?:\d+\.\s|[-*]\s)?\*\*[^*]+[^*.!]\*\*:?\s*\n$)")


class Outline:
    def __init__(self) -> None:
        # Of the segment that was read last: whether it has a lead-in, is part of a list item, and whether
        # it is itself a heading, a lead-in or a table's first row.
        self.is_led_in = self.is_listing = self.heads = False
        self._has_heading = self._in_item = False
        self._row: list[str] = []
        self._columns: list[str] = []

    def read(self, segment: str, line: str) -> str:
        """The plain line, with a table row spelled out under the names of its columns."""
        is_row, is_item = line.startswith("|"), bool(bullet(segment))
        self.heads = bool(_HEADING.match(segment)) or line.endswith(":") or (is_row and not self._row)
        self.is_led_in, self.is_listing = is_item and self._has_heading, is_item or self._in_item
        self._has_heading = self.heads or (self._has_heading and self.is_listing)
        self._in_item = self.is_listing and "\n" not in segment.lstrip()
        if is_row:
            return self._spell_out(line)
        self._row, self._columns = [], []
        return line

    def _spell_out(self, line: str) -> str:
        if _RULE.fullmatch(line):
            self._columns = self._row
            return ""
        self._row = [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split("|")]
        if len(self._row) != len(self._columns):
            return "; ".join(filter(None, self._row))
        pairs = zip(self._columns, self._row, strict=True)
        return "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in pairs if cell)
