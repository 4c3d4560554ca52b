"""The enforcement object refuses by itself, whatever the code above it asks for."""

import ast
import asyncio
from pathlib import Path

import pytest

import ragward
from ragward.common.errors import ForbiddenError, PartFailedError
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Masked, Redactor
from ragward.policies.principals import Principal
from ragward.stores.filters import Filters
from tests.support.gateway import OFFICER, running_gateway
from tests.support.llm import FakeLlm

HR = Principal("hana", frozenset(["people-team"]))
RISE = "Next year's pay rise will be 3.8%."


@pytest.fixture(scope="module")
def served(tmp_path_factory, models):
    with FakeLlm() as llm:
        settings = {"llms": {"main": llm.settings()}, "faithfulness": {"actions": {"confidential": "block"}}}
        with running_gateway(tmp_path_factory.mktemp("access"), models, **settings) as gateway:
            gateway.put("rise", RISE, collection="hr", sensitivity="confidential")
            gateway.put("help", "For a pay query, call the desk on +44 7700 900123.")
            yield gateway, llm


def opened(gateway, principal, document):
    access = gateway.workspace.enforcement.open(gateway.workspace.request_audit("query", principal, "test"))
    [node] = access.read("read").document(document)
    return access, node


def test_a_withheld_value_is_not_in_the_nodes_that_it_hands_out(served):
    access, node = opened(served[0], Principal("alice"), "help")
    assert "900123" not in repr(node) and node.searchable_text.endswith("on <PHONE_NUMBER>.")
    assert access.redactor.masked(node).text.endswith("on <PHONE_NUMBER_1>.")


def test_receive_is_checked_where_the_call_leaves(served):
    gateway, llm = served
    access, node = opened(gateway, HR, "rise")
    prompt = [("user", Masked.join(" ", [Masked("Summarise:"), access.redactor.excerpt(node, 0, 40)]))]
    with pytest.raises(ForbiddenError, match="llm:main may not receive"):
        asyncio.run(anext(access.send("main", prompt)))
    assert "3.8" not in llm.heard


def test_a_failed_claim_is_not_released(served):
    access, node = opened(served[0], Principal("alice"), "help")
    gate = access.gate(Masked("Who do I call?"), [access.redactor.masked(node)])
    checked = gate.check_quoted(Masked("Everyone gets 3 yachts [1]."))
    assert "yacht" not in repr(asyncio.run(access.release(checked)))


@pytest.mark.parametrize(
    ("answer", "outcome"), [(RISE, None), (f"{RISE} Everyone gets 3 yachts.", "answered")]
)
def test_a_blocking_level_releases_only_a_whole_answer_that_passed(served, answer, outcome):
    access, node = opened(served[0], HR, "rise")
    gate = access.gate(Masked("What is the rise?"), [access.redactor.masked(node)])
    with pytest.raises(PartFailedError, match="before it had passed"):
        asyncio.run(access.release(gate.check_quoted(Masked(answer))[:1], outcome))


def test_only_a_request_that_read_nothing_may_skip_the_gate(served):
    access, _ = opened(served[0], HR, "rise")
    with pytest.raises(ForbiddenError, match="only through the gate"):
        asyncio.run(access.release_housekeeping(RISE))


def test_a_subject_search_confirms_only_people_in_what_the_auditor_may_not_read(served):
    gateway, _ = served
    text = "Project Kestrel closes the Leeds branch. Maria Lopez leads it: call +44 7700 900456."
    gateway.put("restricted", text, collection="hr", sensitivity="restricted")
    gateway.put("denied", text, denied=["user:officer"])
    gateway.put("readable", text)

    def found(person):
        reply = gateway.ok("POST", "/v1/compliance/subject-search", OFFICER, json={"person": person})
        return {row["id"] for row in reply["documents"]}

    assert found("closes the Leeds branch") == found("Lopez leads") == {"readable"}
    assert found("Lopez, Maria") == found("7700 900456") == {"restricted", "denied", "readable"}


def test_a_subject_search_confirms_no_other_value_that_is_withheld_from_the_auditor(served):
    gateway, _ = served
    gateway.put("birthday", "The winner was born on 14 March 1981, and flies to Oslo.")

    def total(person):
        return gateway.ok("POST", "/v1/compliance/subject-search", OFFICER, json={"person": person})["total"]

    assert (total("flies to Oslo"), total("born on 14 March")) == (1, 0)
    gateway.add_rules("p, user:officer, reveal:DATE_OF_BIRTH, *, internal, allow")
    assert total("born on 14 March") == 1


def test_a_filter_that_matches_only_a_hidden_document_searches_no_more_than_one_that_matches_none(served):
    gateway, _ = served
    gateway.put("bid", "The sealed bid.", metadata={"price": 700}, denied=["user:alice"])
    workspace = gateway.workspace
    snapshot = workspace.snapshots.current()

    def scope(user):
        rights, filters = snapshot.rights(frozenset([user, "everyone"])), Filters(metadata={"price": 700.0})
        readable = ReadableNodes(workspace.database, snapshot, rights.read_filter(), Redactor(rights))
        readable.narrow(filters)
        return readable.scope()

    assert scope("user:alice").is_empty and not scope("user:bob").is_empty


def test_few_files_vouch_that_a_text_is_masked_or_checked():
    makers = {"Masked": set(), "Checked": set()}
    root = Path(ragward.__file__).parent
    for path in root.rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)):
            if getattr(call.func, "id", None) in makers:
                makers[call.func.id].add(path.relative_to(root).with_suffix("").as_posix())
    assert makers["Checked"] == {"enforcement/gate"}
    assert {name for name in makers["Masked"] if not name.startswith("enforcement/")} == {
        "query/prompts",  # our own wording
        "query/rewriting",  # that, and the user's masked turns
        "query/plans",  # masked excerpts, joined
        "evaluators/judge",  # these two take text from the audit log
        "evaluators/reviewed",
    }
