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
        ["Resturlaub verfällt am 31. März.", "Ab dem 2. Jahr gibt es z. B. Sonderurlaub bzw. Geld."],
        ["Es gilt § 7 Abs. 3 Nr. 2, d. h. Urlaub von ca. 30 Tagen.", "Der Raum ist Nummer 12.", "Gut."],
        ["M. Roux a dit : « Non. » et partit.", "Pourquoi ?", "Il reste env. 5 jours."],
        ["La Sra. Ruiz, p. ej. En casa.", "¿Cuándo?", "Véase la pág. 4."],
        ["The limit is 31.", "March is the last month."],
        [],
    ],
)
def test_whole_text_and_a_stream_are_cut_alike(expected):
    text = " ".join(expected)
    assert sentences(text) == expected == [segment.text.strip() for segment in split(text)]


def test_a_german_date_is_known_by_its_month():
    assert sentences("Frist: 31. März. Stichtag 1. April 2026.") == [
        "Frist: 31. März.",
        "Stichtag 1. April 2026.",
    ]


def test_offsets_point_at_the_first_character():
    assert list(sentence_starts("One.  Two!\n(Three.) Four")) == [6, 11, 20]


def test_typed_text_needs_no_capitals():
    assert sentences("thanks. who is dr. lee? tell me", cased=False) == [
        "thanks.",
        "who is dr. lee?",
        "tell me",
    ]
