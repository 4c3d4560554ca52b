"""How an experiment's arms have fared, by the audit log."""

from collections import defaultdict
from collections.abc import Iterator

from pydantic import BaseModel

from ragward.audit.events import Event, new_request_id
from ragward.audit.log import AuditLog
from ragward.audit.records import Body
from ragward.common.errors import ConflictError
from ragward.compliance.filters import AuditFilters
from ragward.compliance.search import AuditSearch
from ragward.enforcement.auditor import Auditor
from ragward.evaluators.intervals import Estimate, Totals, pooled_difference, pooled_mean
from ragward.query.arms import CONTROL, TRIAL

_OUTCOMES = ("answered", "trimmed", "no_answer", "held", "refused", "error")
_MEASURES = (*_OUTCOMES, "thumbs_up", "thumbs_down", "seconds")


class Contrast(BaseModel):
    control: Estimate
    trial: Estimate
    difference: Estimate


class Outcomes(BaseModel):
    experiment: str
    users: dict[str, int]
    questions: dict[str, int]
    measures: dict[str, Contrast]  # each is a mean for a question


def compare_arms(audit: AuditLog, actor: str, experiment: str, period: AuditFilters) -> Outcomes:
    audit.append(Event("evaluation", actor, new_request_id(), "compared", facts={"experiment": experiment}))
    search = AuditSearch(audit, Auditor(actor))
    ratings = {it["request_id"]: it["outcome"] for it in search.oldest_first(AuditFilters(kind="feedback"))}
    users: dict[str, dict[str, list[dict[str, float]]]] = {
        CONTROL: defaultdict(list),
        TRIAL: defaultdict(list),
    }
    for arm, record in _questions(search, experiment, period):
        users[arm][record["actor"]].append(_values(record, ratings.get(record["request_id"])))
    if empty := [arm for arm, found in users.items() if not found]:
        raise ConflictError(f"The audit log has no question in the arm {experiment}:{empty[0]}. Try later.")

    def totals(arm: str, measure: str) -> Totals:
        return [(sum(values[measure] for values in asked), len(asked)) for asked in users[arm].values()]

    return Outcomes(
        experiment=experiment,
        users={arm: len(found) for arm, found in users.items()},
        questions={arm: sum(map(len, found.values())) for arm, found in users.items()},
        measures={name: _contrast(totals(CONTROL, name), totals(TRIAL, name)) for name in _MEASURES},
    )


def _questions(search: AuditSearch, experiment: str, period: AuditFilters) -> Iterator[tuple[str, Body]]:
    """Those of real users: what an operator asked in a user's name is left out."""
    for record in search.oldest_first(period.model_copy(update={"kind": "query"})):
        name, _, arm = record["facts"].get("arm", "").partition(":")
        if name == experiment and "operator" not in record["facts"]:
            yield arm, record


def _values(record: Body, rating: str | None) -> dict[str, float]:
    return {outcome: float(record["outcome"] == outcome) for outcome in _OUTCOMES} | {
        "thumbs_up": float(rating == "up"),
        "thumbs_down": float(rating == "down"),
        "seconds": record["facts"]["timings_ms"]["total"] / 1000,
    }


def _contrast(control: Totals, trial: Totals) -> Contrast:
    return Contrast(
        control=pooled_mean(control), trial=pooled_mean(trial), difference=pooled_difference(control, trial)
    )
