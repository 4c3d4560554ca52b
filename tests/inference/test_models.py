from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings

PASSAGES = ["The canteen closes at two.", "Staff get 25 days of holiday a year.", "Parking is free."]
QUESTION = "How many days of holiday do staff get?"
FILLER = "The committee met again and approved the minutes. "


def test_the_embedder_gives_unit_vectors_that_find_the_answer(models):
    vectors = models.embedder.embed_documents(PASSAGES)
    assert (vectors.shape, vectors.dtype) == ((3, models.embedder.dimensions), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors @ models.embedder.embed_query("What is my vacation allowance?")).argmax() == 1


def test_the_embedder_reads_exactly_its_window(models):
    embedder = models.embedder
    almost = "word " * (embedder.window - 1)
    assert embedder.count_tokens([almost, "", almost * 3]) == [253, 0, 759]
    cat, dog, cat_dog = embedder.embed_documents([almost + "cat", almost + "dog", almost + "cat dog"])
    assert np.array_equal(cat, cat_dog)
    assert not np.array_equal(cat, dog)


def test_a_marker_in_a_text_is_only_text(models):
    assert models.embedder.count_tokens(["[SEP]"]) == [3]


def test_a_caller_cannot_spoil_a_remembered_vector(models):
    models.embedder.embed_query(QUESTION)[:] = 0
    assert models.embedder.embed_query(QUESTION).any()


def test_a_result_does_not_depend_on_its_batch(models):
    texts = [*PASSAGES, "!!! ### 99999 ZZZZ", QUESTION]
    alone = np.concatenate([models.embedder.embed_documents([text]) for text in texts])
    assert (alone * models.embedder.embed_documents(texts)).sum(axis=1).min() > 0.9995
    pairs = [(text, "Staff have some time off.") for text in texts]
    alone = np.concatenate([models.entailment.probabilities([pair]) for pair in pairs])
    assert models.entailment.probabilities(pairs) == pytest.approx(alone, abs=0.03)


def test_concurrent_callers_get_their_own_results(models):
    texts = [f"{passage} {animal}" for passage in PASSAGES for animal in ("cat", "whale", "eagle", "ant")]
    with ThreadPoolExecutor(12) as pool:
        found = np.concatenate(list(pool.map(lambda text: models.embedder.embed_documents([text]), texts)))
    assert (found @ models.embedder.embed_documents(texts).T).argmax(axis=1).tolist() == list(range(12))


def test_entailment_columns_are_entail_neutral_contradict(models):
    claims = ["Employees have holidays.", "The founder was born in Lyon.", "Staff get no holiday."]
    found = models.entailment.probabilities([(PASSAGES[1], claim) for claim in claims])
    assert found.argmax(axis=1).tolist() == [0, 1, 2]
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_hypothesis_too_long_to_read_is_never_entailed(models):
    pair = (FILLER * 40, FILLER * 40 + "Then it resigned.")
    assert models.entailment.probabilities([pair]).tolist() == [[0, 1, 0]]


def test_the_reranker_prefers_the_answer(models):
    assert models.reranker.score(QUESTION, [*PASSAGES, FILLER * 100]).argmax() == 1


def test_the_reader_points_at_the_answer(models):
    passage = "😀 " + PASSAGES[1]
    found, unrelated, empty = models.reader.spans(QUESTION, [passage, PASSAGES[0], ""])
    assert passage[found.start : found.end].startswith("25")
    assert found.margin > 0 > unrelated.margin > empty.margin


def people(models, text):
    return [text[e.start : e.end] for e in models.token_classifier.entities([text])[0] if e.label == "PER"]


def test_entities_are_whole_words_at_code_point_offsets(models):
    text = "Thanks 😀 \ud83d and write to Priya Raghunathan or José Álvarez in Berlin."
    assert people(models, text) == ["Priya Raghunathan", "José Álvarez"]


def test_names_are_found_in_every_window_of_a_long_text(models):
    text = "Later, Margaret Okonkwo signed the form for the committee. " * 80
    assert people(models, text) == ["Margaret Okonkwo"] * 80


def test_no_input_gives_no_output(models):
    assert models.embedder.embed_documents([]).shape == (0, 384)
    assert models.entailment.probabilities([]).shape == (0, 3)
    assert models.reranker.score(QUESTION, []).shape == (0,)
    assert models.token_classifier.entities(["", " \n"]) == [[], []]


@pytest.mark.large
def test_e5_gets_its_prefixes(models):
    embedder = models.embedder_named("intfloat/e5-small-v2")
    assert embedder.window == 508
    assert embedder.embed_query(QUESTION) @ embedder.embed_documents([QUESTION])[0] < 0.99
    assert (embedder.embed_documents(PASSAGES) @ embedder.embed_query(QUESTION)).argmax() == 1


@pytest.mark.large
def test_one_setting_makes_search_multilingual():
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    embedder = Models(ModelSettings(embedder=name)).embedder
    for question in ("Wie viele Urlaubstage habe ich?", "员工每年有多少天假期？"):
        assert (embedder.embed_documents(PASSAGES) @ embedder.embed_query(question)).argmax() == 1


@pytest.mark.large
def test_a_model_with_only_a_vocabulary_file_keeps_its_case():
    models = Models(ModelSettings(token_classifier="dslim/bert-base-NER"))
    assert people(models, "Ask Angela Merkel in Berlin.") == ["Angela Merkel"]


@pytest.mark.large
def test_a_models_own_onnx_file_is_used_when_it_has_no_safetensors(models):
    theirs = models.embedder_named("Xenova/all-MiniLM-L6-v2").embed_documents(PASSAGES)
    assert (theirs * models.embedder.embed_documents(PASSAGES)).sum(axis=1).min() > 0.99
