"""Every assertion is checked, and what asserts nothing is left alone."""

import json
from pathlib import Path

import pytest

from ragward.guards.faithfulness.checker import FaithfulnessChecker
from ragward.guards.faithfulness.quotes import split_answer

FIELD_CASES = list(
    map(json.loads, Path(__file__).with_name("field_cases.jsonl").read_text("utf-8").splitlines())
)
LEAVE = "Staff get 25 days of annual leave. Up to five days may be carried over."


@pytest.fixture
def check(models):
    return FaithfulnessChecker(models).check


@pytest.mark.parametrize("case", FIELD_CASES, ids=lambda case: case["family"])
def test_field_cases(check, case):
    assert check(case["question"], case["contexts"], case["answer"]).faithful == case["faithful"]


@pytest.mark.parametrize(
    ("question", "passage", "true", "false"),
    [
        ("Could a contractor take a laptop home?", "Contractors must not take laptops home.", "No.", "Yes."),
        ("Would it be OK to park here?", "Nobody may park here.", "I'm afraid not.", "Sure!"),
        (
            "Who approves overtime?",
            "Managers approve overtime. Finance approves purchases.",
            "Managers.",
            "Finance.",
        ),
        (
            "Should I turn the laptop off?",
            "Do not turn the laptop off.",
            "No, leave it on.",
            "Yes, turn it off.",
        ),
        (
            "How much leave?",
            LEAVE,
            "I cannot confirm more than that.",
            "I cannot confirm more than that leave is 52 weeks.",
        ),
        (
            "Can I carry over ten days?",
            LEAVE,
            "No. You can carry over five days at most.",
            "Yes. Staff get 25 days of annual leave.",
        ),
        (
            "How much can I carry over?",
            "You can carry over 240 hours.",
            "You can carry over 240 hours. That's 30 eight-hour days.",
            "You can carry over 240 hours. That's 40 eight-hour days.",
        ),
        (
            "I was invoiced on 3 March. When is payment due?",
            "Payment is due 30 days after the invoice date.",
            "Payment is due on 2 April.",
            "Payment is due on 12 April.",
        ),
        (
            "How do I start the backup?",
            "Press [5] to start the backup.",
            "Press [5] to start the backup. [1]",
            "Press [9] to start the backup. [1]",
        ),
        (
            "Who is on call?",
            "<PERSON_1> is on call: <PHONE_NUMBER_1>. <PERSON_2> is away.",
            '<PERSON_1> is on call. [1: "<PERSON_1> is on call"]',
            '<PERSON_2> is on call. [1: "<PERSON_1> is on call"]',
        ),
    ],
)
def test_a_true_reply_is_told_from_a_false_one(check, question, passage, true, false):
    assert [check(question, [passage], answer).faithful for answer in (true, false)] == [True, False]


@pytest.mark.parametrize(
    "remark",
    [
        "I'm sorry for your loss.",
        "Oh no, I'm really sorry to hear about that.",
        "Congratulations on your new job!",
        "Let me know if you'd like me to explain how to book it.",
        "Would you like me to walk you through the request?",
        "If you have any other questions, just ask!",
        "Hope you have a great vacation!",
        "That isn't covered in the material provided.",
        "The excerpts don't say anything about public holidays.",
        "I don't see any details on how to request it.",
    ],
)
def test_a_remark_is_kept_and_gets_no_citation(models, remark):
    check = FaithfulnessChecker(models).against("How much leave do I get?", [LEAVE])
    _, *rest = map(check.verdict, split_answer(f"Staff get 25 days of annual leave. [1] {remark}"))
    assert [(it.text, it.is_claim, it.citations) for it in rest] == [(remark, False, ())]


@pytest.mark.parametrize(
    "assertion",
    [
        "I'm sorry, your leave has been cancelled.",
        "Enjoy the extra week that managers get!",
        "Don't worry, it never expires.",
        "Sick leave isn't covered.",
        "No need to ask anyone.",
        "You can take it whenever you like.",
    ],
)
def test_an_assertion_in_a_friendly_tone_is_checked(check, assertion):
    assert not check(
        "How much leave do I get?", [LEAVE], f"Staff get 25 days of annual leave. {assertion}"
    ).faithful


@pytest.mark.parametrize(
    "answer",
    [
        '## How to submit\n1. Open Concur [1: "Open Concur"]\n2. Select **New Report** [1: "New Report"]',
        'The policy says "Alcohol is never reimbursed." [1: "Alcohol is never reimbursed"]\n\nSources: [1]',
    ],
)
def test_an_llms_layout_does_not_count_against_it(check, answer):
    passage = "Expenses\nAlcohol is never reimbursed.\n\n1. Open **Concur**.\n2. Click `New Report`."
    assert check("How do I claim meals?", [passage], answer).faithful
