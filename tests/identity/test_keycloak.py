"""The manual's Keycloak recipes, on a real Keycloak with the realm in `deploy/compose`."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import yaml
from joserfc import jwt
from joserfc.jwk import ECKey

from ragward.gateway.settings import load_settings
from ragward.identity import tokens
from ragward.identity.browser import BrowserSessions
from ragward.policies.policy import starter_policy
from tests.support.gateway import running_gateway
from tests.support.keycloak import CALLBACK, REALM_FILE

pytestmark = pytest.mark.large

QUESTION = "What is the forecast for next year?"
PATH_RULES = """
p, group:/contractors, read, collection=plans, *, deny
p, group:/contractors, read, collection=rates, confidential, allow
"""
DOCUMENTS = {
    "open": {},
    "denied by path": {"collection": "plans"},
    "denied by role": {"collection": "finance"},
    "denied in its ACL": {"denied": ["group:/contractors"]},
    "allowed to the parent": {"collection": "rates", "sensitivity": "confidential"},
    "read by the parent": {"readers": ["group:/contractors"]},
}


@pytest.fixture(scope="module")
def served(keycloak, tmp_path_factory, models):
    """A gateway with the stack's `[oidc]`, and the manual's `offline_access`."""
    home = tmp_path_factory.mktemp("gateway")
    stack = yaml.safe_load(REALM_FILE.with_name("compose.yaml").read_text())["services"]["gateway"]
    changes = {"issuer": keycloak.issuer, "scopes": ("profile", "offline_access")}
    oidc = load_settings(home, stack["environment"]).oidc.model_copy(update=changes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(oidc.client_secret_env, keycloak.secret)
        with running_gateway(
            home,
            models,
            starter_policy() + PATH_RULES,
            oidc=oidc,
            sign_in=lambda user, _: keycloak.tokens("hana" if user == "publisher" else user)["access_token"],
        ) as gateway:
            keycloak.allow_gateway(gateway.url)
            for number, (name, access) in enumerate(DOCUMENTS.items()):
                gateway.put(
                    name, f"The forecast for next year is {number + 2}% growth, says {name}.", **access
                )
            yield gateway


def me(gateway, token):
    return gateway.http.get("/v1/me", headers={"Authorization": f"Bearer {token}"})


def test_a_deny_covers_a_subgroup_and_an_allow_does_not(served):
    assert "/contractors/acme" in served.ok("GET", "/v1/me", "carl")["groups"]
    assert served.found(QUESTION, "carl") == {"open"}
    assert served.found(QUESTION, "alice") == {"open", *(name for name in DOCUMENTS if "denied" in name)}


def test_names_that_keycloak_never_sends_are_reported(served):
    served.search(QUESTION, "carl")
    denies = [f"p, {name}, read, *, *, deny" for name in ("group:acme", "user:carl", "group:/contractors")]
    alike, leaf, user = served.workspace.policies.warnings("\n".join([starter_policy(), *denies]))
    assert "group:/contractors (" in alike and "group:contractors (" in alike
    assert "group:acme" in leaf and "group:/contractors/acme" in leaf
    assert "user:carl" in user and "by an id" in user


def test_a_frontend_that_is_set_up_as_the_manual_says_sends_the_groups(served, keycloak):
    frontend = keycloak.add_client(defaultClientScopes=["basic", "profile", "email", "ask"])
    token = keycloak.tokens("carl", frontend, "openid email profile ask")["access_token"]
    assert {"/contractors/acme", "contractors"} <= set(me(served, token).json()["groups"])


def test_a_frontend_with_the_audience_but_not_the_groups_is_refused(served, keycloak):
    config = {"included.custom.audience": "ragward", "access.token.claim": "true"}
    mapper = {"name": "a", "protocol": "openid-connect", "protocolMapper": "oidc-audience-mapper"}
    frontend = keycloak.add_client(protocolMappers=[mapper | {"config": config}])
    token = keycloak.tokens("carl", frontend)["access_token"]
    assert "groups" not in tokens.parse(token).claims
    refused = me(served, token)
    assert refused.status_code == 403 and "insufficient_scope" in refused.headers["WWW-Authenticate"]


def test_only_the_plain_access_token_is_accepted(served, keycloak):
    key = ECKey.generate_key()
    header = {"typ": "dpop+jwt", "alg": "ES256", "jwk": key.as_dict(private=False)}
    claims = {"jti": key.thumbprint(), "htm": "POST", "htu": keycloak.token_endpoint}

    bound = keycloak.tokens(
        "alice", proof=lambda: jwt.encode(header, claims | {"iat": int(time.time())}, key)
    )
    assert bound["token_type"] == "DPoP"
    assert "bound to a key" in me(served, bound["access_token"]).json()["detail"]
    granted = keycloak.tokens("alice")
    kinds = ("access_token", "id_token", "refresh_token")
    assert [me(served, granted[kind]).status_code for kind in kinds] == [200, 401, 401]


def test_the_manual_s_service_account(served, keycloak):
    form = {"grant_type": "client_credentials", "scope": "ask"}
    token = httpx2.post(keycloak.token_endpoint, data=form, auth=("indexer", keycloak.secret), timeout=120)
    token = token.json()["access_token"]
    served.add_rules(f"p, user:{me(served, token).json()['user']}, ingest, collection=wiki, internal, allow")
    body = {"collection": "wiki", "sensitivity": "internal", "readers": ["group:nobody"], "text": "A page."}
    stored = served.http.put("/v1/documents/page", json=body, headers={"Authorization": f"Bearer {token}"})
    assert stored.is_success, stored.text


def test_an_mcp_client_finds_its_own_way_in(served, keycloak):
    from mcp import Client
    from mcp.client.auth import OAuthClientProvider
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull, OAuthClientMetadata

    registered = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}

    class Agent:
        tokens = None

        async def get_tokens(self):
            return self.tokens

        async def set_tokens(self, granted):
            self.tokens = granted

        async def get_client_info(self):
            return OAuthClientInformationFull(client_id="agent", **registered)

        async def visit(self, url):
            self.reply = await asyncio.to_thread(keycloak.sign_in, url, "carl")

        async def callback(self):
            assert "error" not in self.reply, self.reply
            return AuthorizationCodeResult(**{name: self.reply[name] for name in ("code", "state", "iss")})

    async def search():
        agent, url = Agent(), f"{served.url}/mcp"
        auth = OAuthClientProvider(url, OAuthClientMetadata(**registered), agent, agent.visit, agent.callback)
        async with httpx2.AsyncClient(auth=auth, timeout=120) as http:
            async with Client(streamable_http_client(url, http_client=http)) as client:
                return await client.call_tool("search", {"query": QUESTION})

    assert [hit["document_id"] for hit in asyncio.run(search()).structured_content["results"]] == ["open"]


def test_a_browser_signs_in_offline_renews_and_signs_out_in_one_click(served, keycloak, page):
    from playwright.sync_api import expect

    page.goto(served.url)
    page.get_by_role("link", name="Sign in with your company account").click()
    page.locator("#username").fill("carl")
    page.locator("#password").fill(keycloak.secret)
    page.keyboard.press("Enter")
    page.get_by_label("Question").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.get_by_role("article").last).to_contain_text("2% growth")

    [cookie] = [found["value"] for found in page.context.cookies() if found["name"] == "ragward_session"]
    workspace = served.workspace
    sessions = BrowserSessions(workspace.authenticator, workspace.keyring, workspace.database)
    session = sessions.store.find(cookie)
    assert tokens.parse(session.refresh_token).claims["typ"] == "Offline"
    with ThreadPoolExecutor(1) as pool:  # Playwright's event loop has this thread
        renewed = pool.submit(asyncio.run, sessions.flow.renew(session)).result()
    assert "/contractors/acme" in me(served, renewed.access_token).json()["groups"]

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Sign in with your company account").click()
    expect(page.locator("#password")).to_be_visible()
