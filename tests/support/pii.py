import re

import pytest

# In a case, `«value|TYPE»` is an expected span.
MARK = re.compile(r"«(.*?)\|([A-Z_]+)»", re.DOTALL)


def written_out(marked):
    text = marked.text
    for span in reversed(marked.spans):
        text = f"{text[: span.start]}«{text[span.start : span.end]}|{span.type}»{text[span.end :]}"
    return text


@pytest.fixture(scope="session")
def detector(models):
    from ragward.guards.pii.detector import PiiDetector
    from ragward.guards.pii.settings import PiiSettings

    return PiiDetector(models, PiiSettings())
