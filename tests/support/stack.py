"""The services of `deploy/compose` as plain processes, all in one network namespace with no way out.

Each gets the command, environment and files that Compose gives its container. A private `/etc/hosts` makes
the services' names mean loopback.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.keycloak import Keycloak, copy_of_keycloak
from tests.support.namespace import Namespace
from tests.support.postgres import require_postgres_programs
from tests.support.servers import stop
from tests.support.weaviate import require_weaviate_program

DEPLOY = Path(__file__).parents[2] / "deploy"
_WITH_HOSTS = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"']
_AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"]


class Stack:
    def __init__(self, folder, namespace, cleanup):
        self.folder, self.namespace, self._cleanup, self.processes = folder, namespace, cleanup, {}
        self.compose = shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns(".env"))
        self.compose /= "compose"
        subprocess.run([self.compose / "new-secrets.sh"], check=True)
        self.secrets = dict(line.split("=") for line in (self.compose / ".env").read_text().split())
        resolved = subprocess.check_output(["docker-compose", "config", "--format=json"], cwd=self.compose)
        self.services = json.loads(resolved)["services"]
        (folder / "hosts").write_text(
            f"127.0.0.1 localhost {socket.gethostname()} {' '.join(self.services)}\n"
        )
        self.keycloak = Keycloak("http://127.0.0.1:8081", self.secrets["KEYCLOAK_ADMIN_PASSWORD"])
        self.keycloak.password = lambda user: self.secrets[f"{user.upper()}_PASSWORD"]

    def log(self, service):
        return self.folder / f"{service}.log"

    def start_keycloak(self):
        command = [copy_of_keycloak(self.folder) / "bin/kc.sh", *self.services["keycloak"]["command"]]
        self._start("keycloak", command, JAVA_OPTS_APPEND="-XX:TieredStopAtLevel=1")

    def start_postgres(self):
        """As its image does: the user owns a database of the same name."""
        given, data = self.services["postgres"]["environment"], self.folder / "postgres"
        data.mkdir()
        (data / "password").write_text(given["POSTGRES_PASSWORD"])
        shutil.chown(data, "nobody")
        script = (
            'initdb -D data -U "$POSTGRES_USER" --pwfile=password --auth=scram-sha-256 -E UTF8 --no-sync'
            ' && echo "CREATE DATABASE $POSTGRES_USER" | postgres --single -D data postgres'
            " && exec postgres -D data -c unix_socket_directories="
        )
        self._start("postgres", [*_AS_NOBODY, "sh", "-c", script], data, signal.SIGINT)

    def start_weaviate(self):
        assert self.services["weaviate"]["environment"]["DISABLE_TELEMETRY"] == "true"
        self._start(
            "weaviate",
            ["weaviate", "--host=0.0.0.0", "--port=8080", "--scheme=http"],
            PERSISTENCE_DATA_PATH=str(self.folder / "weaviate"),
            CLUSTER_ADVERTISE_ADDR="127.0.0.1",  # it would look for a private address
            DISK_USE_READONLY_PERCENTAGE="100",
        )

    def start_prometheus(self):
        shutil.copytree(DEPLOY / "monitoring", self.compose / "monitoring")  # where Compose mounts it
        self._start("prometheus", ["prometheus", "--config.file=prometheus.yml"], self.compose)

    def start_gateway(self):
        self._start("gateway", self._ragward("serve", "--host", "0.0.0.0"), **self._image)

    def ragward(self, *arguments):
        """As `docker compose run gateway ...`."""
        piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = self._popen("gateway", self._ragward(*arguments), self._image, **piped)
        output, _ = process.communicate()
        assert process.returncode == 0, output
        return output

    def pull_models(self):
        """As the image's build does, outside the namespace."""
        subprocess.run(self._ragward("models", "pull", self.folder / "models"), check=True, cwd=self.folder)

    @property
    def _image(self):
        folders = {"HOME": "tmp", "RAGWARD_HOME": "workspace", "RAGWARD_MODELS__FOLDER": "models"}
        own_code = {"PYTHONPATH": str(DEPLOY.parent / "src")}
        return {name: str(self.folder / folder) for name, folder in folders.items()} | own_code

    def _ragward(self, *arguments):
        return [sys.executable, "-m", "ragward", *arguments]

    def _start(self, service, command, folder=None, stop_signal=signal.SIGTERM, **more):
        with self.log(service).open("ab") as log:
            process = self._popen(service, command, more, cwd=folder or self.folder, stdout=log, stderr=log)
        self.processes[service] = process
        self._cleanup.callback(stop, process, stop_signal)

    def _popen(self, service, command, more, **options):
        variables = {"PATH": os.environ["PATH"]} | self.services[service].get("environment", {}) | more
        return self.namespace.start([*_WITH_HOSTS, self.folder / "hosts", *command], env=variables, **options)


@contextmanager
def compose_stack():
    require_weaviate_program()
    require_postgres_programs()
    if os.geteuid() or not all(map(shutil.which, ("docker-compose", "prometheus", "kc.sh", "chromium"))):
        pytest.skip("needs root, and docker-compose, prometheus, kc.sh and chromium on PATH")
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ragward-stack-")))
        folder.chmod(0o711)  # for PostgreSQL's account
        namespace = Namespace()
        cleanup.callback(namespace.close)
        yield Stack(folder, namespace, cleanup)
