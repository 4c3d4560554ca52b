import pytest


@pytest.fixture(scope="session")
def detector(models):
    from ragward.guards.pii.detector import PiiDetector
    from ragward.guards.pii.settings import PiiSettings

    return PiiDetector(models, PiiSettings())
