import json
from urllib.parse import parse_qs

import pytest

from ragward.common.errors import PartFailedError
from ragward.policies.principals import Principal

OID = "7b1e0c52-3f0a-4c1d-9d55-0a6f2b8e4c11"
MEMBERSHIP = f"/v1.0/users/{OID}/getMemberGroups"


def test_an_empty_claim_means_no_groups(door, issuer):
    door.configure(issuer.settings())
    assert door.admit(issuer.token(groups="hr")).groups == {"hr"}
    for empty in ([], None, "", [""], ...):
        assert door.admit(issuer.token(groups=empty)).groups == set()


def test_a_malformed_claim_never_reads_as_no_groups(door, issuer):
    door.configure(issuer.settings(profile="keycloak"))
    packed = ["hr,contractors", "hr contractors", '["hr"]', "{{USER_GROUPS}}", "hr\x00"]
    for groups in [*packed, 0, False, {}, {"hr": True}, [1], [None], [["hr"]], [{"name": "hr"}], ["\ud800"]]:
        assert "groups claim is not a list" in door.refusal(issuer.token(groups=groups)), groups
    for outer in ("hr", ["hr"], 0):
        assert "not an object" in door.refusal(issuer.token(realm_access=outer))


def test_keycloak_gives_group_paths_and_realm_roles(door, issuer):
    token = issuer.token(
        groups=["/eu/hr"],
        typ="Bearer",
        realm_access={"roles": ["auditor"]},
        resource_access={"app.example": {"roles": ["editor"]}, "app": {"roles": ["admin"]}},
        **{"https://example.org/teams": ["red"]},
    )
    door.configure(issuer.settings(profile="keycloak"))
    assert door.admit(token).groups == {"/eu/hr", "auditor"}
    door.configure(
        issuer.settings(group_claims=["resource_access.app.example.roles", "https://example.org/teams"])
    )
    assert door.admit(token).groups == {"editor", "red"}


def test_okta_users_are_named_by_uid_and_services_by_sub(door, issuer):
    door.configure(issuer.settings(profile="okta"))
    assert door.admit(issuer.token("ana@example.org", None, uid="00u1")) == Principal("00u1")
    assert door.admit(issuer.token("0oa9", cid="0oa9")) == Principal("0oa9")
    door.configure(issuer.settings(profile="okta", user_claim="sub"))
    assert door.admit(issuer.token("ana@example.org", uid="00u1")).user == "ana@example.org"


def test_entra_users_and_services_are_named_by_oid(door, issuer):
    door.configure(issuer.settings(profile="entra", required_scope="ask"))
    assert door.admit(issuer.token(groups=["g"], oid=OID, scp="ask")) == Principal(OID, frozenset({"g"}))
    assert door.admit(issuer.token(groups=..., oid=OID, azp="app", roles=["ask"])).groups == {"ask"}
    assert "Send the access token" in door.refusal(issuer.token(oid=OID, roles=["ask"]))


def overage(issuer, **claims):
    sources = {"src1": {"endpoint": f"{issuer.url}/named-by-the-token"}}
    left_out = {"groups": ..., "_claim_names": {"groups": "src1"}, "_claim_sources": sources}
    return issuer.token(**{"oid": OID, "scp": "ask", **left_out, **claims})


@pytest.mark.parametrize("profile", ["generic", "entra"])
def test_overage_is_refused_without_graph(door, issuer, profile):
    door.configure(issuer.settings(profile=profile))
    assert "graph_url" in door.refusal(overage(issuer))
    assert "graph_url" in door.refusal(overage(issuer, _claim_names=..., hasgroups=True))
    assert "_claim_names" in door.refusal(overage(issuer, _claim_names="groups"))


