"""The identity provider's discovery document and keys, cached, and calls to its endpoints."""

import asyncio
import logging
import math
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.integrations.httpx_client import AsyncOAuth2Client
from joserfc.errors import JoseError
from joserfc.jwk import Key, import_key

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.common.outbound import client_options
from ragward.identity.loopback import is_protected_url
from ragward.identity.settings import DISCOVERY_PATH, OidcSettings

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
FRESH_SECONDS = 300  # the longest that a withdrawn key works while the provider is up
USABLE_SECONDS = 3600  # and while it is down
RETRY_SECONDS = 1
# Anyone can invent a key id, so these refetches are rationed: a burst, then one in each interval.
UNKNOWN_KEY_BURST = 3
UNKNOWN_KEY_INTERVAL_SECONDS = 10


@dataclass(frozen=True)
class Published:
    """What the provider published at one moment."""

    metadata: dict[str, Any]
    keys: list[Key]
    fetched_at: float

    def keys_named(self, key_id: object) -> list[Key]:
        return [key for key in self.keys if key_id is None or key.kid == key_id]

    def endpoint(self, name: str) -> str:
        return _endpoint(self.metadata, name)


class IdentityProvider:
    def __init__(self, settings: OidcSettings, clock: Callable[[], float]) -> None:
        self.settings = settings
        self._clock = clock
        self._transport = client_options()
        self._published: Published | None = None
        self._fetching: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._retry_at = -math.inf
        self._ration_full_at = -math.inf

    async def published(self) -> Published:
        if self._age() > FRESH_SECONDS and self._clock() >= self._retry_at:
            fetching = self._fetch_once()
            # In a known outage, callers go on with the cached keys and do not each wait for a timeout.
            if not self._failure or self._age() > USABLE_SECONDS:
                await asyncio.shield(fetching)
        if self._published is None or self._age() > USABLE_SECONDS:
            raise self._outage()
        return self._published

    async def keys_named(self, key_id: object) -> list[Key]:
        if keys := (await self.published()).keys_named(key_id):
            return keys
        if (self._fetching and not self._fetching.done()) or self._take_ration():
            await asyncio.shield(self._fetch_once())
        if self._failure:  # the key may be new, so the token is not known to be bad
            raise self._outage()
        return (await self.published()).keys_named(key_id)

    def client_secret(self) -> str | None:
        variable = self.settings.client_secret_env
        secret = os.environ.get(variable, "").strip() if variable else None
        if secret == "":
            raise ConfigurationError(
                "The variable that [oidc] client_secret_env names is not set. Put the client's secret in it."
            )
        return secret

    @asynccontextmanager
    async def client(self, doing: str, **options: Any) -> AsyncIterator[AsyncOAuth2Client]:
        """Authlib's client, as Ragward's own client at the provider."""
        methods = (await self.published()).metadata.get("token_endpoint_auth_methods_supported")
        secret = self.client_secret()
        if secret and isinstance(methods, list) and "client_secret_basic" not in methods:
            options["token_endpoint_auth_method"] = "client_secret_post"
        client = AsyncOAuth2Client(
            self.settings.client_id, secret, timeout=TIMEOUT_SECONDS, **self._transport, **options
        )
        async with _reaching(doing), client:
            yield client

    async def aclose(self) -> None:
        if self._fetching and self._fetching.cancel():
            await asyncio.wait([self._fetching])

    def _age(self) -> float:
        return self._clock() - self._published.fetched_at if self._published else math.inf

    def _outage(self) -> PartFailedError:
        return PartFailedError("identity", self._failure or "the provider's keys are out of date. Try again.")

    def _take_ration(self) -> bool:
        full_at = max(self._ration_full_at, self._clock()) + UNKNOWN_KEY_INTERVAL_SECONDS
        if full_at > self._clock() + UNKNOWN_KEY_BURST * UNKNOWN_KEY_INTERVAL_SECONDS:
            return False
        self._ration_full_at = full_at
        return True

    def _fetch_once(self) -> asyncio.Task[None]:
        """One fetch serves everyone who needs it."""
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._refresh())
        return self._fetching

    async def _refresh(self) -> None:
        try:
            self._published, self._failure = await self._download(), None
        except PartFailedError as error:
            if self._failure is None:
                logger.warning("%s", error)
            self._failure = str(error).removeprefix("identity failed: ")
            self._retry_at = self._clock() + RETRY_SECONDS

    async def _download(self) -> Published:
        issuer = self.settings.issuer
        async with (
            _reaching(f"fetch the keys of {issuer}"),
            httpx2.AsyncClient(timeout=TIMEOUT_SECONDS, **self._transport) as http,
        ):
            metadata = (await http.get(issuer.rstrip("/") + DISCOVERY_PATH)).raise_for_status().json()
            if metadata["issuer"] != issuer:
                raise PartFailedError(
                    "identity",
                    f"the provider calls itself {str(metadata['issuer'])[:200]!a}. Make that the issuer.",
                )
            key_set = (await http.get(_endpoint(metadata, "jwks_uri"))).raise_for_status().json()
            return Published(metadata, _signing_keys(key_set["keys"]), self._clock())


def _endpoint(metadata: dict[str, Any], name: str) -> str:
    url = metadata.get(name)
    if not isinstance(url, str) or not is_protected_url(url):
        raise PartFailedError("identity", f"the provider publishes no https {name}. Check [oidc] issuer.")
    return url


def _signing_keys(entries: list[Any]) -> list[Key]:
    keys: list[Key] = []
    for entry in entries:
        if entry.get("kty") != "oct" and entry.get("use", "sig") == "sig":
            with suppress(JoseError, ValueError):  # RFC 7517, section 5: skip keys that are not understood
                keys.append(import_key(entry))
    return keys


@asynccontextmanager
async def _reaching(doing: str) -> AsyncIterator[None]:
    """Give a remote call a deadline, and name its failure without quoting the reply."""
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            yield
    except httpx2.HTTPStatusError as error:
        cause = f"HTTP {error.response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        cause = type(error).__name__
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = "a malformed reply"
    else:
        return
    raise PartFailedError("identity", f"could not {doing} ({cause}). Check the provider and [oidc].")
