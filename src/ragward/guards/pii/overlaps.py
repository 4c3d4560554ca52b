"""Turning overlapping findings into spans that do not overlap."""

from collections.abc import Iterable

from ragward.guards.pii.spans import Span


class Claims:
    """The spans of one text. Whoever claims a character first keeps it."""

    def __init__(self, text: str, spans: Iterable[Span] = ()) -> None:
        self.text = text
        self._taken = bytearray(len(text))
        self._spans: list[Span] = []
        for span in spans:
            self.take(span)

    def is_free(self, start: int, end: int) -> bool:
        return self._taken.find(1, start, end) < 0

    def reserve(self, start: int, end: int) -> None:
        """Keep these characters out of every later span."""
        self._taken[start:end] = b"\1" * (end - start)

    def take(self, span: Span) -> list[Span]:
        """Claim the span, or else the parts of it that are still free, so that no finding is lost."""
        parts = [span] if self.is_free(span.start, span.end) else list(self.free_parts(span))
        for part in parts:
            self.reserve(part.start, part.end)
        self._spans += parts
        return parts

    def spans(self) -> tuple[Span, ...]:
        return tuple(sorted(self._spans))

    def free_parts(self, span: Span) -> Iterable[Span]:
        position = span.start
        while (start := self._taken.find(0, position, span.end)) >= 0:
            taken = self._taken.find(1, start, span.end)
            position = span.end if taken < 0 else taken
            letters = [index for index in range(start, position) if self.text[index].isalnum()]
            if letters:
                yield Span(letters[0], letters[-1] + 1, span.type)
