"""Trying LLMs in turn until one answers."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from ragward.audit.request import RequestAudit
from ragward.common.errors import LateReasoningError, LlmFailedError

logger = logging.getLogger(__name__)


class ProviderHealth(Protocol):
    is_down: bool

    def recheck(self) -> None: ...


HealthOf = Callable[[str], ProviderHealth]


class Failover:
    """The LLMs for one request, in their order but with those that are down last."""

    def __init__(self, llms: Sequence[str], health_of: HealthOf, audit: RequestAudit) -> None:
        down = [llm for llm in llms if health_of(llm).is_down]
        self._left = [llm for llm in llms if llm not in down] + down
        self._audit, self._failures, self._asked_again = audit, list[str](), set[str]()
        if len(down) < len(llms):  # or else this request finds out
            for llm in down:
                health_of(llm).recheck()

    def __iter__(self) -> Iterator[str]:
        while self._left:
            yield self._left.pop(0)

    def failed(self, llm: str, failure: LlmFailedError, *, is_final: bool = False) -> None:
        """Raises all the failures so far, unless there is another try."""
        self._failures.append(failure.detail)
        self._audit.facts["failed_providers"] = [*self._audit.facts.get("failed_providers", ()), f"llm:{llm}"]
        if isinstance(failure, LateReasoningError) and llm not in self._asked_again:
            self._asked_again.add(llm)
            self._left.insert(0, llm)
        if is_final or not self._left:
            raise LlmFailedError(" ".join(self._failures)) from None
        logger.warning("%s Asking llm:%s.", failure.detail, self._left[0])
