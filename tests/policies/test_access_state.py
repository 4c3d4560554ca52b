"""A change made through the API outlives re-ingestion, and the source's own changes still apply."""

import pytest

from ragward.common.errors import InvalidInputError
from ragward.common.strict import validate
from ragward.policies.access import Access
from ragward.policies.access_state import AccessState
from ragward.policies.labels import Levels

LEVELS = Levels()


def stating(**keys):
    return AccessState(
        Access(**{"collection": "docs", "sensitivity": "internal", "readers": ["user:a", "user:b"]} | keys)
    )


def test_a_revoked_reader_stays_revoked_even_after_the_source_was_broken_for_a_while():
    access_state = stating().amended(Access(readers=["user:a"]))
    for source in (stating(), AccessState(Access()), stating(readers=["user:a", "user:b", "user:c"])):
        access_state = AccessState.from_json(access_state.restated(source, LEVELS).to_json())
        assert "user:b" not in access_state.acl().readers
    assert access_state.acl().readers == {"user:a", "user:c"}
    assert access_state.overruled() == ["readers"]
    assert "user:b" in access_state.amended(Access(readers=["user:b"])).acl().readers


def test_the_source_can_still_revoke_and_deny_after_an_amendment():
    access_state = stating().amended(Access(readers=["user:a", "user:b", "user:c"], denied=["user:x"]))
    acl = access_state.restated(stating(readers=["user:a"], denied=["user:y"]), LEVELS).acl()
    assert (acl.readers, acl.denied) == ({"user:a"}, {"user:x", "user:y"})


def test_a_lifted_deny_returns_when_the_source_denies_anew():
    access_state = stating(denied=["user:x"]).amended(Access(denied=[]))
    assert not access_state.restated(stating(denied=["user:x"]), LEVELS).acl().denied
    assert access_state.restated(stating(), LEVELS).restated(stating(denied=["user:x"]), LEVELS).acl().denied


@pytest.mark.parametrize(
    ("source", "level"),
    [("internal", "confidential"), ("public", "confidential"), ("restricted", "restricted")],
)
def test_the_source_can_raise_an_amended_level_but_not_lower_it(source, level):
    access_state = stating().amended(Access(sensitivity="confidential"))
    assert access_state.restated(stating(sensitivity=source), LEVELS).label(LEVELS).sensitivity == level


def test_a_marking_only_raises():
    for floor, level in (("public", "internal"), ("restricted", "restricted")):
        assert AccessState(stating().stated, floor).label(LEVELS).sensitivity == level


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"reader": ["everyone"]}, "did you mean 'readers'"),
        ({"denied": ["contractors"]}, "is not a name"),
        ({"denied": "group:a, group:b"}, "several names in one entry"),
        ({"tags": {"collection": "hr"}}, "cannot be a tag"),
        ({"collection": " "}, "visible characters"),
    ],
)
def test_access_that_would_not_mean_what_it_says_is_refused(keys, cause):
    with pytest.raises(InvalidInputError, match=cause):
        validate(Access, keys, "access")


def test_narrowing_names_only_the_api_grants_that_a_statement_contradicts():
    stated = stating(denied=["user:x"])
    widened = stated.amended(Access(readers=["user:a", "user:c"], denied=["user:y"], sensitivity="public"))
    assert widened.narrowing(stated.stated, LEVELS).given() == {
        "readers": ["user:a"],  # b was revoked, and stays so
        "denied": ["user:x", "user:y"],
        "sensitivity": "internal",
    }
    assert widened.narrowing(Access(), LEVELS).given() == {}
    assert stated.narrowing(Access(readers=[], sensitivity="restricted"), LEVELS).given() == {}


@pytest.mark.parametrize(
    ("history", "readers"),
    [
        ([["user:a", "user:b", "user:d"]], {"user:a", "user:b", "user:c", "user:d"}),
        ([["user:a"]], {"user:a"}),
        ([[]], set()),
        ([["user:a", "user:b", "user:c"], ["user:a", "user:b"]], {"user:a", "user:b"}),
    ],
)
def test_a_source_that_drops_a_reader_ends_the_api_grants(history, readers):
    access_state = stating().amended(Access(readers=["user:a", "user:b", "user:c"]))
    for names in history:
        access_state = access_state.restated(stating(readers=names), LEVELS)
    assert access_state.acl().readers == readers
