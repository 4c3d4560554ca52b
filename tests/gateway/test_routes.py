"""The document routes, filters, limits and error replies."""

import pytest

from ragward.common.errors import PartFailedError, RateLimitedError
from ragward.stores.rate_limit import RateLimit
from tests.support.gateway import OFFICER, PUBLISHER, running_gateway

BODY = {"text": "Some text.", "collection": "docs", "sensitivity": "internal", "readers": ["everyone"]}


@pytest.fixture(scope="module")
def shared(tmp_path_factory, models):
    with running_gateway(
        tmp_path_factory.mktemp("routes"), models, limits={"request_bytes": 50_000}
    ) as gateway:
        yield gateway


def test_a_document_from_put_to_delete(gateway):
    name, text = 'hr/Résumé 100% "it\'s".md', "# Leave\n\nStaff get 27 days.\n\n## Carry-over\n\nFive days."
    path = "/v1/documents/hr/R%C3%A9sum%C3%A9%20100%25%20%22it's%22.md"
    metadata = {"owner": "Priya Raman", "phone": "+44 7700 900123", "year": 2026}
    assert (
        gateway.put(name, text, title="Guide", tags={"region": "eu"}, metadata=metadata)["status"] == "added"
    )
    got = gateway.ok("GET", path)
    assert (got["id"], got["text"], got["tags"], got["revision"]) == (name, text, {"region": "eu"}, 1)
    assert got["metadata"] == metadata | {"phone": "<PHONE_NUMBER_1>"}

    access = gateway.set_access(name, denied=["user:bo"])
    assert (access["readers"], access["sensitivity"], access["tags"]) == (
        ["everyone"],
        "internal",
        {"region": "eu"},
    )
    assert gateway.ok("PUT", path, PUBLISHER, json={"text": "Staff get 30 days."})["status"] == "changed"
    assert [result["text"] for result in gateway.search("days")["results"]] == ["Staff get 30 days."]
    assert gateway.found("days", "bo") == set()

    assert gateway.request("DELETE", path).status_code == 403
    assert gateway.request("DELETE", path, PUBLISHER).status_code == 204
    assert gateway.request("DELETE", path, PUBLISHER).status_code == 404
    kinds = [record["kind"] for record in gateway.ok("GET", "/v1/audit", OFFICER)["records"]]
    assert {"ingest", "read", "access", "search", "denied", "delete"} <= set(kinds)


def test_ingest_is_needed_on_the_label_as_it_is_and_as_it_would_become(gateway):
    gateway.add_rules("p, user:editor, ingest, collection=docs, internal, allow")
    gateway.put("board", "Minutes.", collection="board")

    def status(path, body):
        return gateway.request("PUT", f"/v1/documents/{path}", "editor", json=body).status_code

    assert status("mine", BODY) == 200
    assert status("mine", BODY | {"sensitivity": "restricted"}) == 403
    assert status("mine/access", {"collection": "board"}) == 403
    assert status("board", BODY) == 403
    assert gateway.ok("GET", "/v1/documents/board")["text"] == "Minutes."
    assert gateway.ok("GET", "/v1/documents/mine")["collection"] == "docs"


def test_a_document_with_no_readers_is_stored_and_readable_by_nobody(shared):
    assert shared.put("orphan", "An orphaned note.", readers=[])["status"] == "quarantined"
    assert "orphan" not in shared.found("orphaned note")
    shared.set_access("orphan", readers=["everyone"])
    assert "orphan" in shared.found("orphaned note")


