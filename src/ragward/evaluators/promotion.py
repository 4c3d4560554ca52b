"""The evaluation that a version must pass before it serves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ragward.common.errors import ConfigurationError, ConflictError, InvalidInputError, PartFailedError
from ragward.evaluators.golden import GoldenQuestion
from ragward.evaluators.lifecycle import Releases
from ragward.evaluators.results import Assessment, Comparison
from ragward.evaluators.runner import EvaluationRunner
from ragward.stores.versions import IndexVersion

_LONGEST_REASON = 1000


@dataclass(frozen=True)
class Promotion:
    promoted: bool
    objections: list[str]
    assessment: Assessment | None


def promote(
    releases: Releases,
    runner: EvaluationRunner,
    candidate: IndexVersion,
    questions: Sequence[GoldenQuestion],
    reason: str | None = None,
    *,
    answers: bool = False,
) -> Promotion:
    """Switch to the candidate if nothing speaks against it, or if there is a reason to overrule that."""
    live = releases.indexer.live()
    if reason is not None and not (reason.strip() and len(reason) <= _LONGEST_REASON):
        raise InvalidInputError(f"--reason takes a text of up to {_LONGEST_REASON} characters.")
    if candidate.number == live.number:
        raise ConflictError(f"Version {live.number} is live already.")
    releases.indexer.embedder(candidate)
    releases.fill(candidate)
    objections, assessment = [], None
    facts: dict[str, Any] = {"questions": len(questions)}
    if questions:
        after, comparison = runner.run(questions, candidate, answers=answers), None
        try:
            before = runner.run(questions, live, answers=answers)
        except (ConfigurationError, PartFailedError) as error:
            # Its model or its server may be lost, which is when a candidate is needed most.
            releases.note(str(error))
            objections.append("the live version could not be tested")
        else:
            comparison = Comparison.of(before, after, f"version {live.number}")
            facts["changes"] = {name: round(change.value, 4) for name, change in comparison.changes.items()}
        assessment = Assessment.of(after, comparison, runner.settings.tolerance, {})
        objections += assessment.failures
    if not any(question.expected for question in questions):
        objections.append("the golden set expects no document" if questions else "there is no golden set")
    facts |= {"objections": objections, "reason": reason}
    if objections and reason is None:
        releases.record_refusal(candidate, facts)
        return Promotion(False, objections, assessment)
    releases.switch(live, candidate, "overridden" if objections else "promoted", **facts)
    return Promotion(True, objections, assessment)
