"""A real Keycloak with the realm in `deploy/compose`, from the distribution whose `kc.sh` is on PATH."""

import html
import os
import re
import secrets
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.servers import free_ports, stop, wait_until

REALM_FILE = Path(__file__).parents[2] / "deploy/compose/ragward-realm.json"
CALLBACK = "http://127.0.0.1:9/callback"  # never visited: the code is read from the redirect


class Keycloak:
    """`secret` is every password and every client's secret."""

    def __init__(self, url, secret):
        self.url, self.secret = url, secret
        self.issuer = f"{url}/realms/ragward"
        self.token_endpoint = f"{self.issuer}/protocol/openid-connect/token"

    def admin(self, method, path, body=None):
        import httpx2

        form = {
            "grant_type": "password",
            "client_id": "admin-cli",
            "username": "admin",
            "password": self.secret,
        }
        granted = httpx2.post(
            f"{self.url}/realms/master/protocol/openid-connect/token", data=form, timeout=120
        )
        headers = {"Authorization": f"Bearer {granted.json()['access_token']}"}
        reply = httpx2.request(
            method, f"{self.url}/admin/realms/ragward{path}", json=body, headers=headers, timeout=120
        )
        return reply.raise_for_status().json() if reply.content else reply.raise_for_status()

    def add_client(self, **keys):
        name = f"client-{secrets.token_hex(4)}"
        self.admin(
            "POST", "/clients", {"clientId": name, "publicClient": True, "redirectUris": [CALLBACK], **keys}
        )
        return name

    def allow_gateway(self, url):
        """The realm knows the gateway only at the stack's own port."""
        [web] = self.admin("GET", "/clients?clientId=ragward-web")
        web["redirectUris"].append(f"{url}/auth/callback")
        web["attributes"]["post.logout.redirect.uris"] += f"##{url}/"
        self.admin("PUT", f"/clients/{web['id']}", web)

    def password(self, user):
        return self.secret

    def sign_in(self, authorization_url, user):
        """Fill in the sign-in form, and give the parameters that Keycloak sends back to the client."""
        import httpx2

        reply = httpx2.get(authorization_url, timeout=120)
        if not reply.is_redirect:
            action = html.unescape(re.search(r'<form [^>]*action="([^"]+)"', reply.text)[1])
            # Its cookies are Secure, which browsers send to loopback and httpx does not.
            cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in reply.cookies.items())}
            form = {"username": user, "password": self.password(user)}
            reply = httpx2.post(action, data=form, headers=cookies, timeout=120)
        return dict(httpx2.URL(reply.headers["location"]).params)

    def tokens(self, user, client_id="agent", scope="openid", proof=None):
        """By the code flow, as a frontend gets them. `proof` makes a DPoP proof, which lasts only seconds."""
        import httpx2
        from authlib.oauth2.rfc7636 import create_s256_code_challenge

        verifier, client = secrets.token_urlsafe(48), {"client_id": client_id, "redirect_uri": CALLBACK}
        challenge = {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        query = {"response_type": "code", "scope": scope, **client, **challenge}
        reply = self.sign_in(httpx2.URL(f"{self.issuer}/protocol/openid-connect/auth", params=query), user)
        form = {
            "grant_type": "authorization_code",
            "code": reply["code"],
            "code_verifier": verifier,
            **client,
        }
        granted = httpx2.post(
            self.token_endpoint, data=form, headers=proof and {"DPoP": proof()}, timeout=120
        )
        assert granted.is_success, granted.text
        return granted.json()


def copy_of_keycloak(folder):
    """Keycloak keeps its data inside the distribution."""
    program = shutil.which("kc.sh") or pytest.skip("no Keycloak: put its distribution's `bin` folder on PATH")
    home = shutil.copytree(Path(program).resolve().parents[1], folder / "keycloak")
    shutil.rmtree(home / "data", ignore_errors=True)
    (home / "data/import").mkdir(parents=True)
    shutil.copy(REALM_FILE, home / "data/import")
    return home


@contextmanager
def running_keycloak(folder):
    import httpx2

    home = copy_of_keycloak(folder)
    [port], log = free_ports(1), folder / "keycloak.log"
    keycloak = Keycloak(f"http://127.0.0.1:{port}", secrets.token_hex(16))
    names = ["KC_BOOTSTRAP_ADMIN_PASSWORD", *re.findall(r"\$\{(\w+)\}", REALM_FILE.read_text())]
    environment = dict.fromkeys(names, keycloak.secret) | {
        "KC_BOOTSTRAP_ADMIN_USERNAME": "admin",
        "JAVA_OPTS_APPEND": "-XX:TieredStopAtLevel=1",  # a short run does not repay the optimising compiler
    }
    options = (
        f"--import-realm --cache=local --http-host=127.0.0.1 --http-port={port} --hostname={keycloak.url}"
    )
    with log.open("w") as output:
        command = [home / "bin/kc.sh", "start-dev", *options.split()]
        process = subprocess.Popen(command, env=os.environ | environment, stdout=output, stderr=output)

    def serves():
        try:
            return httpx2.get(keycloak.issuer, timeout=60).is_success
        except httpx2.TransportError:
            return False

    try:
        wait_until(
            lambda: "Listening on" in log.read_text() and serves(),
            "Keycloak",
            seconds=900,
            process=process,
            log=log,
        )
        yield keycloak
    finally:
        stop(process, signal.SIGTERM)
        shutil.rmtree(home)


@pytest.fixture(scope="session")
def keycloak(tmp_path_factory):
    with running_keycloak(tmp_path_factory.mktemp("keycloak")) as running:
        yield running
