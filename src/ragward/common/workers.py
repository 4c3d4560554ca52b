"""The threads that do a request's blocking work, so that the event loop never does, and background work."""

import asyncio
import contextvars
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Other = TypeVar("Other")

# Whose request this is, for sharing threads and models. It grants nothing. None is the operator's own work.
current_user: contextvars.ContextVar[str | None] = contextvars.ContextVar("current_user", default=None)
# When that request was admitted, by `time.monotonic`. What belongs to no user's request counts as oldest.
admitted_at: contextvars.ContextVar[float] = contextvars.ContextVar("admitted_at", default=0.0)

# Enough to keep the models' batches full while some threads wait on a database.
THREADS = 12
THREADS_PER_USER = 4


@contextmanager
def in_background(*tasks: Callable[[threading.Event], None], wait: float | None = 10) -> Iterator[None]:
    """Each task has a thread. On leaving, its event is set and it has `wait` seconds to end."""
    stopping = threading.Event()
    threads = [threading.Thread(target=task, args=[stopping], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join(wait)


class _Call(NamedTuple):
    admitted_at: float
    number: int
    work: Callable[[], Any]
    future: Future[Any]


class Workers:
    """No user gets every thread, since a call that has started cannot be interrupted.

    Among users with equally many, the oldest request goes first. If all took turns, a burst of requests would
    end together and late, and hold their passages in memory until then.
    `limits.concurrent_requests` bounds the queue, since a request waits for one call at a time.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="request")
        self._lock = threading.Lock()
        self._waiting: dict[str | None, list[_Call]] = {}  # heaps
        self._numbers = count()
        self._running: Counter[str | None] = Counter()

    async def run(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await asyncio.wrap_future(self._submit(partial(function, *args, **kwargs)))

    def both(self, first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
        """Blocks. They run side by side if the user has a thread to spare, and else in turn."""
        future = self._submit(second)
        try:
            result = first()
        finally:
            is_ours = future.cancel()
        return result, second() if is_ours else future.result()

    def close(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        for calls in waiting.values():
            for call in calls:
                call.future.cancel()
        self._pool.shutdown(cancel_futures=True)

    def _submit(self, function: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        work = partial(contextvars.copy_context().run, function)
        with self._lock:
            call = _Call(admitted_at.get(), next(self._numbers), work, future)
            heappush(self._waiting.setdefault(current_user.get(), []), call)
        self._pool.submit(self._work)
        return future

    def _work(self) -> None:
        while turn := self._next():
            user, (*_, work, future) = turn
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:  # noqa: BLE001 - raised again in the caller
                    future.set_exception(error)
            with self._lock:
                self._running -= Counter([user])

    def _next(self) -> tuple[str | None, _Call] | None:
        with self._lock:
            users = [user for user in self._waiting if user is None or self._running[user] < THREADS_PER_USER]
            if not users:
                return None
            user = min(users, key=lambda user: (self._running.get(user, 0), self._waiting[user][0]))
            call = heappop(self._waiting[user])
            if not self._waiting[user]:
                del self._waiting[user]
            self._running[user] += 1
            return user, call
