"""One request's placeholders: what the LLM sees in place of personal data, and what the reader gets back.

Values live in three pools that never meet: those that the reader typed or may see, those withheld from
the reader, and those that the model made up. No placeholder, nor its number, depends on whether a value
in one pool equals a value in another, so a reader cannot test a guess.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from ragward.common.errors import failing_as
from ragward.guards.pii.overlaps import Claims
from ragward.guards.pii.spans import BARE_LINK, LINK, LITERAL, Link, MarkedText, Span
from ragward.guards.pii.targets import decoded, in_words
from ragward.guards.pii.values import Value, ValuePool

PLACEHOLDER = re.compile(r"<[A-Z][A-Z0-9_]{0,39}_[0-9]{1,9}>")
_LABELLED_LINK = re.compile(rf"\[([^\[\]]*)\]\((<{LINK}_[0-9]+>)\)")
_END_OF_ADDRESS = r"/?(?:[#?&][^\s()<>]*[\w/=])?(?![\w/%-]|\.\w)"

MayReveal = Callable[[str], bool]

# The anonymizer copies the whole text for each span, so a long text goes to it in parts.
_SPANS_PER_CALL = 100


def _everything(entity: str) -> bool:
    return True


@dataclass(frozen=True)
class Counts:
    """Distinct values by entity type."""

    masked: dict[str, int]  # replaced by a placeholder
    withheld: dict[str, int]  # of those, not shown to the reader either


class PlaceholderMap:
    """Belongs to one request, and is used by one thread at a time."""

    def __init__(self) -> None:
        self._shown, self._withheld, self._invented = ValuePool(), ValuePool(), ValuePool()
        self._placeholders: dict[Value, str] = {}
        self._restorable: dict[str, Value] = {}
        self._issued: Counter[str] = Counter()
        self._links: dict[str, str] = {}  # the placeholder of each target that the reader may have
        self._sent: list[tuple[str, MayReveal]] = []

    def learn(self, marked: MarkedText, may_reveal: MayReveal = _everything) -> None:
        """Note a text's values ahead of masking, so that texts masked before it benefit from them too."""
        for span in marked.spans:
            pool = self._shown if may_reveal(span.kind) else self._withheld
            pool.learn(marked.text[span.start : span.end], span.type)

    def reserve(self, masked: str) -> None:
        """New placeholders get higher numbers than those in this text."""
        for placeholder in PLACEHOLDER.findall(masked):
            entity, _, number = placeholder[1:-1].rpartition("_")
            self._issued[entity] = max(self._issued[entity], int(number))

    def adopt(self, placeholder: str, marked: MarkedText, may_reveal: MayReveal) -> str:
        """The text is one value or link, which had this placeholder before. Returns what the reader sees."""
        for link in marked.links:
            if link.is_bare or placeholder.startswith(f"<{LINK}_"):
                return self.show_link(link, may_reveal) or placeholder
        for span in marked.spans:
            pool = self._shown if may_reveal(span.kind) else self._withheld
            self._placeholders.setdefault(pool.resolve(marked.text, span.type, typed=False), placeholder)
        is_shown = marked.spans and not self._claim_withheld(marked, may_reveal)[1]
        return marked.text if is_shown else placeholder

    def mask_typed(self, marked: MarkedText) -> str:
        """A question or a turn of the history, for the LLM."""
        return self._mask(marked, _everything, typed=True)

    def mask_stored(self, marked: MarkedText, may_reveal: MayReveal) -> str:
        """A passage, for the LLM. `may_reveal` tells which entity types the reader may see in it."""
        return self._mask(marked, may_reveal, typed=False)

    def show_stored(self, marked: MarkedText, may_reveal: MayReveal) -> str:
        """A passage, for the reader: word for word, with placeholders only for what is withheld."""
        _, withheld = self._claim_withheld(marked, may_reveal)
        replacements = {span: self._issue(self._withheld, marked, span) for span in withheld}
        return self._with_links(marked, replacements, may_reveal, str)

    def show_link(self, link: Link | None, may_reveal: MayReveal) -> str | None:
        """Its target, unless that holds what the reader may not see."""
        return link.target if link and not self._withheld_in(link, may_reveal) else None

    def mask_generated(self, marked: MarkedText) -> str:
        """The LLM's output, with the personal data that the model made up hidden for good."""
        claims = Claims(marked.text)
        for match in PLACEHOLDER.finditer(marked.text):
            claims.reserve(*match.span())
        replacements = {}
        for span in (part for found in marked.spans for part in claims.take(found)):
            text = marked.text[span.start : span.end]
            if self._shown.knows(text, span.type):
                replacements[span] = self._issue(self._shown, marked, span)
            elif not any(text in sent and may_reveal(span.type) for sent, may_reveal in self._sent):
                replacements[span] = self._issue(self._invented, marked, span)
        return _replace(marked.text, replacements)

    def restore(self, text: str) -> str:
        """Put back what the reader typed or may see. Anything but an exact placeholder stays as it is."""
        values = {placeholder: value.text for placeholder, value in self._restorable.items()}
        return restored(text, values | {placeholder: target for target, placeholder in self._links.items()})

    def counts(self) -> Counts:
        masked = Counter({entity: count for entity, count in self._issued.items() if entity != LITERAL})
        masked -= Counter({LINK: len(self._links)})  # they are no personal data
        restorable = Counter(value.type for value in self._restorable.values())
        return Counts(dict(masked), dict(masked - restorable))

    def _mask(self, marked: MarkedText, may_reveal: MayReveal, *, typed: bool) -> str:
        claims, withheld = self._claim_withheld(marked, may_reveal)
        look_alikes = (Span(*match.span(), LITERAL) for match in PLACEHOLDER.finditer(marked.text))
        for span in (*look_alikes, *self._shown.find(marked.text)):
            if claims.is_free(span.start, span.end):
                claims.take(span)
        hidden = set(withheld)
        replacements = {
            span: self._issue(self._withheld if span in hidden else self._shown, marked, span, typed=typed)
            for span in claims.spans()
        }
        masked = self._with_links(marked, replacements, may_reveal, self._issue_link)
        self._sent.append((masked, may_reveal))
        return masked

    def _with_links(
        self,
        marked: MarkedText,
        replacements: Mapping[Span, str],
        may_reveal: MayReveal,
        address: Callable[[str], str],
    ) -> str:
        """A link that is withheld leaves its label, or else a placeholder of what it holds."""
        replaced = MarkedText(marked.text, tuple(sorted(replacements)))

        def part(start: int, end: int) -> str:
            spans = replaced.spans_within(start, end) if start < end else ()
            moved = {
                replace(it, start=it.start - start, end=it.end - start): replacements[it] for it in spans
            }
            return _replace(marked.text[start:end], moved)

        pieces, position = [], 0
        for link in marked.links:
            touched = replaced.spans_within(link.start, link.end)  # a value is replaced whole
            start = min([link.start, *(it.start for it in touched)])
            end = max([link.end, *(it.end for it in touched)])
            entity = self._withheld_in(link, may_reveal)
            if start < position or (touched if link.is_bare else entity):
                continue
            pieces.append(part(position, start))
            if entity:
                pieces.append(
                    self._issue(self._withheld, MarkedText(link.target), Span(0, len(link.target), entity))
                )
            else:
                target = address(link.target)
                pieces.append(target if link.is_bare else f"[{part(start, end)}]({target})")
            position = end
        return "".join([*pieces, part(position, len(marked.text))])

    def _withheld_in(self, link: Link, may_reveal: MayReveal) -> str | None:
        """Also a value that the detector found only in another passage."""
        texts = (decoded(link.target), in_words(link.target)) if self._withheld else ()
        found = (it.type for text in texts for it in self._withheld.find(text))
        return link.withheld(may_reveal) or next((it for it in found if not may_reveal(it)), None)

    def _issue_link(self, target: str) -> str:
        if target not in self._links:
            self._issued[LINK] += 1
            self._links[target] = f"<{LINK}_{self._issued[LINK]}>"
        return self._links[target]

    def _claim_withheld(self, marked: MarkedText, may_reveal: MayReveal) -> tuple[Claims, list[Span]]:
        """The text's spans, and which of them are withheld, with withheld values that the detector missed."""
        self.learn(marked, may_reveal)
        claims = Claims(marked.text, marked.spans)
        for span in self._withheld.find(marked.text):
            # Where the reader has the right to see it, masking would point out the withheld value.
            if not may_reveal(span.type) and claims.is_free(span.start, span.end):
                claims.take(span)
        return claims, [span for span in claims.spans() if not may_reveal(span.kind)]

    def _issue(self, pool: ValuePool, marked: MarkedText, span: Span, *, typed: bool = False) -> str:
        value = pool.resolve(marked.text[span.start : span.end], span.type, typed=typed)
        if value not in self._placeholders:
            self._issued[value.type] += 1
            self._placeholders[value] = f"<{value.type}_{self._issued[value.type]}>"
            if pool is self._shown:
                self._restorable[self._placeholders[value]] = value
        return self._placeholders[value]


