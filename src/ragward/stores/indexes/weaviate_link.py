"""weaviate-client under a deadline. It would retry a dead server for a minute, and only its async form can
be cancelled: a write that went on retrying could land after a newer one.
"""

import asyncio
import logging
import os
import ssl
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import grpc
import httpx
from weaviate import WeaviateAsyncClient
from weaviate import exceptions as errors
from weaviate.classes.init import AdditionalConfig, Auth, GrpcConfig, Timeout
from weaviate.connect import ConnectionParams, ProtocolParams

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.stores.indexes.settings import IndexSettings

REMEDY = "Check that Weaviate is up and that [index] names its address and ports; see `ragward doctor`."
WRITE_SECONDS = 120.0

_CHANNEL_OPTIONS = (
    ("grpc.enable_http_proxy", 0),
    ("grpc.lb_policy_name", "round_robin"),  # over all addresses of the host name
    ("grpc.max_reconnect_backoff_ms", 1000),
)
_STARTING = threading.Lock()

logging.getLogger("weaviate-client").disabled = True  # it logs refused objects whole


class WeaviateLink:
    """Opens no connection until it is used."""

    def __init__(self, settings: IndexSettings) -> None:
        self._seconds = settings.timeout_seconds
        self._connecting = asyncio.Lock()
        with _STARTING:  # or two threads could each start a loop
            self._loop = _loop()
        self.client = _client(settings)

    def run(self, call: Callable[[], Awaitable[Any]], seconds: float | None = None) -> Any:
        async def connected() -> Any:
            async with asyncio.timeout(seconds or self._seconds):
                async with self._connecting:
                    await self.client.connect()
                # Every call is idempotent, so one that lost its node may go to another. Twice, since a
                # balancer can hand the first retry to the node that is dying.
                for _ in range(2):
                    try:
                        return await call()
                    except errors.UnexpectedStatusCodeError as error:
                        if error.status_code != 500:  # as a node answers when the leader dies under it
                            raise
                    except (
                        httpx.TransportError,
                        errors.WeaviateConnectionError,
                        errors.WeaviateDeleteManyError,
                    ):
                        continue
                return await call()

        try:
            return asyncio.run_coroutine_threadsafe(connected(), self._loop).result()
        except errors.UnexpectedStatusCodeError as error:
            if error.status_code in (401, 403, grpc.StatusCode.PERMISSION_DENIED.value[0]):
                message = "Weaviate refused the API key or its rights. Check [index] api_key_env."
                raise ConfigurationError(message) from None
            # Only the schema goes over REST, so the reply can quote no document.
            raise PartFailedError(
                "index", f"Weaviate answered {error.status_code}: {error.error!s:.300}"
            ) from None
        except errors.WeaviateBaseError as error:
            if "CERTIFICATE_VERIFY_FAILED" in _causes(error):
                message = "Weaviate's certificate is not trusted. Set [index] ca_file to its issuer's."
                raise ConfigurationError(message) from None
            raise PartFailedError(
                "index", f"{type(error).__name__}. {REMEDY}"
            ) from None  # it can quote terms

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self.client.close(), self._loop).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all indexes, since gRPC's asyncio layer misbehaves on several."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="weaviate", daemon=True).start()
    return loop


def _causes(error: BaseException | None) -> str:
    return f"{error} {_causes(error.__cause__)}" if error else ""


def _client(settings: IndexSettings) -> Any:
    url = urlsplit(settings.url or "")
    tls = _trust(settings) if url.scheme == "https" else None
    names = url.hostname or "", settings.grpc_host or url.hostname or ""
    host, grpc_host = (f"[{name}]" if ":" in name else name for name in names)
    channel = GrpcConfig(channel_options=_CHANNEL_OPTIONS)
    if tls:
        roots = "".join(map(ssl.DER_cert_to_PEM_cert, tls.get_ca_certs(binary_form=True))).encode()
        channel.credentials = grpc.ssl_channel_credentials(
            settings.ca_file.read_bytes() if settings.ca_file else roots
        )
    client = WeaviateAsyncClient(
        # Unvalidated, since the client would refuse a proxy that serves both on one port.
        ConnectionParams.model_construct(
            http=ProtocolParams(host=host, port=url.port or (443 if tls else 80), secure=bool(tls)),
            grpc=ProtocolParams(host=grpc_host, port=settings.grpc_port, secure=bool(tls)),
        ),
        auth_client_secret=Auth.api_key(_key(settings.api_key_env)) if settings.api_key_env else None,
        additional_config=AdditionalConfig(
            timeout=Timeout(query=settings.timeout_seconds, insert=WRITE_SECONDS), grpc_config=channel
        ),
        skip_init_checks=True,  # one of them asks the package index for a newer client
    )
    if tls:  # the only public way to name an authority for REST is the whole process's environment
        client._connection._make_mounts = lambda _: {"https://": httpx.AsyncHTTPTransport(verify=tls)}
    return client


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key or not key.isascii() or not key.isprintable():
        raise ConfigurationError("The variable that [index] api_key_env names holds no key. Set it.")
    return key


def _trust(settings: IndexSettings) -> ssl.SSLContext:
    try:
        return (
            ssl.create_default_context(cafile=settings.ca_file)
            if settings.ca_file
            else httpx.create_ssl_context()
        )
    except OSError:
        raise ConfigurationError(f"[index] ca_file {settings.ca_file} is not a readable PEM file.") from None
