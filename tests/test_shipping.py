"""The product as it is installed and run: a real process, a closed network, and an earlier release's data."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.gateway import OFFICER, Client, gateway_process, local_sign_in, running_gateway
from tests.support.namespace import can_isolate

ROOT = Path(__file__).parents[1]
LEAVE = "Staff get 27 days of annual leave a year."
ABOUT_LEAVE = "How many days of annual leave do staff get?"
CONVERSATION = f"/staff/conversations/{'a' * 32}"
DIRECTORIES = {"corp": {"kind": "scim", "token_env": "CORP_SCIM"}}


@pytest.fixture(scope="module")
def closed_network(tmp_path_factory, models):
    """The environment of a machine that has a folder of models and no cache."""
    folder = tmp_path_factory.mktemp("closed")
    models.pull(folder / "models")
    yield {"RAGWARD_MODELS__FOLDER": str(folder / "models"), "HF_HOME": str(folder / "empty")}
    shutil.rmtree(folder)


@pytest.mark.skipif(not shutil.which("strace"), reason="no strace on PATH")
@pytest.mark.large
def test_a_server_reaches_only_its_llm_refuses_floods_under_a_cap_and_drains(workspace, llm, closed_network):
    calls = workspace.home / "calls.txt"
    strace = ["strace", "-D", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg", "-s0", "-o", calls]
    with gateway_process(workspace.home, strace, **llm.environment(), **closed_network) as server:
        client = Client(server.url, local_sign_in(workspace))
        client.put("leave", f"{LEAVE} Ask maria@example.org or see https://example.org/leave.")
        llm.reply = f"{LEAVE} [1] Staff get| 27 days of annual leave [1]."

        in_use = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) * 1024
        limits = resource.prlimit(
            server.pid, resource.RLIMIT_DATA, (in_use + 200 * 2**20, resource.RLIM_INFINITY)
        )
        for method, path, body in [
            ("POST", "/v1/query", (b"x" * 2**20 for _ in range(300))),
            ("POST", "/v1/query", b'{"question": "%s"}' % (b"why " * 1_000_000)),
            ("POST", "/v1/query", b'{"question": "a", "history": [%s{}]}' % (b"{}," * 1_000_000)),
            ("POST", "/v1/search", b"[" * 1_000_000),
        ]:
            refused = client.request(method, path, content=body, headers={"Content-Type": "application/json"})
            assert refused.status_code in (400, 413, 422), refused.text
        resource.prlimit(server.pid, resource.RLIMIT_DATA, limits)

        with client.streaming(ABOUT_LEAVE) as events:
            next(events)
            server.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(1)
            llm.proceed.set()
            assert [name for name, _ in events] == ["sentence", "result"]
        assert server.wait(60) == 0
    reached = set(
        re.findall(r"sa_family=AF_INET6?, sin6?_port=htons\((\d+)\).*?\"(.*?)\"", calls.read_text())
    )
    assert reached == {(llm.url.split(":")[2].removesuffix("/v1"), "127.0.0.1")}
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize(
    "archive", sorted((ROOT / "tests" / "released").glob("[0-9]*")), ids=lambda path: path.name
)
def test_a_released_workspace_or_backup_opens_whole(archive, tmp_path, models, cli, monkeypatch):
    monkeypatch.setenv("CORP_SCIM", "a" * 32)
    is_first = archive.name.startswith("0.1.0")
    if archive.suffix == ".zip":
        cli("restore", archive)
    else:
        with tarfile.open(archive) as packed:
            packed.extractall(tmp_path, filter="data")
    cli("audit", "verify")
    with running_gateway(cli.home, models, directories={} if is_first else DIRECTORIES) as gateway:
        assert gateway.ask(ABOUT_LEAVE)["citations"][0]["document_id"] == "leave"
        assert gateway.found("leave", "revoked") == set()
        assert gateway.found("pay rise", ("hana", "people-team")) == {"leave", "rise"}
        assert "<PHONE_NUMBER_1>" in gateway.ok("GET", "/v1/documents/leave")["text"]
        assert gateway.found("leave", filters={"metadata": {"year": {"gte": 2026}}}) == {"leave"}
        [waiting] = gateway.ok("GET", "/v1/reviews", OFFICER)["reviews"]
        assert gateway.ok("GET", f"/v1/reviews/{waiting['request_id']}", OFFICER)["question"] == ABOUT_LEAVE
        if not is_first:
            [turn] = gateway.ok("GET", CONVERSATION)["turns"]
            assert LEAVE in turn["answer"]["answer"]
            replies = [gateway.request("GET", "/v1/documents/plan", user) for user in ("ann", "bob", "left")]
            assert [reply.status_code for reply in replies] == [200, 404, 401]


@pytest.mark.large
@pytest.mark.skipif(not can_isolate(), reason="cannot make a network namespace")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_outside_the_checkout_with_no_network(source, tmp_path, closed_network):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | closed_network, text=True)

    run(sys.executable, "-m", "venv", "environment")
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("environment/bin/pip", "wheel", "--no-deps", ROOT)
        [target] = tmp_path.glob("*.whl")
    run("environment/bin/pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", target)
    assert "torch" not in run("environment/bin/pip", "list")
    assert "3.8%" in run("unshare", "--map-root-user", "--net", "environment/bin/ragward", "demo")
