"""Tables that are drawn with rules."""

import re
from typing import Any

from ragward.ingestion.readers.pdf_layout import Box, Rows, lines_of, text_of

_MAX_RULES = 3000  # more lines than this make a drawing, in which looking for tables takes minutes
_FIGURE = re.compile(r"\W*\d[\d\W]*")


def with_ruled_tables(page: Any, words: list[Box], slanted: list[Box]) -> list[Box]:
    """Replace the words of each table by one box. A slanted line joins one only as a column's heading."""
    tables = []
    for table in _find_tables(page) if words and len(page.edges) <= _MAX_RULES else ():
        cells = [
            [
                [word for word in (words if number else words + slanted) if _is_in(word, cell)]
                for cell in row.cells
            ]
            for number, row in enumerate(table.rows)
        ]
        inside = {word.order for row in cells for cell in row for word in cell}
        full_rows = sum(sum(map(bool, row)) > 1 for row in cells)
        if full_rows >= 2 and sum(len(cell) for row in cells for cell in row) == len(inside):
            left, top, right, bottom = table.bbox
            _repeat_spanning_cells(table.rows, cells)
            rows = [texts for row in cells for texts in _split_row(row)]
            tables.append(Box(left, right, top, bottom, order=min(inside), rows=rows))
            words, slanted = ([box for box in boxes if box.order not in inside] for boxes in (words, slanted))
    return [*words, *slanted, *tables]


def _find_tables(page: Any) -> list[Any]:
    """Many tables have no rule at their sides, which would leave their outer columns out."""
    found: list[Any] = page.find_tables()
    sides = []
    for left, top, right, bottom in (table.bbox for table in found):
        rules = [
            edge
            for edge in page.horizontal_edges
            if top - 1 <= edge["top"] <= bottom + 1 and edge["x0"] < right + 1 and edge["x1"] > left - 1
        ]
        for side in (
            min((rule["x0"] for rule in rules), default=left),
            max((rule["x1"] for rule in rules), default=right),
        ):
            if not left - 5 < side < right + 5:
                sides.append(
                    {
                        "object_type": "line",
                        "x0": side,
                        "x1": side,
                        "top": top,
                        "bottom": bottom,
                        "height": bottom - top,
                        "width": 0,
                    }
                )
    return list(page.find_tables({"explicit_vertical_lines": sides})) if sides else found


def _is_in(word: Box, cell: tuple[float, float, float, float] | None) -> bool:
    across, down = (word.left + word.right) / 2, (word.top + word.bottom) / 2
    return cell is not None and cell[0] <= across < cell[2] and cell[1] <= down < cell[3]


def _repeat_spanning_cells(rows: list[Any], cells: list[list[list[Box]]]) -> None:
    """A cell that spans rows belongs to each of them."""
    for top, row in enumerate(rows):
        for column, bounds in enumerate(row.cells):
            for lower in range(top + 1, len(rows)) if bounds else ():
                if rows[lower].cells[column] is not None or rows[lower].bbox[1] >= bounds[3] - 1:
                    break
                cells[lower][column] = cells[top][column]


def _split_row(cells: list[list[Box]]) -> Rows:
    """Figures stacked in a cell are rows with no rule between them. Words stacked are one wrapped cell."""
    stacks = [[text_of(line) for line in lines_of(cell)] for cell in cells]
    height = max(map(len, stacks))
    has_figures = any(len(stack) > 1 and all(map(_FIGURE.fullmatch, stack)) for stack in stacks)
    if has_figures and sum(len(stack) == height for stack in stacks) > 1:
        return [
            [stack[n] if len(stack) == height else " ".join(stack) for stack in stacks] for n in range(height)
        ]
    return [[" ".join(stack) for stack in stacks]]
