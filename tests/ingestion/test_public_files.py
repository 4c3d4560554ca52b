"""Files saved by real programs, from the test suites of other parsers."""

import json
import shutil

import pytest

from ragward.ingestion import readers
from tests.support.documents import SHARED_FILES, contents_of

MANIFEST = SHARED_FILES / "manifest.jsonl"
ROWS = list(map(json.loads, MANIFEST.read_text().splitlines())) if MANIFEST.exists() else []


@pytest.mark.skipif(not ROWS, reason="../shared/data/files is absent")
@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_the_expected_phrases_and_labels_are_found(row):
    if any(word in row["features"] for word in ("OCR", "scanned")) and not shutil.which("tesseract"):
        pytest.skip("tesseract is not installed")
    contents = contents_of((SHARED_FILES / row["file"]).read_bytes(), row["file"])
    text = readers.as_text(contents)
    assert [phrase for phrase in row["expect"] if phrase not in text] == []
    assert {label.id for label in contents[0].purview_labels} == {label["id"] for label in row["msip_labels"]}
