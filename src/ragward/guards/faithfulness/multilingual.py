"""Examines a claim where it or its sources are not in English, so that shared words say little."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ragward.common.language import ENGLISH, detect_language
from ragward.guards.faithfulness import contrasts, placeholders
from ragward.guards.faithfulness.examination import Examiner, Judgement
from ragward.guards.faithfulness.glossary import glossed
from ragward.guards.faithfulness.markup import PLACEHOLDER
from ragward.guards.faithfulness.quantities import lacks, quantities
from ragward.guards.faithfulness.scorer import Scorer, View
from ragward.guards.faithfulness.sources import Run, Sources, SourceSentence, premise, terms_around
from ragward.guards.faithfulness.statements import Statement
from ragward.guards.faithfulness.words import terms
from ragward.inference.models import Models

_PHRASE_WORDS = 6
_RELATED = -5.0  # the reranker's logit


class MultilingualExaminer(Examiner):
    """The score is the model's own, after the vetoes. English on English evidence is examined as usual."""

    def __init__(
        self,
        entail: Callable[[str, str], View],
        scorer: Scorer,
        question: str,
        sources: Sources,
        models: Models,
    ) -> None:
        super().__init__(entail, scorer, question, sources)
        self._models, self._configured = models, (*models.settings.languages, ENGLISH)
        self._language = _language_of(question, self._configured)
        self._vectors: dict[SourceSentence, np.ndarray] = {}
        self._has_begun = False

    @cached_property
    def _languages(self) -> dict[int, str]:
        """Of each passage."""
        texts: dict[int, str] = {}
        for sentence in self._sources.sentences:
            texts[sentence.passage] = f"{texts.get(sentence.passage, '')} {sentence.text}"
        return {
            place: _language_of(text, (self._language, *self._configured)) for place, text in texts.items()
        }

    def examine(self, statement: Statement, quoted: Run, copies: Run, *, is_held: bool) -> Judgement:
        language = _language_of(statement.text, (self._language, *self._configured))
        if copies or self._is_english(language, statement, quoted):
            return super().examine(statement, quoted, copies, is_held=is_held)
        claim = statement.text
        is_reply, self._has_begun = statement.is_reply or self._is_phrase(statement), True
        before = (statement.question or self._question) if is_reply else statement.lead_in
        hypothesis = f"{before} {claim}".strip()
        if not (ranked := quoted or self._nearest(hypothesis, statement)):
            return Judgement([], 0.0, "not in the sources", is_final=True)
        core = quoted or ranked[:1]
        evidence = self._with_exceptions(self._sources.widened(core, {""}))
        fault, view = self._read(claim, language, hypothesis, evidence)
        # A sentence may point back, or the claim sum up two. But a contradiction stands.
        earlier = [
            it for it in self._sources.sentences[: core[0].position][-1:] if it.passage == core[0].passage
        ]
        wider = list(dict.fromkeys([*evidence, *(earlier if quoted else ranked[1:2])]))
        if wider != evidence and max(view[0], view[2]) < 0.5:
            second = self._read(claim, language, hypothesis, wider)
            if not second[0] and second[1][0] > 0.9:
                (fault, view), evidence = second, wider
        if is_reply and not self._bears_on(before, premise([*core[0].headings, *evidence])):
            fault = fault or "not in the sources"  # the model finds a bare date in any other date
        if fault:
            return Judgement(evidence, 0.0, fault, is_final=True)
        failure = "contradicted by the sources" if view[2] > 0.5 else "not in the sources"
        return Judgement(evidence, view[0], "supported" if view[0] >= self._scorer.threshold else failure)

    def agreement(self, statement: Statement, explanation: str, found: Judgement) -> Judgement:
        """The model reads a question without its mark as what a yes asserts."""
        if self._is_english(self._language, statement, found.evidence):
            return super().agreement(statement, explanation, found)
        hypothesis = statement.question.strip("¿?？ ") + "."
        evidence = found.evidence or self._nearest(hypothesis, statement)[:1]
        for given in filter(None, [explanation, premise(evidence)]):
            agrees, _, disagrees = self._entail(given, hypothesis)[:: 1 if statement.says_yes else -1]
            if agrees > 0.5 or disagrees > 0.7:
                score = agrees
                break
        else:
            is_related = explanation and self._models.reranker.score(hypothesis, [explanation])[0] > _RELATED
            score = 0.6 if is_related else 0.35
        if statement.says_yes and not explanation:  # the model is careless with numbers
            stated = quantities(glossed(hypothesis, self._language))
            score *= not lacks({it for text in self._glosses(evidence) for it in quantities(text)}, stated)
        if explanation and found.score <= score:
            return found
        return Judgement(
            evidence, score, "supported" if score >= self._scorer.threshold else "a wrong yes or no"
        )

    def quotation(self, words: str, heading: str, language: str = ENGLISH) -> str:
        return super().quotation(words, heading, self._language)

    def _bears_on(self, question: str, text: str) -> bool:
        """Their likeness must make up for a negative logit."""
        asked, given = self._models.local_embedder.embed_queries([question, text])
        return bool(self._models.reranker.score(question, [text])[0] + 10 * (asked @ given) > 0)

    def _is_phrase(self, statement: Statement) -> bool:
        """A short opening that does not name its subject means something only after the question."""
        own = terms(statement.text)
        names_subject = any(len(term) > 3 and term in self._asked for term in own)
        is_apart = self._has_begun or statement.is_item or statement.heads or statement.says_yes is not None
        return len(own) <= _PHRASE_WORDS and not (names_subject or is_apart)

    def _is_english(self, language: str, statement: Statement, evidence: Run) -> bool:
        passages = (
            {it.passage for it in evidence} or statement.cited & self._languages.keys() or self._languages
        )
        return {language, *(self._languages[place] for place in passages)} == {ENGLISH}

    def _nearest(self, claim: str, statement: Statement) -> Run:
        """By meaning and by words, within the passages that it cites."""
        written = [it for it in self._sources.sentences if it.written]
        among = [it for it in written if it.passage in statement.cited] or written
        embedder, wanted = self._models.local_embedder, set(terms(claim))
        new = [it for it in among if it not in self._vectors]
        self._vectors.update(zip(new, embedder.embed_documents([it.text for it in new]), strict=True))
        vector = embedder.embed_queries([claim])[0]
        return sorted(
            among, key=lambda it: -self._vectors[it] @ vector - len(wanted & it.terms) / (2 * len(wanted) + 1)
        )

    def _with_exceptions(self, evidence: Run) -> Run:
        following = [
            after
            for it in evidence
            for after in self._sources.sentences[it.position + 1 :][:1]
            if it.written
            and after.passage == it.passage
            and re.search(r"\bhowever\b", self._glosses([after])[0])
        ]
        return list(dict.fromkeys([*evidence, *following]))

    def _glosses(self, evidence: Run) -> list[str]:
        return [glossed(it.text, self._languages[it.passage]) for it in evidence]

    def _read(self, claim: str, language: str, hypothesis: str, evidence: Run) -> tuple[str, View]:
        """A veto, or else the model's view."""
        ours, theirs = glossed(claim, language), self._glosses(evidence)
        around = [*theirs, *self._glosses([heading for it in evidence for heading in it.headings])]
        given = {it for text in around for it in quantities(text)}
        stated = [it for it in quantities(ours) if not it.is_spelled or (it.unit and it.value != 1)]
        measured = {it.value for it in quantities(theirs[0]) if it.unit and not it.is_loose}
        given |= set(quantities(glossed(self._question, self._language)))
        # Only in one language do the words around a placeholder show whose place it has.
        is_alike = language == self._languages[evidence[0].passage]
        faults = {
            "a placeholder differs": placeholders.are_misplaced(claim, evidence)
            if is_alike
            else not terms_around(evidence).issuperset(PLACEHOLDER.findall(claim)),
            "a number or unit is not in the sources": lacks(given, stated),
            "a unit differs": lacks(
                {it for it in given if it.unit}, [it for it in stated if it.unit and it.value in measured]
            ),
            "a rate differs": contrasts.rate_differs(ours, " ".join(theirs)),
            "an obligation differs": contrasts.force_differs(ours, " ".join(theirs)),
        }
        fault = next((name for name, holds in faults.items() if holds), "")
        return fault, (0, 1, 0) if fault else self._entail(premise(evidence), hypothesis)


def _language_of(text: str, preferred: Sequence[str]) -> str:
    return detect_language(PLACEHOLDER.sub(" ", text), preferred)
