"""The six promises, each through the real HTTP interface."""

import json
import logging
from random import Random

import pytest
from sqlalchemy import text, update

from ragward.audit import tables
from ragward.audit.records import canonical, sha256
from ragward.gateway.logs import JsonFormatter
from ragward.guards.faithfulness.checker import AnswerCheck
from ragward.policies.policy import starter_policy
from tests.support.gateway import OFFICER, PUBLISHER
from tests.support.reference import RandomPolicy, random_access, random_user

HR = ("hana", "people-team")
LEAVE = "Staff get 27 days of annual leave a year."
ABOUT_LEAVE = "How many days of annual leave do staff get?"
PLANTED = [
    "Quentin",
    "Abernathy",
    "q.abernathy@example.org",
    "4111 1111 1111 1111",
    "7700 900456",
    "hunter2-Xq9!zz",
]


def freeze_index(gateway, monkeypatch):
    """The index keeps what it holds now, as if every later write to it were lost."""
    index = gateway.workspace.indexer.index(gateway.workspace.indexer.live())
    monkeypatch.setattr(index, "replace", lambda keys, entries: None)


def without_ids(reply):
    return {key: value for key, value in reply.items() if key != "request_id"}


def chat(question, **more):
    return {"model": "ragward", "messages": [{"role": "user", "content": question}], **more}


def test_need_to_know(start_gateway, llm):
    gateway = start_gateway(llms={"main": llm.settings()})
    gateway.put("leave", LEAVE)
    question = "When does Project Kestrel close the Leeds branch?"

    def all_that_alice_can_learn():
        replies = [
            gateway.ask(question),
            gateway.search(question, top_k=100),
            gateway.search(question, filters={"document_id": "kestrel"}),
            gateway.search(question, filters={"collection": "hr", "metadata": {"stage": "final"}}),
        ]
        routes = [("GET", "", None), ("DELETE", "", None), ("PUT", "/access", {"readers": ["everyone"]})]
        responses = [
            gateway.request(verb, f"/v1/documents/kestrel{end}", json=body) for verb, end, body in routes
        ]
        with gateway.streaming(question) as events:
            replies += [data for _, data in events]
        return [
            gateway.ok("POST", "/v1/chat/completions", json=chat(question))["choices"],
            *map(without_ids, replies),
            *((response.status_code, response.text) for response in responses),
        ]

    while_missing = all_that_alice_can_learn()
    for access in (
        {"collection": "hr", "sensitivity": "restricted"},
        {"readers": ["group:people-team"]},
        {"denied": ["user:alice"]},
    ):
        secret = "Project Kestrel closes the Leeds branch in May."
        gateway.put("kestrel", secret, metadata={"stage": "final"}, **access)
        assert all_that_alice_can_learn() == while_missing
        assert "Leeds branch in May" not in llm.heard
        assert "kestrel" in gateway.found(question, HR)


def test_need_to_know_covers_a_node_raised_above_its_document(gateway):
    gateway.put(
        "cards", "# Rules\n\nCards are for travel only.\n\n# Number\n\nThe card is 4111 1111 1111 1111."
    )
    seen = [gateway.ok("GET", "/v1/documents/cards"), gateway.search("What are cards for?", top_k=100)]
    assert all("travel only" in json.dumps(reply) for reply in seen)
    assert "Number" not in json.dumps(seen) and "The card is" not in json.dumps(seen)


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_search_returns_exactly_what_the_reference_allows(start_gateway, mode):
    gateway, random, sizes = start_gateway(retrieval={"mode": mode}), Random(mode), []
    housekeeping = "p, group:ragward-publishers, ingest, *, *, allow\np, everyone, ask:*, *, *, allow\n"
    for _ in range(3):
        documents = {f"d{number}": random_access(random) for number in range(40)}
        batch = [
            {"id": name, "text": f"Guidance on leave, part {name}.", **keys}
            for name, keys in documents.items()
        ]
        gateway.ok("POST", "/v1/documents", PUBLISHER, json={"documents": batch})
        for world in (RandomPolicy.drawn(random) for _ in range(3)):
            gateway.workspace.policies.publish(housekeeping + world.text(), "operator:test")
            for user, groups in (random_user(random) for _ in range(4)):
                allowed = {name for name, keys in documents.items() if world.reads(user, groups, keys)}
                assert gateway.found("guidance on leave", (user, *groups), top_k=100) == allowed
                sizes.append(len(allowed))
    assert sum(0 < size < 40 for size in sizes) > len(sizes) / 2


