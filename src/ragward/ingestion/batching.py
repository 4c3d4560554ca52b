"""Keeping a bounded amount of work in hand, however large the source."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from ragward.ingestion.drafts import Draft

_BATCH_DOCUMENTS = 64
_BATCH_CHARACTERS = 400_000
_PART_CHARACTERS = 40_000
Item = TypeVar("Item")
Result = TypeVar("Result")


def draft_batches(drafts: Iterable[Draft]) -> Iterator[list[Draft]]:
    """Each is stored in one transaction."""
    return _filled(drafts, _BATCH_CHARACTERS)


def parts_of(batch: Iterable[Draft]) -> Iterator[list[Draft]]:
    """Each is scanned while the one before it is embedded."""
    return _filled(batch, _PART_CHARACTERS)


def _filled(drafts: Iterable[Draft], most_characters: int) -> Iterator[list[Draft]]:
    batch: list[Draft] = []
    characters = 0
    for draft in drafts:
        batch.append(draft)
        characters += sum(len(section.text) for section in draft.content.sections)
        if len(batch) >= _BATCH_DOCUMENTS or characters >= most_characters:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[tuple[Item, Future[Result]]]:
    """Each item in order with its result, while the next few are worked on."""
    pool = ThreadPoolExecutor(threads)
    running: deque[tuple[Item, Future[Result]]] = deque()
    try:
        for item in items:
            running.append((item, pool.submit(copy_context().run, work, item)))
            if len(running) > 2 * threads:
                yield running.popleft()
        while running:
            yield running.popleft()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
