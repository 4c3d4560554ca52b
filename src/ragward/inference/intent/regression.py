"""Kernel ridge regression: a question scores by its likeness to each example, in meaning and in wording.

It has a closed form, so it is fitted where it runs, on any embedder and with anyone's examples.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ragward.inference.intent.cues import features
from ragward.inference.scheduler import Floats

# Chosen with `python -m benchmarks.intent --tune`.
SHARPNESS = 1.0
CUE_WEIGHT = 0.3
WORD_WEIGHT = 0.5
RIDGE = 0.2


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
        return kernel(*self.parts(text, vector))

    def _centred(self, vectors: Floats) -> Floats:
        moved = vectors - self._centre
        return np.asarray(moved / np.linalg.norm(moved, axis=-1, keepdims=True))


def kernel(
    meaning: Floats,
    cues: Floats,
    words: Floats,
    sharpness: float = SHARPNESS,
    cue_weight: float = CUE_WEIGHT,
    word_weight: float = WORD_WEIGHT,
) -> Floats:
    return np.asarray(np.exp(sharpness * (meaning - 1)) * (1 + cue_weight * cues) + word_weight * words)


def fit(likeness: Floats, targets: Floats, ridge: Floats) -> Floats:
    """Each example's weight for each target. A smaller ridge holds the fit closer to that example."""
    return np.linalg.solve(likeness + np.diag(ridge), targets).astype(np.float32)
