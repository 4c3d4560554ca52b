"""Finds a model by name, and prepares it the first time."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ragward.common.cache import cached, file_stamps, make_once
from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError
from ragward.common.files import read_text
from ragward.inference.card import GRAPH, Task, is_prepared
from ragward.inference.graphs.architectures import is_buildable
from ragward.inference.provenance import PINS, SOURCE, verified_source
from ragward.inference.settings import ModelSettings

_GRAPH_VERSION = 2  # raise it when a pin changes, or when graphs that were written earlier must not be used


class ModelStore:
    """Only a hub name that is neither cached nor under the `folder` setting causes a network request."""

    def __init__(self, settings: ModelSettings, home: Path) -> None:
        self._home = home
        self._folder = home / settings.folder.expanduser() if settings.folder else None
        self._precision = "int8" if settings.quantised else "float32"

    def find(self, name: str, task: Task) -> Path:
        """The folder of the prepared model."""
        if self._folder is None:
            return self._obtain(name, task)
        if (self._folder / _slug(name)).is_dir():
            return self._from_folder(name, self._folder / _slug(name), task)
        if _is_path(name):
            return self._obtain(name, task)
        raise ConfigurationError(
            f"The model {name} is not in {self._folder}. Run `ragward models pull` with the hub in reach."
        )

    def pull(self, name: str, task: Task, folder: Path | None) -> Path:
        """Put the model into `folder`, or else where `find` looks."""
        folder = folder or self._folder
        if folder is None:
            return self._obtain(name, task)

        def copy(draft: Path) -> None:
            held = self._folder and (self._folder / _slug(name)).is_dir()
            for path in (self.find(name, task) if held else self._obtain(name, task)).iterdir():
                shutil.copyfile(path, draft / path.name)

        try:
            return make_once(folder / _slug(name), copy)
        except OSError as error:
            raise ConfigurationError(f"Cannot write to {folder}: {error.strerror}. Choose another.") from None

    def _obtain(self, name: str, task: Task) -> Path:
        if _is_path(name):
            return self._from_folder(name, self._home / Path(name).expanduser(), task)
        return self._cached(name, task, None)

    def _from_folder(self, name: str, source: Path, task: Task) -> Path:
        if is_prepared(source):
            return source
        if not (source / "config.json").is_file():
            raise ConfigurationError(f"No model in {source}: it has no config.json. Correct it in [models].")
        return self._cached(name, task, source)

    def _cached(self, name: str, task: Task, source: Path | None) -> Path:
        key = digest(_GRAPH_VERSION, name, task, self._precision, source and file_stamps(source))[:12]

        def fill(draft: Path) -> None:
            checkpoint = source or _download(name)
            if source is None:
                (draft / SOURCE).write_text(json.dumps(verified_source(name, checkpoint), indent=2))
            self._build(name, checkpoint, task, draft)

        return cached("models", f"{_slug(name)[-80:]}-{key}", fill)

    def _build(self, name: str, source: Path, task: Task, target: Path) -> None:
        arguments = [name, str(source), task, str(target), self._precision]
        command = [sys.executable, "-P", "-m", "ragward.inference.graphs", *arguments]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if child.returncode:
            lines = child.stderr.decode(errors="replace").strip().splitlines()
            cause = lines[-1][:200] if lines else "the conversion was killed, perhaps for lack of memory"
            raise ConfigurationError(f"Cannot use the model {name}: {cause}. Choose another in [models].")


def _is_path(name: str) -> bool:
    return name.startswith((".", "~")) or Path(name).is_absolute()


def _slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "--", name).strip(".-")


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download  # slow to import, and needed once

    def fetch(*patterns: str, revision: str | None = None) -> Path:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))

    try:
        if pin := PINS.get(name):
            return fetch(*pin["files"], revision=pin["revision"])
        folder = fetch("*.json", "vocab.txt", "merges.txt")
        if is_buildable(json.loads(read_text(folder / "config.json"))):
            folder = fetch("model.safetensors")
            if (folder / "model.safetensors").is_file():
                return folder
        return fetch(f"{GRAPH}*", f"onnx/{GRAPH}*")
    except Exception as error:  # the hub client raises its own errors and its HTTP library's
        raise ConfigurationError(
            f"Cannot download the model {name} ({type(error).__name__}). Check the name and the connection "
            "to the Hugging Face hub, or set models.folder to a folder filled by `ragward models pull`."
        ) from error
