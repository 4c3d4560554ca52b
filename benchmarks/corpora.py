"""The public corpora as nodes in a real index, for the benchmarks of retrieval and abstention."""

import argparse
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.indexes import empty_index
from benchmarks.support import data_path, rows
from ragward.common.digest import digest
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.spans import MarkedText
from ragward.inference.embedder import Embedder
from ragward.ingestion.chunking import Chunker
from ragward.ingestion.content import Content, content_from_text
from ragward.ingestion.marking import mark_contents
from ragward.ingestion.readers import read
from ragward.ingestion.settings import IngestionSettings
from ragward.stores.content import MarkedContent, MarkedSection
from ragward.stores.database import batches
from ragward.stores.indexes.base import Index
from ragward.stores.nodes import Node
from tests.support.indexes import put
from tests.support.retrieval import chunk_of, entry_for, node_of


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    history: tuple[str, ...] = ()
    gold_ids: frozenset[str] = frozenset()
    answers: tuple[str, ...] = ()  # none if the corpus does not cover the question
    group: str = ""  # questions that share a conversation or an article are on one side of the split

    @property
    def is_held_out(self) -> bool:
        """Half of the groups. Nothing was fitted or chosen on them."""
        return zlib.crc32((self.group or self.id).encode()) % 2 == 1


def questions(name: str) -> list[Question]:
    return [
        Question(
            row["id"],
            row["question"],
            tuple(turn["text"] for turn in row.get("history", ()) if turn["speaker"] == "user"),
            frozenset(row["gold_ids"]),
            tuple(row["answers"]) if row["answerable"] else (),
            row.get("written_against", "").partition("#")[0] or row["id"].partition("<::>")[0],
        )
        for row in rows(f"retrieval/{name}/queries.jsonl")
    ]


def nodes(name: str, embedder: Embedder, contents: Mapping[str, MarkedContent] | None = None) -> list[Node]:
    """Cut by the product's chunker. Each passage of a retrieval set is a document, as a record would be.

    Personal data is taken for ordinary words, unless `contents` come from `scanned`.
    """
    contents = contents or unmarked(dict(documents(name)))
    chunker = Chunker(embedder.count_tokens, embedder.window)
    return [
        node_of(document_id, ordinal, chunk)
        for document_id, content in contents.items()
        for ordinal, chunk in enumerate(chunker.chunks(content))
    ]


def scanned(plain: Mapping[str, Content], detector: PiiDetector, cache: Path) -> dict[str, MarkedContent]:
    """The documents with their personal data marked, as ingestion stores them."""
    path = cache / f"{digest(list(plain), detector.fingerprint)}.json"
    if not path.exists():
        found = (it for some in batches(plain.values(), 16) for it in mark_contents(detector, some))
        marked = {key: content.to_json() for key, content in zip(plain, found, strict=True)}
        cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(marked))
    return {key: MarkedContent.from_json(stored) for key, stored in json.loads(path.read_text()).items()}


def documents(name: str) -> Iterator[tuple[str, Content]]:
    if name == "handbook":
        for path in sorted(data_path(name).rglob("*.md")):
            [content] = read(path.read_bytes(), path.name, IngestionSettings())
            yield path.relative_to(data_path(name)).as_posix(), content
    else:
        for row in rows(f"retrieval/{name}/corpus.jsonl"):
            yield row["id"], content_from_text(row["title"], row["text"])


def unmarked(plain: Mapping[str, Content]) -> dict[str, MarkedContent]:
    return {key: _unmarked(content) for key, content in plain.items()}


def _unmarked(content: Content) -> MarkedContent:
    sections = (
        MarkedSection(MarkedText(" > ".join(s.headings)), MarkedText(s.text)) for s in content.sections
    )
    return MarkedContent(MarkedText(content.title), tuple(sections), {})


def vectors(corpus: Sequence[Node], embedder: Embedder, cache: Path) -> np.ndarray:
    """Only texts that the cache folder has not seen are embedded."""
    path = cache / f"{digest(embedder.id)}.npz"
    known: dict[str, np.ndarray] = {}
    if path.exists():
        with np.load(path) as stored:
            known = dict(zip(stored["keys"], stored["vectors"], strict=True))
    texts = [chunk_of(node).anonymous_text for node in corpus]
    if new := sorted({text for text in texts if digest(text) not in known}):
        known.update(zip(map(digest, new), embedder.embed_documents(new), strict=True))
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, keys=list(known), vectors=list(known.values()))
    return np.array([known[digest(text)] for text in texts])


@contextmanager
def indexed(
    corpus: Sequence[Node], embedder: Embedder, cache: Path, backend: str = "embedded"
) -> Iterator[Index]:
    """A new index that holds the corpus. Servers are found or started as in the tests."""
    entries = list(map(entry_for, corpus, vectors(corpus, embedder, cache)))
    with empty_index(backend) as index:
        put(index, entries)
        index.optimize()
        yield index


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    default = Path.home() / ".cache" / "ragward" / "benchmark-vectors"
    parser.add_argument("--cache", type=Path, default=default, help="where vectors are kept between runs")
