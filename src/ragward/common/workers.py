"""The threads that do a request's blocking work, so that the event loop never does."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Enough to keep the models' batches full while some threads wait on a database.
_THREADS = 12


class Workers:
    """`limits.concurrent_requests` bounds their queue, since a request waits for one call at a time."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, thread_name_prefix="request")

    async def run(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        context = contextvars.copy_context()
        return await asyncio.wrap_future(self._pool.submit(lambda: context.run(function, *args, **kwargs)))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
