"""A small identity provider on loopback, for tests that need tokens of any shape or a provider that fails."""

import json
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DISCOVERY = "/.well-known/openid-configuration"


class Issuer:
    audience = "ragward"

    def __init__(self):
        self.calls = Counter()
        self.down = False
        self.keys = []
        # Path -> function from the request's headers and body to JSON, or to (status, headers, reply).
        self.routes = {
            DISCOVERY: lambda *_: self.metadata,
            "/keys": lambda *_: {"keys": [key.as_dict(private=False) for key in self.keys]},
        }
        self.rotate()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.issuer = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.metadata = {
            "issuer": self.url,
            "jwks_uri": f"{self.url}/keys",
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
        }
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def rotate(self, keep_old=False):
        from joserfc.jwk import RSAKey

        self.keys = [RSAKey.generate_key(2048, auto_kid=True), *(self.keys if keep_old else [])]

    def token(self, user="ana", groups=(), *, key=None, header=None, **claims):
        """An access token. A claim given as `...` is left out."""
        from joserfc import jws

        key = key or self.keys[0]
        body = {
            "iss": self.url,
            "aud": self.audience,
            "sub": user,
            "groups": groups,
            "exp": int(time.time()) + 3600,
            **claims,
        }
        head = {"alg": "RS256", "kid": key.kid, **(header or {})}
        registry = jws.JWSRegistry(algorithms=[head["alg"]], strict_check_header=False)
        return jws.serialize_compact(_present(head), json.dumps(_present(body)), key, registry=registry)

    def headers(self, user="ana", groups=(), **claims):
        return {"Authorization": f"Bearer {self.token(user, groups, **claims)}"}

    def settings(self, **changes):
        from ragward.identity.settings import OidcSettings

        return OidcSettings(**{"issuer": self.url, "audience": self.audience, **changes})

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _present(fields):
    return {name: value for name, value in fields.items() if value is not ...}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        issuer.calls[self.path] += 1
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if issuer.down or self.path not in issuer.routes:
            self.send_error(503 if issuer.down else 404)
            return
        reply = issuer.routes[self.path](self.headers, sent)
        status, headers, reply = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer():
    running = Issuer()
    yield running
    running.close()
