"""`ragward backup` and `ragward restore`."""

from pathlib import Path

import click

from ragward.gateway.cli.common import emit, note, open_workspace, operator

_FILE = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@_FILE
def backup(file: Path) -> None:
    """Write the database, key and settings to FILE. Servers may keep running."""
    from ragward.gateway.backup import back_up

    with open_workspace() as workspace:
        manifest = back_up(workspace, file, operator())
    emit(f"Wrote {manifest.summary} to {file}.")
    note("It holds every document and the workspace's key, unencrypted. Guard it like the workspace.")


@click.command()
@_FILE
def restore(file: Path) -> None:
    """Load a backup into a new folder or an empty database, and refill the index."""
    from ragward.common.errors import RagwardError
    from ragward.gateway.backup import restore_into
    from ragward.gateway.settings import default_home

    manifest = restore_into(default_home(), file, operator())
    emit(f"Restored {manifest.summary} as of {manifest.taken_at}.")
    note("Revocations, deletions and erasures since then are undone: make them again before serving.")
    with open_workspace() as workspace:
        if workspace.indexer.versions():
            note("Filling the index from the stored vectors...")
            try:
                workspace.indexer.heal()
            except RagwardError as error:
                hint = "The restore itself is complete, and `ragward serve` fills the index when it can."
                raise click.ClickException(f"{error} {hint}") from None
