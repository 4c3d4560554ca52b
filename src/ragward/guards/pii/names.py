"""People's names. Labels, titles and known given names settle what they can, and the model the rest.

The model is the slow part, so it sees only a few words around each doubtful run, and each distinct run
of a document only a few times.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from ragward.guards.pii.contexts import entities_around
from ragward.guards.pii.fields import fields
from ragward.guards.pii.overlaps import Claims
from ragward.guards.pii.runs import ACTS, INTRODUCTIONS, KIN, TITLES, NameRun, readable, runs
from ragward.guards.pii.scripts import NON_LATIN_LETTER
from ragward.guards.pii.spans import Span
from ragward.guards.pii.words import GIVEN_NAMES, LISTED_NAMES, PARTICLES, WORDS_THAT_ARE_NAMES, Words
from ragward.inference.token_classifier import Entity, TokenClassifier

_PERSON = "PERSON"
_MODEL_LABELS = ("PER", "PERSON")
_LIKELY, _UNSURE, _SURE = 0.5, 0.7, 0.8
_CONTEXTS_PER_RUN = 2

_TITLE = regex.compile(rf"(?i){TITLES}")
_INTRODUCED = regex.compile(rf"(?ir)\b(?:{TITLES}\.?|{INTRODUCTIONS}:?) $")
_GREETED = regex.compile(
    r"(?ir)\b(?:(?:dear|hi|hello|hey|i'm|i am|named|signed|thanks,) |(?:regards|sincerely|cheers),?\s{1,3})$"
)
_RELATED = regex.compile(rf"(?ir)\b(?:{KIN},?|(?:married|engaged) to) $")
_THING_BEFORE = regex.compile(
    r"(?ir)\b(?:the|an?|in|into|via|use|uses|using|your|our|install|open) [\[*_\"]{0,3}$"
)
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:|\n])[\s*_#>\"(\[-]{0,12}$")
_INSTITUTION = regex.compile(r"(?i) (?:inc|ltd|llc|corp|gmbh)\b")

_PLACE_BEFORE = regex.compile(r"(?r)\b(?:San|Santa|Santo|São|Saint|St\.?|Fort|Lake|Mount|Port|Hurricane) $")
_PRODUCT_SPELLING = regex.compile(r"\p{Ll}{3}\p{Lu}|\p{Lu}{2}")
_PRONOUN = regex.compile(r"(?i)\b(?:he|she|his|her|him)\b")

_NAME_LABEL = regex.compile(
    r"(?:(?:first|last|full|given|family|middle|maiden|legal|preferred|employee|patient|customer|contact|"
    r"student|candidate|holder)(?:'s)? ?name|surname|forename|user ?name|card ?holder|account holder|"
    r"next of kin|emergency contact|(?:vor|nach)name|nom|prénom"
    r"|nombre|apellidos?|姓名|氏名|名前|성명|이름|фио|имя|фамилия|"
    r"الاسم|שם|नाम)"
)
_ROLE_LABEL = regex.compile(
    r"name|who|person|user|from|to|cc|attn|(?:\w+ )?(?:patient|employee|staff|customer|client|candidate|"
    r"applicant|student|member|manager|supervisor|owner|author|assignee|approver|reviewer|contact|attendee|"
    r"lead|physician|spouse|beneficiary|witness|by)s?|assigned to|reports to"
)
_NAME_WORD = r"\p{L}[\p{L}\p{M}\d'_.-]{0,30}+"
_NAME_SHAPE = regex.compile(rf"{_NAME_WORD}(?:,(?= ))?(?: {_NAME_WORD}){{0,3}}")
_NO_VALUE = frozenset({"none", "unknown", "tbd", "tba", "na", "required", "optional", "vacant", "string"})


class NameFinder:
    def __init__(self, classifier: TokenClassifier, words: Words) -> None:
        self._classifier, self._words = classifier, words

    def claim(self, document: Sequence[Claims]) -> None:
        """Add the names to each text's claims."""
        for claims in document:
            for span in self._in_fields(claims.text):
                claims.take(span)
        placed = [
            (run, claims) for claims in document for run in runs(readable(claims.text, self._words), claims)
        ]
        names = self._decide([run for run, _ in placed])
        known = {word for name in names.values() for word in name.words}
        for claims in document:
            found = (claims.text[span.start : span.end] for span in claims.spans() if span.type == _PERSON)
            known.update(word for name in found for word in regex.findall(r"[\w'-]+", name))
        for run, claims in placed:
            if name := names.get(run) or self._mentioned(run, known):
                claims.take(Span(name.start, name.end, _PERSON))

    def _in_fields(self, text: str) -> Iterator[Span]:
        for field in fields(text):
            is_name_label = _NAME_LABEL.fullmatch(field.label)
            if not (is_name_label or _ROLE_LABEL.fullmatch(field.label)):
                continue
            value = text[field.start : field.end]
            if _NAME_SHAPE.fullmatch(value) and value.lower().strip(".") not in _NO_VALUE:
                words = [word.strip(",.") for word in value.split()]
                rare = sum(self._is_namelike(word) or word in PARTICLES or len(word) == 1 for word in words)
                if is_name_label:
                    is_name = rare == len(words) or (value.istitle() and (field.is_cell or rare > 0))
                else:
                    is_foreign = regex.match(NON_LATIN_LETTER, value) and field.label == "name"
                    is_name = rare == len(words) and (
                        len(words) > 1 or bool(is_foreign) or _is_account_name(value)
                    )
                if is_name and not _TITLE.fullmatch(words[0]):
                    yield Span(field.start, field.end - value.endswith("."), _PERSON)

    def _decide(self, all_runs: list[NameRun]) -> dict[NameRun, NameRun]:
        """The part of each run that is a name."""
        things = {
            run.words[0] for run in all_runs if len(run.places) == 1 and _THING_BEFORE.search(run.before())
        }
        names: dict[NameRun, NameRun] = {}
        doubtful: defaultdict[tuple[str, ...], list[NameRun]] = defaultdict(list)
        for run in all_runs:
            if name := self._evident(run):
                names[run] = name
            elif self._may_hold_name(run, things):
                doubtful[run.words].append(run)
        chosen = {run for alike in doubtful.values() for run in alike[:_CONTEXTS_PER_RUN]}
        answers = entities_around(self._classifier, [run for run in all_runs if run in chosen])
        verdicts: dict[tuple[str, ...], tuple[int, int]] = {}
        for run, entities in answers.items():
            if verdict := self._named_words(run, entities):
                verdicts.setdefault(run.words, verdict)
        for words, verdict in verdicts.items():
            names.update((run, run.part(*verdict)) for run in doubtful[words])
        for previous, run in pairwise(all_runs):
            if previous in names and run not in names and self._continues_list(previous, run):
                names[run] = run
        return names

    def _continues_list(self, previous: NameRun, run: NameRun) -> bool:
        is_next = previous.text is run.text and run.start - previous.end < 7
        is_listed = is_next and run.text[previous.end : run.start] in (", ", "; ", " and ", ", and ", " & ")
        return is_listed and len(run.words) > 1 and all(map(self._words.is_unknown, run.words))

    def _evident(self, run: NameRun) -> NameRun | None:
        """The name in a run that needs no model."""
        words, before = run.words, run.before()
        titles = [index for index, word in enumerate(words[:-1]) if _TITLE.fullmatch(word)]
        if titles and all(map(self._may_be_surname, words[titles[-1] + 1 :])):
            return run.part(titles[-1] + 1, len(words))
        if len(words) > 5 or _TITLE.fullmatch(words[-1]) or _INSTITUTION.match(run.after()):
            return None
        is_namelike = all(self._is_namelike(word) or len(word) == 1 for word in words) and len(words[-1]) > 1
        if _INTRODUCED.search(before) and (is_namelike or "." in before[-2:] or "name" in before):
            return run
        if _THING_BEFORE.search(before):
            return None
        has_initial = len(words) == 3 and len(words[1]) == 1
        is_cued = _GREETED.search(before) or _RELATED.search(before) or ACTS.match(run.after())
        return run if is_namelike and (has_initial or is_cued) else self._from_given_name(run)

    def _from_given_name(self, run: NameRun) -> NameRun | None:
        words = run.words
        for index, word in enumerate(words):
            if word.lower() in GIVEN_NAMES and not word.isupper():
                name = run.part(index, len(words))
                is_whole = all(map(self._may_be_surname, words[index + 1 :]))
                return name if is_whole and not _PLACE_BEFORE.search(name.before()) else None
            if self._is_namelike(word):
                break
        return None

    def _may_hold_name(self, run: NameRun, things: set[str]) -> bool:
        words = run.words
        if len(words) > 1:
            return any(map(self._is_namelike, words))
        word, before, after = words[0], run.before(), run.after()
        if len(word) < 3 or word.isupper():
            return False
        if word.lower() in GIVEN_NAMES:
            return not _PLACE_BEFORE.search(before)
        if word in things or _PRODUCT_SPELLING.search(word) or self._words.is_compound(word):
            return False
        if word.lower() in WORDS_THAT_ARE_NAMES:
            return word not in ("Will", "May") or after.startswith("'s") or not _SENTENCE_START.search(before)
        return self._is_namelike(word)

    def _may_be_surname(self, word: str) -> bool:
        return len(word) == 1 or self._is_namelike(word) or self._words.is_inflected(word)

    def _is_namelike(self, word: str) -> bool:
        if word.lower() in LISTED_NAMES or _TITLE.fullmatch(word):
            return not _TITLE.fullmatch(word)
        is_acronym = word.isascii() and bool(
            regex.search(
                r"^[A-Z]{1,4}$|[A-Z]{2}[a-z]|[a-z][A-Z]{2}|[A-Z]{2}-|-[A-Z]{2}|(?:[a-z][A-Z].*){2}", word
            )
        )
        return not is_acronym and not self._words.is_common(word)

    def _named_words(self, run: NameRun, entities: list[Entity]) -> tuple[int, int] | None:
        words = run.words
        people = [entity for entity in entities if self._is_person(run, entity)]
        named = [
            index
            for index, (start, end) in enumerate(run.places)
            if any(person.start < end and start < person.end for person in people)
            and not _TITLE.fullmatch(words[index])
        ]
        if not any(self._is_namelike(words[index]) for index in named):
            return None
        return self._whole_name(words, named[0], named[-1] + 1)

    def _whole_name(self, words: tuple[str, ...], first: int, stop: int) -> tuple[int, int]:
        """The model's boundaries, widened over unknown words and drawn back from a trailing job title."""
        while first and words[first].lower() not in GIVEN_NAMES and self._is_namelike(words[first - 1]):
            first -= 1
        while stop < len(words) and self._is_namelike(words[stop]):
            stop += 1
        while stop - first > 2 and len(words[stop - 2]) > 1 and not self._is_namelike(words[stop - 1]):
            stop -= 1
        return first, stop

    def _is_person(self, run: NameRun, entity: Entity) -> bool:
        words, is_sure = run.words, entity.score >= _SURE
        if entity.label not in _MODEL_LABELS:
            # The model wavers between place and company on names from countries that it saw little of.
            is_hinted = len(words) == 2 or bool(_PRONOUN.search(run.after().split(".")[0]))
            is_unfamiliar = not any(
                self._words.is_common(word) or _PRODUCT_SPELLING.search(word) for word in words
            )
            return is_hinted and is_unfamiliar and entity.score < _UNSURE
        is_familiar = self._words.is_proper(words[0]) or not words[0].isascii()
        return is_sure or (entity.score >= _LIKELY and (len(words) > 1 or is_familiar))

    def _mentioned(self, run: NameRun, known: set[str]) -> NameRun | None:
        """A surname or given name alone, when the document has the whole name elsewhere."""
        words = run.words
        starts_sentence = bool(_SENTENCE_START.search(run.before()))
        first = int(starts_sentence and words[0] not in known and self._words.is_common(words[0]))
        rest = words[first:]
        if not rest or not known.issuperset(rest) or all(len(word) == 1 for word in rest):
            return None
        if all(map(self._words.is_common, rest)) and (
            words[0] in ("Will", "May") or _THING_BEFORE.search(run.before())
        ):
            return None
        return run.part(first, len(words))


def _is_account_name(value: str) -> bool:
    """A given name run together with something else, as in MariaLopez84."""
    return any(part.lower() in GIVEN_NAMES for part in regex.findall(r"\p{L}\p{Ll}+", value))
