"""A slip of the hand in `access.yaml` is refused or changes a name; it never drops the deny in silence."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ragward.common.errors import InvalidInputError
from ragward.ingestion.access_files import parse_access
from ragward.policies.labels import Levels

FILE = "collection: hr\nsensitivity: internal\nreaders: [everyone]\ndenied:\n  - group:temps\n"


@settings(max_examples=600, deadline=None, derandomize=True)
@given(
    st.integers(0, len(FILE)),
    st.integers(0, 2),
    st.text(" \t\n:-[]{},&*!|>'\"?%\x00\ufeff\u00a0é", max_size=3),
)
def test_a_damaged_file_is_refused_or_still_denies_someone(place, removed, inserted):
    text = FILE[:place] + inserted + FILE[place + removed :]
    try:
        access = parse_access(text.encode(), "access.yaml", Levels())
    except InvalidInputError as error:
        assert "access.yaml" in str(error)
    else:
        assert access.denied, text
