"""PDF: text in reading order, tables, filled form fields, and OCR for pages that are pictures."""

import io
import logging
import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdftypes import PDFStream, resolve1
from pdfminer.utils import decode_text
from pdfplumber.utils.exceptions import PdfminerException
from pdfplumber.utils.text import extract_words

from ragward.common.errors import InvalidInputError
from ragward.ingestion.content import Content, PurviewLabel
from ragward.ingestion.readers import ocr, purview
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.outline import Outline
from ragward.ingestion.readers.pdf_layout import Box, reading_order
from ragward.ingestion.readers.pdf_tables import with_ruled_tables
from ragward.ingestion.readers.pdf_text import Typography, without_running_lines

_UNMAPPED = re.compile(r"\(cid:\d+\)")  # a glyph whose font does not say which letter it is
_ENCRYPTED = "encrypted. Save a copy without the password or rights protection."

# Its warnings quote the document.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


@dataclass
class _Page:
    boxes: list[Box]
    asides: list[str]  # slanted text such as watermarks, form fields and comments
    is_picture: bool
    scanned: list[str] = field(default_factory=list)


def read(file: File) -> list[Content]:
    # The parser would salvage the first pages, and they would replace the whole document.
    if b" obj" in file.data.rpartition(b"%%EOF")[2]:
        raise InvalidInputError("truncated: the end of the PDF is missing. Copy it again.")
    try:
        with pdfplumber.open(io.BytesIO(file.data)) as pdf:
            if b"MicrosoftIRMServices" in file.data and b"/EncryptedPayload" in file.data:
                raise InvalidInputError(_ENCRYPTED)
            pages = [_read_page(_upright(page)) for page in pdf.pages]
            labels = _labels(pdf)
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise InvalidInputError(_ENCRYPTED) from None
        if isinstance(error.args[0], MemoryError):
            raise MemoryError from None
        raise
    warnings = _scan_pictures(pages, file)
    kept, margins = without_running_lines([page.boxes for page in pages])
    typography = Typography([box for boxes in kept for box in boxes if box.text])
    outline = Outline(typography.title(kept[0]) if kept else "")
    for number, (page, boxes) in enumerate(zip(pages, kept, strict=True), start=1):
        outline.turn_to(number)
        typography.add(outline, [] if page.scanned else boxes)
        for block in page.scanned:
            outline.paragraph(typography.joined([line for line in block.splitlines() if line.strip()]))
        outline.paragraph("\n".join(page.asides))
        margins += page.asides
    return [outline.content(purview_labels=labels, warnings=warnings, margins=tuple(margins))]


def _scan_pictures(pages: list[_Page], file: File) -> tuple[str, ...]:
    """Returns a warning about the pages that stay unread."""
    available = ocr.is_available(file.settings)
    unread = []
    for number, page in enumerate(pages, start=1):
        if page.is_picture and available:
            page.scanned = [
                block
                for block in re.split(r"\n\s*\n", ocr.read_page(file.data, number, file.settings))
                if block.strip()
            ]
        if page.is_picture and not page.scanned:
            unread.append(str(number))
    if not unread:
        return ()
    remedy = (
        "OCR found no text there." if available else "For OCR, install tesseract and set `ocr_languages`."
    )
    return (f"Pages that are pictures were not read: {', '.join(unread)}. {remedy}",)


def _upright(page: Any) -> Any:
    """The page turned so that most of its text is level, as columns and tables are found in level text."""
    turns = Counter(round(math.degrees(math.atan2(c["matrix"][1], c["matrix"][0]))) % 360 for c in page.chars)
    turn = max((0, 90, 180, 270), key=turns.__getitem__)
    if not turn:
        return page
    page.close()
    page.page_obj.rotate = page.page_obj.attrs["Rotate"] = (page.rotation + turn) % 360
    return type(page)(page.pdf, page.page_obj, page.page_number)


def _read_page(page: Any) -> _Page:
    # Some programs make bold by drawing each letter twice.
    drawn = {(char["text"], round(char["x0"], 0), round(char["top"])): char for char in page.chars}
    chars = [char for char in drawn.values() if not _UNMAPPED.match(char["text"])]
    level = [char for char in chars if _is_level(char)]
    found = extract_words(level, x_tolerance_ratio=0.13, use_text_flow=True, return_chars=True)
    words = [_word(word, order) for order, word in enumerate(found) if word["text"].strip()]
    slanted = _slanted_lines([char for char in chars if not _is_level(char)], len(found))
    placed = with_ruled_tables(page, words, slanted)
    boxes = list(reading_order([box for box in placed if box not in slanted]))
    asides = [*(box.text for box in slanted if box in placed), *_annotations(page)]
    covered = sum(image["width"] * image["height"] for image in page.images) / (page.width * page.height)
    is_picture = (
        len(chars) < len(drawn) / 2
        or (covered > 0.5 and len(chars) < 200)  # a scan, perhaps with a stamp or a page number
        or (not chars and bool(page.images or len(page.curves) > 50))
    )
    page.close()
    return _Page(boxes, asides, is_picture)


def _is_level(char: dict[str, Any]) -> bool:
    across, up = char["matrix"][:2]
    return bool(abs(up) <= 0.1 * across)


def _word(word: dict[str, Any], order: int) -> Box:
    first = word["chars"][0]
    is_bold = bool(re.search(r"(?i)bold|black|-medi|cmbx", str(first["fontname"])))
    return Box(
        word["x0"],
        word["x1"],
        word["top"],
        word["bottom"],
        word["text"].strip(),
        first["size"],
        is_bold,
        order,
    )


def _slanted_lines(chars: list[dict[str, Any]], first_order: int) -> list[Box]:
    lines: list[Box] = []
    for before, char in zip([None, *chars], chars, strict=False):
        size, gap = max(char["width"], char["height"]), math.inf
        if before:
            advance = before["adv"] * math.hypot(*before["matrix"][:2])
            gap = math.dist(before["matrix"][4:], char["matrix"][4:]) - advance
        if gap > size:
            lines.append(
                Box(char["x0"], char["x1"], char["top"], char["bottom"], order=first_order + len(lines))
            )
        lines[-1] = replace(lines[-1], text=lines[-1].text + " " * (size >= gap > 0.15 * size) + char["text"])
    return lines


def _annotations(page: Any) -> list[str]:
    lines = []
    for reference in resolve1(page.page_obj.annots) or ():
        if not isinstance(entry := resolve1(reference), dict):
            continue
        entry = (resolve1(entry.get("Parent")) or {}) | entry
        kind = getattr(entry.get("Subtype"), "name", "")
        if kind == "Widget" and (value := _string(entry.get("V"))) not in ("", "Off"):
            lines.append(f"{_string(entry.get('TU')) or _string(entry.get('T'))}: {value}")
        elif kind not in ("Widget", "Link", "Popup") and (remark := _string(entry.get("Contents"))):
            lines.append(remark if kind in ("FreeText", "Stamp", "Watermark") else f"Comment: {remark}")
    return list(dict.fromkeys(lines))


def _string(value: Any) -> str:
    value = resolve1(value)
    return decode_text(value) if isinstance(value, bytes) else str(getattr(value, "name", ""))


def _labels(pdf: Any) -> tuple[PurviewLabel, ...]:
    xmp = resolve1(pdf.doc.catalog.get("Metadata"))
    in_xmp = purview.from_text(xmp.get_data().decode(errors="replace")) if isinstance(xmp, PDFStream) else ()
    return purview.distinct(
        [*in_xmp, *purview.from_properties((key, str(value)) for key, value in pdf.metadata.items())]
    )
