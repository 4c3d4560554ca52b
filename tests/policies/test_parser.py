"""However `policy.csv` was saved, a deny means what it says or is refused with its line number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragward.common.errors import InvalidInputError
from ragward.common.files import decode
from ragward.policies.labels import Label, Levels
from ragward.policies.policy import Policy, starter_policy
from ragward.policies.review import likely_mistakes
from ragward.policies.vocabulary import ENTITIES

ALLOW = "p, everyone, read, *, restricted, allow"
DENY = "p, group:temps, read, collection=hr, public, deny"
HR = Label.of("hr", "internal")


def load(text):
    return Policy(text, Levels(), ENTITIES)


def reads(policy, group, label=HR):
    return policy.decide(policy.names(frozenset({"everyone", f"group:{group}"})), "read", label).allowed


@pytest.mark.parametrize(
    "line",
    [
        DENY,
        "p, group:temps, read, collection=hr, public, Deny",
        "P, group:temps, READ, Collection=hr, Public, DENY",
        f"{DENY}  # agreed with legal, 3 May",
        f"{DENY},# a comment in the next cell",
        f'{DENY},"# a comment, quoted"',
        f"{DENY},,,",
        f"  \t{DENY} \t",
        f'"{DENY}"',
        f"\ufeff{DENY}",
        f"\x0c{DENY}\u2028",
        DENY.replace(" ", ""),
        DENY.replace(", ", ";"),
        DENY.replace(", ", "\t"),
        DENY.replace(", ", ",\t"),
        DENY.replace(", ", ",\u00a0"),
        '"p","group:temps","read","collection=hr","public","deny"',
        'p, "group:temps" , read, "collection=hr", *, "deny" # quoted',
    ],
)
def test_a_deny_survives(line):
    policy = load(f"{ALLOW}\n{line}\n")
    assert not reads(policy, "temps")
    assert reads(policy, "staff")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_first_line_deny_survives_any_editor(encoding, newline):
    assert not reads(load(decode(newline.join([DENY, ALLOW]).encode(encoding), "policy.csv")), "temps")


def test_a_legacy_code_page_is_refused_rather_than_guessed():
    with pytest.raises(InvalidInputError, match="line 2: not UTF-8"):
        decode(f"{ALLOW}\np, group:Büro, read, *, *, deny".encode("cp1252"), "policy.csv")


def test_a_spreadsheets_padding_and_separator_line_are_no_rules():
    assert len(load(f'sep=;\n"# notes, quoted";;;\n;;;;;\n{DENY.replace(", ", ";")}').rules) == 1


def test_names_keep_commas_hashes_case_and_accents():
    rules = ['"group:CN=Temps,OU=Staff"', "group:C#", "group:Admins", "group:Bu\u0308ro"]
    policy = load("\n".join([ALLOW, *(f"p, {name}, read, *, *, deny" for name in rules)]))
    assert not any(reads(policy, group) for group in ("CN=Temps,OU=Staff", "C#", "Admins", "Büro"))
    assert all(reads(policy, group) for group in ("CN=Temps", "C", "admins"))


def test_a_scope_can_name_a_collection_with_spaces():
    policy = load(f"{ALLOW}\np, everyone, read, collection='human resources', *, deny")
    assert not reads(policy, "staff", Label.of("human resources", "public"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("p, group:CN=Temps,OU=Staff, read, *, *, deny", "Quote a name that has commas"),
        ('p, group:"CN=Temps,OU=Staff", read, *, *, deny', "stray quote"),
        ("p, “group:temps”, read, *, *, deny", "stray quote"),
        ('p, "group:temps, read, *, *, deny', "stray quote"),
        ("p, temps, read, *, *, deny", "is not a name"),
        ("p, Group:temps, read, *, *, deny", "is not a name"),
        ("p, group: temps, read, *, *, deny", "stray space"),
        ("p, group:temps\u200b, read, *, *, deny", "invisible"),
        ("p, group:*, read, *, *, deny", "no wildcards"),
        ("p, group:temps, raed, *, *, deny", "did you mean 'read'"),
        ("p, group:temps, *, *, *, deny", "unknown action"),
        ("p, group:temps, reveal:PERSN, *, *, deny", "did you mean 'PERSON'"),
        ("p, group:temps, reveal:LOCATION, *, *, deny", "unknown entity"),
        ("p, group:temps, ask:secrets, *, *, deny", "unknown intent"),
        ("p, group:temps, read, hr, *, deny", "scope"),
        ("p, group:temps, read, , *, deny", "scope"),
        ("p, group:temps, read, collection=hr*, *, deny", "no wildcards"),
        ("p, group:temps, read, collection=hr|crm, *, deny", "no wildcards or lists"),
        ("p, group:temps, read, collection=hr collection=crm, *, deny", "twice"),
        ("p, group:temps, read, sensitivity=internal, *, deny", "no scope key"),
        ("p, group:temps, read, *, secret, deny", "unknown level"),
        ("p, group:temps, read, *, *, denied", "unknown effect"),
        ("p, group:temps, read, *, deny", "found 5 values"),
        ("group:temps, read, *, *, deny", "a line starts with"),
        ("p2, group:temps, read, *, *, deny", "a line starts with"),
        ("g, role:contractor, group:temps", "member comes first"),
        ("g, group:temps", "found 2 values"),
        (f'"{DENY}",agreed with legal', "whole rule"),
        (f'"{DENY}" # agreed with legal', "whole rule"),
        ('"g, group:temps, role:contractor","since May"', "whole rule"),
        (f"# a note\u2028{DENY}", "line break"),
        (f"# a note\x0c{ALLOW}", "line break"),
    ],
)
def test_a_line_that_would_not_mean_what_it_says_is_refused(line, cause):
    with pytest.raises(InvalidInputError, match=f"policy.csv line 3: .*{cause}"):
        load(f"# Policy\n{ALLOW}\n{line}")


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.integers(0, len(DENY)), st.integers(0, 3), st.text(' \t,;"#*:=pg\u200b\ufeff\x00é', max_size=4))
def test_a_damaged_deny_is_refused_or_still_a_deny(place, removed, inserted):
    line = DENY[:place] + inserted + DENY[place + removed :]
    try:
        rules = load(line).rules
    except InvalidInputError as error:
        assert "line 1" in str(error)
    else:
        is_comment = line.lstrip(' \t,;"\ufeff').startswith("#")
        assert [rule.effect for rule in rules] == ([] if is_comment else ["deny"])


def test_the_starter_policy_has_no_likely_mistakes():
    assert list(likely_mistakes(load(starter_policy()), {HR: "documents"})) == []


def test_denies_that_cannot_fire_are_pointed_out():
    lines = ["p, role:temp, read, *, *, deny", "p, everyone, read, collection=HR, *, deny"]
    role, case = likely_mistakes(load("\n".join([ALLOW, *lines])), {HR: "documents"})
    assert "line 2" in role and "role:temp" in role
    assert "line 3" in case and "collection=hr" in case
