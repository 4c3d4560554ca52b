"""A deny on a group's path covers its subgroups. An allow does not."""

import pytest

from ragward.policies.labels import Acl, Label, Levels
from ragward.policies.policy import Policy
from ragward.policies.principals import Principal, deniable
from ragward.policies.review import Difference, differences
from ragward.policies.rights import Rights
from ragward.stores.node_rows import NodeRows
from tests.support.indexes import entry, ids, key, put, scope, unit

DOCS = Label.of("docs", "internal")
ALLOW = "p, everyone, read, *, *, allow\n"
ROLES = "g, group:/contractors, role:temp\ng, role:temp, role:outsider\n"
BELOW = ["/contractors/acme", "/contractors/acme/eu", "/contractors/büro"]
APART = ["/contractors-eu", "/eu/contractors", "/contractorsacme/x", "contractors/acme", "/"]
NAMES = ["group:/contractors", "role:temp", "role:outsider"]


def rights(text, group):
    policy = Policy(ROLES + text, Levels())
    return Rights(policy, 1, frozenset([DOCS]), policy.names(Principal("ann", frozenset([group])).subjects))


def reads(text, group, readers=("everyone",), denied=()):
    mine, acl = rights(text, group), Acl(frozenset(readers), frozenset(denied))
    assert (
        mine.may_read(DOCS, acl)
        == mine.read_filter().admits(DOCS.key, acl)
        == mine.explain_read(DOCS, acl)[0]
    )
    return mine.may_read(DOCS, acl)


@pytest.mark.parametrize("name", NAMES)
def test_a_deny_covers_subgroups_and_no_other_group(name):
    for group in ["/contractors", *BELOW, *APART]:
        assert reads(f"{ALLOW}p, {name}, read, *, *, deny", group) == (group in APART), group
        assert reads(ALLOW, group, denied=[name]) == (group in APART), group


@pytest.mark.parametrize("name", NAMES)
def test_an_allow_does_not_widen(name):
    for group in ["/contractors", *BELOW]:
        rules = f"p, {name}, read, *, *, allow\np, {name}, audit, *, *, deny"
        assert reads(rules, group) == reads(ALLOW, group, readers=[name]) == (group == "/contractors")


def test_a_deny_on_a_subgroup_spares_its_parent():
    assert reads(f"{ALLOW}p, group:/contractors/acme, read, *, *, deny", "/contractors")


def test_every_action_s_deny_covers_subgroups():
    mine = rights("p, everyone, ask:*, *, *, allow\np, role:temp, ask:summary, *, *, deny", BELOW[0])
    assert mine.may_everywhere("ask:lookup") and not mine.may_somewhere("ask:summary")


def test_the_explanation_and_the_diff_know_of_subgroups():
    acl = Acl(frozenset(["everyone"]), frozenset(["group:/contractors"]))
    assert rights(ALLOW, BELOW[0]).explain_read(DOCS, acl)[1][-1] == "ACL: denied has group:/contractors"
    old, new = (Policy(f"p, group:{BELOW[0]}, read, *, {top}, allow", Levels()) for top in ("public", "*"))
    documents = [("barred", DOCS, acl), ("open", DOCS, Acl(acl.readers))]
    assert differences(old, new, documents) == [Difference(f"group:{BELOW[0]}", "read", gained=["open"])]


def test_an_index_leaves_out_what_a_parent_group_is_denied(index):
    parent = ["group:/contractors"]
    put(index, [entry("open"), entry("barred", denied=parent), entry("parent's own", readers=parent)])
    where = scope(rights(ALLOW, BELOW[0]).names)
    assert ids(index.search_vector(unit("question"), where, 10)) == [key("open")]
    assert ids(index.search_keyword(["word"], where, 10)) == [key("open")]


def test_a_parent_group_stays_in_the_filter_of_a_caller_with_many_groups(gateway):
    gateway.put("plan", "The merger is in May.", denied=["group:/contractors"])
    groups = frozenset([BELOW[0], *(f"/team/{number}" for number in range(100))])
    names = gateway.workspace.enforcement.rights(Principal("carl", groups)).names
    assert deniable(NodeRows(gateway.workspace.database).used_names(names)) == {
        "everyone",
        "group:/contractors",
    }
    assert not gateway.found("merger", ("carl", *groups)) and gateway.found("merger", ("ann", "/team/1"))
