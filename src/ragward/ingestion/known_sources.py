"""The sources that were ingested before, each with the flags that it was given."""

from dataclasses import dataclass

from sqlalchemy import delete, insert, select

from ragward.policies.access import Access
from ragward.stores.database import Database
from ragward.stores.tables import CATALOG_LOCK, sources


@dataclass(frozen=True)
class Options:
    access: Access
    prefix: str  # of its documents' ids


@dataclass(frozen=True)
class KnownSources:
    database: Database

    def all(self) -> dict[str, Options]:
        with self.database.read() as connection:
            rows = connection.execute(select(sources).order_by(sources.c.source))
            return {
                source: Options(Access.model_construct(**kept["access"]), kept["prefix"])
                for source, kept in rows
            }

    def remember(self, source: str, options: Options | None) -> None:
        """None forgets the source."""
        with self.database.write(CATALOG_LOCK) as connection:
            connection.execute(delete(sources).filter_by(source=source))
            if options:
                kept = {"access": options.access.given(), "prefix": options.prefix}
                connection.execute(insert(sources).values(source=source, options=kept))
