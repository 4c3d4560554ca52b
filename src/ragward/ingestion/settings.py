"""The `[ingestion]` and `[labelling]` sections of `ragward.toml`."""

import uuid
from typing import Annotated

from pydantic import AfterValidator, Field

from ragward.common.strict import StrictModel


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except LookupError:
        raise ValueError("not an encoding. Use a name such as cp1250, cp932 or gb18030") from None
    return name


def _label_id(text: str) -> str:
    try:
        return str(uuid.UUID(text.strip()))
    except ValueError:
        raise ValueError("a Purview label is named by its GUID, which `ragward ingest` prints") from None


class RecordFields(StrictModel):
    """Which fields of a JSON record make a document. A dot reaches into an object: `fields.summary`."""

    id: str | None = Field(None, description="Field that identifies a record. Default: `id`, or its place.")
    title: str | None = Field(None, description="Field for the title. Default: `title`, `subject` or `name`.")
    text: tuple[str, ...] = Field((), description="Fields that make the text. Default: all of them.")
    metadata: tuple[str, ...] = Field((), description="Fields that are kept as metadata.")


class IngestionSettings(StrictModel):
    max_file_mb: int = Field(100, gt=0, description="Largest file that is read or uploaded.")
    max_characters: int = Field(5_000_000, gt=0, description="Most text that one document may have.")
    parse_seconds: int = Field(300, gt=0, description="Time that a parser may spend on one file.")
    parse_memory_mb: int = Field(2048, ge=256, description="Memory that a parser process may take.")
    workers: int = Field(2, gt=0, le=64, description="Parser processes.")
    ocr_languages: str = Field(
        "eng",
        pattern=r"^(\w+(\+\w+)*)?$",
        description="Tesseract's languages for scanned pages, such as `eng+deu`. Empty turns OCR off.",
    )
    legacy_encoding: Annotated[str, AfterValidator(_encoding)] | None = Field(
        None, description="Encoding of text files that are not Unicode and name none. Default: detected."
    )
    exclude: tuple[str, ...] = Field(
        (), description="Patterns of files and folders to leave out, such as `drafts` or `*.csv`."
    )
    watch_seconds: float = Field(10, gt=0, description="Pause between the passes of `ingest --watch`.")
    records: dict[str, RecordFields] = Field(
        {}, description="For JSON files whose path matches a pattern, the fields that make each document."
    )


class LabellingSettings(StrictModel):
    purview: dict[Annotated[str, AfterValidator(_label_id)], str] = Field(
        {}, description="The level for each Microsoft Purview sensitivity label, by the label's GUID."
    )
    markings: dict[Annotated[str, Field(pattern=r"\w")], str] = Field(
        {},
        description="The level for each wording of a banner or of front matter. "
        "Every level's own name and the [usual markings](languages.md#markings) count without being listed.",
    )
