"""The groups of Entra users who have too many for a token."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from authlib.integrations.base_client import OAuthError

from ragward.common.digest import digest
from ragward.common.errors import NotAuthenticatedError, PartFailedError
from ragward.identity.provider import IdentityProvider
from ragward.identity.tokens import Claims

CACHE_SECONDS = 300
CACHE_SIZE = 1000


class GraphGroups:
    def __init__(self, url: str, provider: IdentityProvider, clock: Callable[[], float]) -> None:
        self._url = url.rstrip("/")
        self._provider = provider
        self._clock = clock
        self._app_token: Any = None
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
        endpoint = (await self._provider.published()).endpoint("token_endpoint")
        async with self._provider.client(
            "read the user's groups from Microsoft Graph",
            scope=f"{self._url}/.default",
            grant_type="client_credentials",
            token_endpoint=endpoint,
            token=self._app_token,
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


def _directory_path(claims: Claims) -> str:
    try:
        object_id = UUID(str(claims.get("oid")))
    except ValueError:
        raise NotAuthenticatedError(
            "The token leaves out its groups and has no oid to look them up by. Send an Entra access token."
        ) from None
    return f"{'users' if 'scp' in claims else 'servicePrincipals'}/{object_id}"
