"""Takes the writer's quotes, as in `[3: "its words"]`, out of an answer while it is being written."""

import re
from dataclasses import replace

from ragward.guards.faithfulness.claims import LONGEST_MARKER, LONGEST_SEGMENT, NAME, ClaimSplitter, Segment

_MARK = "[\"“”„«»'‘’]"
_NUMBER = rf"{NAME}(\d{{1,3}})(?:, ?\d{{1,3}})*"
_OPENING = re.compile(
    rf"[\[(【] ?{_NUMBER}(?: ?[:：,–—-]\s*| |\]: ?)[*_\\.…]*{_MARK}"
    rf"|[\[【]{_NUMBER}: (?=[^\W\d]|[<$£€]|\d+ \w)|\[[\"“]",
    re.IGNORECASE,
)
_MAY_OPEN = re.compile(
    r"[\[(【] ?[a-z]{0,9}[:_]? ?(?:\d[\d, ]*\]?[:：,–—-]?\s*[*_\\.…]*(?:\d+ ?)?)?", re.IGNORECASE
)
_CLOSED = re.compile(rf"{_MARK}[ .,*_]{{0,3}}[\])】]$")
_NEXT_QUOTE = re.compile(rf"{_MARK}(?:[,;]| and| \.\.\.| …)? (?:{NAME}\d{{1,3}}: ?)?[\"“„«]", re.IGNORECASE)
_UNCLOSED_END = re.compile(r'["”»][\])】]?|[\]】]|(?=\n)|(?<=\w[.!?])(?= [A-Z])')
_SHORT_OPENING = 24  # characters


class AnswerSplitter(ClaimSplitter):
    """Leaves `[3]` in the text, and hands the quotes over beside it."""

    def __init__(self) -> None:
        super().__init__()
        self._held = ""  # a quote so far, or what may yet open one
        self._quotes: list[str] = []
        self._first: Segment | None = None  # a short opening, which waits for the next segment
        self._has_begun = False

    def finish(self) -> list[Segment]:
        while self._held:
            self._let_go(_OPENING.match(self._held))
        done = super().finish()
        return [self._first, *done] if self._first else done

    def _read(self, character: str) -> None:
        if not self._held and character not in "[(【":
            super()._read(character)
            return
        self._held += character
        opening = _OPENING.match(self._held)
        if not opening or not (opening.lastindex or self._sentence_end):  # as in `row["name"]`
            if not _MAY_OPEN.fullmatch(self._held) or len(self._held) > LONGEST_MARKER:
                self._let_go(None)
            return
        quote = self._held[opening.end() :]
        if "]" in opening[0]:  # [3]: "its words"
            is_closed = bool(quote) and character in '"”»'
        else:
            is_closed = character in (")" if opening[0][0] == "(" else "]】") and bool(
                _CLOSED.search(quote[-5:])
            )
        if is_closed:
            self._end_quote(opening, quote[:-1], "")
        elif quote[-2:-1] in ("]", "】") and character != "(" and quote.count("[") < quote.count("]"):
            self._end_quote(opening, quote[:-2], character)  # it had no closing mark
        elif len(quote) > LONGEST_SEGMENT or re.search(rf"\[{_NUMBER}: ?{_MARK}$", quote[-LONGEST_MARKER:]):
            self._let_go(opening)

    def _let_go(self, opening: re.Match[str] | None) -> None:
        """A quote that was never closed reaches to its first bracket, quotation mark, line break or stop."""
        if opening:
            quote, *rest = _UNCLOSED_END.split(self._held[opening.end() :], maxsplit=1)
            self._end_quote(opening, quote, "".join(rest))
            return
        held, self._held = self._held, ""
        super()._read(held[0])
        for character in held[1:]:
            self._read(character)

    def _end_quote(self, opening: re.Match[str], quote: str, rest: str) -> None:
        while self._bracket:
            self._give_up_marker()
        if self._text and "\n" in self._gap and not self._text.endswith("```"):
            self._gap = " "  # on a line of its own, it still belongs to what it follows
        self._quotes += _NEXT_QUOTE.split(quote)
        if opening.lastindex and not self._text.endswith(marker := f"[{opening[opening.lastindex]}]"):
            self._text += self._gap + marker
        self._gap = self._held = ""
        if len(self._text) > 2 * LONGEST_SEGMENT:
            self._close(0)
        for character in rest:
            self._read(character)

    def _close(self, trailing: int) -> None:
        count = len(self._done)
        super()._close(trailing)
        if len(self._done) == count:
            return
        segment, self._quotes = replace(self._done.pop(), quotes=tuple(self._quotes)), []
        if self._first:
            self._done += [replace(self._first, following=segment), segment]
            self._first = None
        elif not self._has_begun and not segment.quotes and len(segment.text.strip()) <= _SHORT_OPENING:
            self._first = segment
        else:
            self._done.append(segment)
        self._has_begun = True


def split_answer(text: str) -> list[Segment]:
    splitter = AnswerSplitter()
    return splitter.feed(text) + splitter.finish()
