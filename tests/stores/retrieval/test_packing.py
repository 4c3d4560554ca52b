import pytest

from ragward.stores.retrieval.packing import pack
from tests.support.retrieval import ListedNodes, make_node

A = [make_node("a", f"a{n} x x", ordinal=n) for n in range(5)]
B = [make_node("b", f"b{n} x x", ordinal=n) for n in range(2)]
LONG = make_node("long", "long" + " x" * 20)


@pytest.fixture
def packed(models):
    def packed(nodes, budget, readable=(*A, *B, LONG)):
        chosen = pack(nodes, ListedNodes(readable), budget, models.embedder.count_tokens)
        assert sum(models.embedder.count_tokens([node.searchable_text for node in chosen])) <= budget
        return [node.body.text.split()[0] for node in chosen]

    return packed


def test_neighbours_stand_beside_their_hit_in_reading_order(packed):
    assert packed([B[1], A[2]], 100) == ["b0", "b1", "a1", "a2", "a3"]


def test_a_node_appears_once(packed):
    assert packed([A[2], A[1], A[4]], 100) == ["a0", "a1", "a2", "a3", "a4"]


def test_hits_come_before_neighbours_and_one_too_long_is_passed_over(packed):
    assert packed([A[2], LONG, B[0]], 8) == ["a2", "b0"]


def test_an_unreadable_neighbour_is_left_out(packed):
    assert packed([A[2]], 100, readable=[A[2], A[3]]) == ["a2", "a3"]


def test_nothing_fits_no_room(packed):
    assert packed([A[0]], 0) == packed([], 100) == []
