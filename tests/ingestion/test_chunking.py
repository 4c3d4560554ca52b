import pytest

from ragward.guards.pii.spans import MarkedText, Span
from ragward.ingestion.chunking import Chunker
from ragward.stores.content import MarkedContent, MarkedSection

SENTENCE = "Staff may carry over five days of annual leave into the next year. "


@pytest.fixture
def cut(models):
    def chunks(body, title="Leave", heading="Rules > Carry-over", tokens=100):
        body = body if isinstance(body, MarkedText) else MarkedText(body)
        content = MarkedContent(MarkedText(title), (MarkedSection(MarkedText(heading), body, 3),), {})
        made = Chunker(models.embedder.count_tokens, tokens).chunks(content)
        assert max(models.embedder.count_tokens([chunk.anonymous_text for chunk in made])) <= tokens
        return made

    return chunks


@pytest.mark.parametrize(
    "text",
    [
        SENTENCE * 40,
        (SENTENCE * 3 + "\n\n") * 9,
        "word " * 900,
        "员工每年享有二十七天带薪年假。" * 60,
        "假" * 700,
        "x" * 5000,
    ],
    ids=["sentences", "paragraphs", "words", "chinese", "unpunctuated", "one word"],
)
def test_chunks_fit_the_window_and_lose_nothing(cut, text):
    chunks = cut(text)
    assert len(chunks) > 1
    assert "".join("".join(chunk.body.text for chunk in chunks).split()) == "".join(text.split())
    assert {(c.title.text, c.heading.text, c.page) for c in chunks} == {("Leave", "Rules > Carry-over", 3)}


def test_chunks_end_with_a_sentence(cut):
    assert all(
        chunk.body.text.endswith(("year.", "假。")) for chunk in cut(SENTENCE * 30 + "员工享有年假。" * 50)
    )


def test_every_chunk_of_a_table_has_its_header(cut):
    header, rows = "| Grade | Days |\n| --- | --- |\n", [f"| grade {n} | {20 + n} days |" for n in range(60)]
    chunks = cut("Leave by grade:\n\n" + header + "\n".join(rows) + "\n\n" + SENTENCE * 6)
    with_rows = [chunk.body.text for chunk in chunks if "| grade" in chunk.body.text]
    assert len(with_rows) > 3
    assert all(text.count(header) == 1 for text in with_rows)
    assert [line for text in with_rows for line in text.splitlines() if line in rows] == rows
    assert header not in chunks[-1].body.text or "| grade" in chunks[-1].body.text


def test_personal_data_keeps_its_marks_and_is_not_cut(cut):
    unit = "ask Maria de la Cruz Lopez or "
    spans = tuple(Span(n * len(unit) + 4, n * len(unit) + 26, "PERSON") for n in range(60))
    chunks = cut(MarkedText(unit * 60, spans))
    values = [chunk.body.text[span.start : span.end] for chunk in chunks for span in chunk.body.spans]
    assert values == ["Maria de la Cruz Lopez"] * 60


def test_an_endless_title_leaves_room_for_the_text(cut):
    assert cut(SENTENCE, title=SENTENCE * 50, heading=SENTENCE * 50)[0].body.text == SENTENCE.strip()
