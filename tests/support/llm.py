"""A recording stand-in for a remote LLM, on loopback."""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class FakeLlm:
    """`reply` is a text, or a function of the request's body. `fault` makes it misbehave.

    `refusal` is a function of the body too: a status and an error's body, or None to take the request.
    """

    def __init__(self, reply="The documents do not say.", delay=0.0, piece=7):
        self.reply, self.delay, self.piece = reply, delay, piece
        self.fault = None  # an HTTP status, "hang", "break", "empty", "filter", "length" or "whole"
        self.refusal = lambda body: None
        self.delta = lambda text: {"content": text}
        self.ending = None  # the last chunk with a choice, if not the usual one
        self.requests = []
        self.last_token_at = 0.0
        self.hung_up = threading.Event()
        self.pause, self.proceed = "|", threading.Event()  # that character in the reply waits for the event
        self._stopping = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.llm = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self.proceed.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **more):
        return {"base_url": self.url, "model": "fake", **more}

    def environment(self):
        return {f"RAGWARD_LLMS__MAIN__{key.upper()}": value for key, value in self.settings().items()}

    @property
    def heard(self):
        """Everything that was sent to it."""
        return json.dumps([request["body"] for request in self.requests], ensure_ascii=False)

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.requests[-1]["body"]["messages"])


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        llm = self.server.llm
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        llm.requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
        text = llm.reply(body) if callable(llm.reply) else llm.reply
        if llm.fault == "hang":
            llm._stopping.wait(60)
        elif refusal := llm.refusal(body):
            self._start(refusal[0], "application/json")
            self.wfile.write(json.dumps(refusal[1]).encode())
        elif isinstance(llm.fault, int):
            self._start(llm.fault, "application/json")
            self.wfile.write(json.dumps({"error": {"message": f"rejected: {body}"}}).encode())
        elif llm.fault == "whole":
            self._start(200, "application/json")
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            self.wfile.write(json.dumps({"choices": [choice]}).encode())
        else:
            try:
                self._stream(llm, text)
            except OSError:
                llm.hung_up.set()

    def _start(self, status, media_type):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.end_headers()

    def _stream(self, llm, text):
        self._start(200, "text/event-stream")
        self._send({"choices": []})
        for number, part in enumerate([] if llm.fault == "empty" else text.split(llm.pause)):
            while number and not llm.proceed.wait(0.05):
                self._send({"choices": []})
            for start in range(0, len(part), llm.piece):
                time.sleep(llm.delay)
                self._send({"choices": [{"index": 0, "delta": llm.delta(part[start : start + llm.piece])}]})
        llm.last_token_at = time.perf_counter()
        if llm.fault == "break":
            return
        if llm.fault != "empty":
            reason = {"filter": "content_filter", "length": "length"}.get(llm.fault, "stop")
            self._send(llm.ending or {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
        self._send({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, chunk):
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())


@pytest.fixture
def llm():
    with FakeLlm() as server:
        yield server


@pytest.fixture
def every_host_is_local(monkeypatch):
    """Any name resolves to loopback, so a stand-in can bear a real service's."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
