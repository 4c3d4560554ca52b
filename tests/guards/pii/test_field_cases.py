"""Text as it really is: model-labelled inputs of the kinds that users of other detectors report."""

from pathlib import Path

import pytest

from ragward.common.files import read_json_lines

CASES = [row for _, row in read_json_lines(Path(__file__).with_name("field-cases.jsonl"))]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["family"])
def test_what_is_personal_is_masked_and_what_only_looks_so_is_kept(detector, case):
    text, [marked] = case["text"], detector.mark([case["text"]])

    def masked(value):
        places = range(text.index(value), text.index(value) + len(value))
        return {bool(marked.spans_within(at, at + 1)) for at in places if text[at].isalnum()}

    assert [value for value in case["mask"] if masked(value) != {True}] == []
    assert [value for value in case["keep"] if masked(value) != {False}] == []
