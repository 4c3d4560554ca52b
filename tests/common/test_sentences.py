import pytest

from ragward.common.sentences import sentence_starts, sentences
from ragward.guards.faithfulness.claims import split


@pytest.mark.parametrize(
    "expected",
    [
        ["Ask Dr. Lee, e.g. by mail.", "It costs $1.50!", "Why?"],
        ['She said "No."', "See art. 5 of the U.S. Code."],
        ["1. Open the form.", "2. Sign it."],
        ["Bring pens etc. and paper."],
        ["休假是二十天。", "可以结转吗？"],
        ["छुट्टी बीस दिन है।", "आगे पूछें।"],
        [],
    ],
)
def test_whole_text_and_a_stream_are_cut_alike(expected):
    text = " ".join(expected)
    assert sentences(text) == expected == [segment.text.strip() for segment in split(text)]


def test_offsets_point_at_the_first_character():
    assert list(sentence_starts("One.  Two!\n(Three.) Four")) == [6, 11, 20]


def test_typed_text_needs_no_capitals():
    assert sentences("thanks. who is dr. lee? tell me", cased=False) == [
        "thanks.",
        "who is dr. lee?",
        "tell me",
    ]
