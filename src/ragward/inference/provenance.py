"""Which files a model was made from, and which it runs on."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ragward.common.errors import ConfigurationError

SOURCE = "source.json"  # in a prepared model: the revision and the files that it was converted from

# By name, what `SOURCE` must say.
# `converted` is the hash of its weights from 0.1.0, which wrote no `SOURCE`.
PINS: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_name("pins.json").read_bytes())


def file_hashes(folder: Path) -> dict[str, str]:
    hashes = {}
    for path in sorted(path for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file()):
        with path.open("rb") as file:
            hashes[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def verified_source(name: str, snapshot: Path) -> dict[str, Any]:
    """What `SOURCE` says of a download, if that is as pinned."""
    hashes = file_hashes(snapshot)
    if name not in PINS:
        return {"revision": snapshot.name, "files": hashes}
    for file, pinned in PINS[name]["files"].items():
        if hashes.get(file) != pinned:
            raise ConfigurationError(
                f"{file} of the model {name} is not the pinned file. Delete {snapshot.parents[1]} to "
                "download it again. If that does not help, check HF_ENDPOINT and any proxy."
            )
    return {"revision": PINS[name]["revision"], "files": PINS[name]["files"]}


def provenance(name: str, prepared: Path) -> dict[str, Any]:
    """The revision, if that is known, and the hashes of the files as they are now."""
    hashes, revision = file_hashes(prepared), None
    if SOURCE in hashes:
        revision = json.loads((prepared / SOURCE).read_bytes())["revision"]
    elif name in PINS and PINS[name].get("converted") in hashes.values():
        revision = PINS[name]["revision"]
    return {"model": name, "revision": revision, "sha256": hashes}
