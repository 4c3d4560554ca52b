import textwrap

import pytest

from ragward.common.errors import InvalidInputError
from ragward.ingestion.content import PurviewLabel
from tests.support.documents import GUID, content_of, needs_ocr, pdf_file, scanned_page, text_of

LEFT = (
    "Staff earn annual leave in each pay period and may carry some of it over into the next "
    "year, if their manager agrees to that before the year ends."
)
RIGHT = (
    "Travel is booked through the agency and claimed within thirty days of the return, with a "
    "receipt for every meal and for each night in a hotel."
)
ROWS = [["City", "Hotel", "Meals"], ["Oslo", "190", "70"], ["New York", "260", "85"]]


def column(x, text):
    return [(x, 700 - 12 * number, line) for number, line in enumerate(textwrap.wrap(text, 42))]


@pytest.mark.parametrize("drawn_across", [False, True])
def test_columns_are_read_one_after_the_other(drawn_across):
    lines = column(60, LEFT) + column(300, RIGHT)
    page = sorted(lines, key=lambda line: -line[1]) if drawn_across else lines
    assert text_of(pdf_file(page), "a.pdf") == f"{LEFT}\n\n{RIGHT}"


@pytest.mark.parametrize("rules", [[], [55, 155, 255, 355], [155, 255]])
def test_a_table_keeps_its_rows_with_or_without_rules(rules):
    def draw(canvas):
        for row, cells in enumerate(ROWS):
            for place, cell in enumerate(cells):
                canvas.drawString(60 + 100 * place, 700 - 16 * row, cell)
        canvas.lines(
            [(x, 712, x, 664) for x in rules] + [(55, y, 355, y) for y in range(664, 713, 16) if rules]
        )

    expected = "| City | Hotel | Meals |\n| --- | --- | --- |\n| Oslo | 190 | 70 |\n| New York | 260 | 85 |"
    assert text_of(pdf_file(draw), "a.pdf") == expected


def test_a_table_below_columns_keeps_its_wrapped_cells_whole():
    table = [(60, 630, "Role"), (300, 630, "Covered"), (60, 614, "Sales"), (60, 602, "manager")]
    table += [(300, 608, "Dinners"), (60, 586, "Intern"), (300, 586, "Bus and"), (300, 574, "tram")]
    assert text_of(pdf_file(column(60, LEFT) + column(300, RIGHT) + table), "a.pdf") == (
        f"{LEFT}\n\n{RIGHT}\n\n"
        "| Role | Covered |\n| --- | --- |\n| Sales manager | Dinners |\n| Intern | Bus and tram |"
    )


def test_pages_are_numbered_and_running_headers_kept_once():
    pages = [
        [(60, 800, "Acme handbook"), (60, 700, f"Rule {n} holds."), (300, 30, str(n))] for n in (1, 2, 3)
    ]
    sections = content_of(pdf_file(*pages), "a.pdf").sections
    assert [(s.page, s.text) for s in sections] == [
        (1, "Acme handbook\n\nRule 1 holds."),
        (2, "Rule 2 holds."),
        (3, "Rule 3 holds."),
    ]


def test_a_watermark_and_form_fields_stay_out_of_sentences():
    def draw(canvas):
        canvas.drawString(60, 700, "The offer is final.")
        canvas.acroForm.textfield(name="Grade", value="Seven", x=60, y=600)
        canvas.translate(70, 680)
        canvas.rotate(45)
        canvas.drawString(0, 0, "CONFIDENTIAL")

    content = content_of(pdf_file(draw), "a.pdf")
    assert content.sections[0].text == "The offer is final.\n\nCONFIDENTIAL\nGrade: Seven"
    assert "CONFIDENTIAL" in content.margins


@needs_ocr
def test_a_scanned_page_is_read_by_ocr():
    content = content_of(
        pdf_file([(60, 700, "Typed.")], scanned_page("Badges are renewed every spring.")), "a.pdf"
    )
    assert [(s.page, s.text) for s in content.sections] == [
        (1, "Typed."),
        (2, "Badges are renewed every spring."),
    ]


def test_unread_pages_are_reported_and_no_text_at_all_is_a_failure():
    scan = scanned_page("Badges are renewed every spring.")
    [warning] = content_of(pdf_file([(60, 700, "Typed.")], scan, []), "a.pdf", ocr_languages="").warnings
    assert "not read: 2. " in warning
    with pytest.raises(InvalidInputError, match=r"no text.*tesseract"):
        content_of(pdf_file(scan), "a.pdf", ocr_languages="")


def test_a_truncated_file_is_refused_and_padding_is_not():
    whole = pdf_file([(60, 700, "One.")], [(60, 700, "Two.")])
    assert text_of(whole + b"\0" * 5000, "a.pdf") == "One.\n\nTwo."
    with pytest.raises(InvalidInputError, match="truncated"):
        content_of(whole[:-200], "a.pdf")


def test_a_password_is_named_as_the_cause():
    with pytest.raises(InvalidInputError, match="encrypted"):
        content_of(pdf_file([(60, 700, "Text")], encrypt="secret"), "a.pdf")


def test_a_purview_label_in_xmp_alone_is_read():
    from reportlab.pdfbase.pdfdoc import PDFStream

    def draw(canvas):
        canvas.drawString(60, 700, "Text")
        xmp = f"<pdfx:MSIP_Label_{GUID}_Enabled>true</pdfx:MSIP_Label_{GUID}_Enabled>"
        canvas.setCatalogEntry("Metadata", PDFStream(content=xmp))

    assert content_of(pdf_file(draw), "a.pdf").purview_labels == (PurviewLabel(GUID),)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_that_is_turned_is_read_like_an_upright_one(degrees):
    def turned(canvas):
        canvas.setPageRotation(degrees)
        for x, y, text in sorted(column(60, LEFT) + column(300, RIGHT), key=lambda line: -line[1]):
            canvas.drawString(x, y, text)

    assert text_of(pdf_file(turned, pagesize=(800, 800)), "a.pdf") == f"{LEFT}\n\n{RIGHT}"
