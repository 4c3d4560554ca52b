import pytest

from ragward.stores.retrieval.duplicates import distinct_first
from ragward.stores.retrieval.source import ScoredNode
from tests.support.retrieval import make_node

RULE = (
    "Staff who travel for work may claim up to 40 euros a day for meals, provided that they keep every "
    "receipt and send the claim to finance within one month of coming home."
)


def order(second):
    texts = {"first": RULE, "second": second, "other": "The canteen opens at noon."}
    ranked = [ScoredNode(make_node(name, text), 0.5) for name, text in texts.items()]
    return [scored.node.document_id for scored in distinct_first(ranked, 3)]


@pytest.mark.parametrize("copy", [RULE, RULE.upper(), RULE.replace("every", "each")])
def test_a_copy_gives_way_to_a_distinct_node(copy):
    assert order(copy) == ["first", "other", "second"]


@pytest.mark.parametrize("edition", [RULE.replace("40", "45"), RULE.replace("may", "may not")])
def test_an_edition_that_says_something_else_keeps_its_place(edition):
    assert order(edition) == ["first", "second", "other"]
