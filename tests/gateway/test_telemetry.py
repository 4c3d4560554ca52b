import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from ragward.gateway.logs import JsonFormatter
from tests.support.gateway import running_gateway


def test_a_collector_gets_a_span_for_each_stage_and_no_content(tmp_path, models, llm):
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    bodies = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, args=(0.02,), daemon=True).start()
        server = {"traces_url": f"http://127.0.0.1:{collector.server_port}/v1/traces"}
        with running_gateway(tmp_path, models, server=server, llms={"main": llm.settings()}) as gateway:
            gateway.put("holidays", "Maria Lopez approves annual leave.")
            llm.reply = "<PERSON_1> approves annual leave [1]."
            request_id = gateway.ask("Does Maria Lopez approve annual leave?")["request_id"]
        collector.shutdown()
    batches = [
        batch for body in bodies for batch in ExportTraceServiceRequest.FromString(body).resource_spans
    ]
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    stages = {"ragward.query", "policy", "pii", "intent", "retrieval", "masking", "llm", "gate", "audit"}
    assert stages <= {span.name for span in spans} and len({span.trace_id for span in spans}) == 1
    sent = b"".join(bodies)
    assert request_id.encode() in sent
    assert not any(word in sent for word in (b"Lopez", b"leave", b"holidays", b"alice"))


def test_log_lines_are_json_with_the_requests_id_and_no_path(gateway, caplog):
    caplog.set_level(logging.INFO, "ragward")
    caplog.handler.setFormatter(JsonFormatter())
    request_id = gateway.request("GET", "/v1/documents/lopez-review.md").headers["X-Request-Id"]
    gateway.request("GET", "/v1/me")  # by now the first request's line is written
    logging.getLogger("some.library").error("could not store %s", "Maria Lopez")
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert any(line.get("request_id") == request_id and " 404 " in line["message"] for line in lines)
    assert "lopez" not in caplog.text.lower()
