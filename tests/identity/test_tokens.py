import base64
import json
import time
from datetime import timedelta

import pytest
from joserfc.jwk import ECKey, OctKey, OKPKey, RSAKey

from ragward.common.errors import ConfigurationError, InvalidInputError
from ragward.common.keys import Keyring
from ragward.common.strict import validate
from ragward.identity.settings import OidcSettings
from ragward.policies.principals import Principal

ANA = Principal("ana", frozenset({"hr", "Sales, EU"}))
HOUR = timedelta(hours=1)


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def test_issuer_and_audience_are_enough_for_a_plain_token(door, issuer):
    door.configure(issuer.settings())
    assert door.admit(issuer.token("ana", ["hr", "Sales, EU"])) == ANA
    assert door.admit(issuer.token(header={"kid": ..., "typ": "at+jwt"})).user == "ana"
    assert door.admit(issuer.token(header={"x5c": ["A" * 2000], "vendor": 1})).user == "ana"


def test_any_listed_audience_will_do(door, issuer):
    door.configure(issuer.settings(audience=["ragward", "librechat"]))
    assert door.admit(issuer.token(aud=["account", "librechat"])).user == "ana"
    assert "audience is not ragward or librechat" in door.refusal(issuer.token(aud="account"))


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_keys_of_other_kinds_verify(door, issuer):
    rsa, curve, edwards = (
        issuer.keys[0],
        ECKey.generate_key(auto_kid=True),
        OKPKey.generate_key(auto_kid=True),
    )
    issuer.keys += [curve, edwards]
    door.configure(issuer.settings())
    for key, algorithm in [(rsa, "PS256"), (curve, "ES256"), (edwards, "EdDSA")]:
        assert door.admit(issuer.token(key=key, header={"alg": algorithm, "kid": ...})).user == "ana"


def test_each_wrong_claim_has_its_own_remedy(door, issuer):
    door.configure(issuer.settings())
    for claims, remedy in [
        ({"exp": time.time() - 60}, "has expired"),
        ({"exp": ...}, "no expiry"),
        ({"exp": "never"}, "no expiry"),
        ({"exp": float("nan")}, "no expiry"),
        ({"nbf": time.time() + 3600}, "not valid yet"),
        ({"iss": issuer.url + "/"}, "another issuer"),
        ({"iss": ...}, "another issuer"),
        ({"iss": "https://sts.windows.net/tenant/"}, "requestedAccessTokenVersion"),
        ({"aud": "ragward-admin"}, "audience is not ragward"),
        ({"aud": ...}, "audience is not ragward"),
        ({"aud": {"ragward": 1}}, "audience is not ragward"),
        ({"aud": "00000003-0000-0000-c000-000000000000"}, "Microsoft Graph. Request this API's scope"),
        ({"aud": "https://graph.microsoft.com", "iss": "https://sts.windows.net/t/"}, "Microsoft Graph"),
        ({"nonce": "n"}, "Send the access token"),
        ({"typ": "ID"}, "Send the access token"),
        ({"events": {}}, "Send the access token"),
        *(
            ({"sub": user}, "sub claim")
            for user in (..., "", " ", 7, ["ana"], "a\nb", "{{USER_ID}}", "a" * 600)
        ),
    ]:
        assert remedy in door.refusal(issuer.token(**claims)), claims


def test_what_is_not_a_token_is_explained(door, issuer):
    door.configure(issuer.settings())
    head = encoded({"alg": "RS256"})
    for text, remedy in [
        (None, "no bearer token"),
        ("", "no bearer token"),
        ("{{LIBRECHAT_OPENID_ACCESS_TOKEN}}", "unfilled template"),
        ("${TOKEN}", "unfilled template"),
        ("a" * 70_000, "longer than"),
        *((text, "not a signed JWT") for text in ("sk-1234", "a.b.c", "..", "é.é.é", "a.b.c.d.e")),
        *((f"{head}.{encoded(body)}.AA", "not a signed JWT") for body in ([], "text", None)),
        *((f"{encoded(odd)}.e30.AA", "not a signed JWT") for odd in (["alg"], "alg", 7, {})),
    ]:
        assert remedy in door.refusal(text), text


