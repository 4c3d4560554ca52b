"""Named entities in texts of any length."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from ragward.inference.network import Network, softmax
from ragward.inference.scheduler import Floats

_WINDOW = 192  # these models learn on sentences, and tag poorly towards the end of their full window
_MARGIN = 16  # tokens at a window's inner edges that only give context
_OUTSIDE = "O"


class Entity(NamedTuple):
    """`start` and `end` are code points; `label` is the model's, without `B-` or `I-`."""

    start: int
    end: int
    label: str
    score: float


class TokenClassifier:
    def __init__(self, network: Network) -> None:
        self.id = network.name
        self._network = network
        self._room = min(network.tokens.room, _WINDOW)
        self.vocabulary = network.tokens.vocabulary()
        tags = network.card.labels
        kinds = [tag[2:] if tag[1:2] == "-" else tag for tag in tags]
        self._kinds = sorted(set(kinds))
        self._to_kinds = np.eye(len(self._kinds), dtype=np.float32)[[self._kinds.index(k) for k in kinds]]
        self._begins = np.array([tag.startswith(("B-", "S-", "U-")) for tag in tags])

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        """Each text's entities, in order. They are made of whole words."""
        tokens = self._network.tokens
        encodings = tokens.encode(texts)
        starts = [self._window_starts(len(encoding)) for encoding in encodings]
        rows = [
            tokens.single(ids[start : start + self._room])
            for ids, each in zip((encoding.ids for encoding in encodings), starts, strict=True)
            for start in each
        ]
        logits = iter(self._network.run(rows))
        return [
            self._group(text, encoding, self._stitch(len(encoding), each, logits))
            for text, encoding, each in zip(texts, encodings, starts, strict=True)
        ]

    def _window_starts(self, length: int) -> range:
        stride = self._room - 2 * _MARGIN
        return range(0, max(length - 2 * _MARGIN, min(length, 1)), stride)

    def _stitch(self, length: int, starts: range, windows: Iterator[Floats]) -> Floats:
        """One row of probabilities for each token, from the window that saw both its sides."""
        tokens = self._network.tokens
        logits = np.zeros((length, len(self._begins)), np.float32)
        for start in starts:
            skip, end = _MARGIN if start else 0, min(start + self._room, length)
            logits[start + skip : end] = next(windows)[tokens.lead + skip : tokens.lead + end - start]
        return softmax(logits)

    def _group(self, text: str, encoding: Encoding, tags: Floats) -> list[Entity]:
        kinds = tags @ self._to_kinds
        best, scores = kinds.argmax(axis=1).tolist(), kinds.max(axis=1).tolist()
        begins = self._begins[tags.argmax(axis=1)].tolist()
        runs: list[list[Entity]] = []
        previous = _OUTSIDE
        for token, start, end in _words(text, encoding):
            kind = self._kinds[best[token]]
            if kind != _OUTSIDE:
                if kind != previous or begins[token]:
                    runs.append([])
                runs[-1].append(Entity(start, end, kind, scores[token]))
            previous = kind
        return [
            Entity(run[0].start, run[-1].end, run[0].label, sum(word.score for word in run) / len(run))
            for run in runs
        ]


def _words(text: str, encoding: Encoding) -> list[tuple[int, int, int]]:
    """Each word's first token, which is the one that models are trained to tag, and its span."""
    words: dict[int | None, tuple[int, int, int]] = {}
    for token, (word, (start, end)) in enumerate(zip(encoding.word_ids, encoding.offsets, strict=True)):
        if word in words:
            words[word] = (*words[word][:2], end)
        elif piece := text[start:end].lstrip():  # some tokenizers count the space before a word
            words[word] = (token, end - len(piece), end)
    return list(words.values())
