"""Cutting a document into nodes that follow its headings and fit the embedder's window."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ragward.common.sentences import sentence_starts
from ragward.guards.languages import LanguageGuard
from ragward.guards.pii.spans import MarkedText
from ragward.guards.prompt_injection import has_prompt_injection
from ragward.stores.content import MarkedContent
from ragward.stores.nodes import Chunk, holds_identifiers

CountTokens = Callable[[Sequence[str]], Sequence[int]]

# Where text may be cut, best first: paragraphs, lines, sentences, clauses, words, and last of all anywhere.
_BOUNDARIES = (r"\n\n+", r"\n", "sentences", r"[,;:] +|[，、；]", r"\s+", r"(?s).{8}")
_TABLE_HEADER = re.compile(r"^\|.*\n\|[-:| ]+\|[ ]*\n", re.MULTILINE)
_TABLE_ROWS = re.compile(r"(?:\|.*\n?)*")
_SPARE_TOKENS = 8  # the model's own marks, and the separators of the heading path


@dataclass(frozen=True)
class _Piece:
    start: int
    end: int
    tokens: int


@dataclass(frozen=True)
class _Table:
    header: _Piece
    end: int


class Chunker:
    def __init__(
        self, count_tokens: CountTokens, max_tokens: int, languages: LanguageGuard | None = None
    ) -> None:
        self._languages = languages or LanguageGuard()
        self._count_tokens = count_tokens
        self._max_tokens = max_tokens

    def chunks(self, content: MarkedContent) -> list[Chunk]:
        title, title_tokens = self._clipped(content.title)
        # These belong to every node, though a node has no metadata and only the start of a long title.
        shared = [content.title, *(value for _, value in content.fields() if isinstance(value, MarkedText))]
        chunks, usual = [], self._languages.of_document([section.body for section in content.sections])
        for section in content.sections:
            heading, heading_tokens = self._clipped(section.heading)
            inherited = holds_identifiers([*shared, section.heading])
            budget = self._max_tokens - title_tokens - heading_tokens - _SPARE_TOKENS
            for body in self._bodies(section.body, budget):
                suspicious = has_prompt_injection("\n".join([title.text, heading.text, body.text]))
                language = self._languages.detect(MarkedText.join("\n", [heading, body]), usual)
                chunks.append(Chunk(title, heading, body, section.page, suspicious, inherited, language))
        return chunks

    def _clipped(self, marked: MarkedText) -> tuple[MarkedText, int]:
        """A title or heading may take a quarter of the window."""
        limit = self._max_tokens // 4
        while (tokens := self._measure(marked, [(0, len(marked.text))])[0].tokens) > limit:
            marked = marked.slice(0, len(marked.text) * limit // (tokens + 1))
        return marked, tokens

    def _bodies(self, body: MarkedText, budget: int) -> Iterator[MarkedText]:
        if not body.text.strip():
            return
        tables = self._tables(body, budget)
        room = budget - max((table.header.tokens for table in tables), default=0)
        [whole] = self._measure(body, [(0, len(body.text))])
        pieces = [whole] if whole.tokens <= budget else list(self._split(body, whole, room, 0))
        for start, end in _pack(pieces, room, body.text):
            part = _trimmed(body, start, end)
            header = next((t.header for t in tables if t.header.end <= start < t.end), None)
            if part.text and not any(t.header.start <= start and end <= t.header.end < t.end for t in tables):
                yield MarkedText.join("", [body.slice(header.start, header.end), part]) if header else part

    def _tables(self, body: MarkedText, budget: int) -> list[_Table]:
        """Tables whose header is short enough to repeat in every chunk."""
        headers = self._measure(body, [found.span() for found in _TABLE_HEADER.finditer(body.text)])
        return [
            _Table(header, rows.end())
            for header in headers
            if header.tokens <= budget * 2 // 3 and (rows := _TABLE_ROWS.match(body.text, header.end))
        ]

    def _split(self, body: MarkedText, piece: _Piece, budget: int, depth: int) -> Iterator[_Piece]:
        if piece.tokens <= budget or depth == len(_BOUNDARIES):
            yield piece
            return
        cuts = [piece.start + cut for cut in _cuts(body.text[piece.start : piece.end], _BOUNDARIES[depth])]
        unbroken = [(span.start, span.end) for span in body.spans_within(piece.start, piece.end)]
        unbroken += [found.span() for found in _TABLE_HEADER.finditer(body.text, piece.start, piece.end)]
        if depth < len(_BOUNDARIES) - 1:
            inside = {place for start, end in unbroken for place in range(start + 1, end)}
            cuts = [cut for cut in cuts if cut not in inside]
        for smaller in self._measure(body, list(pairwise(sorted({piece.start, *cuts, piece.end})))):
            yield from self._split(body, smaller, budget, depth + 1)

    def _measure(self, body: MarkedText, ranges: Sequence[tuple[int, int]]) -> list[_Piece]:
        texts = [body.slice(start, end).hiding_all() for start, end in ranges]
        counts = self._count_tokens(texts) if texts else []
        # A tokenizer reads any long run of letters as one unknown token, so length is charged too.
        return [
            _Piece(start, end, max(count, len(text) // 12))
            for (start, end), text, count in zip(ranges, texts, counts, strict=True)
        ]


def _cuts(text: str, boundary: str) -> Iterator[int]:
    if boundary == "sentences":
        return sentence_starts(text, cased=False)
    return (found.end() for found in re.finditer(boundary, text))


def _pack(pieces: list[_Piece], budget: int, text: str) -> Iterator[tuple[int, int]]:
    """Runs of about equal size, so that no node is a stub. A lead-in stays with what it introduces."""
    total = sum(piece.tokens for piece in pieces)
    target = total / max(1, math.ceil(total / budget))
    start, used = pieces[0].start, 0
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        leads_in = following is not None and text[piece.start : piece.end].rstrip().endswith(":")
        needed = piece.tokens + (following.tokens if following and leads_in else 0)
        needed = needed if needed <= budget else piece.tokens
        if used and (used + needed > budget or (used >= target and total > budget - used)):
            yield start, piece.start
            start, used = piece.start, 0
        used += piece.tokens
        total -= piece.tokens
    yield start, pieces[-1].end


def _trimmed(body: MarkedText, start: int, end: int) -> MarkedText:
    text = body.text[start:end].rstrip()
    return body.slice(start + len(text) - len(text.lstrip()), start + len(text))
