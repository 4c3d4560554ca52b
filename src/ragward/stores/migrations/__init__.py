"""Alembic migrations, applied whenever a workspace is opened."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from ragward.common.errors import ConfigurationError
from ragward.stores.database import Database

_FOLDER = Path(__file__).parent


def upgrade(database: Database) -> None:
    """Bring the schema up to date; refuse one that a newer release wrote."""
    known = sorted(path.name.partition("_")[0] for path in (_FOLDER / "versions").glob("[0-9]*.py"))
    with database.read() as connection:
        current = _revision(connection)
    if current == known[-1]:
        return
    if current is not None and current not in known:
        raise ConfigurationError(f"The database is at schema {current}, from a newer Ragward. Upgrade.")

    from alembic import command  # slow to import, and needed once a release
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with database.write("migrations") as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
