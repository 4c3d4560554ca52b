"""Browser sign-in against a provider that can be made to misbehave."""

import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc.jwk import RSAKey

from ragward.identity import tokens


class Visitor:
    """Plays the browser, and the provider's token endpoint."""

    def __init__(self, gateway, issuer):
        self.http, self.issuer = gateway.http, issuer
        self.id_claims, self.access_claims, self.refreshes = {}, {}, []
        issuer.routes["/token"] = lambda _, body: self._grant(dict(parse_qsl(body)))

    def sign_in(self, to="/", **reply):
        location = self.http.get("/auth/login", params={"next": to}).headers["location"]
        self.asked = dict(parse_qsl(urlsplit(location).query))
        return self.http.get("/auth/callback", params={"code": "c", "state": self.asked["state"], **reply})

    def state(self):
        return self.http.get("/auth/session").json()

    def _grant(self, form):
        granted = {"token_type": "Bearer", "refresh_token": f"refresh-{len(self.refreshes)}"}
        if form["grant_type"] == "refresh_token":
            self.refreshes.append(form["refresh_token"])
            time.sleep(0.3)  # so that other requests arrive meanwhile
            return {**granted, "access_token": self.issuer.token("ana", ["moved"])}
        assert create_s256_code_challenge(form["code_verifier"]) == self.asked["code_challenge"]
        person = {"aud": "web", "iat": int(time.time()), "nonce": self.asked["nonce"], "name": "Ana Lima"}
        return {
            **granted,
            "access_token": self.issuer.token("ana", ["hr"], **self.access_claims),
            "id_token": self.issuer.token("ana", None, **person | self.id_claims),
        }


@pytest.fixture
def visitor(start_gateway, issuer):
    return Visitor(start_gateway(oidc=issuer.settings(client_id="web")), issuer)


def test_sign_in_returns_only_to_our_own_pages(visitor):
    assert visitor.sign_in("/console#reviews").headers["location"] == "/console#reviews"
    assert visitor.state()["name"] == "Ana Lima"
    assert visitor.http.get("/v1/me").json()["groups"] == ["hr"]
    for elsewhere in ("//example.org", "https://example.org", "/\\example.org", "/\t/example.org"):
        assert visitor.sign_in(elsewhere).headers["location"] == "/"


def test_a_reply_that_is_not_for_this_sign_in_gives_no_session(visitor):
    stranger = RSAKey.generate_key(2048, auto_kid=True)
    for reply, id_claims, access_claims, remedy in [
        ({"state": "another"}, {}, {}, "began in another browser"),
        ({"iss": "https://example.org"}, {}, {}, "another provider"),
        ({"code": "", "error": "access_denied"}, {}, {}, "ask to be given access"),
        ({"code": "", "error": "Call 555-0100"}, {}, {}, "refused the sign-in. Its log"),
        ({}, {"nonce": "another"}, {}, "not for this sign-in"),
        ({}, {"aud": "another"}, {}, "not for this sign-in"),
        ({}, {"iss": "https://example.org"}, {}, "not for this sign-in"),
        ({}, {"exp": 1}, {}, "not for this sign-in"),
        ({}, {"key": stranger}, {}, "signature"),
        ({}, {}, {"aud": "account"}, "audience is not ragward"),
    ]:
        visitor.id_claims, visitor.access_claims = id_claims, access_claims
        visitor.sign_in(**reply)
        state = visitor.state()
        assert state["name"] is None and remedy in state["problem"], (reply, id_claims)

    visitor.access_claims = {}
    visitor.http.cookies.clear()  # another browser follows the same link
    visitor.http.get("/auth/callback", params={"code": "c", "state": visitor.asked["state"]})
    assert visitor.state()["name"] is None
    assert visitor.state()["problem"] is None


def test_requests_at_once_renew_a_session_once_and_see_the_new_groups(visitor):
    visitor.access_claims = {"exp": int(time.time())}  # expired, though within the allowed skew
    visitor.sign_in()
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(visitor.http.get, ["/v1/me"] * 4))
    assert [reply.json()["groups"] for reply in replies] == [["moved"]] * 4
    assert visitor.refreshes == ["refresh-0"]


def test_a_session_outlasts_an_outage_but_not_a_refusal_to_renew(visitor, issuer):
    visitor.access_claims = {"exp": int(time.time())}
    visitor.sign_in()
    issuer.down = True
    assert visitor.http.get("/v1/me").json()["part"] == "identity"
    issuer.down = False
    issuer.routes["/token"] = lambda *_: {"error": "invalid_grant"}
    assert "invalid_grant" in visitor.http.get("/v1/me").json()["detail"]
    assert "session has ended" in visitor.http.get("/v1/me").json()["detail"]


def test_behind_https_cookies_are_secure_and_the_callback_is_public(start_gateway, issuer):
    server = {"public_url": "https://ragward.example.org/"}
    reply = start_gateway(oidc=issuer.settings(client_id="web"), server=server).http.get("/auth/login")
    asked = httpx2.URL(reply.headers["location"]).params
    assert asked["redirect_uri"] == "https://ragward.example.org/auth/callback"
    assert reply.headers["set-cookie"].startswith("__Host-") and "Secure" in reply.headers["set-cookie"]


def test_signing_out_tells_the_provider_whose_session_ends(start_gateway, issuer):
    issuer.metadata["end_session_endpoint"] = f"{issuer.url}/logout"
    visitor = Visitor(start_gateway(oidc=issuer.settings(client_id="web")), issuer)

    def sign_out():
        headers = {"X-CSRF-Token": visitor.state()["csrf_token"]}
        return httpx2.URL(visitor.http.delete("/auth/session", headers=headers).json()["next"]).params

    visitor.access_claims = {"exp": int(time.time())}  # the hint outlasts a renewal that brings no ID token
    visitor.sign_in()
    assert tokens.parse(sign_out()["id_token_hint"]).claims["nonce"] == visitor.asked["nonce"]
    visitor.id_claims = {"teams": ["a group's id" * 3] * 200}  # too long for a URL
    visitor.sign_in()
    assert set(sign_out()) == {"client_id", "post_logout_redirect_uri"}
