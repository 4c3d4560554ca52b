"""An authenticator on a real database, with a clock that tests move."""

import asyncio

import pytest


class Door:
    def __init__(self, database, runner):
        from ragward.common.keys import Keyring

        self.database = database
        self.keyring = Keyring(b"k" * 32)
        self.run = runner.run
        self.now = 0.0

    def configure(self, oidc):
        from ragward.identity.authenticator import Authenticator

        self.authenticator = Authenticator(oidc, self.keyring, self.database, clock=lambda: self.now)
        return self.authenticator

    def admit(self, token):
        return self.run(self.authenticator.authenticate(token))

    def refusal(self, token):
        from ragward.common.errors import NotAuthenticatedError

        with pytest.raises(NotAuthenticatedError) as refused:
            self.admit(token)
        return str(refused.value)


@pytest.fixture
def door(tmp_path):
    from ragward.stores.database import Database
    from ragward.stores.migrations import upgrade

    database = Database(f"sqlite:///{tmp_path / 'door.db'}")
    upgrade(database)
    with asyncio.Runner() as runner:
        yield Door(database, runner)
    database.close()
