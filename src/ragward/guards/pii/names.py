"""People's names and street addresses: what the tagger finds, what a label settles, and later mentions."""

from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from ragward.guards.pii.fields import fields
from ragward.guards.pii.labels import words_for
from ragward.guards.pii.overlaps import Claims
from ragward.guards.pii.spans import Span
from ragward.inference.tagger import Tagger
from ragward.inference.token_classifier import TokenClassifier

_PERSON, _ADDRESS = "PERSON", "STREET_ADDRESS"
_ENTITIES = {"PER": _PERSON, "PERSON": _PERSON, "ADDRESS": _ADDRESS}
_WITH_NUMBER, _WITHOUT_NUMBER = 0.6, 0.98  # the least score of an address
_AMBIGUOUS, _UNLIKELY = 0.9, 0.995  # and of a lone word

_NAME_LABEL, _ADDRESS_LABEL, _ID_LABEL = (
    regex.compile(words_for(it)) for it in (_PERSON, _ADDRESS, "NATIONAL_ID")
)
_NAME_SHAPE = regex.compile(
    r"(?!(?i:none|unknown|tb[acd]|n/?a|required|optional|vacant|string)\b)"
    r"(?:(?:\p{Ll}{2,3} ){0,2}[\p{Lu}\p{Lo}][\p{L}\p{M}\d'_.-]{0,30}+,? ?){1,4}"
)
_ADDRESS_SHAPE = regex.compile(r"(?=.*\d)(?=.*\p{L}{3})(?!.*(?:\]\(|://|@|\d\.\d|\w:\w)).*(?: |\p{Han}).*")
# A street's name alone is a place like any other.
_LOCATES = regex.compile(
    r"(?s)(?:\p{Ll}{2,4} (?=\d)|(?:in )?der )?(?=.*\p{L}{2})"
    r"(?=(?=.*\d)(?:\w+\W+\w|.*\p{Han})|(?:\w+\W+){2}\w)(?P<value>.*?)(?:\s*\n\n\D*|\n\p{L}{1,2})?"
)
_WORD = regex.compile(r"(?<![\w@#/.-])\p{Lu}[\p{L}\p{M}]++(?:-\p{L}++)*+")
_JOINED = regex.compile(r"(?:[_-][^\W_]++)*+")
_JOINED_BEFORE = regex.compile(r"(?r)(?:[^\W_]+[_-]|\b\p{Lu}')*")
_HANDLE = regex.compile(r"(?<![\w@./])@(?P<value>[A-Za-z][\w.-]{1,38}[^\W_])(?![\w/@(]|[.-]\w)")
_BEFORE_A_THING = r"\b(?:[Tt]he|an?|in|into|via|[Uu]se|uses|using|join|your|our) [\[*_\"]{0,3}"
_THING_BEFORE = regex.compile(f"(?r){_BEFORE_A_THING}")
_THING = regex.compile(rf"{_BEFORE_A_THING}(\p{{Lu}}\w++)(?!'| \p{{Lu}})")
_BETWEEN_NAMES = regex.compile(
    rf"^(?i:{words_for('TITLE')}\.? )+(?=\w)|(?<=\w \w+), (?=\w+ \w)"
    r"|(?<=\w)(?:,? (?:and|und|et|&) | ?[;|、] ?)(?=\w)"
)
_OR = regex.compile(r"(?<=\d.{0,60}\w) (?:or|and) (?=\w.{0,40}\d)")


