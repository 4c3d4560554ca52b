import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragward.guards.pii.spans import MarkedText, Span
from ragward.query.extractive.layout import Layout
from ragward.query.extractive.quotes import Quote, compose

FILLER = "Another rule covers " + "many other things and " * 14 + "more."
LONG_ITEMS = "".join(f"- Point {n} is {'very ' * 12}long.\n" for n in range(12))


def quoted(body, chosen, wants_steps=False):
    layout = Layout(MarkedText(body))
    [place] = [n for n, piece in enumerate(layout.pieces) if chosen in piece.text]
    stretches = layout.stretches(layout.around(place, wants_steps))
    quotes = [Quote(0, *stretch) for stretch in stretches]
    return compose(quotes, [body[start:end] for start, end in stretches], [0]).removesuffix("[1]").rstrip()


@pytest.mark.parametrize("chosen", ["Bring", "badge", "laptop"])
def test_a_short_list_comes_whole_with_its_lead_in(chosen):
    answer = "Bring these:\n\n- a badge\n- a laptop"
    assert quoted(f"{FILLER}\n\n{answer}\n\n{FILLER}", chosen) == answer


def test_a_note_does_not_part_a_colon_from_its_list():
    answer = "Follow these steps:\n\nBe quick.\n\n1. Write to the desk.\n2. Tell your team."
    assert quoted(f"{answer}\n\n{FILLER}", "Follow") == answer


def test_an_item_of_a_long_list_comes_with_its_lead_in_parent_and_children():
    body = f"The limits are:\n\n{LONG_ITEMS}- Hotels\n  - Leeds\n  - London\n    - 180 a night\n- Meals"
    assert quoted(body, "London") == "The limits are:\n- Hotels\n  - London\n    - 180 a night"


def test_steps_are_given_from_the_first():
    body = f"Claims are made online.\n\n{LONG_ITEMS}"
    assert quoted(body, "Point 2 ").startswith("- Point 2 ")
    assert quoted(body, "Point 2 ", wants_steps=True).startswith("- Point 0 ")
    assert "Point 3" in quoted(body, "Claims", wants_steps=True)


def test_a_row_comes_with_its_header():
    header = "| City | Limit |\n| --- | --- |"
    assert quoted(f"{header}\n| Leeds | 90 |\n| Paris | 150 |", "Paris") == f"{header}\n| Paris | 150 |"


def test_a_sentence_that_points_back_comes_with_the_one_before():
    answer = "Each hire gets a laptop. It is replaced after three years."
    assert quoted(f"{FILLER} {answer}\n\n{FILLER}", "replaced") == answer


def test_a_rule_comes_with_its_exception():
    answer = f"{FILLER} However, interns may not."
    assert quoted(f"{answer} Desks are shared.", "Another") == answer


def test_a_worked_example_is_never_quoted_as_the_rule():
    body = f"For example: Sam joined in May. {FILLER} You earn 4 hours."
    assert quoted(body, "earn") == body


def test_a_citation_does_not_keep_a_code_block_open():
    assert compose([Quote(1, 0, 0)], ["```\nmake\n```"], [0, 1]) == "```\nmake\n```\n[2]"


def test_pieces_hide_identifiers_and_keep_the_body_offsets():
    body = MarkedText("The number is 078-05-1120. Keep it safe.", (Span(14, 25, "US_SSN"),))
    layout = Layout(body)
    assert [piece.text for piece in layout.pieces] == ["The number is <US_SSN>.", "Keep it safe."]
    assert body.text[layout.pieces[1].start :] == layout.text[layout.pieces[1].offset :] == "Keep it safe."


PARTS = [
    "Go on. ",
    "It is. ",
    "See:",
    "Why? ",
    "\n",
    "\n\n",
    "- a",
    "  ",
    "1. B",
    "| a |",
    "| --- |",
    "```",
    "好。",
]


@settings(deadline=None, max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.booleans())
def test_any_text_gives_ordered_quotes_that_hold_the_chosen_piece(body, wants_steps):
    layout = Layout(MarkedText(body))
    for place in range(len(layout.pieces)):
        places = layout.around(place, wants_steps)
        assert place in places
        assert places == sorted(set(places))
        assert all(
            body[start:end] == body[start:end].rstrip() != "" for start, end in layout.stretches(places)
        )
