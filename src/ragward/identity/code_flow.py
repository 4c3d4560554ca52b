"""Browser sign-in at the provider: the authorization code flow with PKCE."""

import hmac
import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from authlib.common.urls import add_params_to_uri
from authlib.integrations.base_client import OAuthError
from authlib.oidc.core import CodeIDToken
from cryptography.fernet import InvalidToken
from joserfc.errors import JoseError

from ragward.common.errors import NotAuthenticatedError, PartFailedError
from ragward.common.keys import Keyring
from ragward.identity import tokens
from ragward.identity.provider import IdentityProvider
from ragward.identity.sessions import Session, cipher
from ragward.identity.verifiers import check_signature

ATTEMPT_SECONDS = 900
MAX_HINT_LENGTH = 3500  # servers refuse a URL from about 4,000 characters, and the user would stay signed in
# Only codes from this table are repeated, since anyone can write a link to the callback.
REMEDIES = {
    "access_denied": "Sign in again, or ask to be given access to this application.",
    "invalid_client": "Check [oidc] client_id and the client's secret.",
    "unauthorized_client": "Allow this client the authorization code flow.",
    "invalid_scope": "Check [oidc] scopes.",
    "invalid_target": "Check [oidc] resource.",
    "invalid_grant": "Sign in again.",
}


class CodeFlow:
    def __init__(self, provider: IdentityProvider, keyring: Keyring) -> None:
        self._provider = provider
        self._settings = provider.settings
        self._cipher = cipher(keyring, "sign-in attempts")
        self._resource = {"resource": self._settings.resource} if self._settings.resource else {}

    async def begin(self, redirect_uri: str, return_to: str) -> tuple[str, str]:
        """The URL to send the browser to, and the sealed attempt that the same browser must bring back."""
        secret = {name: secrets.token_urlsafe(48) for name in ("state", "nonce", "code_verifier")}
        endpoint = (await self._provider.published()).endpoint("authorization_endpoint")
        scope = " ".join(dict.fromkeys(("openid", *self._settings.scopes)))
        async with self._provider.client(
            "start signing in", scope=scope, redirect_uri=redirect_uri, code_challenge_method="S256"
        ) as client:
            url, _ = client.create_authorization_url(endpoint, **secret, **self._resource)
        attempt = {**secret, "redirect_uri": redirect_uri, "return_to": return_to}
        return url, self._cipher.encrypt(json.dumps(attempt).encode()).decode().rstrip("=")

    async def finish(self, sealed_attempt: str, reply: Mapping[str, str]) -> tuple[Session, str]:
        """The session that the provider's reply earns, and the page to return to."""
        attempt = self._open(sealed_attempt, reply.get("state", ""))
        if reply.get("iss", self._settings.issuer) != self._settings.issuer:  # RFC 9207
            raise NotAuthenticatedError("The reply came from another provider. Sign in again.")
        if not reply.get("code"):
            raise _refusal(reply.get("error"))
        granted = await self._grant(
            grant_type="authorization_code",
            code=reply["code"],
            code_verifier=attempt["code_verifier"],
            redirect_uri=attempt["redirect_uri"],
        )
        person = await self._read_id_token(granted, attempt["nonce"])
        name = person.get("name") or person.get("preferred_username") or person["sub"]
        session = Session(
            str(name), granted["access_token"], granted.get("refresh_token"), granted["id_token"]
        )
        return session, attempt["return_to"]

    async def renew(self, session: Session) -> Session:
        granted = await self._grant(grant_type="refresh_token", refresh_token=session.refresh_token)
        refresh_token = granted.get("refresh_token") or session.refresh_token
        return replace(session, access_token=granted["access_token"], refresh_token=refresh_token)

    async def sign_out_url(self, return_url: str, session: Session | None = None) -> str | None:
        """Where the browser can end its session at the provider too."""
        try:
            endpoint = (await self._provider.published()).endpoint("end_session_endpoint")
        except PartFailedError:  # the provider is down or has no such page, and our session has ended anyway
            return None
        query = {"client_id": self._settings.client_id, "post_logout_redirect_uri": return_url}
        if session and session.id_token and len(session.id_token) <= MAX_HINT_LENGTH:
            query["id_token_hint"] = session.id_token
        return str(add_params_to_uri(endpoint, query))

    def _open(self, sealed: str, state: str) -> dict[str, str]:
        try:
            attempt: dict[str, str] = json.loads(
                self._cipher.decrypt(f"{sealed}==".encode(), ATTEMPT_SECONDS)
            )
            if hmac.compare_digest(attempt["state"].encode(), state.encode()):
                return attempt
        except InvalidToken:
            pass
        raise NotAuthenticatedError(
            "This sign-in took too long, or began in another browser or at another address. Sign in again."
        )

    async def _grant(self, **grant: str | None) -> dict[str, Any]:
        endpoint = (await self._provider.published()).endpoint("token_endpoint")
        async with self._provider.client("get a token from the provider") as client:
            try:
                granted = dict(await client.fetch_token(endpoint, **grant, **self._resource))
            except OAuthError as error:
                raise _refusal(error.error) from None
            if not isinstance(granted["access_token"], str):
                raise TypeError("access_token")
            return granted

    async def _read_id_token(self, granted: dict[str, Any], nonce: str) -> tokens.Claims:
        if not isinstance(granted.get("id_token"), str):
            raise NotAuthenticatedError("The provider sent no ID token. Allow this client the openid scope.")
        token = tokens.parse(granted["id_token"])
        await check_signature(token, self._provider)
        expected = {
            "nonce": nonce,
            "client_id": self._settings.client_id,
            "access_token": granted["access_token"],
        }
        issuer = {"iss": {"essential": True, "value": self._settings.issuer}}
        try:
            CodeIDToken(token.claims, token.header, issuer, expected).validate(
                leeway=tokens.CLOCK_SKEW_SECONDS
            )
        except JoseError:
            raise NotAuthenticatedError(
                "The provider's ID token is not for this sign-in. Check the gateway's clock and try again."
            ) from None
        return token.claims


def _refusal(code: object) -> NotAuthenticatedError:
    if isinstance(code, str) and code in REMEDIES:
        return NotAuthenticatedError(f"The provider refused the sign-in ({code}). {REMEDIES[code]}")
    return NotAuthenticatedError("The provider refused the sign-in. Its log says why.")
