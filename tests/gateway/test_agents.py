"""MCP through the official client, the Python client, and the LlamaIndex retriever."""

import asyncio

import httpx2
import pytest
from sqlalchemy import select

from ragward.audit.tables import entries
from ragward.client import Client, GatewayError
from tests.support.gateway import running_gateway

HR = ("hana", "people-team")
QUESTION = "What will next year's pay rise be?"


@pytest.fixture(scope="module")
def served(tmp_path_factory, models):
    with running_gateway(tmp_path_factory.mktemp("agents"), models) as gateway:
        gateway.put(
            "hr/pay rise?.md",
            "Next year's pay rise will be 3.8%.",
            collection="hr",
            sensitivity="confidential",
        )
        gateway.put("help", "For a pay query, call the desk on +44 7700 900123.")
        yield gateway


def call_tools(gateway, user, *calls):
    from mcp import Client as McpClient
    from mcp.client.streamable_http import streamable_http_client

    async def run():
        async with httpx2.AsyncClient(headers=gateway.headers(user), timeout=120) as http:
            async with McpClient(streamable_http_client(f"{gateway.url}/mcp", http_client=http)) as client:
                assert {tool.name for tool in (await client.list_tools()).tools} == {"search", "ask", "fetch"}
                return [await client.call_tool(*call) for call in calls]

    return asyncio.run(run())


def test_mcp_tools_act_as_the_tokens_user(served):
    calls = [
        ("search", {"query": QUESTION}),
        ("ask", {"question": QUESTION}),
        ("fetch", {"document_id": "hr/pay rise?.md"}),
    ]
    assert all("3.8%" in str(result.structured_content) for result in call_tools(served, HR, *calls))
    [asked] = call_tools(served, HR, calls[1])
    assert asked.structured_content["citations"][0]["quotes"] == ["Next year's pay rise will be 3.8%."]
    found, asked, hidden, missing = call_tools(served, "alice", *calls, ("fetch", {"document_id": "nothing"}))
    assert "3.8" not in f"{found}{asked}{hidden}" and "<PHONE_NUMBER_1>" in str(found.structured_content)
    assert hidden.is_error and hidden.content == missing.content and "Do not retry" in hidden.content[0].text


def test_an_mcp_error_says_when_to_retry(start_gateway):
    gateway = start_gateway(limits={"requests_per_minute": 1})
    _, limited = call_tools(gateway, "alice", *[("search", {"query": "leave"})] * 2)
    assert limited.is_error and "Retry in" in limited.content[0].text


def test_mcp_says_where_to_get_a_token_and_refuses_foreign_origins(start_gateway, issuer):
    gateway = start_gateway(oidc=issuer.settings(), sign_in=issuer.token)
    refused = gateway.http.post("/mcp", json={})
    assert refused.status_code == gateway.http.get("/mcp").status_code == 401
    assert gateway.request("GET", "/mcp").status_code == 405
    metadata = httpx2.get(refused.headers["WWW-Authenticate"].split('"')[1]).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (f"{gateway.url}/mcp", [issuer.url])
    assert (
        gateway.request("POST", "/mcp", json={}, headers={"Origin": "https://evil.example"}).status_code
        == 403
    )


def test_mcp_names_its_scopes_and_a_missing_one_is_a_403(start_gateway, issuer):
    gateway = start_gateway(oidc=issuer.settings(required_scope="ask", scopes=["ask"]), sign_in=issuer.token)
    assert gateway.http.get("/.well-known/oauth-protected-resource/mcp").json()["scopes_supported"] == ["ask"]
    assert 'scope="ask"' in gateway.http.post("/mcp", json={}).headers["WWW-Authenticate"]
    for path in ("/v1/search", "/mcp"):
        refused = gateway.request("POST", path, json={"query": "leave"})
        assert refused.status_code == 403
        assert 'scope="ask", error="insufficient_scope"' in refused.headers["WWW-Authenticate"]
    assert "resource_metadata=" in refused.headers["WWW-Authenticate"]
    gateway.workspace.audit.close()
    with gateway.workspace.database.read() as connection:
        assert connection.scalars(select(entries.c.kind)).all().count("failed_sign_in") == 3


def test_the_python_client(served):
    with Client(served.url, lambda: served.token(HR)) as client:
        answer = client.ask(QUESTION)
        assert (answer.outcome, client.document(answer.citations[0].document_id).sensitivity) == (
            "answered",
            "confidential",
        )
        assert answer.citations[0].quotes == ["Next year's pay rise will be 3.8%."]
        assert [p.document_id for p in client.search("pay", filters={"collection": "docs"}).results] == [
            "help"
        ]
        with pytest.raises(GatewayError, match="No such document") as missing:
            client.document("..")
        assert (missing.value.status, missing.value.retry_after) == (404, None)


def test_a_llamaindex_engine_is_governed_by_swapping_its_retriever(served):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from ragward.llamaindex import RagwardRetriever

    def prompt_for(user):
        retriever = RagwardRetriever(Client(served.url, served.token(user)))
        return str(RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query(QUESTION))

    assert "3.8%" in prompt_for(HR)
    assert "3.8" not in prompt_for("alice") and "<PHONE_NUMBER_1>" in prompt_for("alice")
