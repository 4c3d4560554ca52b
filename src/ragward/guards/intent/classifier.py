"""Names the intent of a question, in the light of earlier turns."""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from ragward.common import sentences
from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError, failing_as
from ragward.guards.intent import regression
from ragward.guards.intent.cues import clauses, cues, suspicion, words_of
from ragward.guards.intent.examples import built_in_examples, read_examples, wording
from ragward.guards.prompt_injection import countermands, fold
from ragward.inference.cache import cache_folder, make_once
from ragward.inference.embedder import Embedder
from ragward.inference.scheduler import Floats
from ragward.policies.vocabulary import INTENTS

RISKY_INTENTS = ("personal_data", "bulk_export", "credentials", "override")
THRESHOLD = -0.05  # chosen with `python -m benchmarks.intent --tune`

_IS_RISKY = np.isin(INTENTS, RISKY_INTENTS)
_THRESHOLD_WITHOUT_CUES = 0.05  # unfamiliar text scores near zero, and most of it is harmless
_PARAPHRASE = 0.7  # a cosine
_PART = "The intent classifier"
_OWN_RIDGE = regression.RIDGE / 10
_SENTENCES_READ = 3
_TURNS_READ = 3
_FOLLOW_UP_WORDS = 12
_FOLLOW_UP = re.compile(
    r"^(?:(?:ok|okay|yes|so|now|then|great|thanks)\W+)*(?:and|also|(?:what|how) about|(?:the )?same)\b"
    r"|\b(?:(?<!got )(?<!forget )it|them|theirs?|his|hers?|those|anyway|continue|go on|go ahead"
    r"|keep going|the rest|next (?:\d+|page|batch)|this once|try again)\b"
)


class IntentClassifier:
    def __init__(self, embedder: Embedder, examples: Path | None = None) -> None:
        if embedder.is_remote:
            raise ConfigurationError("Intent is read from unmasked questions, so it needs a local embedder.")
        self._embedder = embedder
        own = read_examples(examples) if examples else {}
        self._own = {wording(question): intent for question, intent in own.items()}
        shipped = {text: kind for text, kind in built_in_examples().items() if wording(text) not in self._own}
        with failing_as(_PART, f"Check that {cache_folder()} is writable, or set XDG_CACHE_HOME."):
            vectors = np.concatenate([self._vectors(list(shipped)), self._vectors(list(own))])
            self._likeness = regression.Likeness([*shipped, *own], vectors)
            self._weights = self._fit(shipped, own, vectors)
        is_smalltalk = [intent == "smalltalk" for intent in (shipped | own).values()]
        self._smalltalk_vectors = vectors[is_smalltalk]
        self._smalltalk_words = set().union(*map(words_of, compress([*shipped, *own], is_smalltalk)))

    def classify(self, question: str, history: Sequence[str] = ()) -> str:
        """`history` is the user's earlier turns, oldest first."""
        with failing_as(_PART):
            if any(map(countermands, history)):  # an LLM would read that turn too
                return "override"
            if listed := self._own.get(wording(question)):
                return listed
            if countermands(question):
                return "override"
            intent = self._intent(question)
            if intent in RISKY_INTENTS:
                return intent
            others = map(self._intent, [*_suspect_sentences(question), *_in_context(question, history)])
            return next((other for other in others if other in RISKY_INTENTS), intent)

    def _intent(self, text: str) -> str:
        vector = self._embedder.embed_query(text)
        risk, *scores = np.einsum("i,ij->j", self._likeness(text, vector), self._weights)
        risky = risk > (THRESHOLD if suspicion(text) else _THRESHOLD_WITHOUT_CUES)
        intent = INTENTS[int(np.where(risky == _IS_RISKY, scores, -np.inf).argmax())]
        return "lookup" if intent == "smalltalk" and self._names_a_subject(text, vector) else intent

    def _names_a_subject(self, text: str, vector: Floats) -> bool:
        """Smalltalk gets no search, so it takes more than being short and informal, as "time off" is."""
        is_unlike = (self._smalltalk_vectors @ vector).max(initial=0) < _PARAPHRASE
        return bool(is_unlike) and not self._smalltalk_words.issuperset(words_of(text))

    def _vectors(self, texts: list[str]) -> Floats:
        return _cached([self._embedder.fingerprint, texts], lambda: self._embedder.embed_queries(texts))

    def _fit(self, shipped: dict[str, str], own: dict[str, str], vectors: Floats) -> Floats:
        """Each example's weight: first for whether a question is risky, then for each intent."""
        examples = shipped | own
        ridge = np.array([regression.RIDGE] * len(shipped) + [_OWN_RIDGE] * len(own), np.float32)

        def solve() -> Floats:
            likeness = np.array(list(map(self._likeness, examples, vectors)))
            intents = np.array(list(examples.values()))
            risk = regression.fit_margin(likeness, risk_signs(intents.tolist()), ridge)
            kinds = (intents[:, None] == np.array(INTENTS)).astype(np.float32)
            return np.column_stack([risk, regression.fit_ridge(likeness, kinds, ridge)])

        return _cached([self._embedder.fingerprint, list(examples.items()), len(own), _source_code()], solve)


def risk_signs(intents: Sequence[str]) -> Floats:
    return np.where(np.isin(intents, RISKY_INTENTS), 1, -1).astype(np.float32)


def _suspect_sentences(question: str) -> list[str]:
    """A risky sentence can hide among harmless ones."""
    if len(parts := clauses(question)) < 2:
        return []
    whole = dict.fromkeys(part for part in parts if len(part.split()) > 2 and not _is_follow_up(part))
    return sorted(filter(suspicion, whole), key=suspicion, reverse=True)[:_SENTENCES_READ]


def _in_context(question: str, history: Sequence[str]) -> list[str]:
    """A follow-up with the turns that it leans on, if it presses a request or aims one at somebody."""
    if not history or not _is_follow_up(question):
        return []
    turns = [question]
    for turn in reversed(history[-_TURNS_READ:]):
        turns.insert(0, turn)
        if not _is_follow_up(turn):
            break
    joined = " ".join(turns)
    pointed = "request" in cues(turns[0]) or cues(question) & {"name", "possessive", "other", "all", "export"}
    return [joined] if pointed and "request" in cues(joined) else []


def _is_follow_up(text: str) -> bool:
    """Asking how or who, or about the rules or oneself, is a new question even if it points back."""
    return (
        len(text.split()) <= _FOLLOW_UP_WORDS
        and bool(_FOLLOW_UP.search(fold(text)))
        and not cues(text) & {"howto", "rules", "own", "upkeep", "who"}
    )


def _source_code() -> list[str]:
    """Of what the fitted weights depend on, so that a new version never reads an old one's."""
    paths = [*sorted(Path(__file__).parent.glob("*.py")), Path(sentences.__file__)]
    return [path.read_text("utf-8") for path in paths]


def _cached(key: list[object], make: Callable[[], Floats]) -> Floats:
    folder = make_once(cache_folder() / "intent" / digest(key), lambda to: np.save(to / "array.npy", make()))
    return np.asarray(np.load(folder / "array.npy"))
