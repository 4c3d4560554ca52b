import pytest

from ragward.common.errors import InvalidInputError, PartFailedError
from ragward.common.strict import validate
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.settings import PiiSettings
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings


def found(models, text, **settings):
    [marked] = PiiDetector(models, PiiSettings(**settings)).mark([text])
    return [(text[span.start : span.end], span.type) for span in marked.spans]


def test_an_organisation_adds_patterns(models):
    patterns = {"EMPLOYEE_ID": [r"\bE\d{6}\b", r"badge (?P<value>\d+)"]}
    assert found(models, "E004211 has badge 77.", patterns=patterns) == [
        ("E004211", "EMPLOYEE_ID"),
        ("77", "EMPLOYEE_ID"),
    ]


def test_a_pattern_cannot_pass_an_identifier_off_as_something_milder(models):
    assert found(models, "536-22-1987", patterns={"CODE": [r"\d{3}-\d\d"]}) == [("536-22-1987", "US_SSN")]


def test_denied_phrases_match_whole_words_in_any_case(models):
    deny = {"PROJECT": ["Blue Falcon", "青鸟"]}
    assert found(models, "blue\nfal\u200bcon, blue falconry, 项目青鸟开始", deny=deny) == [
        ("blue\nfal\u200bcon", "PROJECT"),
        ("青鸟", "PROJECT"),
    ]


def test_allowed_values_stay_but_not_the_values_that_contain_them(models):
    text = "Ask Sarah or Sarah Jenkins, help@acme.org, my.help@acme.org or (800) 555-0100."
    assert found(models, text, allow=["sarah", "help@acme.org", "(800) 555-0100"]) == [
        ("Sarah Jenkins", "PERSON"),
        ("my.help@acme.org", "EMAIL_ADDRESS"),
    ]


def test_a_pattern_that_runs_out_of_time_is_an_error(models):
    with pytest.raises(PartFailedError, match="PII detection failed: a pattern ran out of time"):
        found(models, "a" * 80 + "!", patterns={"SLOW": [r"^(a|aa)+\1$"]})


def test_names_and_fingerprint_need_no_model(tmp_path):
    def detector(model="one", **settings):
        return PiiDetector(
            Models(ModelSettings(folder=tmp_path, token_classifier=model)), PiiSettings(**settings)
        )

    custom = detector(deny={"PROJECT": ["Falcon"], "PERSON": ["Ng"]})
    assert custom.entity_types - detector().entity_types == {"PROJECT"}
    different = [detector(), detector("two"), detector(allow=["x"]), detector(patterns={"A": ["x"]}), custom]
    different += [
        PiiDetector(Models(ModelSettings(token_classifier="one", languages=languages)), PiiSettings())
        for languages in (["en", "de"], ["en", "fr"])
    ]
    assert len({each.fingerprint for each in different}) == len(different)
    assert detector().fingerprint == detector(allow=[]).fingerprint


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"patterns": {"employee id": ["x"]}}, "use capitals, as in EMPLOYEE_ID"),
        ({"deny": {"LITERAL": ["x"]}}, "cannot name an entity"),
        ({"patterns": {"ID": ["x", "("]}}, "pattern 2 of ID is not valid"),
        ({"patterns": {"ID": ["\bE1"]}}, "put it in single quotes"),
        ({"deny": {"ID": [" "]}}, "no letter or digit"),
        ({"alow": []}, "did you mean 'allow'"),
    ],
)
def test_a_bad_setting_is_refused_with_its_remedy(settings, message):
    with pytest.raises(InvalidInputError, match=message):
        validate(PiiSettings, settings, "[pii]")
