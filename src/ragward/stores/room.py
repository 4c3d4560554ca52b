"""Whether the database can take a write. Every answer needs one, for its audit record."""

import shutil
import time

from ragward.common.errors import PartFailedError
from ragward.stores.database import Database
from ragward.stores.tables import rate_limits

_LEAST_FREE_BYTES = 1_000_000  # the one page written here can fit where a request's records do not


def require_room(database: Database) -> None:
    now = {"window_start": time.time()}
    row = database.insert(rate_limits).values(caller="probe", requests=0, **now)
    with database.write("probe", durable=False) as connection:
        if database.file and shutil.disk_usage(database.file).free < _LEAST_FREE_BYTES:
            raise PartFailedError("catalog", "its disk is full, so nothing can be recorded. Make room.")
        connection.execute(row.on_conflict_do_update(index_elements=["caller"], set_=now))