class NameFinder:
    def __init__(self, tagger: Tagger, classifier: Tagger | TokenClassifier) -> None:
        self._tagger, self._models = tagger, list(dict.fromkeys([classifier, tagger]))

    def claim(self, document: Sequence[Claims]) -> None:
        """Add the names and addresses to each text's claims."""
        for claims in document:
            for span in _in_fields(claims.text):
                claims.take(span)
        places = self._tagger.excerpts([claims.text for claims in document])
        excerpts = [(claims, *place) for claims, each in zip(document, places, strict=True) for place in each]
        distinct = list(dict.fromkeys(claims.text[start:end] for claims, start, end in excerpts))
        things = Counter(word for claims in document for word in _THING.findall(claims.text))
        scores: dict[str, float] = {}
        for model in self._models:
            found = dict(zip(distinct, model.entities(distinct), strict=True))
            for claims, start, end in excerpts:
                for it in found[claims.text[start:end]]:
                    span = Span(start + it.start, start + it.end, _ENTITIES.get(it.label, ""))
                    if span.type == _ADDRESS:
                        _take_address(claims, span, it.score)
                    elif span.type:
                        for name in self._take_names(claims, span, it.score, things):
                            scores[name] = max(it.score, scores.get(name, 0))
        self._claim_mentions(document, things, {name for name, score in scores.items() if score < _AMBIGUOUS})

    def _take_names(self, claims: Claims, span: Span, score: float, things: Counter[str]) -> list[str]:
        taken = []
        for part in _parts(claims, span, _BETWEEN_NAMES):
            if score >= self._least(claims.text[part.start : part.end], things):
                claims.take(whole := _whole(claims.text, part))
                taken.append(claims.text[whole.start : whole.end])
        return taken

    def _least(self, name: str, things: Counter[str]) -> float:
        """The score that a name needs. Most lone words that could be something else are something else."""
        if " " in name or not name.isascii():
            return 0
        is_ambiguous = not name[0].isupper() or name.lower() in self._tagger.vocabulary
        if len(name) < 2 or _ID_LABEL.fullmatch(name.lower()) or self._is_thing(name, things):
            return 2
        is_unlikely = name in things or (name.isupper() and len(name) < 5)
        return _UNLIKELY if is_unlikely else _AMBIGUOUS if is_ambiguous else 0

    def _is_thing(self, word: str, things: Counter[str]) -> bool:
        """The document keeps using it as one ("the GSA", "in Slack"), and it is no plain surname."""
        if word.isupper() and len(word) < 5:
            return word in things
        return things[word] > 1 and (not word.istitle() or word.lower() in self._tagger.vocabulary)

    def _claim_mentions(self, document: Sequence[Claims], things: Counter[str], doubtful: set[str]) -> None:
        """A surname or given name alone, when the document has the whole name elsewhere.

        A false name would spread over the document, so its everyday words and acronyms need a sure one.
        """
        known: set[str] = set()
        for claims in document:
            names = (claims.text[span.start : span.end] for span in claims.spans() if span.type == _PERSON)
            for name in (name for name in names if " " in name and _NAME_SHAPE.fullmatch(name)):
                words = _WORD.findall(name)
                if name in doubtful or any(self._is_thing(word, things) for word in words):
                    words = [it for it in words if it.istitle() and it.lower() not in self._tagger.vocabulary]
                known.update(it.title() for it in words if name.isupper() or not it.isupper() or len(it) > 4)
        known -= {"Will", "May", *(word for word in known if len(word) < 3)}
        for claims in document if known else ():
            for word in _WORD.finditer(claims.text):
                if word[0].title() in known and claims.is_free(*word.span()):
                    is_everyday = word[0].lower() in self._tagger.vocabulary
                    if not (is_everyday and _THING_BEFORE.match(claims.text, 0, word.start())):
                        claims.take(Span(*word.span(), _PERSON))


def _take_address(claims: Claims, span: Span, score: float) -> None:
    for part in _parts(claims, span, _OR):
        address = _LOCATES.fullmatch(claims.text, part.start, part.end)
        if address and score >= (_WITH_NUMBER if regex.search(r"\d", address[0]) else _WITHOUT_NUMBER):
            claims.take(Span(*address.span("value"), _ADDRESS))


def _parts(claims: Claims, span: Span, gap: regex.Pattern[str]) -> Iterator[Span]:
    """What is free of the span, cut at the gaps: the model does not say where one entry of a list ends."""
    for free in list(claims.free_parts(span)):
        start = free.start
        for match in gap.finditer(claims.text[free.start : free.end]):
            if match.start():
                yield Span(start, free.start + match.start(), span.type)
            start = free.start + match.end()
        yield Span(start, free.end, span.type)


def _whole(text: str, span: Span) -> Span:
    """The model tags the pieces of `Okoro-Lee` and `@t.okoro_84` one by one, and half gives them away."""
    if regex.match(r"\p{Han}", text[span.start]):
        return span
    for handle in _HANDLE.finditer(text, max(0, span.start - 40), span.end + 40):
        if handle.start() < span.start < handle.end():
            return Span(handle.start("value"), max(handle.end(), span.end), _PERSON)
    before, after = (
        _JOINED_BEFORE.match(text, max(0, span.start - 30), span.start),
        _JOINED.match(text, span.end),
    )
    return Span(before.start() if before else span.start, after.end() if after else span.end, _PERSON)


def _in_fields(text: str) -> Iterator[Span]:
    """A column's heading is too far from its cells for the model to see."""
    for field in fields(text):
        value = text[field.start : field.end]
        if _NAME_LABEL.fullmatch(field.label) and _NAME_SHAPE.fullmatch(value):
            yield Span(field.start, field.start + len(value.rstrip(".,")), _PERSON)
        elif field.is_cell and _ADDRESS_LABEL.fullmatch(field.label) and _ADDRESS_SHAPE.fullmatch(value):
            yield Span(field.start, field.end, _ADDRESS)
