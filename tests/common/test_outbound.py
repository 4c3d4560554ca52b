"""Every kind of outgoing connection, against proxies, redirects and a private authority."""

import asyncio
import os
import ssl
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ragward.client import Client
from ragward.common.errors import ConfigurationError, RagwardError
from ragward.compliance.review.tables import reviews
from ragward.compliance.review.webhook import announce
from ragward.connectors.s3 import S3Storage
from ragward.gateway.telemetry import open_tracer
from ragward.identity.provider import IdentityProvider
from ragward.identity.settings import OidcSettings
from ragward.inference.llm import Provider
from ragward.inference.llm_settings import LlmSettings
from ragward.inference.remote_embedder import RemoteEmbedder
from ragward.inference.settings import RemoteEmbedderSettings
from ragward.stores.database import Database
from tests.support.servers import self_signed


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append(str(self.headers))
        self.send_response(307 if self.server.redirect_to else 404)
        self.send_header("Location", self.server.redirect_to)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_POST = do_HEAD = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def listening(certificate=None, redirect_to=""):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.heard, server.redirect_to = [], redirect_to
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def llm(url, **settings):
    async def call():
        provider = Provider("main", LlmSettings(base_url=url, model="m", **settings))
        try:
            await provider.check()
        finally:
            await provider.aclose()

    asyncio.run(call())


def embedder(url, **settings):
    RemoteEmbedder("remote:m", "m", RemoteEmbedderSettings(base_url=url, **settings)).embed_query("leave")


def identity(url):
    asyncio.run(IdentityProvider(OidcSettings(issuer=url, audience="ragward"), time.time).published())


def webhook(url):
    database = Database(webhook.folder / "catalog.db")
    with database.engine.begin() as connection:
        reviews.create(connection)
        row = {"request_id": "r", "kind": "held", "status": "pending", "announced": False}
        connection.execute(reviews.insert().values(**row, created_at=datetime.now(UTC)))
    try:
        announce(database, url, None)
    finally:
        database.close()


def traces(url):
    with ExitStack() as closing:
        open_tracer(url, closing).start_span("query").end()


def s3(url):
    with pytest.MonkeyPatch.context() as patch:
        own = {"ENDPOINT_URL": url, "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b", "MAX_ATTEMPTS": "1"}
        for name, value in (own | {"EC2_METADATA_DISABLED": "true"}).items():
            patch.setenv(f"AWS_{name}", value)
        S3Storage().read("s3://docs/leave.md")


def client(url):
    with Client(url, "token") as gateway:
        gateway.search("leave")


EVERY_KIND = [llm, embedder, identity, webhook, traces, s3, client]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path, every_host_is_local):
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    webhook.folder = tmp_path


@pytest.mark.parametrize("connect", EVERY_KIND)
def test_no_proxy_gets_what_is_meant_for_this_machine(connect, monkeypatch):
    with listening() as server, listening() as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        with suppress(RagwardError):
            connect(server.url)
    assert server.heard and not proxy.heard


@pytest.mark.parametrize(
    ("host", "is_proxied"), [("llm.example", True), ("localhost", False), ("0.0.0.0", False)]
)
def test_the_proxy_still_serves_other_hosts(monkeypatch, host, is_proxied):
    with listening() as server, listening() as proxy, suppress(RagwardError):
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        llm(server.url.replace("127.0.0.1", host))
    assert bool(proxy.heard) == is_proxied


@pytest.mark.parametrize("connect", EVERY_KIND)
def test_one_variable_makes_a_private_authority_trusted(connect, monkeypatch, tmp_path):
    certificate = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    with listening(certificate) as server, suppress(RagwardError):
        connect(server.url)
    assert server.heard


@pytest.mark.parametrize("connect", [llm, embedder])
def test_an_unknown_authority_is_refused_with_the_remedy(connect, monkeypatch, tmp_path):
    with listening(self_signed(tmp_path)) as server:
        with pytest.raises(RagwardError, match=r"not trusted.*SSL_CERT_FILE"):
            connect(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mistyped.pem"))
        with pytest.raises(ConfigurationError, match="SSL_CERT_FILE names no readable"):
            connect(server.url)
    assert not server.heard


@pytest.mark.parametrize("connect", [llm, embedder, identity, webhook, client])
def test_no_redirect_is_followed(connect):
    with listening() as elsewhere, listening(redirect_to=elsewhere.url) as server:
        with pytest.raises(RagwardError):
            connect(server.url)
    assert server.heard and not elsewhere.heard


@pytest.mark.parametrize("connect", [llm, embedder])
def test_openai_s_variables_go_to_openai_alone(connect, monkeypatch):
    for name in ("ORG_ID", "PROJECT_ID", "API_KEY", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", f"theirs-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: theirs-too")
    monkeypatch.setenv("OURS", "X-Route: ours\r\n")
    with listening() as server:
        for host, settings in [
            ("api.openai.com", {}),
            ("api.openai.com.example", {}),
            ("127.0.0.1", {"headers_env": "OURS"}),
        ]:
            with suppress(RagwardError):
                connect(server.url.replace("127.0.0.1", host), **settings)
    assert [headers.count("theirs") for headers in server.heard] == [3, 0, 0]
    assert "X-Route: ours" in server.heard[-1]
