"""The two sources of tokens: an identity provider, or the workspace itself."""

import time
from collections.abc import Callable
from datetime import timedelta

from joserfc import jwt
from joserfc.jwk import OctKey

from ragward.common.errors import InvalidInputError, NotAuthenticatedError
from ragward.common.keys import Keyring
from ragward.identity import claims
from ragward.identity.graph import GraphGroups
from ragward.identity.provider import IdentityProvider
from ragward.identity.tokens import (
    CLOCK_SKEW_SECONDS,
    PROVIDER_ALGORITHMS,
    Claims,
    UnverifiedToken,
    check_lifetime,
)
from ragward.policies.principals import Principal

LOCAL_ISSUER = "ragward-local"


class LocalVerifier:
    def __init__(self, keyring: Keyring) -> None:
        self._key = OctKey.import_key(keyring.derive("local sign-in"))

    def issue(self, principal: Principal, lifetime: timedelta) -> str:
        if not claims.is_user_name(principal.user):
            raise InvalidInputError(claims.USER_NAME_REMEDY)
        body = {
            "iss": LOCAL_ISSUER,
            "sub": principal.user,
            "groups": sorted(principal.groups),
            "exp": int(time.time() + lifetime.total_seconds()),
        }
        return jwt.encode({"alg": "HS256"}, body, self._key)

    async def verify(self, token: UnverifiedToken) -> Principal:
        if token.claims.get("iss") != LOCAL_ISSUER:
            raise NotAuthenticatedError(
                "This gateway has no [oidc] issuer. Set one, or send a token from `ragward token`."
            )
        if not token.is_signed_by([self._key], ["HS256"]):
            raise NotAuthenticatedError(
                "The token was not signed by this workspace. Run `ragward token` in the one being served."
            )
        check_lifetime(token.claims, leeway=0)
        return Principal(token.claims["sub"], frozenset(token.claims["groups"]))


class OidcVerifier:
    def __init__(self, provider: IdentityProvider, clock: Callable[[], float]) -> None:
        self._provider = provider
        self._settings = provider.settings
        self._profile = provider.settings.claims
        graph_url = provider.settings.graph_url
        self._graph = GraphGroups(graph_url, provider, clock) if graph_url else None

    async def verify(self, token: UnverifiedToken) -> Principal:
        # First, so that a token meant for someone else is explained and fetches no keys.
        claims.check_addressing(token.claims, self._settings)
        await check_signature(token, self._provider)
        check_lifetime(token.claims, CLOCK_SKEW_SECONDS)
        claims.check_purpose(token.claims, self._settings)
        user = claims.read_user(token.claims, self._profile.user_claims)
        groups = claims.read_groups(token.claims, self._profile.group_claims)
        return Principal(user, groups | await self._withheld_groups(token.claims))

    async def _withheld_groups(self, token_claims: Claims) -> frozenset[str]:
        withheld = claims.withheld_claims(token_claims, self._profile.group_claims)
        if not withheld:
            return frozenset()
        if self._graph is None or withheld != {"groups"}:
            raise NotAuthenticatedError(
                "The token leaves out the user's groups (group overage), so denies cannot be applied. Set "
                "[oidc] graph_url, or have Entra send only the groups assigned to the application."
            )
        return await self._graph.of(token_claims)


async def check_signature(token: UnverifiedToken, provider: IdentityProvider) -> None:
    keys = await provider.keys_named(token.header.get("kid"))
    if not token.is_signed_by(keys, PROVIDER_ALGORITHMS):
        raise NotAuthenticatedError(
            "The token's signature matches none of the provider's current keys. Sign in again."
        )
