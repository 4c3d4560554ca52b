"""The groups of Entra users who have too many for a token."""

import math
from collections.abc import Callable
from typing import Any
from uuid import UUID

import httpx2
from authlib.integrations.base_client import OAuthError

from ragward.common.digest import digest
from ragward.common.errors import NotAuthenticatedError, PartFailedError
from ragward.identity.provider import IdentityProvider
from ragward.identity.tokens import Claims

CACHE_SECONDS = 300
CACHE_SIZE = 1000
DEFAULT_PAUSE_SECONDS = 5
MAX_PAUSE_SECONDS = 3600


class GraphThrottledError(PartFailedError):
    def __init__(self, seconds: int) -> None:
        super().__init__("identity", f"Microsoft Graph is throttling. Try again in {seconds} seconds.")
        self.retry_after = seconds


class GraphGroups:
    def __init__(self, url: str, provider: IdentityProvider, clock: Callable[[], float]) -> None:
        self._url = url.rstrip("/")
        self._provider = provider
        self._clock = clock
        self._app_token: Any = None
        self._paused_until = -math.inf
        # By token, so that the groups are never older than those that the token would have carried.
        self._cache: dict[str, tuple[float, frozenset[str]]] = {}

    async def of(self, claims: Claims) -> frozenset[str]:
        key = digest(claims)
        cached = self._cache.get(key)
        if cached and self._clock() < cached[0]:
            return cached[1]
        groups = await self._ask(_directory_path(claims))
        self._cache[key] = (self._clock() + CACHE_SECONDS, groups)
        if len(self._cache) > CACHE_SIZE:
            del self._cache[next(iter(self._cache))]
        return groups

    async def _ask(self, path: str) -> frozenset[str]:
        if (left := self._paused_until - self._clock()) > 0:  # a call made meanwhile prolongs the throttling
            raise GraphThrottledError(math.ceil(left))
        endpoint = (await self._provider.published()).endpoint("token_endpoint")
        async with self._provider.client(
            "read the user's groups from Microsoft Graph",
            scope=f"{self._url}/.default",
            grant_type="client_credentials",
            token_endpoint=endpoint,
            token=self._app_token,
            event_hooks={"response": [self._pause_if_asked]},
        ) as client:
            try:
                # The URL comes from the settings. The one in the token's `_claim_sources` is never followed.
                response = await client.post(
                    f"{self._url}/v1.0/{path}/getMemberGroups", json={"securityEnabledOnly": False}
                )
            except OAuthError:
                raise PartFailedError(
                    "identity",
                    "Entra gave no token for Graph. Check [oidc] client_id and the client's secret.",
                ) from None
            self._app_token = client.token if response.is_success else None
            reply = response.raise_for_status().json()
            groups = reply["value"]
            if "@odata.nextLink" in reply or not isinstance(groups, list) or set(map(type, groups)) - {str}:
                raise ValueError("not the whole list of groups")
            return frozenset(groups)

    async def _pause_if_asked(self, response: httpx2.Response) -> None:
        asked = response.headers.get("Retry-After", "")
        if response.status_code == 429 or (response.is_server_error and asked):
            seconds = min(int(asked), MAX_PAUSE_SECONDS) if asked.isdecimal() else DEFAULT_PAUSE_SECONDS
            self._paused_until = max(self._paused_until, self._clock() + seconds)
            raise GraphThrottledError(seconds)


def _directory_path(claims: Claims) -> str:
    try:
        object_id = UUID(str(claims.get("oid")))
    except ValueError:
        raise NotAuthenticatedError(
            "The token leaves out its groups and has no oid to look them up by. Send an Entra access token."
        ) from None
    return f"{'users' if 'scp' in claims else 'servicePrincipals'}/{object_id}"
