import pytest

from ragward.guards.faithfulness import contrasts, parties
from ragward.guards.faithfulness.quantities import periods, quantities


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("twenty-five days", "25 days", True),
        ("one hundred and twenty", "120", True),
        ("$4.2 million", "4,200,000 dollars", True),
        ("$10k", "$10,000", True),
        ("two weeks", "14 days", True),
        ("1 1/2 cups", "1.5 cups", True),
        ("six and a half months", "6 1/2 months", True),
        ("165°F", "74 degrees Celsius", True),
        ("3 p.m.", "15:00", True),
        ("£5", "5 pounds", True),
        ("8 per cent", "8%", True),
        ("25 days", "25 weeks", False),
        ("20 working days", "20 calendar days", False),
        ("5 mg", "5 mcg", False),
        ("€100", "$100", False),
        ("4°C", "4°F", False),
        ("9 am", "9 pm", False),
        ("99.9%", "99.99%", False),
        ("10.0.0.1", "10.0.0.2", False),
    ],
)
def test_amounts(one, other, same):
    ([ours], [theirs]) = ([q for q in quantities(text) if not q.is_loose] for text in (one, other))
    assert ours.equals(theirs) == theirs.equals(ours) == same


def test_a_placeholder_is_no_number():
    assert quantities("<PERSON_12> left") == []


def test_rates():
    assert periods("$5 a month") == periods("monthly") == periods("$5/month") != periods("per annum")


@pytest.mark.parametrize(
    ("check", "source", "same", "reversed_"),
    [
        (contrasts.negation_differs, "Tips are not taxed.", "Tips are untaxed.", "Tips are taxed."),
        (contrasts.obligation_differs, "You must sign.", "You have to sign.", "You may sign."),
        (contrasts.obligation_differs, "It might rain.", "It could rain.", "It will rain."),
        (contrasts.has_opposite, "Pay at least $5.", "Pay $5 or more.", "Pay up to $5."),
        (contrasts.order_differs, "Sign before paying.", "After signing, pay.", "Sign after paying."),
        (
            parties.swapped,
            "The bank sued the firm.",
            "The firm was sued by the bank.",
            "The firm sued the bank.",
        ),
        (parties.swapped, "Pour oil into water.", "Oil is poured into water.", "Pour water into oil."),
    ],
)
def test_a_reversal_is_told_from_a_rewording(check, source, same, reversed_):
    assert check(reversed_, source)
    assert not check(same, source)


def test_a_value_belongs_to_its_own_sentence():
    evidence = ["<PERSON_1> leads payroll.", "<PERSON_2> audits travel claims."]
    assert parties.misattached("<PERSON_1> audits travel claims.", evidence) == {"<PERSON_1>"}
    assert not parties.misattached("<PERSON_1> leads payroll and <PERSON_2> audits claims.", evidence)
