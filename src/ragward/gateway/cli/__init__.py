"""The `ragward` command. Each command imports what it needs when it runs, so help is instant."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from ragward.common.errors import RagwardError
from ragward.common.text import storable

# A command, and the module of this package that defines it under the same name.
_COMMANDS = {
    "demo": "setup",
    "init": "setup",
    "serve": "setup",
    "worker": "setup",
    "doctor": "setup",
    "models": "setup",
    "ingest": "ingest",
    "sync": "sources",
    "sources": "sources",
    "documents": "sources",
    "ask": "questions",
    "search": "questions",
    "explain": "questions",
    "token": "users",
    "users": "users",
    "policy": "policy",
    "index": "index",
    "eval": "evaluation",
    "audit": "audit",
    "erase": "erase",
    "backup": "backup",
    "restore": "backup",
    "key": "key",
    "check": "check",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _COMMANDS.get(cmd_name)
        return getattr(import_module(f"{__name__}.{module}"), cmd_name) if module else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for place, argument in enumerate(args, start=1):
            if storable(argument) != argument:
                raise click.UsageError(f"Argument {place} is not UTF-8 text. Retype it, or rename the file.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RagwardError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'The system'}: {error.strerror}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ragward")
def main() -> None:
    """A governed RAG gateway. The workspace is RAGWARD_HOME, or else the current folder."""
    os.environ.setdefault("LANCEDB_LOG", "error")  # or a growing index prints a line for each new row
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # the models' threads fill the cores already
    # Libraries make millions of lasting objects. By default they are walked again and again, and at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a legacy code page lacks most of the world's letters
        sys.stdout.reconfigure(errors="backslashreplace")
