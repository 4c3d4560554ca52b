"""Alembic migrations, applied whenever a workspace is opened."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from ragward.common.errors import ConfigurationError
from ragward.stores.database import Database

_FOLDER = Path(__file__).parent


def upgrade(database: Database, target: str | None = None) -> None:
    """Bring the schema up to date, or up to `target`; refuse one that a newer release wrote."""
    known = sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("[0-9]*.py"))
    with database.read() as connection:
        current = revision(connection)
    target = target or known[-1]
    if unknown := {current or target, target}.difference(known):
        raise ConfigurationError(f"The data is at schema {max(unknown)}, from a newer Ragward. Upgrade.")
    if current == target:
        return

    from alembic import command  # slow to import, and needed once a release
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with database.write("migrations") as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, target)


def revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
