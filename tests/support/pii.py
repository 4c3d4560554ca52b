import pytest


@pytest.fixture(scope="session")
def detector(models):
    from ragward.inference.pii.detector import PiiDetector
    from ragward.inference.pii.settings import PiiSettings

    return PiiDetector(models, PiiSettings())
