"""Signed tokens, with a refusal for each way in which one can be wrong.

A refusal says what to change and quotes nothing from the token, because it is logged.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from joserfc import jws
from joserfc.errors import ClaimError, ExpiredTokenError, JoseError
from joserfc.jwk import Key
from joserfc.jwt import JWTClaimsRegistry

from ragward.common.errors import NotAuthenticatedError

Claims = dict[str, Any]

MAX_TOKEN_LENGTH = 64_000
CLOCK_SKEW_SECONDS = 30
# No shared-secret algorithm, under which anyone could sign with the provider's public key.
PROVIDER_ALGORITHMS = (
    *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
    "Ed25519",
)


class _Registry(jws.JWSRegistry):
    max_header_length = 16_000  # some providers put their certificate chain there


@dataclass(frozen=True, repr=False)
class UnverifiedToken:
    """Its header and claims are good only for choosing a key and for wording a refusal."""

    signature: jws.CompactSignature
    header: dict[str, Any]
    claims: Claims

    def is_signed_by(self, keys: Iterable[Key], algorithms: Sequence[str]) -> bool:
        if self.header["alg"] not in algorithms:
            raise NotAuthenticatedError(
                f"The token's signature algorithm is not accepted. Sign it with {algorithms[0]}."
            )
        registry = _Registry(algorithms=algorithms, strict_check_header=False)
        return any(self._verifies(key, registry) for key in keys)

    def _verifies(self, key: Key, registry: jws.JWSRegistry) -> bool:
        try:
            return jws.validate_compact(self.signature, key, registry=registry)
        except (JoseError, ValueError, TypeError):  # a key of another kind, or a malformed header
            return False


def parse(text: str) -> UnverifiedToken:
    if "{{" in text or "${" in text:
        raise NotAuthenticatedError(
            "The bearer token is an unfilled template. Have the frontend fill in the user's access token; "
            "LibreChat needs OPENID_REUSE_TOKENS=true."
        )
    if len(text) > MAX_TOKEN_LENGTH:
        raise NotAuthenticatedError(
            f"The token is longer than {MAX_TOKEN_LENGTH:,} characters. Have the provider send fewer claims."
        )
    try:
        signature = jws.extract_compact(text.encode("ascii"), registry=_Registry())
        header, claims = signature.headers(), json.loads(signature.payload)
        if isinstance(header, dict) and isinstance(claims, dict):
            return UnverifiedToken(signature, header, claims)
    except (JoseError, ValueError, TypeError, RecursionError):
        pass
    raise NotAuthenticatedError(
        "The bearer token is not a signed JWT: it is an API key, an opaque token, or cut short. Send the "
        "user's JWT access token for this API or, with local sign-in, one from `ragward token`."
    )


def check_lifetime(claims: Claims, leeway: int) -> None:
    try:
        JWTClaimsRegistry(leeway=leeway, exp={"essential": True}).validate(
            {name: claims[name] for name in ("exp", "nbf", "iat") if name in claims}
        )
    except ExpiredTokenError:
        raise NotAuthenticatedError("The token has expired. Refresh it, or sign in again.") from None
    except ClaimError:
        raise NotAuthenticatedError(
            "The token has no expiry or is not valid yet. Check exp, nbf, iat and the gateway's clock."
        ) from None
