"""`[models] languages` chooses the models."""

import pytest
from click.testing import CliRunner

from ragward.common.errors import ConfigurationError
from ragward.gateway.cli.setup import init
from ragward.gateway.settings import load_settings
from ragward.inference.models import Models
from ragward.inference.provenance import PINS, provenance
from ragward.inference.settings import MULTILINGUAL, ModelSettings


def test_another_language_chooses_pinned_multilingual_models_but_for_those_named():
    chosen = ModelSettings(languages=["en", "de"], reranker=ModelSettings().reranker)
    assert (chosen.embedder, chosen.entailment) == (MULTILINGUAL["embedder"], MULTILINGUAL["entailment"])
    assert chosen.reranker == ModelSettings().reranker
    assert set(MULTILINGUAL.values()) <= set(PINS)
    assert ModelSettings(languages=["EN", "en"]).model_dump() == ModelSettings().model_dump()


@pytest.mark.parametrize("value", ['["de", "en"]', "de,en", "DE, en"])
def test_the_variable_takes_a_list_in_either_spelling(tmp_path, value):
    assert load_settings(tmp_path, {"RAGWARD_MODELS__LANGUAGES": value}).models.languages == ("de", "en")


@pytest.mark.parametrize("value", ["german", "cn", "de-DE", "[]", "[1]"])
def test_an_unknown_language_is_refused(tmp_path, value):
    with pytest.raises(ConfigurationError, match=r"models\.languages"):
        load_settings(tmp_path, {"RAGWARD_MODELS__LANGUAGES": value})


def test_init_writes_the_languages_and_never_ignores_one(tmp_path):
    def run(*options):
        return CliRunner().invoke(init, [str(tmp_path), *options])

    assert "unknown language 'xx'" in str(run("--language", "xx").exception)
    assert run("--language", "de", "--language", "fr").exit_code == run().exit_code == 0
    assert load_settings(tmp_path).models.languages == ("de", "fr", "en")
    assert "Set [models] languages" in run("--language", "es").output


@pytest.mark.large
def test_the_multilingual_models_are_as_pinned_and_read_across_languages():
    models = Models(ModelSettings(languages=["de"]))
    for name, folder in models.pull().items():
        assert provenance(name, folder)["revision"] == PINS[name]["revision"]
    question, passages = "Wie viel Urlaub habe ich?", ["Le parking ferme à 20 h.", "Staff get 30 days off."]
    assert (models.embedder.embed_documents(passages) @ models.embedder.embed_query(question)).argmax() == 1
    assert models.reranker.score(question, passages).argmax() == 1
    assert models.entailment.probabilities([(passages[1], "Man hat 30 Tage frei.")]).argmax() == 0
