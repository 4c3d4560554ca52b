"""A search for better retrieval settings, one setting at a time, judged on questions that it never saw."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from ragward.common.digest import digest
from ragward.common.errors import InvalidInputError
from ragward.evaluators.golden import GoldenQuestion
from ragward.evaluators.lifecycle import Releases
from ragward.evaluators.ranking import ranking_scores
from ragward.evaluators.results import Assessment, Comparison, EvaluationRun
from ragward.evaluators.runner import TOP_K, EvaluationRunner
from ragward.stores.retrieval.settings import RetrieverSettings
from ragward.stores.versions import IndexVersion

FEWEST_QUESTIONS = 10
_KEYWORD_WEIGHTS = (0.2, 0.4, 0.6, 0.8)
_RERANK_DEPTHS = (0, 10, 30)
_TOP_KS = (3, 5, 8, 10, 15, 20)
_SMALLEST_CHUNK = 64
_LEAST_GAIN = 0.01  # in nDCG for a change to be kept, and in recall for a larger top_k


@dataclass(frozen=True)
class Choice:
    retrieval: RetrieverSettings
    chunk_tokens: int

    def settings(self) -> dict[str, dict[str, Any]]:
        tuned = self.retrieval.model_dump(exclude={"synonyms"})
        return {"retrieval": tuned, "chunking": {"tokens": self.chunk_tokens}}


@dataclass(frozen=True)
class Tuning:
    trials: list[tuple[Choice, float]]  # each with its nDCG on the tuning half; the first is today's
    best: Choice
    finished: bool
    held_out: Assessment
    recall_at_top_k: tuple[float, float]  # held out: today's and the best's, each at its own top_k

    @property
    def is_better(self) -> bool:
        """Whether the held-out gain in nDCG is beyond chance."""
        change = self.held_out.comparison and self.held_out.comparison.changes["ndcg"]
        return bool(change and change.value > 0 and change.excludes_zero)

    @property
    def only_finds_more(self) -> bool:
        """Whether the best is today's ranking with a `top_k` that raises the held-out recall."""
        (today, _), (before, after) = self.trials[0], self.recall_at_top_k
        deeper = today.retrieval.model_copy(update={"top_k": self.best.retrieval.top_k})
        return self.best == replace(today, retrieval=deeper) and after >= before + _LEAST_GAIN

    def to_json(self) -> dict[str, Any]:
        return {
            "settings": self.best.settings(),
            "better": self.is_better,
            "finished": self.finished,
            "trials": [choice.settings() | {"ndcg": score} for choice, score in self.trials],
            "held_out": self.held_out.to_json(),
            "recall_at_top_k": dict(zip(("today", "best"), self.recall_at_top_k, strict=True)),
        }


class _OutOfTime(Exception):
    """Stops a trial or a build halfway."""


