"""Workbooks: each sheet's tables under its name, with values as the cells show them."""

import io
import re
import warnings
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from ragward.ingestion.content import Content
from ragward.ingestion.readers.excel_formats import shown
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.office import Package, all_text, drawn_lines
from ragward.ingestion.readers.outline import Outline

# Reading a sheet as a stream gives its cells alone, so the rest is picked from its XML.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_COLUMN = re.compile(rb'<(?:\w+:)?col ([^>]*hidden="(?:1|true)"[^>]*)>')
_HEADER_FOOTER = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(?:Header|Footer)[^>/]*>([^<]+)<")
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_HEADER_CODES = re.compile(r'&amp;(?:"[^"]*"|&quot;.*?&quot;|K[0-9A-F+-]{6}|\d+#?|[A-Z])|_x000D_')


def read(file: File) -> list[Content]:
    package = Package(file)
    with warnings.catch_warnings(action="ignore"):  # about features that are lost only on saving
        workbook = openpyxl.load_workbook(
            io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False
        )
        outline, links = Outline(), package.links(package.main)
        margins: list[str] = []
        problems = []
        for entry in package.xml(package.main).iterfind("sheets/sheet"):
            if entry.get("state", "visible") != "visible" or entry.get("rid") not in links:
                problems.append("Hidden sheets were left out.")
                continue
            kind, part = links[entry.get("rid")]
            xml = package.bytes_of(part)
            sheet = Outline()
            if kind == "worksheet":
                sheet.tables(_rows(workbook[entry.get("name")], xml))
            _add_remarks(sheet, package, part)
            outline.include(entry.get("name"), sheet.sections())
            margins += [
                line for text in _HEADER_FOOTER.findall(xml) for line in _HEADER_CODES.split(text.decode())
            ]
            if _COLUMN.search(xml):
                problems.append("Hidden columns were left out.")
            if _UNCALCULATED.search(re.sub(rb'<c [^>]*t="str".*?</c>', b"", xml)):
                problems.append("Some formulas have no saved result. Open the file in Excel and save it.")
    found, edges = tuple(dict.fromkeys(problems)), tuple(filter(None, margins))
    return [outline.content(purview_labels=package.labels(), warnings=found, margins=edges)]


def _rows(sheet: Any, xml: bytes) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the sheet short
    rows = [[shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]
    for merged in _MERGED.findall(xml):
        left, top, _, bottom = range_boundaries(merged.decode())
        if top <= len(rows) and left <= len(rows[top - 1]):
            for row in filter(any, rows[top:bottom]):
                row += [""] * (left - len(row))
                row[left - 1] = rows[top - 1][left - 1]
    for attributes in _COLUMN.findall(xml):
        bounds = dict(re.findall(rb'(min|max)="(\d+)"', attributes))
        hidden = slice(int(bounds[b"min"]) - 1, int(bounds[b"max"]))
        for row in rows:
            row[hidden] = [""] * len(row[hidden])
    return rows


def _add_remarks(outline: Outline, package: Package, part: str) -> None:
    threads = [
        item
        for found in package.related_xml(part, "threadedComment")
        for item in found.iter("threadedComment")
    ]
    threaded = {comment.get("ref") for comment in threads}
    # Each thread is saved a second time as a note, for old versions of Excel.
    notes = [
        note
        for found in package.related_xml(part, "comments")
        for note in found.iter("comment")
        if note.get("ref") not in threaded
    ]
    for remark in [*notes, *threads]:
        outline.paragraph(f"Comment on {remark.get('ref')}: {' '.join(all_text(remark, 'text').split())}")
    for drawing in package.related(part, "drawing"):
        outline.paragraph("\n".join(drawn_lines(package.xml(drawing))))
