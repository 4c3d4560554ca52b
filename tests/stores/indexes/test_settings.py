import pytest

from ragward.common.errors import ConfigurationError, InvalidInputError
from ragward.common.strict import validate
from ragward.stores.indexes import factory
from ragward.stores.indexes.settings import IndexSettings


@pytest.mark.parametrize(
    "values",
    [
        {"backend": "weaviate"},
        {"backend": "weaviate", "url": "127.0.0.1:8080"},
        {"backend": "weaviate", "url": "http://127.0.0.1:8080/v1"},
        {"backend": "weaviate", "url": "http://127.0.0.1:port"},
        {"backend": "weaviate", "url": "http://me:hunter2@127.0.0.1"},
        {"backend": "weaviate", "url": "http://127.0.0.1", "ca_file": "ca.pem"},
        {"backend": "pgvector", "url": "mysql://me:hunter2@127.0.0.1/db"},
        {"url": "http://127.0.0.1:8080"},
    ],
)
def test_a_url_that_does_not_fit_the_backend_is_refused_without_quoting_it(values):
    with pytest.raises(InvalidInputError, match="url") as refusal:
        validate(IndexSettings, values, "[index]")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("values", "extra"),
    [
        ({"backend": "weaviate", "url": "http://127.0.0.1/"}, "weaviate"),
        ({"backend": "pgvector"}, "postgres"),
    ],
)
def test_a_missing_extra_is_named(values, extra, monkeypatch, tmp_path):
    monkeypatch.setattr(factory, "find_spec", lambda _: None)
    with pytest.raises(ConfigurationError, match=rf"\.\[{extra}\]"):
        factory.open_index(IndexSettings(**values), "v1", 8, data_dir=tmp_path, database=None)


def test_a_name_cannot_leave_the_data_folder(tmp_path):
    with pytest.raises(ConfigurationError, match="name"):
        factory.open_index(IndexSettings(), "../v1", 8, data_dir=tmp_path, database=None)
