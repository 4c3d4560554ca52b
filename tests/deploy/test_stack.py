"""The Compose stack's services, started from its files as plain processes and used as the manual says."""

import json
import shutil
import signal

import httpx2
import pytest

from tests.support.browser import QUIET
from tests.support.gateway import Client
from tests.support.servers import stop, wait_until
from tests.support.stack import DEPLOY, compose_stack

pytestmark = pytest.mark.large

GATEWAY, PROMETHEUS = "http://127.0.0.1:8000", "http://127.0.0.1:9090"
QUESTION = "How many days of annual leave do staff get?"
DOCUMENTS = {
    "leave.md": "# Leave\n\nStaff get 28 days of annual leave each year.",
    "travel.md": "# Travel\n\nMaria Lopez approves rail fares over 200 euros.",
}


@pytest.fixture(scope="module")
def stack():
    with compose_stack() as it:
        for start in (it.start_keycloak, it.start_postgres, it.start_weaviate, it.start_prometheus):
            start()
        it.pull_models()
        wait_for(it, "weaviate", it.services["weaviate"]["healthcheck"]["test"][-1])
        wait_until(lambda: "ready to accept" in it.log("postgres").read_text(), "PostgreSQL")
        (docs := it.folder / "docs").mkdir()
        for name, text in DOCUMENTS.items():
            (docs / name).write_text(text)
        it.ragward("init")
        it.ragward(
            "ingest", docs, "--collection", "docs", "--sensitivity", "internal", "--reader", "everyone"
        )
        it.start_gateway()
        wait_for(it, "gateway", f"{GATEWAY}/readyz", seconds=900)
        yield it


def status(url):
    try:
        return httpx2.get(url, timeout=120).status_code
    except httpx2.TransportError:
        return None


def wait_for(stack, service, url, **options):
    watched = {"process": stack.processes[service], "log": stack.log(service)}
    stack.namespace.call(lambda: wait_until(lambda: status(url) == 200, service, **watched, **options))


def signed_in(stack):
    return Client(GATEWAY, lambda user, _: stack.keycloak.tokens(user)["access_token"])


def test_staff_ask_and_compliance_reads_the_log_in_a_browser(stack):
    from playwright.sync_api import expect, sync_playwright

    def sign_in(browser, user):
        page = browser.new_context().new_page()
        page.set_default_timeout(90_000)
        page.goto(GATEWAY)
        page.get_by_role("link", name="Sign in with your company account").click()
        page.locator("#username").fill(user)
        page.locator("#password").fill(stack.keycloak.password(user))
        page.keyboard.press("Enter")
        page.get_by_label("Question").wait_for()
        return page

    def visit():
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            page = sign_in(browser, "alice")
            page.get_by_label("Question").fill(QUESTION)
            page.keyboard.press("Enter")
            expect(page.get_by_role("article").last).to_contain_text("28 days", timeout=90_000)
            page.get_by_role("button", name="Sign out").click()
            page.get_by_role("link", name="Sign in with your company account").wait_for()
            page = sign_in(browser, "olga")
            page.goto(f"{GATEWAY}/console")
            expect(page.get_by_role("region", name="Outcomes")).to_contain_text("answered", timeout=90_000)

    stack.namespace.call(visit)


def test_a_revocation_binds_and_is_on_record(stack):
    def use():
        gateway, question = signed_in(stack), "When is the canteen open?"
        access = {"collection": "docs", "sensitivity": "internal", "readers": ["everyone"]}
        body = access | {"text": "The canteen is open from noon until two."}
        gateway.ok("PUT", "/v1/documents/canteen", "hana", json=body)
        asked = gateway.ask(question, "carl")
        assert "noon" in asked["answer"]
        gateway.ok("PUT", "/v1/documents/canteen/access", "hana", json={"denied": ["group:contractors"]})
        assert "noon" not in gateway.ask(question, "carl")["answer"]
        assert "canteen" in gateway.found(question, "alice")

        assert gateway.request("GET", "/v1/audit", "alice").status_code == 403
        records = gateway.ok("GET", "/v1/audit", "olga", params={"document": "canteen"})["records"]
        assert {"ingest", "access", "query", "search"} <= {record["kind"] for record in records}
        assert question in str(gateway.ok("GET", f"/v1/audit/{asked['request_id']}", "olga"))
        assert gateway.ok("POST", "/v1/audit/verify", "olga")["intact"]

    stack.namespace.call(use)
    findings = json.loads(stack.ragward("doctor", "--json"))["findings"]
    assert [it for it in findings if it["status"] != "ok"] == []


def test_a_command_beside_the_gateway_prints_its_result_and_no_warning(stack):
    printed = stack.ragward("search", QUESTION, "--user", "sam", "--top-k", "1")
    assert "28 days" in printed and "Warning" not in printed


def test_prometheus_scrapes_the_gateway_and_loads_the_alerts(stack):
    def api(path, **parameters):
        return httpx2.get(f"{PROMETHEUS}/api/v1/{path}", params=parameters, timeout=60).json()["data"]

    def use():
        signed_in(stack).search(QUESTION)
        counted = 'ragward_requests_total{job="ragward", instance="gateway:8000", kind="search"} > 0'
        wait_until(lambda: api("query", query=counted)["result"], "a scrape")
        wait_until(lambda: {it["health"] for it in api("rules")["groups"][0]["rules"]} == {"ok"}, "the rules")
        return len(api("rules")["groups"][0]["rules"])

    assert stack.namespace.call(use) == (DEPLOY / "monitoring/alerts.yml").read_text().count("- alert:")


def test_a_revocation_arrives_while_weaviate_is_down_and_an_empty_one_is_refilled(stack):
    def revoke():
        gateway = signed_in(stack)
        assert [status(f"{GATEWAY}/{probe}") for probe in ("servingz", "readyz")] == [200, 503]
        assert gateway.request("POST", "/v1/search", json={"query": "fares"}).status_code == 503
        gateway.ok("PUT", "/v1/documents/travel.md/access", "hana", json={"readers": ["group:people-team"]})

    def search():
        gateway = signed_in(stack)
        assert "travel.md" not in gateway.found("rail fares", "alice")
        assert "travel.md" in gateway.found("rail fares", "hana")
        assert "leave.md" in gateway.found(QUESTION, "alice")

    stop(stack.processes["weaviate"], signal.SIGKILL)
    stack.namespace.call(revoke)
    shutil.rmtree(stack.folder / "weaviate")
    stack.start_weaviate()
    wait_for(stack, "gateway", f"{GATEWAY}/readyz")
    stack.namespace.call(search)
