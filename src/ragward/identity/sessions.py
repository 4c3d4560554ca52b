"""Browser sessions, kept in SQL so that every replica knows them and sign-out ends them."""

import base64
import hmac
import json
import secrets
import time
from dataclasses import asdict, dataclass

from cryptography.fernet import Fernet
from sqlalchemy import delete, insert, select, update

from ragward.common.keys import Keyring
from ragward.identity.tables import browser_sessions
from ragward.policies.principals import composed
from ragward.stores.current_key import require_current_key
from ragward.stores.database import Database


@dataclass(frozen=True, repr=False)
class Session:
    """The access token is checked on every request, as a bearer token is, so a session grants no more."""

    display_name: str
    access_token: str
    refresh_token: str | None = None
    id_token: str | None = None  # only ever handed back to the provider, at sign-out


def cipher(keyring: Keyring, purpose: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(keyring.derive(purpose)))


class SessionStore:
    """A copy of the table gives neither a cookie nor a token."""

    def __init__(self, keyring: Keyring, database: Database) -> None:
        self._database = database
        self._keyring = keyring
        self._key = keyring.derive("session ids")
        self._cipher = cipher(keyring, "session tokens")

    def start(self, user: str, session: Session, seconds: float) -> str:
        """Returns the cookie's value."""
        cookie, now = secrets.token_urlsafe(32), int(time.time())
        row = insert(browser_sessions).values(
            id=self._id(cookie),
            user_id=composed(user),
            sealed=self._seal(session),
            expires_at=now + int(seconds),
            renewing_until=0,
        )
        with self._database.write("identity", "identity") as connection:
            require_current_key(connection, self._keyring)
            connection.execute(delete(browser_sessions).where(browser_sessions.c.expires_at <= now))
            connection.execute(row)
        return cookie

    def find(self, cookie: str) -> Session | None:
        query = select(browser_sessions.c.sealed).where(
            browser_sessions.c.id == self._id(cookie), browser_sessions.c.expires_at > int(time.time())
        )
        sealed = self._database.scalar(query, "identity")
        return None if sealed is None else Session(**json.loads(self._cipher.decrypt(sealed)))

    def claim_renewal(self, cookie: str, seconds: int) -> bool:
        """True for one caller at a time, as a provider may revoke a refresh token that is used twice."""
        now = int(time.time())
        claim = update(browser_sessions).where(
            browser_sessions.c.id == self._id(cookie), browser_sessions.c.renewing_until <= now
        )
        with self._database.write("identity", "identity") as connection:
            return connection.execute(claim.values(renewing_until=now + seconds)).rowcount > 0

    def finish_renewal(self, cookie: str, session: Session) -> None:
        change = update(browser_sessions).where(browser_sessions.c.id == self._id(cookie))
        with self._database.write("identity", "identity") as connection:
            connection.execute(change.values(sealed=self._seal(session), renewing_until=0))

    def end(self, cookie: str) -> None:
        with self._database.write("identity", "identity") as connection:
            connection.execute(delete(browser_sessions).where(browser_sessions.c.id == self._id(cookie)))

    def csrf_token(self, cookie: str) -> str:
        return hmac.new(self._key, f"csrf {cookie}".encode(), "sha256").hexdigest()

    def _id(self, cookie: str) -> str:
        return hmac.new(self._key, f"id {cookie}".encode(), "sha256").hexdigest()

    def _seal(self, session: Session) -> bytes:
        return self._cipher.encrypt(json.dumps(asdict(session)).encode())
