"""Where files come from: a folder or a file on this machine, or S3-compatible storage."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Protocol

from ragward.common.errors import ConfigurationError, InvalidInputError

Kind = Literal["file", "folder", "link"]
_S3 = "s3://"
_COARSEST_CLOCK_NS = 2 * 10**9


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    kind: Kind
    size: int = 0
    stamp: str = ""  # changes whenever the bytes do; empty if that cannot be relied on


class Storage(Protocol):
    """Addresses are absolute, with `/` between their parts. A failure is an `InvalidInputError`."""

    def find(self, address: str) -> Entry | None: ...

    def entries(self, folder: str) -> list[Entry]: ...

    def read(self, address: str) -> bytes: ...


def address_of(typed: str) -> str:
    """The one spelling under which a source is remembered."""
    if "://" not in typed:
        return Path(typed).expanduser().resolve().as_posix()
    if not typed.startswith(_S3) or "@" in typed.split("/")[2] or not typed.removeprefix(_S3).strip("/"):
        raise InvalidInputError("A source is a path or s3://BUCKET/PREFIX. Keys go in the AWS_* variables.")
    return typed.rstrip("/")


def folders_above(address: str) -> list[str]:
    """Outermost first."""
    scheme = _S3 if address.startswith(_S3) else ""
    parents = PurePosixPath(address.removeprefix(scheme)).parents
    return [scheme + str(parent) for parent in reversed(parents) if str(parent) != "."]


def inside(folder: str, name: str) -> str:
    return f"{folder.removesuffix('/')}/{name}"


def storage_for(address: str) -> Storage:
    return S3Storage() if address.startswith(_S3) else LocalStorage()


class LocalStorage:
    """Follows no symbolic link: even one within the source would give a file another folder's access."""

    def find(self, address: str) -> Entry | None:
        path = Path(address)
        with _local_errors():
            try:
                return _local_entry(path.name, path.lstat())
            except (FileNotFoundError, NotADirectoryError):
                return None

    def entries(self, folder: str) -> list[Entry]:
        with _local_errors():
            found = (self.find(inside(folder, path.name)) for path in Path(folder).iterdir())
            return [entry for entry in found if entry]

    def read(self, address: str) -> bytes:
        path = Path(address)
        with _local_errors(), open(path, "rb", opener=_without_waiting) as file:
            # A link may have been put in since the listing, so check what was really opened.
            opened = os.fstat(file.fileno())
            is_direct = path.resolve() == path and os.path.samestat(opened, path.lstat())
            if not is_direct or not stat.S_ISREG(opened.st_mode):
                raise InvalidInputError("it is a link or a special file. Put the file itself there.")
            return file.read()


def _without_waiting(name: str, flags: int) -> int:
    """Opening a named pipe would block."""
    return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))


def _local_entry(name: str, status: os.stat_result) -> Entry:
    if not stat.S_ISREG(status.st_mode):
        return Entry(name, "folder" if stat.S_ISDIR(status.st_mode) else "link")
    # A file written just now could be written again within the same tick of the clock.
    settled = time.time_ns() - max(status.st_ctime_ns, status.st_mtime_ns) > _COARSEST_CLOCK_NS
    stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    return Entry(name, "file", status.st_size, stamp if settled else "")


@contextmanager
def _local_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(
            f"cannot be read: {error.strerror}. Check its permissions and its mount."
        ) from None


class S3Storage:
    """Keys and the endpoint come from the usual AWS variables and files."""

    def __init__(self) -> None:
        import fsspec

        try:
            self._files = fsspec.filesystem("s3", use_listings_cache=False, skip_instance_cache=True)
        except ImportError:
            raise ConfigurationError('Reading from S3 needs an extra: pip install ".[s3]"') from None

    def find(self, address: str) -> Entry | None:
        with _s3_errors():
            try:
                return _s3_entry(self._files.info(address))
            except FileNotFoundError:
                return None

    def entries(self, folder: str) -> list[Entry]:
        with _s3_errors():
            listed = self._files.ls(folder, detail=True)
        # Consoles mark a folder with an empty object of its own name.
        own = folder.removeprefix(_S3)
        return [_s3_entry(item) for item in listed if item["name"].rstrip("/") != own]

    def read(self, address: str) -> bytes:
        with _s3_errors():
            return bytes(self._files.cat_file(address))


def _s3_entry(item: dict[str, Any]) -> Entry:
    name = item["name"].rstrip("/").rpartition("/")[2]
    if item["type"] == "directory":
        return Entry(name, "folder")
    return Entry(name, "file", item["size"], item.get("ETag", "").strip('"'))


@contextmanager
def _s3_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # botocore's errors share no base with those of s3fs
        raise InvalidInputError(
            f"cannot be read ({type(error).__name__}). Check the bucket, AWS_ENDPOINT_URL and the AWS keys."
        ) from error
