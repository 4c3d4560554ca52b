"""The embedded index's folder, as far as it can be read without LanceDB."""

import os
import zlib
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from ragward.common.digest import digest
from ragward.common.errors import failing_as

TABLE = "nodes"
MARKER_FILE = "marker"
_FILE_ENDING = b"LANC"


class Marker(NamedTuple):
    number: int = 0
    table_version: int = 0
    table_id: int = 0  # tells a table from the one that another process made in its place

    @classmethod
    def read(cls, folder: Path) -> "Marker":
        try:
            number, table_version, table_id = map(int, (folder / MARKER_FILE).read_text().split())
        except (FileNotFoundError, ValueError):
            return cls()
        return cls(number, table_version, table_id)

    def write(self, folder: Path) -> None:
        draft = folder / f"{MARKER_FILE}.draft"
        draft.write_text(" ".join(map(str, self)))
        draft.replace(folder / MARKER_FILE)


def failing() -> AbstractContextManager[None]:
    return failing_as(
        "index", "Check that the data folder is there and its disk has room; see `ragward doctor`."
    )


def manifests(folder: Path) -> frozenset[str]:
    """Each write adds one, and listing them is far quicker than asking for the latest version."""
    return frozenset(os.listdir(folder / f"{TABLE}.lance" / "_versions"))  # noqa: PTH208


def checksum(folder: Path) -> str:
    """Of the marker and every byte of the table."""
    files = sorted(path for path in folder.glob(f"{TABLE}.lance/**/*") if path.is_file())
    return digest(Marker.read(folder), [(path.name, zlib.crc32(path.read_bytes())) for path in files])


def has_file_cut_short(folder: Path) -> bool:
    return any(map(_is_cut_short, folder.glob(f"{TABLE}.lance/**/*")))


def _is_cut_short(path: Path) -> bool:
    if path.suffix not in (".lance", ".idx", ".manifest"):
        return False
    with suppress(FileNotFoundError), path.open("rb") as file:  # upkeep deletes old files
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(_FILE_ENDING)))
        return file.read() != _FILE_ENDING
    return False
