"""A real gateway on a loopback port, with its own workspace and the shared models."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from urllib.parse import quote

import pytest

from tests.support.servers import free_ports, wait_until

PUBLISHER = ("publisher", "ragward-publishers")
OFFICER = ("officer", "compliance")


class Client:
    """Talks to a gateway as any user. A user is a name, or a tuple of a name and groups."""

    def __init__(self, url, sign_in):
        import httpx2

        self.url, self._sign_in = url, sign_in
        self.http = httpx2.Client(base_url=url, timeout=120)

    def token(self, user):
        name, *groups = [user] if isinstance(user, str) else user
        return self._sign_in(name, groups)

    def headers(self, user):
        return {"Authorization": f"Bearer {self.token(user)}"}

    def request(self, method, path, user="alice", **options):
        return self.http.request(
            method, path, headers=self.headers(user) | options.pop("headers", {}), **options
        )

    def ok(self, method, path, user="alice", **options):
        response = self.request(method, path, user, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def put(self, document_id, text, **keys):
        body = {"collection": "docs", "sensitivity": "internal", "readers": ["everyone"], "text": text} | keys
        return self.ok("PUT", f"/v1/documents/{quote(document_id)}", PUBLISHER, json=body)

    def set_access(self, document_id, **keys):
        return self.ok("PUT", f"/v1/documents/{quote(document_id)}/access", PUBLISHER, json=keys)

    def ask(self, question, user="alice", **more):
        return self.ok("POST", "/v1/query", user, json={"question": question, **more})

    def search(self, query, user="alice", **more):
        return self.ok("POST", "/v1/search", user, json={"query": query, **more})

    def found(self, query, user="alice", **more):
        return {result["document_id"] for result in self.search(query, user, **more)["results"]}

    @contextmanager
    def streaming(self, question, user="alice"):
        """An iterator of (event, data)."""
        headers = self.headers(user) | {"Accept": "text/event-stream"}
        with self.http.stream("POST", "/v1/query", headers=headers, json={"question": question}) as response:
            assert response.status_code == 200, response.read()
            lines = filter(None, response.iter_lines())
            yield ((name[7:], json.loads(data[6:])) for name, data in zip(lines, lines, strict=False))


class RunningGateway(Client):
    def __init__(self, workspace, url, sign_in=None):
        super().__init__(url, sign_in or local_sign_in(workspace))
        self.workspace = workspace

    def add_rules(self, *lines):
        """Publish the current policy with more lines."""
        text = "\n".join([self.workspace.snapshots.current().policy_text, *lines])
        self.workspace.policies.publish(text, "operator:test")


def local_sign_in(workspace):
    from ragward.policies.principals import Principal

    def sign_in(name, groups):
        return workspace.authenticator.issue_local_token(
            Principal(name, frozenset(groups)), timedelta(hours=1)
        )

    return sign_in


def create_workspace(home, models, /, policy=None, **sections):
    from ragward.gateway.settings import Settings
    from ragward.gateway.workspace import Workspace

    sections["limits"] = {"requests_per_minute": 100_000} | sections.get("limits", {})
    if policy is not None:
        home.mkdir(parents=True, exist_ok=True)
        (home / "policy.csv").write_text(policy)
    return Workspace.create(home, "operator:test", Settings(**{"models": models.settings} | sections), models)


@contextmanager
def serving(workspace, demo=None, port=0):
    """Serve in a thread of this process; gives the URL."""
    import uvicorn

    from ragward.gateway.http.app import create_app

    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", port))
        listener.listen(512)
        config = uvicorn.Config(
            create_app(workspace, demo), log_config=None, access_log=False, timeout_graceful_shutdown=5
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(60)


@contextmanager
def running_gateway(home, models, /, policy=None, *, sign_in=None, demo=None, port=0, **sections):
    with (
        create_workspace(home, models, policy, **sections) as workspace,
        serving(workspace, demo, port) as url,
    ):
        gateway = RunningGateway(workspace, url, sign_in)
        with gateway.http:
            yield gateway


@contextmanager
def gateway_process(home, launcher=(), **environment):
    """`ragward serve` as a process of its own; gives it, with `.url` and `.log`, once it answers."""
    import httpx2

    [port] = free_ports(1)
    log, url = home / f"serve-{port}.log", f"http://127.0.0.1:{port}"
    command = [*launcher, sys.executable, "-m", "ragward", "serve", "--port", str(port)]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=os.environ | {"RAGWARD_HOME": str(home)} | environment, stdout=output, stderr=output
        )
    process.url, process.log = url, log

    def answers():
        assert process.poll() is None, log.read_text()
        try:
            return httpx2.get(f"{url}/healthz", timeout=60).is_success
        except httpx2.TransportError:
            return False

    try:
        wait_until(answers, "the gateway")
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def start_gateway(tmp_path, models):
    """`start_gateway(policy=None, **settings_sections)`."""
    with ExitStack() as stack:
        homes = (tmp_path / f"workspace{number}" for number in range(100))
        yield lambda policy=None, **more: stack.enter_context(
            running_gateway(next(homes), models, policy, **more)
        )


@pytest.fixture
def gateway(start_gateway):
    return start_gateway()


@pytest.fixture
def workspace(tmp_path, models):
    with create_workspace(tmp_path / "workspace", models) as made:
        yield made


@pytest.fixture
def cli(tmp_path, monkeypatch, models):
    """`cli("ask", ...)` runs a command in this process, in `cli.home`, with the shared models."""
    from click.testing import CliRunner

    from ragward.gateway.cli import main
    from ragward.inference import models as models_module

    opened = models_module.Models

    def shared(settings, *rest):
        return models if settings == models.settings else opened(settings, *rest)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), env={"RAGWARD_HOME": str(run.home)})
        assert isinstance(result.exception, SystemExit | None), result.exception
        assert result.exit_code == status, result.output
        return result

    monkeypatch.setattr(models_module, "Models", shared)
    run.home = tmp_path / "workspace"
    return run