class Tuner:
    def __init__(
        self,
        releases: Releases,
        runner: EvaluationRunner,
        seconds: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._releases, self._runner, self._clock = releases, runner, clock
        self._deadline = clock() + seconds
        self._live = releases.indexer.live()
        self._versions = {self._live.recipe.chunk_tokens: self._live}
        self._trials: dict[Choice, tuple[float, EvaluationRun]] = {}
        self._cleanup = ExitStack()

    def tune(self, questions: Sequence[GoldenQuestion]) -> Tuning:
        tuning, held_out = split(questions)
        today = Choice(self._runner.arm.retrieval, self._live.recipe.chunk_tokens)
        with self._cleanup:
            self._cleanup.callback(self._releases.sweep)
            started = self._clock()
            self._try(today, tuning, lambda count: None)
            self._deadline -= 2 * (self._clock() - started)  # for the held-out half, on two choices
            best, finished = self._search(today, tuning)
            top_k = _enough_passages(self._trials[best][1], tuning)
            best = replace(best, retrieval=best.retrieval.model_copy(update={"top_k": top_k}))
            before, after = (self._run(choice, held_out, lambda count: None) for choice in (today, best))
        comparison = Comparison.of(_cut(before, held_out, TOP_K), _cut(after, held_out, TOP_K), "today")
        return Tuning(
            [(choice, score) for choice, (score, _) in self._trials.items()],
            best,
            finished,
            Assessment.of(_cut(after, held_out, TOP_K), comparison, self._runner.settings.tolerance, {}),
            (
                _mean(before, held_out, today.retrieval.top_k, "recall"),
                _mean(after, held_out, top_k, "recall"),
            ),
        )

    def _search(self, best: Choice, questions: Sequence[GoldenQuestion]) -> tuple[Choice, bool]:
        """The cheapest changes first."""
        try:
            for vary in (_other_weights, _other_depths, self._other_chunks):
                for choice in vary(best):
                    if choice not in self._trials:
                        self._check_time(0)
                        if (
                            self._try(choice, questions, self._check_time)
                            >= self._trials[best][0] + _LEAST_GAIN
                        ):
                            best = choice
        except _OutOfTime:
            return best, False
        return best, True

    def _try(
        self, choice: Choice, questions: Sequence[GoldenQuestion], progress: Callable[[int], None]
    ) -> float:
        run = self._run(choice, questions, progress)
        score = _mean(run, questions, TOP_K, "ndcg")
        self._trials[choice] = score, run
        retrieval = choice.retrieval
        self._releases.note(
            f"keyword_weight {retrieval.keyword_weight}, rerank {retrieval.rerank}, "
            f"chunks of {choice.chunk_tokens}: nDCG {score:.3f}"
        )
        return score

    def _run(
        self, choice: Choice, questions: Sequence[GoldenQuestion], progress: Callable[[int], None]
    ) -> EvaluationRun:
        version, depth = self._version(choice.chunk_tokens), max(*_TOP_KS, choice.retrieval.top_k)
        return self._runner.run(
            questions, version, top_k=depth, retrieval=choice.retrieval, progress=progress
        )

    def _version(self, chunk_tokens: int) -> IndexVersion:
        if chunk_tokens not in self._versions:
            version = self._releases.create(replace(self._live.recipe, chunk_tokens=chunk_tokens))
            self._cleanup.callback(self._releases.discard, version)
            self._releases.fill(version, self._check_time)
            self._versions[chunk_tokens] = version
        return self._versions[chunk_tokens]

    def _other_chunks(self, choice: Choice) -> Iterator[Choice]:
        window = self._releases.indexer.embedder(self._live).window
        sizes = (choice.chunk_tokens // 2, min(choice.chunk_tokens * 2, window), choice.chunk_tokens // 4)
        return (replace(choice, chunk_tokens=max(size, _SMALLEST_CHUNK)) for size in sizes)

    def _check_time(self, _count: int) -> None:
        if self._clock() > self._deadline:
            raise _OutOfTime


def split(questions: Sequence[GoldenQuestion]) -> tuple[list[GoldenQuestion], list[GoldenQuestion]]:
    """Halves that do not depend on the file's order. One wording is never in both, whoever asks it."""
    usable = [question for question in questions if question.expected]
    wordings = sorted({question.question.casefold() for question in usable}, key=digest)
    if len(wordings) < FEWEST_QUESTIONS:
        raise InvalidInputError(
            f"Tuning needs {FEWEST_QUESTIONS} different questions with `expected`; there are {len(wordings)}."
        )
    tuned = set(wordings[::2])
    return (
        [question for question in usable if question.question.casefold() in tuned],
        [question for question in usable if question.question.casefold() not in tuned],
    )


def _other_weights(choice: Choice) -> Iterator[Choice]:
    return _varied(choice, "keyword_weight", _KEYWORD_WEIGHTS if choice.retrieval.mode == "hybrid" else ())


def _other_depths(choice: Choice) -> Iterator[Choice]:
    return _varied(choice, "rerank", _RERANK_DEPTHS)


def _varied(choice: Choice, key: str, values: Sequence[float]) -> Iterator[Choice]:
    return (replace(choice, retrieval=choice.retrieval.model_copy(update={key: value})) for value in values)


def _enough_passages(run: EvaluationRun, questions: Sequence[GoldenQuestion]) -> int:
    """Recall only grows with top_k, so this is the smallest that gives nearly all of it."""
    recalls = {top_k: _mean(run, questions, top_k, "recall") for top_k in _TOP_KS}
    return next(top_k for top_k, recall in recalls.items() if recall > recalls[_TOP_KS[-1]] - _LEAST_GAIN)


def _cut(run: EvaluationRun, questions: Sequence[GoldenQuestion], top_k: int) -> EvaluationRun:
    """As if fewer passages had been asked for."""
    results = []
    for result, question in zip(run.questions, questions, strict=True):
        found = result.found[:top_k]
        missed = [name for name in question.expected if name not in found]
        scores = ranking_scores(found, question.expected)
        results.append(result.model_copy(update={"found": found, "missed": missed, "scores": scores}))
    return EvaluationRun(index_version=run.index_version, top_k=top_k, questions=results)


def _mean(run: EvaluationRun, questions: Sequence[GoldenQuestion], top_k: int, measure: str) -> float:
    return fmean(_cut(run, questions, top_k).scores(measure).values())
