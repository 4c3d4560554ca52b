"""What a document says about its own sensitivity. That can raise its level or quarantine it, nothing else."""

import json
import re
from collections.abc import Iterator

from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError, InvalidInputError
from ragward.ingestion.content import Content
from ragward.ingestion.drafts import Draft
from ragward.ingestion.settings import LabellingSettings
from ragward.policies.access import Access
from ragward.policies.labels import Levels
from ragward.stores.documents import Origin

_SEPARATOR = re.compile(r"[|¦/\\:;,.()\[\]•·–—]| -+ ")
_QUALIFIER = re.compile(
    r"^((strictly|highly|company|commercial|private and|privileged and|proprietary and|private|privileged) )+"
    r"|( (and proprietary|and privileged|information|use only|only))+$"
)
_NEGATIONS = ("not ", "non ", "no longer ")
_LONGEST_BANNER = 120


class Labeller:
    def __init__(self, settings: LabellingSettings, levels: Levels) -> None:
        self.levels = levels
        try:
            self._purview = {guid: levels.parse(level) for guid, level in settings.purview.items()}
            markings = {level: level for level in levels.names} | settings.markings
            self._markings = {_words(text): levels.parse(level) for text, level in markings.items()}
        except InvalidInputError as error:
            raise ConfigurationError(f"ragward.toml [labelling]: {error}") from None
        self.fingerprint = digest(self._purview, self._markings, levels.names)

    def draft(
        self, document_id: str, content: Content, access: Access, origin: Origin | None = None
    ) -> Draft:
        """A file of records yields ids such as `tickets.json#17`."""
        found, objections = list(self._banners(content)), []
        for label in content.purview_labels:
            if label.id in self._purview:
                found.append(self._purview[label.id])
            else:
                named = f" ({label.name})" if label.name and label.name != label.id else ""
                objections.append(self._unmapped(f"Purview label{named}", "purview", label.id))
        for declared in content.declared_sensitivities:
            if level := self._level_of(declared):
                found.append(level)
            else:
                objections.append(self._unmapped("declared sensitivity", "markings", declared[:60]))
        return Draft(
            document_id if content.part is None else f"{document_id}#{content.part}",
            content,
            access,
            self.levels.highest(*found) if found else None,
            "; ".join(objections) or None,
            origin,
        )

    def _unmapped(self, what: str, table: str, key: str) -> str:
        line = f'{json.dumps(key, ensure_ascii=False)} = "{self.levels.names[-1]}"'
        return f"its {what} has no level. Choose one under [labelling.{table}] in ragward.toml: {line}"

    def _level_of(self, text: str) -> str | None:
        words = _words(text)
        return self._markings.get(words) or self._markings.get(_QUALIFIER.sub("", words))

    def _banners(self, content: Content) -> Iterator[str]:
        """A marking counts alone on a line in capitals, or near an edge, but never in a sentence."""
        for section in content.sections:
            for line in section.text.splitlines():
                if line.isupper() and line[0] not in "|- " and (level := self._level_of(line)):
                    yield level
        for line in content.edges():
            if len(line) <= _LONGEST_BANNER and not line.startswith("- "):
                yield from filter(None, map(self._level_of, [line, *_SEPARATOR.split(line)]))
                yield from self._in_capitals(line)
        for line in content.margins:
            # "Acme Confidential" in a footer.
            for part in map(_words, _SEPARATOR.split(line)):
                if len(part.split()) <= 4 and not any(word in f"{part} " for word in _NEGATIONS):
                    yield from (
                        level for words, level in self._markings.items() if part.endswith(f" {words}")
                    )

    def _in_capitals(self, line: str) -> Iterator[str]:
        plain = f" {_words(line)} "
        capitals = (
            " "
            + " ".join(word if word.isupper() else "-" for word in re.findall(r"[^\W_]+", line)).casefold()
            + " "
        )
        for words, level in self._markings.items():
            if f" {words} " in capitals and not any(
                f" {negation}{words} " in plain for negation in _NEGATIONS
            ):
                yield level


def _words(text: str) -> str:
    """Lower-case words, with `S P A C E D` letters closed up."""
    words = re.findall(r"[^\W_]+", text.casefold().replace("&", " and "))
    return ("" if all(len(word) == 1 for word in words) else " ").join(words)
