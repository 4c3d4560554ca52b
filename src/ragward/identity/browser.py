"""The life of a browser session: start, renewal and end."""

import asyncio
import time

from anyio import to_thread

from ragward.common.errors import NotAuthenticatedError, PartFailedError
from ragward.common.keys import Keyring
from ragward.identity import tokens
from ragward.identity.authenticator import Authenticator
from ragward.identity.code_flow import CodeFlow
from ragward.identity.provider import TIMEOUT_SECONDS
from ragward.identity.sessions import Session, SessionStore
from ragward.policies.principals import Principal
from ragward.stores.database import Database

LOCAL_SESSION_HOURS = 8
RENEWAL_SECONDS = 3 * TIMEOUT_SECONDS


class BrowserSessions:
    """Holds no state of its own, so each request may make one."""

    def __init__(self, authenticator: Authenticator, keyring: Keyring, database: Database) -> None:
        provider = authenticator.provider
        self.store = SessionStore(keyring, database)
        self.flow = CodeFlow(provider, keyring) if provider and provider.settings.client_id else None
        self._authenticator = authenticator
        self._hours = provider.settings.session_hours if provider else LOCAL_SESSION_HOURS

    async def start(self, session: Session) -> str:
        """Returns the cookie's value."""
        principal = await self._authenticator.authenticate(session.access_token)
        return await to_thread.run_sync(self.store.start, principal.user, session, self._hours * 3600)

    async def resume(self, cookie: str) -> tuple[Principal, Session]:
        session = await self._find(cookie)
        if self.flow and _needs_renewal(session):
            # Shielded, because a refresh token that was spent must be replaced though the browser has left.
            session = await asyncio.shield(self._renew(self.flow, cookie))
        return await self._authenticator.authenticate(session.access_token), session

    async def _find(self, cookie: str) -> Session:
        session = await to_thread.run_sync(self.store.find, cookie)
        if session is None:
            raise NotAuthenticatedError("Your session has ended. Sign in again.")
        return session

    async def _renew(self, flow: CodeFlow, cookie: str) -> Session:
        deadline = time.monotonic() + RENEWAL_SECONDS
        while not await to_thread.run_sync(self.store.claim_renewal, cookie, RENEWAL_SECONDS):
            await asyncio.sleep(0.1)
            if not _needs_renewal(session := await self._find(cookie)):
                return session
            if time.monotonic() > deadline:
                raise PartFailedError("identity", "the provider is slow to renew the session. Try again.")
        session = await self._find(cookie)  # another request may have renewed it just before the claim
        try:
            if _needs_renewal(session):
                session = await flow.renew(session)
        except NotAuthenticatedError:
            await to_thread.run_sync(self.store.end, cookie)
            raise
        finally:
            await to_thread.run_sync(self.store.finish_renewal, cookie, session)
        return session


def _needs_renewal(session: Session) -> bool:
    expires_at = tokens.parse(session.access_token).claims.get("exp")
    return bool(session.refresh_token) and isinstance(expires_at, int | float) and expires_at <= time.time()
