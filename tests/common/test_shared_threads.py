import asyncio
import threading

import pytest

from ragward.common.workers import THREADS, THREADS_PER_USER, Workers, admitted_at, current_user
from tests.support.servers import wait_until


def run(scenario):
    """`scenario(submit, first, release)`. Each call notes its user, then waits for one release."""
    workers, started, release = Workers(), [], threading.Semaphore(0)

    def work(user):
        started.append(user)
        release.acquire(timeout=60)

    async def call(user, since):
        current_user.set(user)
        admitted_at.set(since)
        await workers.run(work, user)

    async def submit(user, calls=1, since=0):
        tasks = [asyncio.create_task(call(user, since)) for _ in range(calls)]
        await asyncio.sleep(0)
        return tasks

    async def first(count):
        await asyncio.to_thread(wait_until, lambda: len(started) >= count, f"{count} calls", seconds=30)
        return list(started)

    try:
        asyncio.run(scenario(submit, first, release.release))
    finally:
        release.release(1000)
        workers.close()


def test_one_user_never_gets_every_thread():
    async def scenario(submit, first, release):
        many = await submit("ann", 2 * THREADS)
        await submit("bo")
        assert sorted(await first(THREADS_PER_USER + 1)) == ["ann"] * THREADS_PER_USER + ["bo"]
        release(100)
        await asyncio.gather(*many)

    run(scenario)


def test_a_free_thread_goes_to_the_user_who_has_fewest():
    async def scenario(submit, first, release):
        await submit(None, 2 * THREADS)
        await first(THREADS)
        await submit("bo", since=1)
        release()
        assert (await first(THREADS + 1))[-1] == "bo"

    run(scenario)


def test_among_users_with_equally_many_the_oldest_request_goes_first():
    async def scenario(submit, first, release):
        await submit(None, THREADS)
        await first(THREADS)
        await submit("late", since=2)
        await submit("early", since=1)
        release()
        assert (await first(THREADS + 1))[-1] == "early"

    run(scenario)


def test_a_call_that_is_cancelled_while_it_waits_never_runs():
    async def scenario(submit, first, release):
        *running, waiting = await submit("ann", THREADS_PER_USER + 1)
        waiting.cancel()
        await asyncio.wait([waiting])
        release(100)
        await asyncio.gather(*running, *await submit("ann"))
        assert len(await first(0)) == THREADS_PER_USER + 1

    run(scenario)


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        asyncio.run(Workers().run(divmod, 1, 0))


def test_two_steps_run_side_by_side():
    workers, meeting = Workers(), threading.Barrier(2, timeout=30)
    assert sorted(workers.both(meeting.wait, meeting.wait)) == [0, 1]
    with pytest.raises(ZeroDivisionError):
        workers.both(meeting.wait, lambda: meeting.wait() / 0)


def test_a_user_with_no_thread_to_spare_runs_two_steps_in_turn():
    workers, all_busy = Workers(), threading.Barrier(THREADS_PER_USER, timeout=30)

    def steps():
        all_busy.wait()
        threads = workers.both(threading.get_ident, threading.get_ident)
        all_busy.wait()
        return len(set(threads))

    async def scenario():
        current_user.set("ann")
        return await asyncio.gather(*(workers.run(steps) for _ in range(THREADS_PER_USER)))

    assert asyncio.run(scenario()) == [1] * THREADS_PER_USER
