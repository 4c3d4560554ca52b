import pytest


@pytest.fixture(scope="session")
def models():
    """The real default models, each opened at first use."""
    from ragward.inference.models import Models
    from ragward.inference.settings import ModelSettings

    return Models(ModelSettings())
