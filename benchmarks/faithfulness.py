"""The faithfulness gate's accuracy and cost, beside the obvious approach."""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.faithfulness_cases import (
    Case,
    Observed,
    Observer,
    edits,
    inventions,
    leading_questions,
    public,
)
from benchmarks.fit_faithfulness import QA, fit, training_set
from benchmarks.support import print_table
from ragward.guards.faithfulness.checker import FaithfulnessChecker
from ragward.guards.faithfulness.scorer import Scorer
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings

FOLDS, SHUFFLES, TIMED_ANSWERS = 5, 5, 60
Judged = list[tuple[Case, float, bool]]  # with the score, and whether the answer is flagged


def judged(answers: Sequence[Observed], scorer: Scorer) -> Judged:
    return [(answer.case, answer.score(scorer), answer.is_flagged(scorer)) for answer in answers]


def cross_validated(answers: Sequence[Observed], seed: int) -> Judged:
    """Weights and threshold both come from the other folds."""
    fold = {}
    for source in dict.fromkeys(answer.case.source for answer in answers):
        groups = sorted({answer.case.group for answer in answers if answer.case.source == source})
        random.Random(seed).shuffle(groups)
        fold |= {group: place % FOLDS for place, group in enumerate(groups)}
    results: Judged = []
    for held in range(FOLDS):
        scorer = fit([answer for answer in answers if fold[answer.case.group] != held])
        results += judged([answer for answer in answers if fold[answer.case.group] == held], scorer)
    return results


def figures(results: Judged) -> list[float]:
    """AUC, balanced accuracy, unfaithful answers caught, faithful answers flagged."""
    bad = np.array([case.unfaithful for case, _, _ in results])
    flagged = np.array([is_flagged for _, _, is_flagged in results])
    caught, wrongly = float(flagged[bad].mean()), float(flagged[~bad].mean())
    return [
        roc_auc_score(bad, [-score for _, score, _ in results]),
        (caught + 1 - wrongly) / 2,
        caught,
        wrongly,
    ]


def accuracy_rows(observer: Observer, every: int) -> list[list[object]]:
    answers = training_set(observer)
    runs = [cross_validated(answers, seed) for seed in range(SHUFFLES)]
    table: list[list[object]] = []
    for sources, baseline in [(QA, "0.835, 0.74, 26% flagged"), (QA[:1], "0.74 (published)"), (QA[1:], "")]:
        parts = [[result for result in run if result[0].source in sources] for run in runs]
        mean = np.mean([figures(part) for part in parts], axis=0).tolist()
        table.append([f"{' and '.join(sources)}, cross-validated", len(parts[0]), *mean, baseline])
    for name, baseline in [("ragtruth-summary", ""), ("expertqa", "0.61 (published)")]:
        cases = public(name)
        groups = set(sorted({case.group for case in cases})[::every])
        results = judged([observer.observe(case) for case in cases if case.group in groups], Scorer.fitted())
        table.append([f"{name}, never fitted on", len(results), *figures(results), baseline])
    return table


def edit_rows(observer: Observer) -> list[list[object]]:
    cases = [*edits("edits-held-out"), *leading_questions("edits-held-out")]
    results = judged([observer.observe(case) for case in cases], Scorer.fitted())
    parts = {"all edits": [result for result in results if not result[0].question]}
    for result in results:
        parts.setdefault(result[0].kind, []).append(result)
    return _pair_rows(parts)


def invention_rows(observer: Observer) -> list[list[object]]:
    scorer, parts = Scorer.fitted(), dict[str, Judged]()
    for name, crowded in [("all, among three passages", False), ("all, among ten passages", True)]:
        cases = inventions("inventions-held-out", crowded=crowded)
        parts[name] = judged([observer.observe(case) for case in cases], scorer)
    for result in parts["all, among three passages"]:
        parts.setdefault(result[0].kind, []).append(result)
    return _pair_rows(parts)


def _pair_rows(parts: dict[str, Judged]) -> list[list[object]]:
    table: list[list[object]] = []
    for kind, part in parts.items():
        _, _, caught, wrongly = figures(part)
        table.append([kind, len(part) // 2, caught, 1 - wrongly])
    return table


def median_cpu_seconds(models: Models) -> float:
    checker, seconds = FaithfulnessChecker(models), []
    models.entailment.probabilities([("The model is open.", "It is open.")])
    for case in random.Random(0).sample([*public(QA[0]), *public(QA[1])], TIMED_ANSWERS):
        start = time.process_time()
        checker.check(case.question, case.passages, case.answer)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=10, help="take every nth group of the two large sets")
    every = parser.parse_args(arguments).every
    models = Models(ModelSettings(threads=1))
    observer = Observer(models)
    header = ["kind", "pairs", "false one caught", "true one passed"]
    print_table("Held-out one-fact edits", header, edit_rows(observer))
    print_table("Held-out inventions in the sources' words", header, invention_rows(observer))
    header = ["set", "answers", "AUC", "balanced accuracy", "caught", "faithful flagged", "baseline"]
    print_table("Answers with human labels", header, accuracy_rows(observer, every))
    cost = [["CPU-seconds for the median answer", median_cpu_seconds(models), "0.4"]]
    print_table("Cost", ["measure", "gate", "baseline"], cost)


if __name__ == "__main__":
    main(sys.argv[1:])
