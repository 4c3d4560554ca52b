"""Where in a passage the answer to a question is, by an extractive question-answering model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from ragward.inference.network import Network
from ragward.inference.scheduler import Floats

_QUESTION_TOKENS = 64
_PASSAGE_TOKENS = 320
_ANSWER_TOKENS = 30


class AnswerSpan(NamedTuple):
    """`start` and `end` are code points. `margin` is the span's logit less that of "no answer"."""

    start: int
    end: int
    margin: float


class Reader:
    def __init__(self, network: Network) -> None:
        self._network = network

    def spans(self, question: str, passages: Sequence[str]) -> list[AnswerSpan]:
        """The best span at the start of each passage; an empty passage has a margin of minus infinity."""
        tokens = self._network.tokens
        asked, *encodings = tokens.encode([question, *passages])
        rows = [tokens.pair(asked.ids[:_QUESTION_TOKENS], each.ids[:_PASSAGE_TOKENS]) for each in encodings]
        return [
            _best(encoding, logits[row.second_from : -1], float(logits[0].sum()))
            for encoding, row, logits in zip(encodings, rows, self._network.run(rows), strict=True)
        ]


def _best(encoding: Encoding, logits: Floats, no_answer: float) -> AnswerSpan:
    if not len(logits):
        return AnswerSpan(0, 0, -np.inf)
    lengths = np.arange(len(logits)) - np.arange(len(logits))[:, None]
    scores = np.where((lengths >= 0) & (lengths < _ANSWER_TOKENS), logits[:, :1] + logits[:, 1], -np.inf)
    first, last = divmod(int(scores.argmax()), len(logits))
    return AnswerSpan(encoding.offsets[first][0], encoding.offsets[last][1], float(scores.max()) - no_answer)
