"""A text as the tagger sees it: for each word, an encoder's states and the word's shape."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from tokenizers import Encoding

from ragward.inference.network import Network
from ragward.inference.scheduler import Floats
from ragward.inference.token_classifier import token_outputs

_NOT_PROSE = regex.compile(
    r"(?:https?://|www\.|mailto:)[!-~]{1,2000}+|(?<=\])\([^\s)]{1,2000}+\)|<[A-Z][A-Z0-9_]{2,50}+>"
    r"|(?a:(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)*+(?::[\w./-]++)?)|[*`#\[\]]|[-_=]{3,}+"
)
# A cased model reads capitals letter by letter. A short word alone is left as the acronym that it mostly is.
_CAPITALS = regex.compile(r"\b(?:\p{Lu}{2,}+(?:[ ,./'-]{1,2}\p{Lu}++\b)++|\p{Lu}{5,}+\b)")
_LINE_BREAK = regex.compile(r"\n\s*+")
_KINDS = (str.isupper, str.islower, str.isdigit, str.isalpha, "\n".__eq__, bool)
_KIND = np.array([next(at for at, test in enumerate(_KINDS) if test(chr(code))) for code in range(0x3400)])
_ONE_HOT = np.eye(len(_KINDS), dtype=np.float32)
SHAPES = 4 * len(_KINDS) + 2


class Words(NamedTuple):
    places: NDArray[np.int64]  # each word's start and end; a punctuation mark or a Han character is a word
    states: Floats  # the mean over its tokens
    shapes: Floats

    @property
    def are_capitalised(self) -> NDArray[np.bool_]:
        return self.shapes[:, 0] > 0

    @property
    def are_letters(self) -> NDArray[np.bool_]:
        return np.asarray(self.shapes[:, [0, 1, 3]].any(axis=1))

    @property
    def are_rare(self) -> NDArray[np.bool_]:
        """Whether the vocabulary spells it with four tokens or more."""
        return np.asarray(self.shapes[:, -5:-2].any(axis=1))


def read_words(network: Network, texts: Sequence[str]) -> list[Words]:
    encodings = network.tokens.encode([_readable(text) for text in texts])
    return list(map(_words, texts, encodings, token_outputs(network, encodings)))


def _readable(text: str) -> str:
    """At the same length. The tokenizer drops line breaks, so they become bars."""
    text = _NOT_PROSE.sub(lambda match: " " * len(match[0]), text)
    text = _CAPITALS.sub(lambda match: match[0].replace("İ", "I").title()[: len(match[0])], text)
    return _LINE_BREAK.sub(lambda match: "|".ljust(len(match[0])), text)


def _words(text: str, encoding: Encoding, states: Floats) -> Words:
    if not len(encoding):
        return Words(np.zeros((0, 2), np.int64), states, np.zeros((0, SHAPES), np.float32))
    offsets = np.array(encoding.offsets)
    firsts = np.flatnonzero(np.diff(np.array(encoding.word_ids), prepend=-1))
    counts = np.diff(firsts, append=len(offsets))
    starts, ends = offsets[firsts, 0], offsets[firsts + counts - 1, 1]
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = [_KIND[np.where(codes[at] < len(_KIND), codes[at], ord("あ"))] for at in (starts, ends - 1)]
    sizes = [np.minimum(size, len(_KINDS)) - 1 for size in (ends - starts, counts)]
    flags = np.stack([starts == np.roll(ends, 1), np.full(len(starts), text[1:].islower())], axis=1)
    return Words(
        np.stack([starts, ends], axis=1),
        (np.add.reduceat(states, firsts) / counts[:, None]).astype(np.float32),
        np.hstack([*(_ONE_HOT[feature] for feature in (*kinds, *sizes)), flags]),
    )
