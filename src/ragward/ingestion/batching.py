"""Keeping a bounded amount of work in hand, however large the source."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ragward.ingestion.drafts import Draft

_BATCH_DOCUMENTS = 64
_BATCH_CHARACTERS = 100_000
Item = TypeVar("Item")
Result = TypeVar("Result")


def draft_batches(drafts: Iterable[Draft]) -> Iterator[list[Draft]]:
    batch: list[Draft] = []
    characters = 0
    for draft in drafts:
        batch.append(draft)
        characters += sum(len(section.text) for section in draft.content.sections)
        if len(batch) >= _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS:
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
            running.append((item, pool.submit(work, item)))
            if len(running) > 2 * threads:
                yield running.popleft()
        while running:
            yield running.popleft()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
