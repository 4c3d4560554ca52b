"""Kernel methods: a question scores by its likeness to each example, in meaning and in wording.

They take seconds to fit, so they are fitted where it runs, on any embedder and with anyone's examples.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from ragward.guards.intent.cues import features
from ragward.inference.scheduler import Floats

# Chosen with `python -m benchmarks.intent --tune`.
KERNEL_WEIGHTS = (2.0, 0.3, 0.2)  # meaning, cues, words
RIDGE = 0.03
_MOST_ROUNDS = 15


class _Overlap:
    """The cosine between a set of features and each example's."""

    def __init__(self, examples: Sequence[set[str]]) -> None:
        holders = defaultdict(list)
        for number, held in enumerate(examples):
            for feature in held:
                holders[feature].append(number)
        self._holders = {feature: np.array(numbers) for feature, numbers in holders.items()}
        self._norms = np.sqrt([len(held) for held in examples], dtype=np.float32)

    def __call__(self, held: set[str]) -> Floats:
        shared = np.zeros_like(self._norms)
        for feature in held & self._holders.keys():
            shared[self._holders[feature]] += 1
        return np.asarray(shared / (self._norms * len(held) ** 0.5))


class Likeness:
    def __init__(self, texts: Sequence[str], vectors: Floats) -> None:
        # Embedders differ widely in how alike they find unrelated texts; centring evens that out.
        self._centre = vectors.mean(axis=0)
        self._vectors = self._centred(vectors)
        self._cues, self._words = map(_Overlap, zip(*map(features, texts), strict=True))

    def parts(self, text: str, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """Cosines with each example: of meaning, of cues and of words."""
        cues, words = features(text)
        # Not `@`: BLAS would start threads that spin beside the models' own.
        meaning = np.einsum("ij,j->i", self._vectors, self._centred(vector))
        return meaning, self._cues(cues), self._words(words)

    def __call__(self, text: str, vector: Floats) -> Floats:
        return kernel(self.parts(text, vector))

    def _centred(self, vectors: Floats) -> Floats:
        moved = vectors - self._centre
        return np.asarray(moved / np.linalg.norm(moved, axis=-1, keepdims=True))


def kernel(parts: Sequence[Floats], weights: Sequence[float] = KERNEL_WEIGHTS) -> Floats:
    """1 for the same text, and falling with each kind of difference."""
    return np.asarray(np.exp(sum(weight * (part - 1) for part, weight in zip(parts, weights, strict=True))))


def fit_ridge(likeness: Floats, targets: Floats, ridge: Floats) -> Floats:
    """Each example's weight for each target. A smaller ridge holds the fit closer to that example."""
    with threadpool_limits(1, "blas"):  # on a busy machine its threads spin, and a second becomes a minute
        return np.linalg.solve(likeness + np.diag(ridge), targets).astype(np.float32)


def fit_margin(likeness: Floats, signs: Floats, ridge: Floats) -> Floats:
    """A support vector machine with squared loss: ridge regression on the examples inside the margin."""
    inside = np.ones(len(signs), bool)
    for _ in range(_MOST_ROUNDS):
        weights = np.zeros_like(signs)
        weights[inside] = fit_ridge(likeness[np.ix_(inside, inside)], signs[inside], ridge[inside])
        before, inside = inside, signs * np.einsum("ij,j->i", likeness, weights) < 1
        if (before == inside).all():
            break
    return weights
