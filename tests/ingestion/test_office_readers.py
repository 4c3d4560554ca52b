import datetime

import docx
import openpyxl
import pptx
import pytest
from openpyxl.comments import Comment
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from ragward.common.errors import InvalidInputError
from ragward.ingestion.content import PurviewLabel, Section
from ragward.ingestion.readers.excel_formats import shown
from tests.support.documents import (
    GUID,
    compound_file,
    content_of,
    paragraph,
    purview_word_file,
    run,
    saved,
    text_of,
    with_parts,
    word_file,
)


def test_word_tables_keep_their_headers_under_their_heading():
    document = docx.Document()
    document.add_heading("Travel", 0)
    document.add_heading("Rates", 1)
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["City", "Rate", "Oslo", "90", "", ""], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    inner = table.cell(2, 1).add_table(1, 2)
    inner.cell(0, 0).text, inner.cell(0, 1).text = "Winter", "70"
    document.add_paragraph("Book", "List Number")
    document.add_paragraph("Claim", "List Number")
    document.sections[0].footer.paragraphs[0].text = "Acme Confidential"
    content = content_of(saved(document), "a.docx")
    assert (content.title, content.margins) == ("Travel", ("Acme Confidential",))
    assert content.sections == (
        Section(
            "| City | Rate |\n| --- | --- |\n| Oslo | 90 |\n| Oslo | Winter, 70; |\n\n1. Book\n2. Claim",
            ("Rates",),
        ),
        Section("Acme Confidential"),
    )


def test_word_reads_with_changes_accepted_and_hidden_text_hidden():
    box = f"<w:txbxContent>{paragraph('In a box')}</w:txbxContent>"
    body = (
        f"<w:p>{run('Pay is ')}<w:del><w:r><w:delText>90</w:delText></w:r>"
        f'<w:r><w:footnoteReference w:id="3"/></w:r></w:del><w:ins>{run("95")}</w:ins>'
        f"<w:moveFrom>{run('moved')}</w:moveFrom><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
        '<w:r><w:instrText>PAGEREF x</w:instrText></w:r><w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
        f"<w:sdt><w:sdtContent>{paragraph('In a control')}</w:sdtContent></w:sdt>"
        f"<w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
        f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
    )
    notes = "".join(
        f'<w:footnote w:id="{n}">{paragraph(text)}</w:footnote>' for n, text in [(2, "Gross"), (3, "Gone")]
    )
    text = text_of(word_file(body, footnotes=notes), "a.docx")
    assert text == "Pay is 95\n\nFootnote: Gross\n\nIn a control\n\nIn a box"


def test_an_entity_in_a_word_file_reads_no_other_file(tmp_path):
    (tmp_path / "other").write_text("outside")
    declaration = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]><w:document'
    edit = {"word/document.xml": lambda xml: xml.replace("<w:document", declaration, 1)}
    assert text_of(with_parts(word_file(paragraph("a&e;b")), edit), "a.docx") == "ab"


def test_a_sheet_shows_values_as_excel_does():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Rates"
    for row in [["Rates for 2026"], [], ["Team", "Salary", "From", "Rise", "Fee", "Code"]]:
        sheet.append(row)
    sheet.append(["HR", 91000, datetime.date(2026, 3, 1), 0.035, 1234.5, 42])
    sheet.append([None, 92000, datetime.datetime.fromisoformat("2026-03-01 09:30"), 0.1 + 0.2, -2, "=F4"])
    for cell, pattern in {"D4": "0.0%", "E4": "[$€-407]#,##0.00;-0", "E5": '0" days"', "F4": "00000"}.items():
        sheet[cell].number_format = pattern
    sheet.merge_cells("A4:A5")
    sheet.column_dimensions["B"].hidden = True
    sheet["D4"].comment = Comment("Agreed in May", "Ann")
    sheet.oddHeader.center.text = "RESTRICTED"
    book.create_sheet("Layoffs").append(["Names"])
    book["Layoffs"].sheet_state = "veryHidden"
    content = content_of(saved(book), "a.xlsx")
    assert content.sections == (
        Section(
            "Rates for 2026\n\n| Team | From | Rise | Fee | Code |\n| --- | --- | --- | --- | --- |\n"
            "| HR | 2026-03-01 | 3.5% | €1,234.50 | 00042 |\n"
            "| HR | 2026-03-01 09:30:00 | 0.3 | -2 days |  |\n\n"
            "Comment on D4: Agreed in May",
            ("Rates",),
        ),
    )
    assert content.margins == ("RESTRICTED",)
    assert [warning.split()[1] for warning in content.warnings] == ["columns", "formulas", "sheets"]


