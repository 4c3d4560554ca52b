import pytest

from ragward.guards.pii.spans import MarkedText, Span
from ragward.query.inquiry import Inquiry
from ragward.query.turns import parts, with_person


@pytest.mark.parametrize(
    "expected",
    [
        ["When and where is the meeting?"],
        ["Who is eligible and can apply?"],
        ["I lost my badge and my laptop, what do I do?"],
        ["I moved house and do I need to tell anyone?"],
        ["Terms and conditions?"],
    ],
)
def test_one_question_stays_whole(expected):
    assert [part.text for part in parts(MarkedText(expected[0]))] == expected


@pytest.mark.parametrize("joint", [" and ", ", and ", "? ", "? Also, ", ", also "])
def test_two_questions_are_parted(joint):
    first, second = parts(MarkedText(f"How long is lunch{joint}do I have to take it?"))
    assert (first.text.rstrip("?"), second.text) == ("How long is lunch", "do I have to take it?")


def test_the_third_part_takes_the_rest():
    assert [part.text.count("?") for part in parts(MarkedText("How long is lunch? " * 9))] == [1, 1, 7]


@pytest.mark.parametrize(
    ("question", "whole"),
    [
        ("What is her grade?", "What is Ann Lee's grade?"),
        ("Where does she work?", "Where does Ann Lee work?"),
        ("Who manages her?", "Who manages Ann Lee?"),
    ],
)
def test_a_pronoun_becomes_the_person_and_stays_marked(question, whole):
    found = with_person(MarkedText(question), [MarkedText("Who is Ann Lee?", (Span(7, 14, "PERSON"),))])
    assert (found.text, found.runs({"PERSON"})) == (whole, ["Ann Lee"])


@pytest.mark.parametrize(
    ("question", "read_as"),
    [
        ("How long must it be?", "How long must password be?"),
        ("Is it safe to travel?", "password: Is it safe to travel?"),
        ("Who runs IT?", "password: Who runs IT?"),
        ("I lost my badge, how do I replace it?", "password: I lost my badge, how do I replace it?"),
    ],
)
def test_only_a_pronoun_that_points_back_is_replaced(question, read_as):
    assert Inquiry.of(question, ["How do I reset my password?"]).in_context == read_as
