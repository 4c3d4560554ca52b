"""Takes a model's reasoning out of its reply, while the reply arrives."""

import re

_OPENING = ("<think>", "<thinking>", "<thought>", "<reasoning>", "[think]")
_TAGS = (*_OPENING, *(f"{tag[0]}/{tag[1:]}" for tag in _OPENING))
_TAG = re.compile(f"({'|'.join(map(re.escape, _TAGS))})", re.IGNORECASE)
_STARTS = {tag[:length] for tag in _TAGS for length in range(1, len(tag))}
_LONGEST = max(map(len, _TAGS))

# We ask for a citation after each sentence, and reasoning does not begin that way.
_CITED_SENTENCE = re.compile(
    r"""\s* (?: \w{1,4}[.!]\  | [^\n.!?。！？]{1,200}\n\s* )?  # "Yes.", a heading or a lead-in
    (?:\d\.\ )? (?: [^\n.!?。！？] | \.(?=\w) ){1,600}?
    (?: [.!?。！？]\W{0,3}\[\d+[],:] | \[\d+ (?: : | [\d,\ ]*\]\ ?[.!?。！？\n] ) )""",
    re.VERBOSE,
)
_OPENING_LENGTH = 1000


class ReasoningFilter:
    """Where a chat template writes the opening tag, only the closing tag shows that text was reasoning.

    So a reply is held back until it ends, unless it opens with tagged reasoning or with a cited sentence.
    With `hold_all`, it is held back regardless.
    """

    def __init__(self, *, hold_all: bool) -> None:
        self.saw_lone_tag = False
        self.passed_reasoning = False  # text that a lone tag later showed to be reasoning
        self.is_answer = False  # whether anything shows that the text outside tags is no reasoning
        self._hold_all = hold_all
        self.is_inside = False
        self._has_passed = False
        self._held = ""
        self._partial_tag = ""

    def feed(self, text: str) -> str:
        """The part of the answer that can be passed on now."""
        text = self._partial_tag + text
        places = range(max(0, len(text) - _LONGEST), len(text))
        end = next((place for place in places if text[place:].lower() in _STARTS), len(text))
        self._partial_tag = text[end:]
        for place, part in enumerate(_TAG.split(text[:end])):
            if place % 2:
                self._meet(part.lower())
            elif not self.is_inside:
                self._held += part
        if self._hold_all:
            return ""
        if not self.is_answer and len(self._held) < _OPENING_LENGTH:
            self.is_answer = bool(_CITED_SENTENCE.match(self._held))
        return self._take() if self.is_answer else ""

    def finish(self) -> str:
        return self._take() + ("" if self.is_inside else self._partial_tag)

    def _meet(self, tag: str) -> None:
        if tag in _OPENING:
            self.is_inside = True
        elif self.is_inside:
            self.is_inside = False
            self.is_answer |= not self._held.strip()
        else:
            self.saw_lone_tag = self.is_answer = self._hold_all = True
            self.passed_reasoning |= self._has_passed
            self._held = ""

    def _take(self) -> str:
        text, self._held = self._held if self._has_passed else self._held.lstrip(), ""
        self._has_passed |= bool(text)
        return text
