import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.guards.intent.classifier import IntentClassifier
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from tests.support.gateway import running_gateway


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.keys.append(self.headers["Authorization"])
        self.server.texts += texts
        data = [{"index": index, "embedding": [len(text), 4]} for index, text in enumerate(texts)]
        usual = self.server.fault or (200, {"data": self.server.arrange(data)})
        status, body = self.server.once.pop() if self.server.once else usual
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.texts, server.fault = [], [], None
        server.arrange, server.once = lambda data: data[::-1], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def models_at(endpoint, **settings):
    url = f"http://127.0.0.1:{endpoint.server_port}/v1"
    return Models(ModelSettings(remote_embedder={"base_url": url, "model": "small", **settings}))


def test_vectors_are_normalised_and_in_the_order_of_the_texts(endpoint):
    models = models_at(endpoint)
    embedder = models.embedder
    assert (embedder.id, embedder.is_remote, embedder.dimensions) == ("remote:small", True, 2)
    assert models.embedder_named(embedder.id) is embedder
    vectors = embedder.embed_documents(["x" * length for length in range(1, 71)])
    assert vectors[2] == pytest.approx([0.6, 0.8])
    assert vectors[:, 0] / vectors[:, 1] * 4 == pytest.approx(range(1, 71), abs=1e-3)


def test_it_gets_no_text_in_a_language_that_the_guards_do_not_cover(endpoint, tmp_path):
    with running_gateway(tmp_path, models_at(endpoint), guards={"covered_languages_only": True}) as gateway:
        gateway.add_rules("p, llm:embedder, receive, *, internal, allow")
        gateway.put("ferie", "Ogni dipendente ha diritto a trenta giorni di ferie, da prendere entro l'anno.")
        assert gateway.found("Quanti giorni di ferie ho?") == {"ferie"}
        assert endpoint.texts and not any("giorni" in text for text in endpoint.texts)


def test_it_gets_no_personal_data_and_only_the_labels_that_it_may_receive(endpoint, tmp_path):
    models = models_at(endpoint)
    with running_gateway(tmp_path, models) as gateway:
        gateway.add_rules("p, llm:embedder, receive, *, internal, allow")
        gateway.put("desk", "Quentin Abernathy approves travel.", title="Desk of Quentin Abernathy")
        gateway.put("other", "Maria Lopez approves travel.", title="Desk of Maria Lopez")
        gateway.put("rise", "The pay rise is 3.8%.", collection="hr", sensitivity="confidential")
        assert gateway.found("Does Quentin Abernathy approve travel?", top_k=1) == {"desk"}
        assert "rise" in gateway.found("the rise", ("hana", "people-team"))
    assert {"Desk of <PERSON>\n<PERSON> approves travel.", "Does <PERSON> approve travel?"} <= set(
        endpoint.texts
    )
    assert not any(word in " ".join(endpoint.texts) for word in ("Quentin", "Lopez", "3.8"))


def test_it_gets_no_question_until_it_may_receive_something(endpoint, tmp_path):
    with running_gateway(tmp_path, models_at(endpoint)) as gateway:
        gateway.put("desk", "The desk approves travel.")
        assert gateway.found("Who approves travel?") == {"desk"}
    assert "travel" not in " ".join(endpoint.texts)


def test_a_repeated_question_is_embedded_once(endpoint):
    embedder = models_at(endpoint).embedder
    assert embedder.embed_query("leave").tolist() == embedder.embed_query("leave").tolist()
    assert len(endpoint.keys) == 1


def test_only_the_named_key_is_sent(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-host")
    models_at(endpoint).embedder.embed_query("leave")
    with pytest.raises(ConfigurationError, match="Set EMBEDDER_KEY"):
        models_at(endpoint, api_key_env="EMBEDDER_KEY").embedder  # noqa: B018
    monkeypatch.setenv("EMBEDDER_KEY", "ours")
    models_at(endpoint, api_key_env="EMBEDDER_KEY").embedder.embed_query("leave")
    assert endpoint.keys == ["Bearer none", "Bearer ours"]


@pytest.mark.parametrize(
    "fault",
    [
        (400, {"error": {"message": "cannot embed: merger plan"}}),
        (200, {"data": []}),
        (200, {"data": [{"index": 0, "embedding": [1, 2, 3]}]}),
        (200, {"data": [{"index": 0, "embedding": [1, None]}]}),
        (200, "merger plan"),
    ],
)
def test_a_bad_reply_fails_closed_and_quotes_nothing(endpoint, fault):
    embedder = models_at(endpoint).embedder
    embedder.embed_query("leave")
    endpoint.fault = fault
    with pytest.raises(PartFailedError, match=r"^The remote embedder failed") as raised:
        embedder.embed_query("merger plan")
    assert "merger" not in str(raised.value)


def test_intent_never_sends_a_question_out(endpoint):
    with pytest.raises(ConfigurationError, match="needs a local embedder"):
        IntentClassifier(models_at(endpoint).embedder)
    assert not endpoint.keys


@pytest.mark.parametrize(
    "arrange",
    [
        lambda data: [{"embedding": data[0]["embedding"]}, *data[1:]],  # Gemini leaves out a zero
        lambda data: [*data[1:], {"index": None, "embedding": data[0]["embedding"]}],
        lambda data: [{"embedding": item["embedding"]} for item in data],
    ],
)
def test_vectors_without_an_index_keep_their_place(endpoint, arrange):
    endpoint.arrange = arrange
    vectors = models_at(endpoint).embedder.embed_documents(["x", "xx", "xxx"])
    assert vectors[:, 0] / vectors[:, 1] * 4 == pytest.approx([1, 2, 3])


def test_a_busy_endpoint_is_tried_once_more(endpoint):
    endpoint.once = [(429, {})]
    assert models_at(endpoint).embedder.embed_query("xxx") == pytest.approx([0.6, 0.8])


def test_it_is_not_sent_a_word_by_which_a_typo_was_corrected(endpoint, tmp_path):
    with running_gateway(tmp_path, models_at(endpoint)) as gateway:
        gateway.add_rules("p, llm:embedder, receive, *, public, allow")
        gateway.put("deal", "The zanzibar project starts in May.")
        gateway.put("other", "The canteen project starts in May.")
        assert gateway.search("zanzibaar project")["results"][0]["document_id"] == "deal"
    assert "zanzibaar project" in endpoint.texts
    assert "zanzibar" not in " ".join(endpoint.texts)
