from contextlib import contextmanager
from dataclasses import replace

import pytest

from ragward.policies.labels import AccessFilter
from ragward.stores.indexes.settings import IndexSettings
from ragward.stores.retrieval.retriever import LEAST_DEPTH, Retriever
from ragward.stores.retrieval.settings import RetrieverSettings
from tests.support.indexes import index_opener, put
from tests.support.retrieval import SCOPE, ListedNodes, entry_for, make_node

MODES = ("hybrid", "vector", "keyword")
NOTICE = (
    "Visitors sign in at reception, wear a badge at all times and are escorted by their host on every floor."
)
PAGES = [
    make_node(name, body)
    for name, body in {
        "leave": "Staff get 25 days of annual leave.",
        "voucher": "A gift voucher expires after six months.",
        "password": "A password expires after ninety days.",
        "parking": "A parking permit expires after one year.",
        "rule-312": "Rule 3.1.2 applies to brokers.",
        "rule-321": "Rule 3.2.1 applies to brokers.",
        "phrase": "Report credit risk and market news.",
        "words": "Report market risk and credit news.",
        "chinese": "员工每年有十五天年假。",
        "notice": NOTICE,
        "notice-copy": NOTICE,
        "notice-edit": f"Reminder: {NOTICE}",
        "lobby": "Reception opens at eight.",
    }.items()
]
SECRETS = [make_node(f"secret-{n}", f"Annual leave of director {n}.") for n in range(2 * LEAST_DEPTH + 5)]


@contextmanager
def searching(nodes, models, folder):
    vectors = models.embedder.embed_documents([node.searchable_text for node in nodes])
    with index_opener(IndexSettings(), folder, dimensions=models.embedder.dimensions) as opened:
        index = opened()
        put(index, list(map(entry_for, nodes, vectors)))

        def search(question, history=(), *, readable=PAGES, scope=SCOPE, k=None, **settings):
            retriever = Retriever(
                index, models.embedder, lambda: models.reranker, RetrieverSettings(**settings)
            )
            results = retriever.retrieve(question, history, scope, ListedNodes(readable), k)
            return {scored.node.document_id: scored.score for scored in results}

        yield search


@pytest.fixture(scope="module")
def search(models, tmp_path_factory):
    with searching(PAGES, models, tmp_path_factory.mktemp("index")) as search:
        yield search


@pytest.fixture(scope="module")
def search_stale(models, tmp_path_factory):
    """The index still holds nodes that fail the recheck."""
    with searching(PAGES + SECRETS, models, tmp_path_factory.mktemp("stale")) as search:
        yield search


def best(results):
    return next(iter(results))


@pytest.mark.parametrize("mode", ["hybrid", "vector"])
def test_other_words_for_the_same_thing_are_found(search, mode):
    assert best(search("How much vacation do employees have?", mode=mode)) == "leave"


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("rule 3.1.2", "rule-312"),
        ("rule 3.2.1", "rule-321"),
        ("credit risk", "phrase"),
        ("market risk", "words"),
        ("年假", "chinese"),
    ],
)
def test_exact_numbers_phrases_and_unspaced_words_are_found(search, mode, question, page):
    assert best(search(question, mode=mode)) == page


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("earlier", "page"), [("parking permit", "parking"), ("gift voucher", "voucher")])
def test_a_follow_up_is_read_with_the_turn_before(search, mode, earlier, page):
    assert best(search("When does it expire?", [f"How do I get a {earlier}?"], mode=mode)) == page


def test_a_new_subject_outweighs_a_long_history(search):
    history = ["Do visitors sign in at reception and wear a badge, escorted by their host?"] * 9
    assert best(search("How much annual leave do I get?", history)) == "leave"


def test_copies_do_not_fill_the_results(search):
    found = list(search("Do visitors sign in at reception?", k=3))
    assert found[0].startswith("notice")
    assert "lobby" in found


@pytest.mark.parametrize("mode", ["hybrid", "vector"])
@pytest.mark.parametrize("k", [len(PAGES), 100])
def test_a_large_top_k_gives_every_readable_node(search_stale, mode, k):
    results = search_stale("visitors' annual leave", mode=mode, k=k)
    assert set(results) == {node.document_id for node in PAGES}
    assert list(results.values()) == sorted(results.values(), reverse=True)
    assert all(0 <= score <= 1 for score in results.values())


@pytest.mark.parametrize("mode", MODES)
def test_hits_that_fail_the_recheck_take_no_places(search_stale, mode):
    results = search_stale("annual leave of a director", mode=mode)
    assert best(results) == "leave"
    assert len(results) == (1 if mode == "keyword" else 8)


@pytest.mark.parametrize("rerank", [0, 3])
def test_hits_that_fail_the_recheck_move_no_score(search, search_stale, rerank):
    question, settings = "annual leave of a director", {"mode": "vector", "rerank": rerank, "k": 3}
    assert search_stale(question, **settings) == pytest.approx(search(question, **settings), abs=0.02)


def test_a_hidden_copy_does_not_demote_a_readable_one(search):
    for name in ("notice", "notice-copy"):
        readable = [node for node in PAGES if node.document_id in (name, "lobby")]
        assert best(search("Do visitors wear a badge?", readable=readable)) == name


def test_the_reranker_reorders_the_best_nodes(models, tmp_path):
    pages = [
        make_node("echo", "Staff often ask how long a password is valid."),
        make_node("answer", "Passwords stay valid for ninety days, after which the help desk resets them."),
    ]
    with searching(pages, models, tmp_path) as search:
        question = "How long is a password valid?"
        assert best(search(question, readable=pages, mode="vector")) == "echo"
        assert best(search(question, readable=pages, mode="vector", rerank=2)) == "answer"


def test_top_k_comes_from_the_settings_unless_given(search):
    assert len(search("expires", top_k=2)) == 2
    assert len(search("expires", top_k=2, k=7)) == 7


def test_nothing_is_found_without_terms_or_rights(search):
    assert search("???", mode="keyword") == {}
    assert search("leave", scope=replace(SCOPE, access=AccessFilter(frozenset(), frozenset()))) == {}
