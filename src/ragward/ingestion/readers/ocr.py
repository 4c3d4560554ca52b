"""Scanned pages, read by the `tesseract` program if it is installed."""

import io
import os
import shutil
import subprocess

from ragward.common.errors import InvalidInputError
from ragward.ingestion.settings import IngestionSettings

_DOTS_PER_INCH = 250
_LONGEST_SIDE = 4000


def is_available(settings: IngestionSettings) -> bool:
    return bool(settings.ocr_languages and shutil.which("tesseract"))


def read_page(pdf: bytes, number: int, settings: IngestionSettings) -> str:
    import pypdfium2

    image = io.BytesIO()
    with pypdfium2.PdfDocument(pdf) as document:
        page = document[number - 1]
        scale = min(_DOTS_PER_INCH / 72, _LONGEST_SIDE / max(page.get_size()))
        page.render(scale=scale, grayscale=True).to_pil().save(image, "PPM")
    # Page mode 1 turns a sideways scan upright and finds its columns.
    options = ["--psm", "1", "--dpi", str(max(round(scale * 72), 70)), "-l", settings.ocr_languages]
    result = subprocess.run(
        ["tesseract", "stdin", "stdout", *options],
        input=image.getvalue(),
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        timeout=settings.parse_seconds,
    )
    if result.returncode:
        raise InvalidInputError(
            f"OCR failed on page {number}. `tesseract --list-langs` must show {settings.ocr_languages}."
        )
    return result.stdout.decode(errors="replace")
