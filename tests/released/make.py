"""Packs a workspace and its backup as this version stores them: `python -m tests.released.make`.

Add one whenever the stored format changes, and never replace an old one. Its key guards nothing.
"""

import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from tests.support.gateway import running_gateway
from tests.test_shipping import ABOUT_LEAVE, LEAVE


def main():
    with tempfile.TemporaryDirectory() as folder:
        with running_gateway(Path(folder), Models(ModelSettings())) as gateway:
            gateway.put("leave", f"{LEAVE} Call the desk on +44 7700 900123.", metadata={"year": 2026})
            gateway.put("rise", "The pay rise will be 3.8%.", collection="hr", sensitivity="confidential")
            gateway.set_access("leave", denied=["user:revoked"])
            feedback = {"request_id": gateway.ask(ABOUT_LEAVE)["request_id"], "rating": "down"}
            gateway.ok("POST", "/v1/feedback", json=feedback)
        with tarfile.open(Path(__file__).with_name(f"{version('ragward')}.tar.gz"), "x:gz") as archive:
            archive.add(folder, "workspace")
        backup = Path(__file__).resolve().with_name(f"{version('ragward')}.zip")
        subprocess.run([sys.executable, "-m", "ragward", "backup", backup], cwd=folder, check=True)


if __name__ == "__main__":
    main()
