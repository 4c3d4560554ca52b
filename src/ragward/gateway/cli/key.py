"""`ragward key`: the workspace key."""

from pathlib import Path

import click

from ragward.gateway.cli.common import emit, note, open_workspace, operator


@click.group()
def key() -> None:
    """Rotate the workspace key."""


@key.command()
@click.option(
    "--to",
    "given",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use the key in this file, and leave installing it to you, as for a mounted secret.",
)
@click.confirmation_option(
    prompt="Gateways stop answering until they restart with the new key. Rotate?", help="Do not ask first."
)
def rotate(given: Path | None) -> None:
    """Replace the workspace key and the signing key, and sign everyone out."""
    from ragward.common.keys import Keyring
    from ragward.gateway.rotation import rotate_key

    with open_workspace() as workspace:
        key_file = workspace.home / workspace.settings.database.key_file
        if not given and not key_file.resolve().is_relative_to(workspace.home.resolve()):
            raise click.ClickException(
                f"{key_file} is outside the workspace, and another database may need it. "
                "Make a key with `openssl rand -hex 32`, and pass its file with --to."
            )
        rotation = rotate_key(workspace.audit, key_file, operator(), Keyring.load(given) if given else None)
    emit(f"The workspace key is now the one in {given or key_file}.")
    emit(f"Checkpoints are now signed by {rotation.public_key}.")
    note("Restart every gateway with that file as its [database] key_file, and make a new backup.")
    if rotation.damaged:
        note(f"Warning: {rotation.damaged} seals or keys were damaged already. Run `ragward audit verify`.")
