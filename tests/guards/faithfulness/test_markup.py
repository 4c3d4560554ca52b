import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ragward.guards.faithfulness.claims import split
from ragward.guards.faithfulness.markup import LinkFilter, plain, with_citations

PASSAGE = "See [the form](/forms/leave) or https://hr.example/leave. ![Chart](chart.png) Use <kbd> tags."
LINKS = LinkFilter([PASSAGE])


@pytest.mark.parametrize(
    "text",
    [
        "Use [this form](/forms/leave) [1].\n\n",
        "Go to https://hr.example/leave, or <https://hr.example/leave>.",
        "[HR](https://hr.example/leave) ![A chart](chart.png)",
        "<PERSON_1> has <US_SSN>, and 3 < 4 > 2 in <kbd>.",
        "Steps [1]:\n",
    ],
)
def test_what_the_passages_hold_is_kept(text):
    assert LINKS.clean(text) == text


@pytest.mark.parametrize(
    ("text", "released"),
    [
        ("Use [the form](https://other.example/f). ", "Use the form. "),
        ("Done.![x](https://other.example/?q=<PERSON_1>)\n", "Done.\n"),
        ("![x](https://hr.example/leave)", ""),
        ("See https://hr.example/leave?who=<PERSON_1>.", "See ."),
        ("See https://hr.example/lea and www.other.example.", "See  and ."),
        ('Hi <img src="//other.example/x"><B>there</B>', "Hi there"),
        ("It is so [1](https://other.example).", "It is so [1]."),
    ],
)
def test_the_rest_is_removed(text, released):
    assert LINKS.clean(text) == released


BITS = [
    "![",
    "[",
    "]",
    "(",
    ")",
    "](",
    "]:",
    "x",
    "1",
    "[1]",
    "//other.example",
    "https:",
    "<",
    ">",
    "img src=",
    "<b>",
]
BITS += [
    " ",
    "\n",
    "\n\n",
    ". A",
    "\\",
    "`",
    '"',
    "!",
    "<a href=",
    "[x]",
    "[x]: ",
    "<PERSON_1>",
    "[y](/forms/leave)",
]


@settings(deadline=None, max_examples=600)
@given(st.lists(st.sampled_from(BITS), max_size=14).map("".join), st.randoms(use_true_random=False))
def test_no_choice_of_released_segments_renders_a_foreign_link(answer, random):
    kept = [segment.text for segment in split(answer) if random.random() < 0.8]
    released = "".join(
        LINKS.clean(with_citations(LINKS.clean(text), random.choice([(), (1,)]))) for text in kept
    )
    for block in MarkdownIt("commonmark").parse(released):
        for token in [block, *(block.children or [])]:
            assert token.type not in ("html_block", "html_inline", "image")
            assert token.attrs.get("href") in (None, "/forms/leave")


@pytest.mark.parametrize(
    ("text", "citations", "released"),
    [
        ("Leave is 25 days [2]. ", [2], "Leave is 25 days [2]. "),
        ("Leave is 25 days [9]. ", [1, 3], "Leave is 25 days. [1][3] "),
        ("- Leave is 25 days (Passage 2)\n\n", [2], "- Leave is 25 days [2]\n\n"),
        ("Leave is 25 days [1], [2].", [], "Leave is 25 days."),
        ("| Senior | 30 |\n", [1], "| Senior | 30 [1] |\n"),
        ("Read `items[0]` first.", [1], "Read `items[0]` first. [1]"),
        ("```\nitems[0]\n```\n", [1], "```\nitems[0]\n```\n"),
    ],
)
def test_citations_are_set(text, citations, released):
    assert with_citations(text, citations) == released


def test_plain_text_is_what_a_reader_sees():
    assert (
        plain("  2. **Ask** <PERSON_1> about [it](x) &amp; _pay_ ２\u200b5 [1]\n")
        == "Ask <PERSON_1> about it & pay 25"
    )


@pytest.mark.parametrize("opening", ["![\\", "![`", "![a\\] \\"])
def test_a_known_link_whose_bracket_is_escaped_becomes_no_image(opening):
    released = LINKS.clean(f"{opening}[`y](/forms/leave)")
    assert "<img" not in MarkdownIt("commonmark").render(released)
