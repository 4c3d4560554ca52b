"""Putting a golden set to the real pipeline, with each asker's rights and on the operator's record."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ragward.audit.events import new_request_id
from ragward.audit.request import RequestAudit
from ragward.common.errors import InvalidInputError
from ragward.common.replies import Answer
from ragward.enforcement.budget import Budget
from ragward.enforcement.rate_limit import RateLimit
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.retrieval import AuthorizedRetriever, Refusal
from ragward.enforcement.settings import LimitSettings
from ragward.evaluators import grading
from ragward.evaluators.golden import GoldenQuestion
from ragward.evaluators.judge import Judge
from ragward.evaluators.ranking import ranking_scores
from ragward.evaluators.results import EvaluationRun, Result
from ragward.gateway.maintenance import rescan
from ragward.gateway.workspace import Workspace
from ragward.policies.principals import Principal
from ragward.query.arms import usual_arm
from ragward.query.requests import Query, Turn
from ragward.stores.retrieval.settings import RetrieverSettings
from ragward.stores.versions import IndexVersion

TOP_K = 10
_OPERATOR_REQUESTS_PER_MINUTE = 1_000_000


@dataclass(frozen=True)
class _StandIn(Principal):
    """Has the user's rights. Records, rate limits and budgets go by name, and that is the operator's."""

    operator: str = ""

    @property
    def name(self) -> str:
        return self.operator

    @property
    def subjects(self) -> frozenset[str]:
        return Principal(self.user, self.groups).subjects


@dataclass(frozen=True)
class EvaluationRunner:
    workspace: Workspace
    actor: str
    runner: asyncio.Runner

    def run(
        self,
        questions: Sequence[GoldenQuestion],
        version: IndexVersion,
        *,
        answers: bool = False,
        top_k: int = TOP_K,
        retrieval: RetrieverSettings | None = None,
        progress: Callable[[int], None] = lambda count: None,
    ) -> EvaluationRun:
        workspace, results = self.workspace, []
        workspace.indexer.heal(version)
        arm = usual_arm(workspace.settings)
        arm = replace(arm, index_version=version.number, retrieval=retrieval or arm.retrieval)
        finder = replace(
            workspace.finder,
            rate_limit=RateLimit(workspace.database, _OPERATOR_REQUESTS_PER_MINUTE),
            budget=Budget(workspace.audit, LimitSettings()),
            arm_of=lambda principal: arm,
        )
        for question in questions:
            try:
                result = self.runner.run(self._search(question, finder, version, top_k))
                if answers and (question.expected or question.answer):
                    self.runner.run(self._answer(question, finder, result))
            except InvalidInputError as error:
                raise InvalidInputError(f"Golden question {question.key[:80]!a}: {error}") from None
            results.append(result)
            progress(1)
        return EvaluationRun(index_version=version.number, top_k=top_k, questions=results)

    def unknown_documents(self, questions: Sequence[GoldenQuestion]) -> list[str]:
        """A misspelt id would be a miss for ever, or a leak that is never seen."""
        named = {name for question in questions for name in (*question.expected, *question.forbidden)}
        return sorted(named - self.workspace.documents.find(named).keys())

    async def _search(
        self, question: GoldenQuestion, finder: AuthorizedRetriever, version: IndexVersion, top_k: int
    ) -> Result:
        trail = self._trail(question)
        with trail.recording_failure():
            asked = finder.understand(question.question, question.history, trail)
            try:
                intent = "lookup" if asked.intent == "smalltalk" else asked.intent
                nodes = finder.find(asked, intent, None, top_k, trail).nodes
                outcome = "answered" if nodes else "no_answer"
            except Refusal:
                nodes, outcome = [], "refused"
            await trail.close(outcome, nodes)
        found = [node.document_id for node in nodes]
        # One that this search missed is no safer, if other words would find it.
        readable = ReadableNodes(finder.database, asked.snapshot, asked.view.rights.read_filter())
        chunking = version.recipe.chunking
        return Result(
            id=question.key,
            question=question.question,
            user=question.user,
            request_id=trail.request_id,
            outcome=outcome,
            found=found,
            missed=[name for name in question.expected if name not in found],
            leaked=[
                name for name in question.forbidden if name in found or readable.of_document(name, chunking)
            ],
            scores=ranking_scores(found, question.expected) if question.expected else {},
        )

    async def _answer(self, question: GoldenQuestion, finder: AuthorizedRetriever, result: Result) -> None:
        pipeline, trail = self.workspace.pipeline, self._trail(question)
        # A reader gets nothing of a held answer either, and reviewers should get no test questions.
        actions = {level: "block" if it == "hold" else it for level, it in pipeline.settings.actions.items()}
        settings = pipeline.settings.model_copy(update={"actions": actions})
        history = [Turn(role="user", content=turn) for turn in question.history]
        query = Query(question=question.question, history=history)
        answer = await replace(pipeline, finder=finder, settings=settings).answer(query, trail)
        result.request_id, result.outcome = answer.request_id, answer.outcome
        judge, grades = self.workspace.providers.get(self.workspace.settings.evaluation.judge or ""), None
        if judge and answer.citations:
            grades = await Judge(self.workspace, judge).grades(question, trail, self._trail(question))
        result.scores |= grades or self._local_grades(question, answer, trail)
        result.graded_by = "judge" if grades else "local"

    def _local_grades(
        self, question: GoldenQuestion, answer: Answer, trail: RequestAudit
    ) -> dict[str, float]:
        models, grades, given = self.workspace.models, {}, bool(answer.citations)
        if claims := trail.text.get("claims"):
            grades["faithfulness"] = sum(claim["supported"] for claim in claims) / len(claims)
        asked = " ".join([*question.history[-1:], question.question])
        grades["relevancy"] = grading.relevancy(models, asked, answer.answer) if given else 0.0
        if question.answer:
            grades["correctness"] = (
                grading.correctness(models, question.question, answer.answer, question.answer)
                if given
                else 0.0
            )
        return grades

    def _trail(self, question: GoldenQuestion) -> RequestAudit:
        stand_in = _StandIn(question.user, frozenset(question.groups), self.actor)
        trail = self.workspace.trail("evaluation", stand_in, new_request_id())
        trail.facts["acting_as"] = Principal(question.user).name
        return trail


@contextmanager
def open_runner(workspace: Workspace, actor: str) -> Iterator[EvaluationRunner]:
    rescan(workspace, actor)
    with asyncio.Runner() as runner:
        try:
            yield EvaluationRunner(workspace, actor, runner)
        finally:
            runner.run(workspace.disconnect())
