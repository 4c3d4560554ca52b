"""Packs a workspace and its backup as this version stores them: `python -m tests.released.make`.

Add one whenever the stored format changes, and never replace an old one. Its key guards nothing.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from tests.connectors.test_scim import TOKEN, Provider
from tests.support.gateway import running_gateway
from tests.test_shipping import ABOUT_LEAVE, CONVERSATION, DIRECTORIES, LEAVE


def main():
    os.environ["CORP_SCIM"] = TOKEN
    with tempfile.TemporaryDirectory() as folder:
        with running_gateway(Path(folder), Models(ModelSettings()), directories=DIRECTORIES) as gateway:
            gateway.put("leave", f"{LEAVE} Call the desk on +44 7700 900123.", metadata={"year": 2026})
            gateway.put("rise", "The pay rise will be 3.8%.", collection="hr", sensitivity="confidential")
            gateway.set_access("leave", denied=["user:revoked"])
            feedback = {"request_id": gateway.ask(ABOUT_LEAVE)["request_id"], "rating": "down"}
            gateway.ok("POST", "/v1/feedback", json=feedback)
            gateway.request("POST", CONVERSATION, json={"question": ABOUT_LEAVE, "turn": "1" * 32})
            entra = Provider(gateway.url, TOKEN)
            team = entra.group(entra.user(externalId="ann"))
            entra.user(externalId="left", active=False)
            gateway.put("plan", "The plan is ready.", readers=[f"group:corp/{team['externalId']}"])
        with tarfile.open(Path(__file__).with_name(f"{version('ragward')}.tar.gz"), "x:gz") as archive:
            archive.add(folder, "workspace")
        backup = Path(__file__).resolve().with_name(f"{version('ragward')}.zip")
        subprocess.run([sys.executable, "-m", "ragward", "backup", backup], cwd=folder, check=True)


if __name__ == "__main__":
    main()