def test_slides_are_pages_with_their_notes_groups_and_charts():
    deck = pptx.Presentation()
    first, hidden, third = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(3))
    first.shapes.title.text, hidden.shapes.title.text, third.shapes.title.text = "Plan", "Cuts", "Sales"
    first.placeholders[1].text = "Grow\nHire"
    first.notes_slide.notes_text_frame.text = "Say why"
    hidden._element.set("show", "0")
    third.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    data = CategoryChartData()
    data.categories = ["East", "West"]
    data.add_series("Units", [3, 4])
    third.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    content = content_of(saved(deck), "a.pptx")
    assert (content.title, content.warnings) == ("Plan", ("Hidden slides were left out: 2.",))
    assert content.sections == (
        Section("- Grow\n- Hire\n\nNotes: Say why", (), 1),
        Section("Grouped\n\n| Category | Units |\n| --- | --- |\n| East | 3 |\n| West | 4 |", ("Sales",), 3),
    )


def test_purview_labels_are_read_from_both_parts_unless_removed():
    assert content_of(purview_word_file("Text"), "a.docx").purview_labels == (PurviewLabel(GUID),)
    assert content_of(purview_word_file("Text", 'enabled="0" removed="1"'), "a.docx").purview_labels == ()
    properties = "".join(
        f'<property name="MSIP_Label_{GUID}_{key}"><lpwstr>{value}</lpwstr></property>'
        for key, value in [("Enabled", "True"), ("Name", "Secret")]
    )
    data = with_parts(
        word_file(paragraph("Text")), {"docProps/custom.xml": f"<Properties>{properties}</Properties>"}
    )
    assert content_of(data, "a.docx").purview_labels == (PurviewLabel(GUID, "Secret"),)


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pptx"])
def test_encrypted_files_and_zip_bombs_are_refused(name):
    with pytest.raises(InvalidInputError, match="encrypted"):
        content_of(compound_file({"EncryptedPackage": b"x"}), name)
    with pytest.raises(InvalidInputError, match="unpacks to more than 10 MB"):
        content_of(with_parts(word_file(""), {"big.xml": b" " * 11 * 2**20}), name, max_file_mb=1)


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        (4111111111111111.0, "General", "4111111111111111"),
        (4111111111111111, "0", "4111111111111111"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
        (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (0.00001, "General", "0.00001"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (1.5, "0.##", "1.5"),
        (1234567, '#,##0,"k"', "1,235k"),
        (-1234.5, "#,##0.00;(#,##0.00)", "-1,234.50"),
        (-5, '0.00" Dr";0.00" Cr"', "5.00 Cr"),
        (5, 'General" days"', "5 days"),
        (datetime.timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
        (91000, ";;;", ""),
    ],
)
def test_a_number_means_what_its_format_shows(value, pattern, text):
    assert shown(value, pattern) == text


def test_raised_and_struck_out_digits_join_no_other_number():
    def styled(properties, text):
        return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"

    struck = styled("<w:strike/>", "5") + styled("<w:strike/>", "00")
    mark = styled('<w:vertAlign w:val="superscript"/>', "1")
    kept = styled('<w:strike w:val="0"/>', "750")
    body = f"<w:p>{struck}{kept}{mark}</w:p>"
    assert text_of(word_file(body), "a.docx") == "[struck out: 500]750^1"
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    frame.text = "25"
    note = frame.paragraphs[0].add_run()
    note.text = "1"
    note.font._element.set("baseline", "30000")
    assert text_of(saved(deck), "a.pptx") == "25^1"
