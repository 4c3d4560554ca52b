"""Corrects a question's typos from passages that its asker may read. No list of the corpus's words exists."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from ragward.stores.retrieval.packing import TokenCounter

# Not a name, an acronym, a placeholder, a contraction or a part of an address.
_WORD = re.compile(
    r"(?<![\w<@./'’-])(?!(?:do|does|did|ca|wo|is)nt\b)(?:^[A-Z]|[a-z])[a-z]{3,29}(?![\w@/'’-]|\.\w)"
)
_MOST_WORDS = 12
_LONG_WORD = 7  # letters. A shorter word with a letter changed is too often another word: redo, repo


def corrections(question: str, passages: Iterable[str], count_tokens: TokenCounter) -> dict[str, str]:
    """A word that is one token to the embedder is a real word, so "lunch" never becomes "launch"."""
    words = list(dict.fromkeys(word.lower() for word in _WORD.findall(question)))
    rare = [word for word, count in zip(words, count_tokens(words), strict=True) if count > 1][:_MOST_WORDS]
    texts = []
    for passage in passages:
        if not rare:
            return {}
        texts.append(text := passage.lower())
        rare = [word for word in rare if word not in text or not re.search(rf"\b{word}\b", text)]
    text = "\n".join(texts)
    return {word: meant for word in rare if (meant := _meant(word, text))}


def corrected(text: str, changes: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: changes.get(word[0].lower(), word[0]), text)


def _meant(typed: str, text: str) -> str | None:
    """The commonest of the nearest words. A slip is seldom in the first letter."""
    alike = Counter(re.findall(rf"\b{typed[0]}[a-z]{{{max(len(typed) - 2, 3)},{len(typed)}}}\b", text))
    near = [word for word, _ in alike.most_common() if not _shortened(typed).isdisjoint(_shortened(word))]
    nearest = [word for word in near if len(word) != len(typed) or sorted(word) == sorted(typed)]
    changed = [word for word in near if len(typed) >= _LONG_WORD and word[-1] == typed[-1]]
    return next(iter(nearest + changed), None)


def _shortened(word: str) -> set[str]:
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}
