"""What is known about a word without running the model."""

from collections.abc import Collection
from importlib.resources import files


def _word_list(name: str) -> frozenset[str]:
    lines = files(__package__).joinpath("lists", f"{name}.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


GIVEN_NAMES = _word_list("given-names")
WORDS_THAT_ARE_NAMES = _word_list("words-that-are-names")
LISTED_NAMES = GIVEN_NAMES | WORDS_THAT_ARE_NAMES
NEVER_NAMES = _word_list("never-names")
FUNCTION_WORDS = _word_list("function-words")
PARTICLES = _word_list("particles")
CALENDAR = _word_list("calendar")
STREET_TYPES = _word_list("street-types")
STREET_FEATURES = _word_list("street-features")

_PREFIXES = (
    "un",
    "re",
    "de",
    "non",
    "pre",
    "sub",
    "co",
    "on",
    "off",
    "out",
    "over",
    "inter",
    "multi",
    "tele",
)
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", "")),
    *(("ment", ""), ("ness", ""), ("able", ""), ("able", "e"), ("ion", ""), ("ion", "e"), ("ation", "e")),
    *(("ity", ""), ("ility", "le"), ("al", ""), ("ive", ""), ("ize", ""), ("ship", ""), ("ful", "")),
)
_SHORTEST_STEM = 4


class Words:
    """A cased model's vocabulary lists everyday words in lower case, and names only with a capital."""

    def __init__(self, vocabulary: Collection[str]) -> None:
        # In any other kind of vocabulary, names would pass for everyday words and never reach the model.
        is_cased = "the" in vocabulary and "John" in vocabulary and "john" not in vocabulary
        whole_words = [word for word in vocabulary if word.isalpha() and word.isascii()] if is_cased else []
        lower_case = {word for word in whole_words if word.islower() and len(word) > 2}
        self._common = (lower_case - GIVEN_NAMES) | FUNCTION_WORDS | NEVER_NAMES
        self._proper = {word.lower() for word in whole_words if word.istitle() and len(word) > 3}

    def is_common(self, word: str) -> bool:
        """Whether it is an everyday word, or made from one. It may still be a name, as Baker is."""
        word = word.lower()
        if "-" in word:
            return all(len(part) < 2 or part in _PREFIXES or self._is_form(part) for part in word.split("-"))
        return self._is_form(word)

    def is_proper(self, word: str) -> bool:
        """Whether the model knows it only with a capital, as it does London and Kowalski."""
        return word.lower() in self._proper and not self.is_common(word)

    def is_unknown(self, word: str) -> bool:
        return word.istitle() and not self.is_common(word) and not self.is_proper(word)

    def is_inflected(self, word: str) -> bool:
        """Whether it is common only by its ending, as the surnames Barnes and Manning are."""
        return word.lower() not in self._common and self.is_common(word)

    def is_compound(self, word: str) -> bool:
        """Whether it is two everyday words, as many products and a few surnames are."""
        word = word.lower()
        return any(
            word[:cut] in self._common and word[cut:] in self._common for cut in range(4, len(word) - 2)
        )

    def _is_form(self, word: str, depth: int = 2) -> bool:
        if word in self._common:
            return True
        if not depth or word in GIVEN_NAMES:
            return False
        stems = [word[: -len(ending)] + tail for ending, tail in _ENDINGS if word.endswith(ending)]
        stems += [word[len(prefix) :] for prefix in _PREFIXES if word.startswith(prefix)]
        return any(len(stem) >= _SHORTEST_STEM and self._is_form(stem, depth - 1) for stem in stems)
