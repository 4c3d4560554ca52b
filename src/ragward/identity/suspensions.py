"""Users who are shut out though their tokens are still valid."""

import time
from datetime import UTC, datetime

from sqlalchemy import bindparam, delete, select

from ragward.identity.tables import browser_sessions, suspensions
from ragward.policies.principals import composed
from ragward.stores.database import Database

_LOOK_UP = select(suspensions.c.since).where(suspensions.c.user_id == bindparam("user"))


class Suspensions:
    """Nothing is cached, so a suspension binds the next request on every replica."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def includes(self, user: str) -> bool:
        return self._database.scalar(_LOOK_UP, "identity", user=composed(user)) is not None

    def suspend(self, user: str) -> bool:
        """Also ends the user's browser sessions. False if they were suspended already."""
        user = composed(user)
        insert = self._database.insert(suspensions).values(user_id=user, since=int(time.time()))
        with self._database.write("identity", "identity") as connection:
            connection.execute(delete(browser_sessions).where(browser_sessions.c.user_id == user))
            return (
                connection.scalar(insert.on_conflict_do_nothing().returning(suspensions.c.since)) is not None
            )

    def resume(self, user: str) -> None:
        with self._database.write("identity", "identity") as connection:
            connection.execute(delete(suspensions).where(suspensions.c.user_id == composed(user)))

    def all(self) -> dict[str, datetime]:
        """Each suspended user, and since when."""
        rows = self._database.rows(select(suspensions).order_by(suspensions.c.user_id), "identity")
        return {row.user_id: datetime.fromtimestamp(row.since, UTC) for row in rows}
