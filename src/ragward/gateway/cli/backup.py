"""`ragward backup` and `ragward restore`."""

from pathlib import Path

import click

from ragward.gateway.cli.common import emit, note, open_workspace, operator

_FILE = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


@click.command()
@_FILE
@click.option(
    "--recipient", "recipients", multiple=True, help="Encrypt to this age public key; repeat for more."
)
def backup(file: Path, recipients: tuple[str, ...]) -> None:
    """Write the database, key and settings to FILE. Servers may keep running."""
    from ragward.gateway.backup import back_up

    with open_workspace() as workspace:
        manifest = back_up(workspace.audit, workspace.home, file, operator(), recipients)
    emit(f"Wrote {manifest.summary} to {file}.")
    if recipients:
        note("It is encrypted, and only a recipient's identity restores it. Keep that elsewhere.")
    else:
        note("It holds every document and the workspace's key, unencrypted. Guard it, or use --recipient.")


@click.command()
@_FILE
@click.option(
    "--identity", type=click.Path(dir_okay=False, path_type=Path), help="The age secret key's file."
)
def restore(file: Path, identity: Path | None) -> None:
    """Load a backup into a new folder or an empty database, and refill the index."""
    from ragward.common.errors import RagwardError
    from ragward.gateway.restoring import restore_into
    from ragward.gateway.settings import default_home

    manifest = restore_into(default_home(), file, operator(), identity)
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