@pytest.fixture
def graph(door, issuer, monkeypatch):
    """A mock of Graph on the issuer's own port. Returns the reply that it gives, for tests to change."""
    reply = {"value": [f"group-{number}" for number in range(250)]}

    def grant(_headers, body):
        assert parse_qs(body) == {"grant_type": ["client_credentials"], "scope": [f"{issuer.url}/.default"]}
        return {"access_token": "for-graph", "token_type": "Bearer", "expires_in": 3600}

    def membership(headers, body):
        assert headers["Authorization"] == "Bearer for-graph"
        assert json.loads(body) == {"securityEnabledOnly": False}
        return reply

    issuer.routes |= {"/token": grant, MEMBERSHIP: membership}
    monkeypatch.setenv("GRAPH_SECRET", "s")
    client = {"client_id": "ragward", "client_secret_env": "GRAPH_SECRET"}
    door.configure(issuer.settings(profile="entra", graph_url=issuer.url, **client))
    return reply


def test_overage_is_resolved_through_graph_once_for_each_token(door, issuer, graph):
    token = overage(issuer, roles=["auditor"])
    assert door.admit(token).groups == door.admit(token).groups == {*graph["value"], "auditor"}
    assert (issuer.calls[MEMBERSHIP], issuer.calls["/named-by-the-token"]) == (1, 0)

    graph["value"] = ["contractors"]
    assert door.admit(overage(issuer, uti="newer")).groups == {"contractors"}
    door.now += 301
    assert door.admit(token).groups == {"contractors", "auditor"}
    assert issuer.calls["/token"] == 1
    assert "no oid" in door.refusal(overage(issuer, oid="../me"))


@pytest.mark.parametrize(
    "fault", [{"value": None}, {"value": "hr"}, {"value": [{}]}, {"@odata.nextLink": "/2"}]
)
def test_half_an_answer_from_graph_fails_closed(door, issuer, graph, fault):
    graph.update(fault)
    with pytest.raises(PartFailedError, match=r"identity failed: .*Graph \(a malformed reply\)"):
        door.admit(overage(issuer))


def test_a_refusal_from_graph_fails_closed(door, issuer, graph):
    del issuer.routes[MEMBERSHIP]
    with pytest.raises(PartFailedError, match=r"Graph \(HTTP 404\)"):
        door.admit(overage(issuer))
    issuer.routes["/token"] = lambda *_: {"error": "invalid_client"}
    with pytest.raises(PartFailedError, match="no token for Graph"):
        door.admit(overage(issuer))


@pytest.mark.parametrize(("path", "status"), [(MEMBERSHIP, 429), (MEMBERSHIP, 503), ("/token", 429)])
def test_graph_is_left_alone_for_as_long_as_it_asks(door, issuer, graph, path, status):
    answer = issuer.routes[path]
    issuer.routes[path] = lambda *_: (status, {"Retry-After": "40"}, {"error": {"code": "TooManyRequests"}})
    for door.now, left in [(0, 40), (30.5, 10)]:
        with pytest.raises(PartFailedError, match=f"{left} seconds") as failed:
            door.admit(overage(issuer, uti=str(left)))
        assert (failed.value.retry_after, issuer.calls[path]) == (left, 1)
    assert door.admit(issuer.token(oid=OID, scp="ask")).user == OID  # needs no Graph
    door.now, issuer.routes[path] = 40, answer
    assert door.admit(overage(issuer)).groups == set(graph["value"])


@pytest.mark.parametrize("nothing", [{}, {"roles": []}, {"scp": "", "roles": [""]}, {"groups": ["g"]}])
def test_an_entra_application_that_was_granted_nothing_is_refused(door, issuer, nothing):
    door.configure(issuer.settings(profile="entra"))
    assert "neither scp nor roles" in door.refusal(issuer.token(oid=OID, azp="any app", **nothing))
    assert door.admit(issuer.token(oid=OID, azp="app", roles=["indexer"])).groups == {"indexer"}


def test_entra_is_known_by_its_tokens_under_any_profile(door, issuer):
    door.configure(issuer.settings())
    assert "neither scp nor roles" in door.refusal(issuer.token(tid="tenant", oid=OID, azp="any app"))
    assert door.admit(issuer.token(azp="another provider's client")).user == "ana"
