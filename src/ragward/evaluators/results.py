"""The results of a golden set, and how they differ from another run's."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ragward.common.errors import InvalidInputError
from ragward.common.files import parse_json_object, read_text
from ragward.common.strict import validate
from ragward.evaluators.intervals import Estimate, mean_change, mean_score

MEASURES = ("recall", "mrr", "ndcg", "faithfulness", "relevancy", "correctness")
_NOISE = 0.01  # a smaller fall does not list a question as worse


class Result(BaseModel):
    """As JSON it holds no text of a document or an answer: those are in the audit log, under `request_id`."""

    id: str
    question: str
    user: str
    request_id: str
    outcome: str
    found: list[str]
    missed: list[str]
    leaked: list[str]
    untested: list[str] = []  # forbidden ids that name no stored document
    scores: dict[str, Annotated[float, Field(ge=0, le=1)]]
    graded_by: Literal["local", "judge"] | None = None
    answer: str | None = Field(default=None, exclude=True)  # with placeholders, as the log has it
    reference: str | None = Field(default=None, exclude=True)


class EvaluationRun(BaseModel):
    index_version: int
    top_k: int
    questions: list[Result]

    @property
    def leaks(self) -> int:
        return sum(len(result.leaked) for result in self.questions)

    @property
    def untested(self) -> int:
        return sum(len(result.untested) for result in self.questions)

    def scores(self, measure: str) -> dict[str, float]:
        return {result.id: result.scores[measure] for result in self.questions if measure in result.scores}

    def means(self) -> dict[str, Estimate]:
        return {name: mean_score(list(found.values())) for name in MEASURES if (found := self.scores(name))}


class Regression(BaseModel):
    id: str
    question: str
    user: str
    scores: dict[str, tuple[float, float]]  # before and after, for the measures that fell

    @property
    def falls(self) -> str:
        return ", ".join(f"{name} {old:.2f} to {new:.2f}" for name, (old, new) in self.scores.items())


class Comparison(BaseModel):
    """On the questions that both runs scored."""

    against: str
    before: dict[str, Estimate]
    changes: dict[str, Estimate]
    worse: list[Regression]

    @classmethod
    def of(cls, earlier: EvaluationRun, run: EvaluationRun, against: str) -> "Comparison":
        if earlier.top_k != run.top_k:
            raise InvalidInputError(f"{against} looked at {earlier.top_k} passages. Use the same --top-k.")
        if not {result.id for result in earlier.questions} & {result.id for result in run.questions}:
            raise InvalidInputError(f"{against} has none of these questions. Use the same golden set.")
        before, changes = {}, {}
        fallen: dict[str, dict[str, tuple[float, float]]] = {}
        for name in MEASURES:
            old, new = earlier.scores(name), run.scores(name)
            if shared := [key for key in new if key in old]:
                before[name] = mean_score([old[key] for key in shared])
                changes[name] = mean_change([new[key] - old[key] for key in shared])
            for key in shared:
                if new[key] < old[key] - _NOISE:
                    fallen.setdefault(key, {})[name] = (old[key], new[key])
        worse = [
            Regression(id=result.id, question=result.question, user=result.user, scores=fallen[result.id])
            for result in run.questions
            if result.id in fallen
        ]
        worse.sort(key=lambda it: sum(new - old for old, new in it.scores.values()))
        return cls(against=against, before=before, changes=changes, worse=worse)


class Assessment(BaseModel):
    run: EvaluationRun
    comparison: Comparison | None
    failures: list[str]  # they name no question or document

    @classmethod
    def of(
        cls, run: EvaluationRun, comparison: Comparison | None, tolerance: float, floors: Mapping[str, float]
    ) -> "Assessment":
        return cls(
            run=run, comparison=comparison, failures=list(_failures(run, comparison, tolerance, floors))
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": not self.failures,
            "failures": self.failures,
            "leaks": self.run.leaks,
            "measures": {name: mean.model_dump() for name, mean in self.run.means().items()},
            "comparison": self.comparison and self.comparison.model_dump(),
            **self.run.model_dump(),
        }

    def table(self) -> list[list[str]]:
        """The measures, under a row of headings."""
        other = self.comparison
        rows = [
            ["measure", "questions", "mean (95% interval)", *([other.against, "change"] if other else [])]
        ]
        for name, mean in self.run.means().items():
            rows.append([name, str(len(self.run.scores(name))), mean.text()])
            if other and name in other.changes:
                rows[-1] += [f"{other.before[name].value:.3f}", other.changes[name].text("+.3f")]
            elif other:
                rows[-1] += ["", ""]
        return rows


def read_run(path: Path) -> EvaluationRun:
    """What `eval run --json` printed."""
    return validate(
        EvaluationRun, parse_json_object(read_text(path), str(path)), f"{path} is no `eval run --json` result"
    )


def _failures(
    run: EvaluationRun, comparison: Comparison | None, tolerance: float, floors: Mapping[str, float]
) -> Iterator[str]:
    if run.leaks:
        yield f"forbidden documents are readable (leaks: {run.leaks})"
    if run.untested:
        yield f"forbidden ids name no stored document, and so test nothing (not tested: {run.untested})"
    means = run.means()
    if "recall" in means and not means["recall"].value:
        yield "no expected document was found"
    for name, change in comparison.changes.items() if comparison else ():
        if round(change.value, 9) < -tolerance:
            yield f"{name} fell by {-change.value:.3f}"
    for name, floor in floors.items():
        if name not in means:
            yield f"{name} was not measured"
        elif round(means[name].value, 9) < floor:
            yield f"{name} is {means[name].value:.3f}, below {floor:g}"
