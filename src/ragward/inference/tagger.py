"""People's names and street addresses, from small networks fitted on the states of a frozen encoder.

The encoder is the slow part. So a screen reads every word from the embeddings alone, and the encoder reads
only the few words around those that the screen cannot rule out. `benchmarks.fit_tagger` fits both.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragward.inference.card import Task
from ragward.inference.network import Network, Probe, softmax
from ragward.inference.scheduler import Floats
from ragward.inference.token_classifier import Entity
from ragward.inference.words import Words, read_words

HEADS = Path(__file__).with_name("heads")
LABELS = ("O", "PER", "ADDRESS")
REACH = 3  # words on each side that a head sees

_BEFORE, _AFTER = 4, 4  # words of context
_STARTS = 0.45  # the least probability of an entity's surest word
_CONTINUES, _CAPITALISED, _RARE = 0.2, 0.07, 0.01  # and of its other words, by their shape


class Encoder(NamedTuple):
    heads: str
    task: Task  # what it is prepared for
    doubt: float  # the screen's least probability for a word that the encoder reads


ENCODERS = {
    "dslim/distilbert-NER": Encoder("english", "token", 0.035),
    "google-bert/bert-base-multilingual-cased": Encoder("multilingual", "embedding", 0.03),
}


class Head(NamedTuple):
    layers: Floats
    projection: Floats  # applied inside the encoder's graph
    shape: Floats
    bias: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def load(cls, path: Path) -> "Head":
        with np.load(path) as arrays:
            return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})

    @property
    def probe(self) -> Probe:
        return Probe([int(layer) for layer in self.layers], self.projection)

    def probabilities(self, words: Words) -> Floats:
        count = len(words.places)
        if not count:
            return np.zeros((0, len(LABELS)), np.float32)
        own = np.zeros((count + 2 * REACH, len(self.bias)), np.float32)
        own[REACH:-REACH] = np.maximum(words.states + words.shapes @ self.shape + self.bias, 0)
        hidden = sum(own[shift : shift + count] @ matrix for shift, matrix in enumerate(self.hidden))
        return softmax(np.maximum(hidden + self.hidden_bias, 0) @ self.output + self.output_bias)


class Tagger:
    def __init__(self, network: Network) -> None:
        self.id, self.vocabulary = network.name, network.tokens.vocabulary()
        name, _, self._doubt = ENCODERS[network.name]
        self._screen, self._head = (Head.load(HEADS / f"{name}-{it}.npz") for it in ("screen", "tagger"))
        self._embeddings, self._encoder = network.probed(self._screen.probe), network.probed(self._head.probe)

    def excerpts(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """The parts of each text that may hold a name or an address."""
        found = []
        for words in read_words(self._embeddings, texts):
            wanted = np.zeros(len(words.places), bool)
            doubted = self._screen.probabilities(words)[:, 0] < 1 - self._doubt
            for at in np.flatnonzero(doubted & words.are_letters):
                wanted[max(at - _BEFORE, 0) : at + _AFTER + 1] = True
            found.append([(int(words.places[a, 0]), int(words.places[b - 1, 1])) for a, b in _runs(wanted)])
        return found

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        """Each text's entities, in order. They are made of whole words."""
        return [
            sorted(_entities(text, words, self._head.probabilities(words)))
            for text, words in zip(texts, read_words(self._encoder, texts), strict=True)
        ]


def _runs(flags: NDArray[np.bool_]) -> list[list[int]]:
    return list(np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist())


def _entities(text: str, words: Words, probabilities: Floats) -> Iterator[Entity]:
    likeliest = probabilities[:, 1:].argmax(axis=1) + 1
    either = 1 - probabilities[:, 0]
    least = np.where(words.are_capitalised, np.where(words.are_rare, _RARE, _CAPITALISED), _CONTINUES)
    for label in range(1, len(LABELS)):
        for first, stop in _runs((either >= least) & (likeliest == label)):
            places = [
                (start, end) for start, end in words.places[first:stop].tolist() if text[start].isalnum()
            ]
            if places and (score := float(either[first:stop].max())) >= _STARTS:
                yield Entity(places[0][0], places[-1][1], LABELS[label], score)
