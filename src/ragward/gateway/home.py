"""Making a folder into a workspace."""

import json
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent

from sqlalchemy import update

from ragward.common.errors import ConfigurationError
from ragward.common.keys import KeyFile, Keyring, write_private
from ragward.common.language import ENGLISH
from ragward.gateway.settings import SETTINGS_FILE
from ragward.policies.policy import starter_policy
from ragward.stores.current_key import FINGERPRINT
from ragward.stores.database import Database
from ragward.stores.tables import CATALOG_LOCK, state

POLICY_FILE = "policy.csv"
POLICY_TESTS_FILE = "policy-tests.yaml"
DATA_FOLDER = "data"

_STARTER_SETTINGS = """\
# Every setting has a default; docs/settings.md lists them all. RAGWARD_<SECTION>__<KEY> overrides one.

# The languages of your documents and questions. Any but English takes larger models.
{languages}

[guards]
covered_languages_only = true  # text in any other language is quoted, and never sent to an LLM

# With no LLM, answers are quoted from the documents. Providers are tried in order.
# [llms.main]
# base_url = "http://127.0.0.1:11434/v1"
# model = "llama3.2"
# api_key_env = "OPENAI_API_KEY"

# With no issuer, `ragward token` signs people in, and only this machine is served.
# [oidc]
# issuer = "https://login.example.org/realms/corp"
# audience = "ragward"

# For several gateways:
# [database]
# url = "postgresql+psycopg://ragward@db.example.org/ragward"
# [index]
# backend = "weaviate"
# url = "http://127.0.0.1:8080"
"""


def write_starter_files(home: Path, languages: Sequence[str] = (ENGLISH,)) -> None:
    """Whatever is already there is kept."""
    section = f"[models]\nlanguages = {json.dumps(languages)}"
    settings = _STARTER_SETTINGS.format(
        languages=section if set(languages) - {ENGLISH} else indent(section, "# ")
    )
    try:
        home.mkdir(parents=True, exist_ok=True)
        (home / DATA_FOLDER).mkdir(mode=0o700, exist_ok=True)
        for name, text in ((SETTINGS_FILE, settings), (POLICY_FILE, starter_policy())):
            if not (home / name).exists():
                (home / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise ConfigurationError(f"Cannot make a workspace in {home}: {error.strerror}.") from None


def open_keyring(path: Path, database: Database) -> Keyring:
    """A new database takes the key at `path`, or a new one. From then on no other key opens it."""
    if (expected := database.scalar(FINGERPRINT)) is None:
        with database.write(CATALOG_LOCK) as connection:
            if (expected := connection.scalar(FINGERPRINT)) is None:
                if not path.exists():
                    write_private(path, Keyring.generate().to_bytes())
                expected = Keyring.load(path).fingerprint
                connection.execute(update(state).values(key_fingerprint=expected))
    KeyFile(path).install(expected)  # finishes a rotation that was killed after its commit
    keyring = Keyring.load(path)
    if keyring.fingerprint != expected:
        raise ConfigurationError(
            f"{path} is not this database's key. Copy the first gateway's key here, or the new one if it "
            "has been rotated."
        )
    return keyring