def restored(text: str, values: Mapping[str, str]) -> str:
    """A link that has no target among the values leaves its label."""
    text = _LABELLED_LINK.sub(
        lambda link: link[1] if values.get(link[2], link[2]) == link[2] else link[0], text
    )
    return PLACEHOLDER.sub(lambda match: values.get(match[0], match[0]), text)


def unnumbered(placeholder: re.Match[str]) -> str:
    """`<PERSON_2>` as `<PERSON>`, which nothing restores."""
    return f"{placeholder[0].rpartition('_')[0]}>"


def mask_edit(
    text: str,
    values: Mapping[str, str],
    mark: Callable[[list[str]], list[MarkedText]],
    mask_known: Callable[[MarkedText], str],
    targets: Collection[str],
) -> str:
    """A person's edit of an answer: its values become their placeholders again, and others are not kept.

    Nor are other `targets` of the sources' links, which can hold what the asker may not see.
    """
    known = [*values.items(), *((BARE_LINK, target) for target in {*targets} - {*values.values()})]
    for placeholder, value in sorted(known, key=lambda pair: -len(pair[1])):
        end = _END_OF_ADDRESS if placeholder == BARE_LINK else r"(?!\w)"
        text = re.sub(rf"(?<!\w){re.escape(value)}{end}", placeholder, text)
    text = re.sub(rf"\[([^\[\]]*)\]\({BARE_LINK}\)", r"\1", text)
    pieces = re.split(f"({PLACEHOLDER.pattern})", mark([text.strip()])[0].hiding_all())
    # Out of its context the detector can miss a value that it found in a source.
    pieces[::2] = [PLACEHOLDER.sub(unnumbered, mask_known(MarkedText(piece))) for piece in pieces[::2]]
    return "".join(pieces)


def _replace(text: str, replacements: Mapping[Span, str]) -> str:
    spans = sorted(replacements)
    pieces, position = [], 0
    for first in range(0, len(spans), _SPANS_PER_CALL):
        batch = spans[first : first + _SPANS_PER_CALL]
        places = [(span.start - position, span.end - position, replacements[span]) for span in batch]
        pieces.append(_anonymize(text[position : batch[-1].end], places))
        position = batch[-1].end
    return "".join([*pieces, text[position:]])


def _anonymize(text: str, places: list[tuple[int, int, str]]) -> str:
    # Imported here because it takes a second, which commands that mask nothing should not pay.
    from presidio_anonymizer import AnonymizerEngine
    from presidio_anonymizer.entities import OperatorConfig, RecognizerResult

    # Operators are chosen by entity type, and each value needs its own.
    results = [RecognizerResult(placeholder, start, end, 1.0) for start, end, placeholder in places]
    operators = {new: OperatorConfig("replace", {"new_value": new}) for *_, new in places}
    with failing_as("PII masking"):
        engine = AnonymizerEngine()  # type: ignore[no-untyped-call]
        return str(engine.anonymize(text, results, operators, merge_entities_with_spaces=False).text)
