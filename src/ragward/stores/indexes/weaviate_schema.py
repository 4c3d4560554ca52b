"""The collection that Ragward needs in Weaviate, and the servers and live schemas that it refuses."""

import re
from collections.abc import Iterator
from typing import Any

from ragward.common.errors import ConfigurationError
from ragward.stores.indexes.settings import IndexSettings

# Older servers can ignore the rest of a filter after one clause fails. 1.39.0 lacks a fix of 1.38.10.
OLDEST_SAFE_VERSION = (1, 38, 10)
_UNSAFE_VERSIONS = {(1, 39, 0)}

_GRAPH = {
    "distance": "cosine",
    # A byte for each dimension in memory. The best hits are scored again on the whole vectors.
    "rq": {"enabled": True, "bits": 8, "rescoreLimit": 60},
    "efConstruction": 64,  # half the default, since building the graph is most of a write
    # Both for a question about what its asker may not read, whose nearest nodes lie far apart.
    "ef": 2500,
    "flatSearchCutoff": 120_000,
}


def require_safe_version(version: str) -> None:
    found = re.fullmatch(r"v?(\d+)\.(\d+)\.(\d+)", version)
    numbers = tuple(map(int, found.groups())) if found else ()
    if numbers < OLDEST_SAFE_VERSION or numbers in _UNSAFE_VERSIONS:
        raise ConfigurationError(
            f"Weaviate {version[:40]!a} may drop part of an access filter. "
            "Run a release from 1.38.10 on, other than 1.39.0."
        )


def definition(name: str, dimensions: int, settings: IndexSettings) -> dict[str, Any]:
    return {
        "class": name,
        **_required(dimensions),
        "vectorIndexConfig": _GRAPH,
        "properties": [{"name": name, **spec} for name, spec in _PROPERTIES.items()],
        "shardingConfig": {"desiredCount": settings.shards},
        "replicationConfig": {"factor": settings.replicas, "deletionStrategy": "TimeBasedResolution"},
    }


def require_safe_schema(live: dict[str, Any], dimensions: int) -> None:
    """Auto-schema, or a hand-made collection, would split and fold what must match whole."""
    properties = {found["name"]: found for found in live.get("properties") or ()}
    faults = [*_differences(_required(dimensions), live), *_differences(_PROPERTIES, properties)]
    faults += [
        f"{name} has a text analyzer" for name, found in properties.items() if found.get("textAnalyzer")
    ]
    if (live.get("objectTtlConfig") or {}).get("enabled"):
        faults.append("its objects expire")
    if faults:
        raise ConfigurationError(
            f"The Weaviate collection {live.get('class')} is not as Ragward makes it: "
            f"{'; '.join(faults[:3])}. Delete it and restart, and it is rebuilt from the catalog."
        )


def _exact(data_type: str) -> dict[str, Any]:
    return {
        "dataType": [data_type],
        "tokenization": "field",
        "indexFilterable": True,
        "indexSearchable": False,
    }


_PROPERTIES = {
    "document": _exact("text"),
    "label": _exact("text"),
    "readers": _exact("text[]"),
    "denied": _exact("text[]"),
    "terms": {
        "dataType": ["text"],
        "tokenization": "whitespace",
        "indexFilterable": False,
        "indexSearchable": True,
    },
}


def _required(dimensions: int) -> dict[str, Any]:
    return {
        "description": f"Ragward index of {dimensions}-dimensional vectors",
        "vectorizer": "none",  # a vectorizer would send terms to a remote model
        "vectorIndexType": "hnsw",
        "vectorIndexConfig": {"distanceMetric": "cosine", "skip": False},
        "invertedIndexConfig": {"stopwords": {"preset": "none", "additions": None}},
        "multiTenancyConfig": {"enabled": False},
    }


def _differences(wanted: dict[str, Any], live: dict[str, Any], path: str = "") -> Iterator[str]:
    for key, value in wanted.items():
        if isinstance(value, dict):
            yield from _differences(value, live.get(key) or {}, f"{path}{key}.")
        elif (live.get(key) or None) != (value or None):
            yield f"{path}{key} is {live.get(key)!r:.60}, not {value!r}"
