"""What a run of ingestion did: the body of the HTTP replies and of `ragward ingest --json`."""

from collections.abc import Iterable
from typing import get_args

from pydantic import BaseModel, Field

from ragward.common.text import storable
from ragward.ingestion.drafts import Outcome, Status


class IngestionReport(BaseModel):
    # A file's name may hold bytes that are not UTF-8, so names go through `storable`.
    counts: dict[str, int] = Field(default_factory=lambda: dict.fromkeys([*get_args(Status), "skipped"], 0))
    documents: list[Outcome] = Field([], description="Every document but the unchanged.")
    skipped: dict[str, str] = Field({}, description="Files that were passed over, each with the reason.")

    def add(self, outcomes: Iterable[Outcome]) -> "IngestionReport":
        for outcome in outcomes:
            self.counts[outcome.status] += 1
            if outcome.status != "unchanged" or outcome.warnings:
                self.documents.append(outcome)
        return self

    def fail(self, name: str, reason: str) -> None:
        self.add([Outcome(storable(name), "failed", storable(reason))])

    def warn(self, name: str, warning: str) -> None:
        """About something that is no document, and so is not counted."""
        self.documents.append(Outcome(storable(name), "unchanged", warnings=(warning,)))

    def skip(self, name: str, reason: str) -> None:
        self.counts["skipped"] += 1
        self.skipped[storable(name)] = reason
