import sys

import pytest

from ragward.common.errors import InvalidInputError
from ragward.ingestion.settings import IngestionSettings
from ragward.ingestion.workers import Parsers, read_path
from tests.support.documents import (
    content_of,
    paragraph,
    pdf_file,
    purview_word_file,
    scanned_page,
    word_file,
)


def test_a_worker_gives_what_the_reader_gives(tmp_path, monkeypatch):
    (tmp_path / "a.docx").write_bytes(data := purview_word_file("Text."))
    (tmp_path / "pydantic.py").write_text("raise SystemExit('a source folder is no place to import from')")
    monkeypatch.chdir(tmp_path)
    assert read_path(tmp_path / "a.docx", IngestionSettings()) == [content_of(data, "a.docx")]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_a_file_that_needs_too_much_memory_fails_alone():
    with Parsers(IngestionSettings(parse_memory_mb=256, workers=1)) as parsers:
        with pytest.raises(InvalidInputError, match="over 256 MB"):
            parsers.read(word_file(paragraph("Text.") + "<w:p/>" * 3_000_000), "big.docx")
        assert parsers.read(b"Next.", "next.txt")[0].sections[0].text == "Next."


def test_a_parser_that_hangs_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "tesseract").write_text("#!/bin/sh\nexec /bin/sleep 600\n")
    (tmp_path / "tesseract").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with (
        Parsers(IngestionSettings(parse_seconds=1)) as parsers,
        pytest.raises(InvalidInputError, match="over 1 seconds"),
    ):
        parsers.read(pdf_file(scanned_page("Text")), "scan.pdf")
