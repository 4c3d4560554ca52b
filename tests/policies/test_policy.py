from random import Random

from ragward.policies.access import Access
from ragward.policies.labels import Acl, Label, Levels
from ragward.policies.policy import Policy
from ragward.policies.principals import Principal
from ragward.policies.review import Difference, differences
from ragward.policies.rights import Rights
from tests.support.reference import RandomPolicy, random_access, random_user

DOCS = Label.of("docs", "internal")


def rights(text, user="ann", groups=(), labels=(DOCS,)):
    policy = text if isinstance(text, Policy) else Policy(text, Levels())
    return Rights(policy, 1, frozenset(labels), policy.names(Principal(user, frozenset(groups)).subjects))


def test_the_filter_and_the_single_check_both_equal_the_reference():
    random, verdicts = Random(1), []
    for _ in range(40):
        world = RandomPolicy.drawn(random)
        policy, documents = Policy(world.text(), Levels()), [random_access(random) for _ in range(15)]
        labelled = [(Access(**keys).label(Levels()), Access(**keys).acl()) for keys in documents]
        for user, groups in (random_user(random) for _ in range(4)):
            mine = rights(policy, user, groups, [label for label, _ in labelled])
            for keys, (label, acl) in zip(documents, labelled, strict=True):
                verdicts.append(world.reads(user, groups, keys))
                assert mine.read_filter().admits(label.key, acl) == mine.may_read(label, acl) == verdicts[-1]
    assert 0.1 < sum(verdicts) / len(verdicts) < 0.9


def test_an_empty_policy_allows_nothing():
    assert rights("").read_filter().admits_nothing


def test_a_deny_is_found_at_the_end_of_a_long_or_circular_chain_of_roles():
    chain = [f"g, role:r{n}, role:r{n + 1}" for n in range(30)]
    lines = ["p, everyone, read, *, *, allow", "p, role:r30, read, *, *, deny", "g, user:ann, role:r0"]
    assert not rights("\n".join([*lines, *chain, "g, role:r30, role:r0"])).may("read", DOCS)


def test_a_level_that_the_policy_does_not_know_is_unreadable():
    assert not rights("p, everyone, read, *, *, allow").may("read", Label.of("docs", "cosmic"))


def test_a_wildcard_covers_only_its_own_verb():
    mine = rights("p, everyone, reveal:*, *, *, allow\np, everyone, reveal:US_SSN, *, *, deny")
    assert [mine.may(act, DOCS) for act in ("reveal:PERSON", "reveal:US_SSN", "read")] == [True, False, False]


def test_somewhere_and_everywhere_do_not_depend_on_the_catalog():
    scoped = "p, everyone, audit, collection=hr, *, allow"
    cases = {
        scoped: (True, False),
        f"{scoped}\np, everyone, audit, *, *, deny": (False, False),
        "p, everyone, audit, *, internal, allow": (True, False),
        "p, everyone, audit, *, *, allow": (True, True),
        "p, everyone, audit, *, *, allow\np, everyone, audit, region=eu, restricted, deny": (True, False),
    }
    for text, expected in cases.items():
        mine = rights(text, labels=())
        assert (mine.may_somewhere("audit"), mine.may_everywhere("audit")) == expected, text


def test_a_decision_names_the_rule_and_the_acl_entry():
    text = "p, everyone, read, *, internal, allow\np, group:temps, read, collection=docs, public, deny"
    acl = Acl(frozenset({"everyone"}), frozenset({"user:bo"}))
    assert rights(text).explain_read(DOCS, acl) == (
        True,
        ["policy line 1: p, everyone, read, *, internal, allow", "ACL: readers has everyone"],
    )
    assert "line 2" in rights(text, groups=["temps"]).explain_read(DOCS, acl)[1][0]
    assert rights(text, "bo").explain_read(DOCS, acl)[1][-1] == "ACL: denied has user:bo"


def test_a_diff_shows_who_gains_and_loses_which_documents():
    base = "p, role:hr, read, collection=hr, internal, allow\ng, group:people, role:hr\n"
    old = Policy(base + "p, group:temps, read, collection=docs, *, allow", Levels())
    new = Policy(base.replace("internal", "restricted"), Levels())
    pay = Label.of("hr", "restricted")
    documents = [
        ("guide", DOCS, Acl(frozenset({"everyone"}))),
        ("pay", pay, Acl(frozenset({"group:people"}))),
        ("board", pay, Acl(frozenset({"group:board"}))),
    ]
    assert differences(old, new, documents) == [
        Difference("group:people", "read", gained=["pay"]),
        Difference("group:temps", "read", lost=["guide"]),
        Difference("role:hr", "read", gained=["pay"]),
    ]