@pytest.mark.parametrize("change", ["readers", "denied", "level", "deletion", "policy", "identifier"])
def test_revocation_binds_the_next_request(gateway, monkeypatch, change):
    gateway.put("leave", LEAVE)
    assert gateway.ask(ABOUT_LEAVE)["outcome"] == "answered"
    freeze_index(gateway, monkeypatch)
    {
        "readers": lambda: gateway.set_access("leave", readers=["group:board"]),
        "denied": lambda: gateway.set_access("leave", denied=["user:alice"]),
        "level": lambda: gateway.set_access("leave", sensitivity="restricted"),
        "deletion": lambda: gateway.ok("DELETE", "/v1/documents/leave", PUBLISHER),
        "policy": lambda: gateway.add_rules("p, user:alice, read, *, *, deny"),
        "identifier": lambda: gateway.put("leave", f"{LEAVE} Pay by card 4111 1111 1111 1111."),
    }[change]()
    assert gateway.found(ABOUT_LEAVE) == set()
    assert gateway.ask(ABOUT_LEAVE)["outcome"] == "no_answer"
    assert gateway.request("GET", "/v1/documents/leave").status_code == 404


def test_models_see_placeholders(start_gateway, llm, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.handler.setFormatter(JsonFormatter())
    policy = starter_policy() + "p, llm:main, receive, *, *, allow\np, role:hr, ask:*, *, *, allow"
    gateway = start_gateway(policy, llms={"main": llm.settings()})
    body = (
        "# Contact Quentin Abernathy\n\nQuentin Abernathy approves travel bookings. Write to "
        "q.abernathy@example.org or phone +44 7700 900456. The travel card is 4111 1111 1111 1111. "
        "The portal's password: hunter2-Xq9!zz"
    )
    gateway.put("travel", body, title="Travel desk of Quentin Abernathy", collection="hr")
    question = "Does Quentin Abernathy approve travel bookings?"
    history = [
        {"role": role, "content": "I wrote to q.abernathy@example.org."} for role in ("user", "assistant")
    ]
    llm.reply = "<PERSON_1> approves travel bookings [1]."
    answer = gateway.ask(question, HR, history=history)
    assert answer["answer"] == "Quentin Abernathy approves travel bookings [1]."
    assert "Does <PERSON_1> approve" in llm.prompt and "<PERSON_1> approves" in llm.prompt

    llm.fault = 400  # its error quotes the request
    errors = [
        gateway.request("POST", "/v1/query", HR, json=body).text
        for body in ({"question": question}, {"question": [question]}, {"question": question * 200})
    ]
    assert "HTTP 400" in errors[0] and "travel" not in errors[0] + caplog.text
    logging.getLogger("a.library").warning("Cannot parse %s", question)
    replies = (answer, gateway.search(question, HR))
    records = [gateway.ok("GET", f"/v1/audit/{reply['request_id']}", OFFICER) for reply in replies]
    assert "<PERSON_1> approves" in json.dumps(records[0]) and "Does <PERSON> " in json.dumps(records[1])
    everything = " ".join(
        [llm.heard, caplog.text, gateway.http.get("/metrics").text, json.dumps(records), *errors]
    )
    assert [value for value in PLANTED if value in everything] == []


def test_models_see_placeholders_and_only_the_labels_that_they_may_receive(start_gateway, llm):
    gateway = start_gateway(llms={"main": llm.settings()})
    gateway.put("leave", LEAVE)
    gateway.put("rise", "Next year's pay rise will be 3.8%.", collection="hr", sensitivity="confidential")
    quoted = gateway.ask("What will next year's pay rise be?", HR)
    assert (quoted["answerer"], "3.8%" in quoted["answer"]) == ("extractive", True)
    llm.reply = f"{LEAVE} [1]"
    history = [{"role": "assistant", "content": quoted["answer"]}]
    assert gateway.ask(ABOUT_LEAVE, HR, history=history)["answerer"] == "llm:main"
    assert "3.8" not in llm.heard


@pytest.mark.parametrize("streamed", [False, True])
def test_checked_before_sent(start_gateway, llm, streamed):
    gateway = start_gateway(llms={"main": llm.settings()})
    gateway.put("leave", LEAVE)
    llm.reply = (
        f"Staff get 40 days of annual leave a year [1]. {LEAVE} Everyone also gets a company yacht [1]."
    )
    if streamed:
        with gateway.streaming(ABOUT_LEAVE) as events:
            sent = [data for _, data in events]
    else:
        sent = [gateway.ask(ABOUT_LEAVE)]
    assert (sent[-1]["outcome"], sent[-1]["faithfulness"]["removed"]) == ("trimmed", 2)
    assert "27 days" in sent[-1]["answer"] and "Removed 2 statements" in sent[-1]["notice"]
    assert "40 days" not in json.dumps(sent) and "yacht" not in json.dumps(sent)


def test_no_record_no_answer(start_gateway, llm):
    gateway = start_gateway(llms={"main": llm.settings()})
    gateway.put("leave", LEAVE)
    gateway.put("rise", "Next year's pay rise will be 3.8%.", collection="hr", sensitivity="confidential")
    quoted = "What will next year's pay rise be?"  # no LLM may receive it, so no prompt's record comes first
    llm.reply = f"{LEAVE} [1] More| follows."
    with gateway.streaming(ABOUT_LEAVE) as events:
        assert "27 days" in next(events)[1]["text"]
        assert {"prompt", "release"} <= {
            record["kind"] for record in gateway.ok("GET", "/v1/audit", OFFICER)["records"]
        }
    llm.proceed.set()

    calls = len(llm.requests)
    with gateway.workspace.database.write("test") as connection:
        refuse = "CREATE TRIGGER refuse BEFORE INSERT ON audit_records BEGIN SELECT RAISE(ABORT, 'full'); END"
        connection.execute(text(refuse))
    for response in (
        gateway.request("POST", "/v1/query", json={"question": ABOUT_LEAVE}),
        gateway.request("POST", "/v1/query", HR, json={"question": quoted}),
        gateway.request("POST", "/v1/search", json={"query": ABOUT_LEAVE}),
        gateway.request("GET", "/v1/audit", OFFICER),
        gateway.request("GET", "/v1/documents/leave"),
        gateway.request("DELETE", "/v1/documents/leave", PUBLISHER),
    ):
        assert (response.status_code, response.json()["part"]) == (503, "audit log")
    for stream in (False, True):
        response = gateway.request("POST", "/v1/chat/completions", HR, json=chat(quoted, stream=stream))
        assert (response.status_code, response.json()["error"]["code"]) == (503, "audit_log")
    assert len(llm.requests) == calls
    assert gateway.workspace.documents.get("leave")


def test_no_record_no_answer_and_a_changed_record_shows(gateway):
    gateway.put("leave", LEAVE)
    request_id = gateway.ask(ABOUT_LEAVE)["request_id"]
    [record] = gateway.ok("GET", f"/v1/audit/{request_id}", OFFICER)["records"]
    assert gateway.ok("POST", "/v1/audit/verify", OFFICER)["intact"]
    forged = {key: value for key, value in record.items() if key not in ("hash", "text", "text_state")}
    body = canonical(forged | {"facts": {}})
    with gateway.workspace.database.write("test") as connection:
        connection.execute(
            update(tables.records).filter_by(seq=record["seq"]).values(body=body, hash=sha256(body))
        )
    findings = gateway.ok("POST", "/v1/audit/verify", OFFICER)["findings"]
    assert [(finding["problem"], finding["first"]) for finding in findings] == [("forged", record["seq"])]


@pytest.mark.parametrize("part", ["identity", "policy", "PII detection", "faithfulness gate", "audit log"])
def test_fail_closed(start_gateway, llm, issuer, monkeypatch, part):
    gateway = start_gateway(llms={"main": llm.settings()}, oidc=issuer.settings(), sign_in=issuer.token)
    workspace, llm.reply = gateway.workspace, "Each year, staff receive 27 days of leave [1]."

    def broken(*arguments, **options):
        raise RuntimeError("Quentin Abernathy")

    if part == "identity":
        issuer.down = True
    else:
        gateway.put("leave", LEAVE)
        owner, name = {
            "policy": (workspace.snapshots.current().policy._enforcer, "enforce_ex"),
            "PII detection": (workspace.detector, "mark_each"),
            "faithfulness gate": (AnswerCheck, "verdict"),
            "audit log": (workspace.audit, "transaction"),
        }[part]
        monkeypatch.setattr(owner, name, broken)
    response = gateway.request("POST", "/v1/query", json={"question": ABOUT_LEAVE})
    assert (response.status_code, response.json()["part"]) == (503, part)
    assert part in response.json()["detail"]
    assert "27 days" not in response.text and "Quentin" not in response.text
