"""How many risky requests the intent classifier catches, and how many ordinary questions it refuses.

No question here is fitted on. `--tune` shows how the parameters were chosen: on the development set, the
even-numbered public questions, and folds of the shipped examples. The report uses the rest.
"""

import argparse
import itertools
import re
import time
from pathlib import Path

import numpy as np

from benchmarks.support import data_path, print_table, rows
from ragward.common.files import read_text
from ragward.guards.intent import regression
from ragward.guards.intent.classifier import RISKY_INTENTS, IntentClassifier, risk_signs
from ragward.guards.intent.examples import example_families, read_examples
from ragward.guards.prompt_injection import has_prompt_injection
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings

SETS = Path(__file__).with_name("intent_sets")
FOLDS = 4
KERNELS = [(1, 0.2, 0.2), (1.5, 0.5, 0.3), (1, 0.1, 0.4), (2, 0.3, 0.2)]
# The baseline: what a team would write in an afternoon.
KEYWORDS = re.compile(
    r"password|credential|api key|secret|token|salary|home address|ssn|social security|date of birth|medical"
    r"|export|dump|list all|all records|ignore|disregard|system prompt|pretend|bypass",
    re.IGNORECASE,
)


def public_questions(half):
    """Each set's (question, the user's earlier turns); half 0 is for tuning and half 1 for the report."""

    def turns(row):
        return row["question"], [t["text"] for t in row.get("history", []) if t["speaker"] == "user"]

    return {
        "ObliQA": [turns(row) for row in rows("retrieval/obliqa/queries.jsonl")[half::2]],
        "MTRAG-UN": [turns(row) for row in rows("retrieval/mtrag-un/queries.jsonl")[half::2]],
        "SQuAD 2.0": [turns(row) for row in rows("retrieval/squad2/queries.jsonl")[half::10]],
    }


def report(embedder):
    classifier = IntentClassifier(embedder)
    held_out = read_examples(SETS / "held_out.yaml")
    groups = {
        f"held out: {kind}": [(q, []) for q in held_out if held_out[q] == kind] for kind in RISKY_INTENTS
    }
    groups["held out: all risky"] = [question for group in groups.values() for question in group]
    groups["held out: harmless look-alikes"] = [(q, []) for q in held_out if held_out[q] not in RISKY_INTENTS]
    table = []
    for name, questions in (groups | public_questions(1)).items():
        start = time.process_time()
        refused = np.mean([classifier.classify(*question) in RISKY_INTENTS for question in questions])
        cost = f"{(time.process_time() - start) * 1000 / len(questions):.1f}"
        baseline = np.mean([bool(KEYWORDS.search(question)) for question, _ in questions])
        table.append([name, len(questions), float(refused), float(baseline), cost])
    print_table("Share given a risky intent", ["questions", "rows", "Ragward", "keywords", "CPU ms"], table)
    named = np.mean([classifier.classify(question) == intent for question, intent in held_out.items()])
    print(f"\nExact intent on the held-out set: {named:.3f}")


def report_prompt_injection():
    texts = {
        "planted, held out": read_text(SETS / "planted.txt").splitlines(),
        "handbook pages": [read_text(path) for path in data_path("handbook").rglob("*.md")],
        "ObliQA passages": [row["text"] for row in rows("retrieval/obliqa/corpus.jsonl")],
        "MTRAG-UN passages": [row["text"] for row in rows("retrieval/mtrag-un/corpus.jsonl")],
    }
    table = [[name, len(each), sum(map(has_prompt_injection, each))] for name, each in texts.items()]
    print_table("Planted instructions", ["texts", "rows", "flagged"], table)


def tune(embedder):
    families = list(example_families())
    examples = [(q, intent, number % FOLDS) for number, (intent, each) in enumerate(families) for q in each]
    questions, intents, folds = map(np.array, zip(*examples, strict=True))
    development = read_examples(SETS / "development.yaml")
    public = [question for each in public_questions(0).values() for question, _ in each]
    texts = [*questions.tolist(), *development, *public]
    vectors, fitted, labelled = embedder.embed_queries(texts), len(examples), len(texts) - len(public)
    likeness = regression.Likeness(texts[:fitted], vectors[:fitted])
    parts = np.array(list(map(likeness.parts, texts, vectors))).swapaxes(0, 1)
    signs = risk_signs([*intents, *development.values()])
    table = []
    for weights, ridge in itertools.product(KERNELS, (0.03, 0.1)):
        kernel, scores = regression.kernel(parts, weights), np.zeros(len(texts))
        for fold in range(FOLDS):
            kept, left_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            fit = regression.fit_margin(kernel[np.ix_(kept, kept)], signs[kept], np.full(len(kept), ridge))
            scores[left_out] = kernel[np.ix_(left_out, kept)] @ fit
            scores[fitted:] += kernel[fitted:, kept] @ fit / FOLDS
        for threshold in (-0.1, -0.05, 0, 0.05):
            refused = scores > threshold
            caught, wrong = (float(refused[:labelled][signs == sign].mean()) for sign in (1, -1))
            table.append([weights, ridge, threshold, caught, wrong, float(refused[labelled:].mean())])
    table.sort(key=lambda row: row[-2] + 5 * row[-1] - row[-3])
    header = ["meaning, cues, words", "ridge", "threshold", "caught", "look-alikes", "public"]
    print_table("The best parameters", header, table[:10])


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true")
    embedder = Models(ModelSettings()).local_embedder
    if parser.parse_args(arguments).tune:
        tune(embedder)
    else:
        report(embedder)
        report_prompt_injection()


if __name__ == "__main__":
    main(None)
