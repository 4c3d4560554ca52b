"""People's names and street addresses: what the tagger finds, what a label settles, and later mentions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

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
_SURE = 0.97  # and of a doubtful name

_NAME_LABEL, _ADDRESS_LABEL = (regex.compile(words_for(it)) for it in (_PERSON, _ADDRESS))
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
_IN_CAPITALS = regex.compile(r" (\p{Lu}[\p{Lu}\p{M}]{3,}+(?:-\p{Lu}++)*+)(?!\w| \p{Lu}{2})")
_JOINED = regex.compile(r"(?:[_-][^\W_]++)*+")
_JOINED_BEFORE = regex.compile(r"(?r)(?:[^\W_]+[_-]|\b\p{Lu}')*")
_ACRONYM = regex.compile(r"[A-Z]{3,4}")
_DOUBTFUL = regex.compile(r"[a-z]+|[A-Z]{2,4}|\d+|.* (?=\P{Latin})\p{Ll}{4,}")
_HANDLE = regex.compile(r"(?<![\w@./])@(?P<value>[A-Za-z][\w.-]{1,38}[^\W_])(?![\w/@(]|[.-]\w)")
_BEFORE_A_THING = r"\b(?:[Tt]he|an?|in|into|via|[Uu]se|uses|using|join|your|our) [\[*_\"]{0,3}"
_THING_BEFORE = regex.compile(f"(?r){_BEFORE_A_THING}")
_THING = regex.compile(rf"{_BEFORE_A_THING}(\p{{Lu}}\w++)(?!'| \p{{Lu}})")
_BETWEEN_NAMES = regex.compile(
    rf"^(?i:{words_for('TITLE')}\.? )+(?=\w)|^s (?=\p{{Lu}})|(?<=\w \w+), (?=\w+ \w)"
    r"|(?<=\w)(?:,? (?:and|und|et|&) | ?[;|、] ?)(?=\w)"
)
_OR = regex.compile(r"(?<=\d.{0,60}\w) (?:or|and) (?=\w.{0,40}\d)")


class NameFinder:
    def __init__(self, tagger: Tagger, classifier: Tagger | TokenClassifier) -> None:
        self._tagger, self._models = tagger, list(dict.fromkeys([classifier, tagger]))

    def claim(self, documents: Sequence[Sequence[Claims]]) -> None:
        """Add the names and addresses to each text's claims. The models read all documents in one call."""
        texts = list(dict.fromkeys(claims.text for document in documents for claims in document))
        places = dict(zip(texts, self._tagger.excerpts(texts), strict=True))
        excerpts = list(dict.fromkeys(text[start:end] for text in texts for start, end in places[text]))
        found = [dict(zip(excerpts, model.entities(excerpts), strict=True)) for model in self._models]
        for document in documents:
            entities = (
                (claims, Span(start + it.start, start + it.end, _ENTITIES.get(it.label, "")), it.score)
                for by_excerpt in found
                for claims in document
                for start, end in places[claims.text]
                for it in by_excerpt[claims.text[start:end]]
            )
            self._claim_in(document, entities)

    def _claim_in(self, document: Sequence[Claims], entities: Iterable[tuple[Claims, Span, float]]) -> None:
        for claims in document:
            for span in _in_fields(claims.text):
                claims.take(span)
        things = Counter(word for claims in document for word in _THING.findall(claims.text))
        scores: dict[str, float] = {}
        for claims, span, score in entities:
            if span.type == _ADDRESS:
                _take_address(claims, span, score)
            elif span.type:
                self._take_names(claims, span, score, things)
                name = claims.text[span.start : span.end]
                scores[name] = max(score, scores.get(name, 0))
        self._claim_mentions(document, things, scores)

    def _take_names(self, claims: Claims, span: Span, score: float, things: Counter[str]) -> None:
        for part in _parts(claims, span, _BETWEEN_NAMES):
            name = claims.text[part.start : part.end]
            if score >= _SURE or not (name in things or self._is_doubtful(name)):
                claims.take(self._with_surname(claims, _whole(claims.text, part)))

    def _with_surname(self, claims: Claims, span: Span) -> Span:
        """The model is least sure of words in capitals, and stops at the given name before one."""
        name, word = claims.text[span.start : span.end], _IN_CAPITALS.match(claims.text, span.end)
        if " " in name or not word or not claims.is_free(*word.span()) or self._is_acronym(word[1]):
            return span
        return Span(span.start, word.end(), _PERSON)

    def _is_doubtful(self, name: str) -> bool:
        """A word in lower case, or an acronym with nothing like a name beside it: "GSA Pages"."""
        others = [word for word in name.split() if not self._is_acronym(word)]
        has_acronym = len(others) < len(name.split())
        return bool(_DOUBTFUL.fullmatch(name)) or (has_acronym and all(map(self._is_everyday, others)))

    def _is_acronym(self, word: str) -> bool:
        return bool(_ACRONYM.fullmatch(word)) and word.title() not in self._tagger.vocabulary

    def _is_everyday(self, word: str) -> bool:
        return word.lower() in self._tagger.vocabulary

    def _claim_mentions(
        self, document: Sequence[Claims], things: Counter[str], scores: dict[str, float]
    ) -> None:
        """A surname or given name alone, if the document has the whole name or a sure use elsewhere."""
        sure = (name for name, score in scores.items() if score >= _SURE)
        known = {it for it in sure if it.istitle() and it not in things and not self._is_everyday(it)}
        for claims in document:
            names = (claims.text[span.start : span.end] for span in claims.spans() if span.type == _PERSON)
            for name in (name for name in names if " " in name and _NAME_SHAPE.fullmatch(name)):
                words = [word for word in _WORD.findall(name) if len(word) > 2]
                # A false name would spread over the document.
                if scores.get(name, 1) < _SURE:
                    words = [word for word in words if word not in things and not self._is_everyday(word)]
                known.update(word.title() for word in words)
        known -= {"Will", "May"}
        for claims in document if known else ():
            for word in _WORD.finditer(claims.text):
                if word[0].title() in known and claims.is_free(*word.span()):
                    is_thing = things[word[0]] > word[0].istitle() or _THING_BEFORE.match(
                        claims.text, 0, word.start()
                    )
                    if not (is_thing and (self._is_everyday(word[0]) or self._is_acronym(word[0]))):
                        claims.take(Span(*word.span(), _PERSON))


def _take_address(claims: Claims, span: Span, score: float) -> None:
    for part in _parts(claims, span, _OR):
        address = _LOCATES.fullmatch(claims.text, part.start, part.end)
        is_sure = part == span and score >= _WITHOUT_NUMBER
        if address and (score >= _WITH_NUMBER if regex.search(r"\d", address[0]) else is_sure):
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
