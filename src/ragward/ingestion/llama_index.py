"""Takes the Documents of any LlamaIndex reader, without importing LlamaIndex."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from ragward.common.errors import InvalidInputError
from ragward.common.strict import validate
from ragward.policies.access import Access


class Document(Protocol):
    @property
    def id_(self) -> str: ...

    @property
    def metadata(self) -> Mapping[str, Any]: ...

    def get_content(self) -> str: ...


def records(
    documents: Iterable[Document], *, id_key: str | None = None, **access: Any
) -> Iterator[dict[str, Any]]:
    """Records for `ragward ingest --records` or `POST /v1/documents`, all with the given access.

    Most readers make up a new `id_` on every run. Name a metadata key that is stable as `id_key`, so that
    loading again replaces documents instead of adding copies.
    """
    given = validate(Access, access, "access").given()
    parts: dict[str, int] = {}
    for document in documents:
        metadata = {key: _plain(value) for key, value in document.metadata.items() if value is not None}
        if id_key and id_key not in metadata:
            raise InvalidInputError(f"A document has no {id_key!r} in its metadata. Choose another `id_key`.")
        name = str(metadata[id_key]) if id_key else document.id_
        parts[name] = parts.get(name, 0) + 1  # readers give each page of a file as a Document
        yield given | {
            "id": name if parts[name] == 1 else f"{name}#{parts[name]}",
            "title": str(metadata.get("title") or metadata.get("file_name") or ""),
            "text": document.get_content(),
            "metadata": metadata,
        }


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return value if isinstance(value, str | int | float) else json.dumps(value, default=str).strip('"')
