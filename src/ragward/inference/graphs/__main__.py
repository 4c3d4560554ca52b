"""The child process of `ModelStore`. On failure its last line of standard error is the cause."""

import sys
from pathlib import Path
from typing import cast

from ragward.common.errors import RagwardError
from ragward.inference.card import Task
from ragward.inference.graphs.checkpoint import prepare

if __name__ == "__main__":
    name, source, task, target, precision = sys.argv[1:]
    try:
        prepare(name, Path(source), cast(Task, task), Path(target), quantised=precision == "int8")
    except RagwardError as error:
        sys.exit(str(error))