def test_filters_only_narrow(gateway):
    gateway.put("a", "Travel rules.", tags={"region": "eu"}, metadata={"date": "2026-03-31T15:00:00", "n": 1})
    gateway.put("b", "Travel rules.", collection="web", metadata={"date": "2026-04-01", "kinds": ["x", "y"]})
    gateway.put("c", "Travel rules.", sensitivity="restricted", metadata={"date": "2026-03-01"})
    gateway.put("d", "Travel rules.", metadata={"mobile": "+44 7700 900123"})
    for filters, expected in [
        ({}, "abd"),
        ({"collection": "web"}, "b"),
        ({"collection": []}, ""),
        ({"sensitivity": ["restricted", "internal"]}, "abd"),
        ({"tags": {"region": "eu"}}, "a"),
        ({"document_id": ["a", "c", "' OR 1=1 --"]}, "a"),
        ({"metadata": {"date": {"lte": "2026-03-31"}}}, "a"),
        ({"metadata": {"date": {"gt": "2026-03-31"}}}, "b"),
        ({"metadata": {"kinds": "y"}}, "b"),
        ({"metadata": {"n": 1}, "collection": "docs"}, "a"),
        ({"metadata": {"mobile": "+44 7700 900123"}}, ""),  # or a filter could confirm a guess
    ]:
        assert gateway.found("travel rules", filters=filters, top_k=10) == set(expected), filters


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/query", {"question": "  "}, 422, "The question is empty"),
        ("/v1/query", {"question": "why " * 2000}, 413, "the limit is 4000"),
        ("/v1/query", {"question": "x" * 60_000}, 413, "50,000 bytes"),
        ("/v1/query", {"questoin": "Why?"}, 422, "did you mean 'question'"),
        ("/v1/query", {}, 422, "question: Field required"),
        ("/v1/search", {"query": "a", "top_k": 101}, 422, "top_k"),
        ("/v1/search", {"query": "a", "filters": {"readers": "everyone"}}, 422, "unknown key 'readers'"),
        ("/v1/search", {"query": "a", "filters": {"metadata": {"d": {"gte": "May"}}}}, 422, "ISO date"),
        ("/v1/documents/x", BODY | {"sensitivity": "secret"}, 422, "unknown level <value>"),
        ("/v1/documents/x", BODY | {"denied": ["temps"]}, 422, "is not a name"),
        ("/v1/documents/x", BODY | {"text": ""}, 422, "no text"),
        ("/v1/documents/" + "x" * 600, BODY, 422, "512 characters"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_a_problem_that_names_the_cause(shared, path, body, status, cause):
    response = shared.request("PUT" if "documents" in path else "POST", path, PUBLISHER, json=body)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert cause in response.json()["detail"]


def test_bodies_that_are_not_json_or_have_no_end_are_refused(shared):
    def post(content):
        return shared.request(
            "POST", "/v1/query", content=content, headers={"Content-Type": "application/json"}
        )

    assert "valid JSON" in post(b"{question").json()["detail"]
    assert post(iter([b'{"question": "', b"x" * 60_000])).status_code == 413
    assert post(b'{"question": "half a pair \\ud83d and a \\u0000"}').status_code == 200


def test_only_the_probes_answer_without_a_token(shared):
    paths = shared.http.get("/openapi.json").json()["paths"]
    for path, methods in paths.items():
        for method in methods if path.startswith("/v1/") else ():
            assert shared.http.request(method, path, json={}).status_code == 401, (method, path)
    probes = ("/healthz", "/servingz", "/readyz", "/metrics")
    assert [shared.http.get(path).status_code for path in probes] == [200] * 4


def test_metrics_count_by_stage_and_outcome(shared):
    shared.ask("Which planet has the most moons?")
    metrics = shared.http.get("/metrics").text
    assert 'kind="query",outcome="no_answer"}' in metrics
    assert all(
        f'stage_seconds_count{{stage="{stage}"}}' in metrics
        for stage in ("pii", "intent", "retrieval", "audit")
    )


def test_the_rate_limit_is_for_each_user(start_gateway):
    gateway = start_gateway(limits={"requests_per_minute": 2})
    responses = [gateway.request("GET", "/v1/me", user) for user in ("ann", "ann", "bo", "ann")]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert 1 <= int(responses[-1].headers["Retry-After"]) <= 60


def test_the_rate_limit_is_shared_and_starts_again_after_a_minute(workspace):
    now = [1000.0]
    one, other = (RateLimit(workspace.database, 1, lambda: now[0]) for _ in range(2))
    one.count("user:ann")
    now[0] += 59
    with pytest.raises(RateLimitedError, match="in 1 s"):
        other.count("user:ann")
    now[0] += 1
    other.count("user:ann")


def test_overload_is_shed_while_probes_still_answer(start_gateway, llm):
    gateway = start_gateway(llms={"main": llm.settings()}, limits={"concurrent_requests": 1})
    gateway.put("leave", "Staff get 27 days of leave.")
    llm.reply = "Staff get 27 days of leave [1]. And| more."
    with gateway.streaming("How many days of leave do staff get?"):
        shed = gateway.request("GET", "/v1/me")
        assert (shed.status_code, shed.headers["Retry-After"]) == (503, "1")
        assert gateway.http.get("/readyz").status_code == 200


def test_cors_is_closed_unless_an_origin_is_named(start_gateway):
    origin = {"Origin": "https://chat.example.org"}
    closed, opened = start_gateway(), start_gateway(server={"cors_origins": [origin["Origin"]]})
    assert "access-control-allow-origin" not in closed.request("GET", "/v1/me", headers=origin).headers
    assert (
        opened.request("GET", "/v1/me", headers=origin).headers["access-control-allow-origin"]
        == origin["Origin"]
    )


@pytest.mark.parametrize(
    ("closed", "grant"),
    [
        ({"readers": ["user:bo"]}, {"readers": ["user:bo", "user:alice"]}),
        ({"denied": ["user:alice"]}, {"denied": []}),
        ({"sensitivity": "restricted"}, {"sensitivity": "internal"}),
    ],
)
def test_a_put_that_states_narrower_access_ends_an_earlier_grant(shared, closed, grant):
    [name] = closed
    shared.put(name, "A draft.", **closed)
    shared.set_access(name, **grant)
    refused = shared.request("PUT", f"/v1/documents/{name}", PUBLISHER, json=BODY | closed | {"text": ""})
    assert (refused.status_code, shared.ok("GET", f"/v1/documents/{name}")["text"]) == (422, "A draft.")
    shared.put(name, "The final text.", **closed)
    assert shared.request("GET", f"/v1/documents/{name}").status_code == 404


def test_an_id_may_end_in_access_if_its_slash_is_escaped(shared):
    shared.put("it", "Laptops.")
    assert shared.ok("PUT", "/v1/documents/it%2Faccess", PUBLISHER, json=BODY)["id"] == "it/access"
    shared.ok("PUT", "/v1/documents/it%2Faccess/access", PUBLISHER, json={"denied": ["user:alice"]})
    statuses = [shared.request("GET", f"/v1/documents/{name}").status_code for name in ("it", "it%2Faccess")]
    assert statuses == [200, 404]


@pytest.mark.parametrize("path", ["/v1/documents/B%FCro", "/v1/files/a.txt?denied=group:B%FCro"])
def test_a_url_that_is_not_utf8_is_refused_as_its_names_would_change(shared, path):
    response = shared.request("PUT", path, PUBLISHER, json=BODY)
    assert (response.status_code, "UTF-8" in response.json()["detail"]) == (422, True)


def test_a_failure_shows_its_paths_to_the_log_and_not_to_the_caller(shared, monkeypatch, caplog):
    folder = shared.workspace.data_dir / "my indexes"

    def gone(version):
        raise PartFailedError("index", f"{folder} is gone, as is /var/cache/x. See https://example.org/a/b.")

    monkeypatch.setattr(shared.workspace.indexer, "index", gone)
    assert shared.http.get("/readyz").json()["detail"] == (
        "index failed: data/my indexes is gone, as is <path>. See https://example.org/a/b."
    )
    assert str(folder) in caplog.text


def test_a_line_separator_in_an_answer_does_not_split_its_event(shared):
    shared.put("badges", "Badges are renewed every spring.", title="Badges\u2028and\x85passes")
    with shared.streaming("When are badges renewed?") as events:
        *_, (_, result) = events
    assert result["citations"][0]["title"] == "Badges\u2028and\x85passes"


def test_history_may_be_plain_earlier_questions(shared):
    shared.put("parking", "A parking permit costs 40 pounds a year.")
    assert "40 pounds" in shared.ask("What does it cost?", history=["Can I get a parking permit?"])["answer"]


def test_malformed_questions_count_against_the_rate_limit_so_they_cannot_fill_the_log(start_gateway):
    gateway = start_gateway(limits={"requests_per_minute": 1})
    statuses = [gateway.request("POST", "/v1/query", json={"question": " "}).status_code for _ in range(2)]
    assert statuses == [422, 429]


@pytest.mark.parametrize(("path", "more"), [("/access", ""), ("", ', "text": "Closed."')])
def test_a_repeated_key_cannot_lose_a_deny(gateway, path, more):
    gateway.put("note", "The office opens at nine.")
    body = f'{{"denied": ["user:alice"], "denied": []{more}}}'
    options = {"content": body, "headers": {"Content-Type": "application/json"}}
    refused = gateway.request("PUT", f"/v1/documents/note{path}", PUBLISHER, **options)
    assert (refused.status_code, refused.json()["detail"]) == (
        422,
        "The body: a key is given twice. Keep one.",
    )
