"""An organisation's contact details, told from a person's."""

import pytest

from ragward.guards.pii.spans import MarkedText
from tests.support.gateway import running_gateway
from tests.support.llm import FakeLlm

ORGANISATIONS = [
    "Our Leeds office is at 14 Elm Street, Leeds LS6 2AB.",
    "Call the help line on 020 7946 0958.",
    "If you are locked out, call the IT service desk\nat (202) 555-0143.",
    "Maria Lopez runs it. The ethics hotline is 202-555-0143.",
    "Head office\n14 Elm Street, Leeds LS6 2AB\nTel: 020 7946 0958",
    "For travel, ring (877) 472-6716.",
    "Write to payroll@example.org or it.support@example.org.",
    "| Site | Phone |\n| --- | --- |\n| Reception | 020 7946 0958 |",
    "Hotline: 030 901820 11.",
    "客服热线：010-6552 9988",
]
PEOPLE = [
    "Call 020 7946 0958.",
    "Maria Lopez at the help desk has 020 7946 0958.",
    "Maria Lopez\nPayroll\nOffice: 020 7946 0958",
    "Her office number is 020 7946 0958.",
    "The help line was called from 020 7946 0958.",
    "The hotline caller left the number 020 7946 0958.",
    "The help desk sent the laptop to 14 Elm Street, Leeds LS6 2AB.",
    "Payroll has the address as 14 Elm Street, Leeds LS6 2AB.",
    "Home office: 14 Elm Street, Leeds LS6 2AB",
    "The help desk is run by m.lopez@example.org.",
    "The office is shut. Try 020 7946 0958.",
    "| Employee | Team | Phone |\n| --- | --- | --- |\n| 4471 | Help desk | 020 7946 0958 |",
    "| Name | Team | Phone |\n| --- | --- | --- |\n| Maria Lopez | Reception | 020 7946 0958 |",
]


def owners(detector, text):
    return [span.of_organisation for span in detector.mark([text])[0].spans if span.type != "PERSON"]


@pytest.mark.parametrize("text", ORGANISATIONS)
def test_an_organisations_details_are_known_as_such(detector, text):
    assert set(owners(detector, text)) == {True}


@pytest.mark.parametrize("text", PEOPLE)
def test_a_persons_details_and_doubtful_ones_stay_personal(detector, text):
    assert set(owners(detector, text)) == {False}


def test_each_occurrence_is_judged_by_itself_and_stored_so(detector):
    text = "The help line is 020 7946 0958.\n\nMaria Lopez gave 020 7946 0958 as her own."
    assert owners(detector, text) == [True, False]
    [marked] = detector.mark([text])
    assert MarkedText.from_json(marked.to_json()) == marked
    assert MarkedText.join("", [marked.slice(0, 32), marked.slice(32, len(text))]) == marked


@pytest.fixture(scope="module")
def served(tmp_path_factory, models):
    with FakeLlm() as llm:
        home = tmp_path_factory.mktemp("contacts")
        with running_gateway(home, models, llms={"main": llm.settings()}) as gateway:
            gateway.put("help", "The help line is 020 7946 0958. Maria Lopez has the number 07700 900123.")
            yield gateway, llm


def seen(gateway):
    text = str(gateway.search("help line")["results"])
    return [number in text for number in ("7946 0958", "900123")]


def test_staff_see_the_help_line_but_not_a_colleagues_number_and_the_llm_sees_neither(served):
    gateway, llm = served
    assert seen(gateway) == [True, False]
    gateway.ask("What is the help line's number?")
    assert "help line is <PHONE_NUMBER_1>" in llm.heard
    assert "7946" not in llm.heard


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([], [False, False]),
        (["PHONE_NUMBER, *, *, allow"], [True, True]),
        (["*, *, *, allow", "PHONE_NUMBER, *, *, deny"], [False, False]),
        (["PHONE_NUMBER, *, *, allow", "ORG_CONTACT, *, *, deny"], [False, True]),
    ],
)
def test_a_policy_without_the_grant_keeps_its_meaning(served, rules, expected):
    gateway, _ = served
    starter = gateway.workspace.snapshots.current().policy_text
    lines = [line for line in starter.splitlines() if "ORG_CONTACT" not in line]
    lines += [f"p, everyone, reveal:{rule}" for rule in rules]
    gateway.workspace.policies.publish("\n".join(lines), "operator:test")
    try:
        assert seen(gateway) == expected
    finally:
        gateway.workspace.policies.publish(starter, "operator:test")
