"""A connection to Weaviate: REST for the schema, and weaviate-client's gRPC stubs for data.

The client's own methods would retry a dead server for a minute, log refused objects whole, and spend
more time building result objects than the server spends searching.
"""

import os
import ssl
from typing import Any
from urllib.parse import urlsplit

import grpc
import httpx
from weaviate.proto.v1 import weaviate_pb2_grpc

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.stores.indexes.settings import IndexSettings

REMEDY = "Check that Weaviate is up and that [index] names its address and ports; see `ragward doctor`."
WRITE_SECONDS = 120.0

_CHANNEL_OPTIONS = (
    ("grpc.enable_http_proxy", 0),
    ("grpc.lb_policy_name", "round_robin"),  # over all addresses of the host name
    ("grpc.use_local_subchannel_pool", 1),  # a new channel must not inherit an old one's back-off
    ("grpc.max_send_message_length", -1),
)


class WeaviateLink:
    """Opens no connection until it is used."""

    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        self._url = urlsplit(settings.url or "")
        self._headers = _authorization(settings.api_key_env)
        self._tls = _trust(settings) if self._url.scheme == "https" else None
        self.reconnect()

    def rest(self, method: str, path: str, body: Any = None, *, tolerate: int | None = None) -> Any:
        """The reply's JSON; None if it has none or has the tolerated status."""
        seconds = self._settings.timeout_seconds if method == "GET" else WRITE_SECONDS
        try:
            # Plain http has no certificate to verify, and loading the authorities is slow.
            with httpx.Client(verify=self._tls or False, trust_env=False, timeout=seconds) as client:
                url = f"{self._url.scheme}://{self._url.netloc}/v1/{path}"
                reply = client.request(method, url, json=body, headers=self._headers)
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ConfigurationError(
                    "Weaviate's certificate is not trusted. Set [index] ca_file to its issuer's."
                ) from None
            raise PartFailedError(
                "index", f"cannot reach Weaviate ({type(error).__name__}). {REMEDY}"
            ) from None
        if reply.status_code in (401, 403):
            raise ConfigurationError("Weaviate refused the API key or its rights. Check [index] api_key_env.")
        if reply.status_code == tolerate:
            return None
        if not reply.is_success:
            # Only the schema goes over REST, so the reply can quote no document.
            raise PartFailedError(
                "index", f"Weaviate answered {reply.status_code}: {reply.text.strip():.300}"
            )
        return reply.json() if reply.content else None

    def call(self, method: str, request: Any, seconds: float) -> Any:
        """Every call is idempotent, so one that lost its node is tried once more, on a new connection."""
        try:
            try:
                return self._send(method, request, seconds)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise
                self.reconnect()
                return self._send(method, request, seconds)
        except grpc.RpcError as error:
            self.reconnect()
            # Its details can quote terms.
            message = f"Weaviate's {method} ended in {error.code().name}. {REMEDY}"
            raise PartFailedError("index", message) from None

    def reconnect(self) -> None:
        """The old channel closes when its last call ends."""
        host = self._settings.grpc_host or self._url.hostname or ""
        target = f"dns:///{f'[{host}]' if ':' in host else host}:{self._settings.grpc_port}"
        if self._tls:
            roots = "".join(map(ssl.DER_cert_to_PEM_cert, self._tls.get_ca_certs(binary_form=True)))
            ca_file = self._settings.ca_file
            credentials = grpc.ssl_channel_credentials(ca_file.read_bytes() if ca_file else roots.encode())
            channel = grpc.secure_channel(target, credentials, _CHANNEL_OPTIONS)
        else:
            channel = grpc.insecure_channel(target, _CHANNEL_OPTIONS)
        self._stub = weaviate_pb2_grpc.WeaviateStub(channel)

    def _send(self, method: str, request: Any, seconds: float) -> Any:
        return getattr(self._stub, method)(request, timeout=seconds, metadata=tuple(self._headers.items()))


def _authorization(variable: str | None) -> dict[str, str]:
    if variable is None:
        return {}
    key = os.environ.get(variable, "").strip()
    if not key or not key.isascii() or not key.isprintable():
        raise ConfigurationError("The variable that [index] api_key_env names holds no key. Set it.")
    return {"authorization": f"Bearer {key}"}


def _trust(settings: IndexSettings) -> ssl.SSLContext:
    try:
        return (
            ssl.create_default_context(cafile=settings.ca_file)
            if settings.ca_file
            else httpx.create_ssl_context()
        )
    except OSError:
        raise ConfigurationError(f"[index] ca_file {settings.ca_file} is not a readable PEM file.") from None
