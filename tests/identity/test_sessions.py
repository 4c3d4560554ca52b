from datetime import timedelta

import pytest
from sqlalchemy import select

from ragward.common.errors import PartFailedError
from ragward.identity.sessions import Session, SessionStore
from ragward.identity.suspensions import Suspensions
from ragward.identity.tables import browser_sessions, suspensions
from ragward.policies.principals import Principal
from ragward.stores.database import Database
from ragward.stores.migrations import upgrade

SESSION = Session("Ana Lima", "the-access-token", "the-refresh-token")


@pytest.fixture(params=["sqlite", "postgresql"])
def replica(request, door):
    """A second connection to the door's database."""
    if request.param == "postgresql":
        door.database = Database(request.getfixturevalue("postgres_url"))
        upgrade(door.database)
    other = Database(door.database.engine.url.render_as_string(hide_password=False))
    yield other
    other.close()
    door.database.close()


def test_suspension_binds_the_next_request_on_every_replica(door, replica):
    issue = door.configure(None).issue_local_token
    jose, other = (issue(Principal(user), timedelta(hours=1)) for user in ("jose\u0301", "jose"))
    store, operator = SessionStore(door.keyring, door.database), Suspensions(replica)
    cookie = store.start("jose\u0301", SESSION, 3600)
    door.admit(jose)

    assert [operator.suspend("jos\u00e9"), operator.suspend("jos\u00e9")] == [True, False]
    assert "suspended" in door.refusal(jose)
    assert door.admit(other).user == "jose"
    assert list(operator.all()) == ["jos\u00e9"]

    operator.resume("jos\u00e9")
    door.admit(jose)
    assert store.find(cookie) is None


def test_sessions_are_shared_sealed_and_ended(door, replica):
    here, there = SessionStore(door.keyring, door.database), SessionStore(door.keyring, replica)
    cookie = here.start("ana", SESSION, 3600)
    assert there.find(cookie) == SESSION
    assert there.find(here.start("ana", SESSION, 0)) is None
    with replica.read() as connection:
        stored = str([tuple(row) for row in connection.execute(select(browser_sessions))])
    assert not any(secret in stored for secret in (cookie, "Ana Lima", "-token"))

    assert [here.claim_renewal(cookie, 600), there.claim_renewal(cookie, 600)] == [True, False]
    there.end(cookie)
    here.finish_renewal(cookie, SESSION)
    assert here.find(cookie) is None


def test_nobody_is_let_in_while_suspensions_cannot_be_read(door):
    token = door.configure(None).issue_local_token(Principal("ana"), timedelta(hours=1))
    suspensions.drop(door.database.engine)
    with pytest.raises(PartFailedError, match="identity failed"):
        door.admit(token)
