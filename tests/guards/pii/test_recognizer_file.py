from importlib.resources import files

import pytest

from ragward.common.errors import PartFailedError, RagwardError
from ragward.gateway.settings import load_settings
from ragward.guards.pii.detector import PiiDetector

FILE = r"""
recognizers:
  - name: Staff numbers
    supported_language: de
    supported_entity: staff number
    patterns:
      - {name: weak, regex: '\bp\d{5}\b', score: 0.1}
    context: [personalnummer]
  - name: Projects
    supported_language: en
    supported_entity: PROJECT
    deny_list: [Blaufalke, Möwe]
  - name: EsNifRecognizer
    type: predefined
    supported_languages: [es]
  - name: SpacyRecognizer
    type: predefined
  - {name: AzureAILanguageRecognizer, type: predefined, enabled: false}
"""
TEXT = "Möwe: Personalnummer P12345. The part that we need is P54321, ref 55555555K or 55555555A."


@pytest.fixture
def detector_for(tmp_path, models):
    def make(text, threshold=0, encoding="utf-8"):
        (tmp_path / "r.yaml").write_text(text, encoding)
        (tmp_path / "ragward.toml").write_text(
            f'[pii]\nrecognizers = "r.yaml"\nrecognizer_threshold = {threshold}'
        )
        return PiiDetector(models, load_settings(tmp_path, {}).pii)

    return make


def found(detector, text=TEXT):
    return {text[span.start : span.end]: span.type for span in detector.mark([text])[0].spans}


def test_patterns_deny_lists_checksums_and_context_work_as_in_presidio(detector_for):
    sure = {"Möwe": "PROJECT", "P12345": "STAFF_NUMBER", "55555555K": "ES_NIF"}
    assert found(detector_for(FILE, encoding="utf-16")) == sure | {"P54321": "STAFF_NUMBER"}
    assert found(detector_for(FILE, 0.4)) == sure
    own_threshold = FILE.replace("    context:", "    score_thresholds: {default: 0.4}\n    context:")
    assert found(detector_for(own_threshold)) == sure


@pytest.mark.parametrize(("name", "entity"), [("default", "US_PASSPORT"), ("example", "ZIP")])
def test_presidio_s_own_files_load_as_they_are(detector_for, name, entity):
    text = files("presidio_analyzer").joinpath(f"conf/{name}_recognizers.yaml").read_text("utf-8")
    assert entity in detector_for(text).entity_types


def test_an_edit_has_documents_scanned_again(detector_for):
    assert detector_for(FILE).fingerprint != detector_for(FILE.replace("Möwe", "Meise")).fingerprint


def test_a_pattern_that_runs_out_of_time_is_an_error(detector_for):
    with pytest.raises(PartFailedError, match="ran out of time"):
        found(detector_for(FILE.replace(r"\bp\d{5}\b", r"^(a|aa)+\1$")), "a" * 80 + "!")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no list under"),
        (FILE.replace("false", "true"), "AzureAILanguageRecognizer is none of"),
        (FILE.replace(r"\d{5}", "("), "missing \\)"),
        (FILE.replace(", score: 0.1", ""), "score"),
        (FILE.replace("PROJECT", "LITERAL"), "cannot name an entity"),
        (FILE.replace("context: ", "context:\xa0"), "no-break space"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_cannot_be_obeyed_is_refused(detector_for, text, cause):
    with pytest.raises(RagwardError, match=rf"r\.yaml.*{cause}"):
        detector_for(text)