def test_only_the_providers_signature_counts(door, issuer):
    door.configure(issuer.settings())
    key = issuer.keys[0]
    head, body, signature = issuer.token().split(".")
    other_body = issuer.token(groups=["admins"]).split(".")[1]
    stranger = RSAKey.generate_key(2048, auto_kid=True)
    assert "signature matches none" in door.refusal(f"{head}.{other_body}.{signature}")
    for header in ({"kid": key.kid}, {"jwk": stranger.as_dict(private=False)}):
        assert "signature matches none" in door.refusal(issuer.token(key=stranger, header=header))
    for header in (
        {"alg": "none"},
        {"alg": ["RS256"]},
        {"alg": "RS256", "kid": {}},
        {"alg": "RS256", "crit": 1},
    ):
        assert "signature" in door.refusal(f"{encoded(header)}.{body}.{signature}")
    public_as_secret = OctKey.import_key(key.as_dict()["n"])
    confused = issuer.token(key=public_as_secret, header={"alg": "HS256", "kid": key.kid})
    assert "algorithm is not accepted" in door.refusal(confused)


def test_a_required_scope_is_matched_whole(door, issuer):
    door.configure(issuer.settings(required_scope="ask"))
    for claims in ({"scope": "openid ask"}, {"scp": "ask"}, {"scp": ["openid", "ask"]}):
        assert door.admit(issuer.token(**claims)).user == "ana"
    for claims in ({}, {"scope": "tasks"}, {"roles": ["ask"]}):
        assert "lacks the scope ask" in door.refusal(issuer.token(**claims))


def test_local_tokens_work_only_in_their_workspace_and_without_an_issuer(door, issuer):
    token = door.configure(None).issue_local_token(ANA, HOUR)
    assert door.admit(token) == ANA
    assert "expired" in door.refusal(door.authenticator.issue_local_token(ANA, timedelta(seconds=-1)))
    assert "no [oidc] issuer" in door.refusal(issuer.token())
    with pytest.raises(InvalidInputError, match="name is empty"):
        door.authenticator.issue_local_token(Principal(""), HOUR)

    door.configure(issuer.settings())
    assert "another issuer" in door.refusal(token)
    with pytest.raises(ConfigurationError, match="Local sign-in is off"):
        door.authenticator.issue_local_token(ANA, HOUR)

    door.keyring = Keyring(b"o" * 32)
    door.configure(None)
    assert "not signed by this workspace" in door.refusal(token)


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"issuer": "http://login.example.org"}, "only for loopback"),
        ({"issuer": "http://localhost.example.org"}, "only for loopback"),
        ({"issuer": "login.example.org"}, "https://"),
        ({"issuer": "https://example.org/.well-known/openid-configuration"}, "leave out"),
        ({"audience": []}, "audience"),
        ({"audience": " "}, "audience"),
        ({"group_claims": []}, "group_claims"),
        ({"graph_url": "https://graph.example.org"}, "needs client_id"),
    ],
)
def test_settings_that_cannot_be_safe_are_refused(changes, remedy):
    with pytest.raises(InvalidInputError, match=remedy):
        validate(OidcSettings, {"issuer": "https://example.org", "audience": "a", **changes}, "[oidc]")


@pytest.mark.parametrize("bound", [{"cnf": {"jkt": "key"}}, {"cnf": {"x5t#S256": "hash"}}, {"typ": "DPoP"}])
def test_a_token_that_is_bound_to_a_key_is_no_bearer_token(door, issuer, bound):
    door.configure(issuer.settings())
    assert "bound to a key" in door.refusal(issuer.token(**bound))


@pytest.mark.parametrize(
    ("changes", "scopes"),
    [
        ({}, ("profile",)),
        ({"scopes": ["offline_access"]}, ("openid",)),
        ({"required_scope": "ask"}, ("profile", "ask")),
        ({"required_scope": "ask", "scopes": ["ask", "offline_access"]}, ("ask",)),
        ({"required_scope": "ask", "scopes": ["api://id/ask"], "profile": "entra"}, ("api://id/ask",)),
    ],
)
def test_the_scopes_that_agents_are_told_to_request(changes, scopes):
    assert OidcSettings(issuer="https://example.org", audience="a", **changes).advertised_scopes == scopes
