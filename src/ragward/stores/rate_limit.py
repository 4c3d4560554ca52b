"""Requests a minute for each user, counted in the database so that every gateway sees the same count."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar

from sqlalchemy import bindparam, case

from ragward.common.digest import digest
from ragward.common.errors import RateLimitedError
from ragward.stores.database import Database
from ragward.stores.tables import rate_limits

_WINDOW_SECONDS = 60

# The HTTP door sets it for each request, so that one counts once, at whichever step comes first.
counted_callers: ContextVar[set[str]] = ContextVar("counted_callers")


class RateLimit:
    def __init__(self, database: Database, per_minute: int, clock: Callable[[], float] = time.time) -> None:
        self._database = database
        self._per_minute = per_minute
        self._clock = clock
        now, row = bindparam("now", type_=rate_limits.c.window_start.type), rate_limits.c
        over = row.window_start <= now - _WINDOW_SECONDS
        counted = {
            "window_start": case((over, now), else_=row.window_start),
            "requests": case((over, 1), else_=row.requests + 1),
        }
        first = database.insert(rate_limits).values(caller=bindparam("key"), window_start=now, requests=1)
        self._count = first.on_conflict_do_update(index_elements=["caller"], set_=counted).returning(
            row.window_start, row.requests
        )

    def count(self, caller: str) -> None:
        if caller in (counted := counted_callers.get(set())):
            return
        now, key = self._clock(), digest(caller)
        with self._database.write(f"rate {key}", "rate limiter", durable=False) as connection:
            window_start, requests = connection.execute(self._count, {"key": key, "now": now}).one()
        if requests > self._per_minute:
            wait = max(1, math.ceil(window_start + _WINDOW_SECONDS - now))
            message = f"Over {self._per_minute} requests a minute. Try again in {wait} s."
            raise RateLimitedError(message, wait, is_first=requests == self._per_minute + 1)
        counted.add(caller)
