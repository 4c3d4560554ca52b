from email.message import EmailMessage

from ragward.ingestion.content import PurviewLabel, Section
from tests.support.documents import GUID, compound_file, content_of, purview_word_file


def message(subject, body):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = subject, "Zoë <zoe@example.org>"
    mail.set_content(body, charset="iso-8859-1")
    return mail


def attach(mail, data, name):
    mail.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)


def test_a_message_is_one_document_with_its_attachments_and_their_labels():
    mail = message("Résumé", "Plain form.")
    mail.add_alternative("<p>See <b>both</b>.</p>", subtype="html")
    attach(mail, purview_word_file("The offer."), "offer.docx")
    attach(mail, b"cut short", "scan.pdf")
    attach(mail, b"logo", "logo.png")
    mail.add_attachment(message("Earlier", "Café at nine."))
    content = content_of(mail.as_bytes(), "a.eml")
    assert content.title == "Résumé"
    assert content.sections == (
        Section("See both."),
        Section("From: Zoë <zoe@example.org>"),
        Section("The offer.", ("Attachment offer.docx",)),
        Section("Café at nine.", ("Attachment message", "Earlier")),
        Section("From: Zoë <zoe@example.org>", ("Attachment message", "Earlier")),
    )
    assert content.purview_labels == (PurviewLabel(GUID),)
    assert [warning[:47] for warning in content.warnings] == [
        "An attachment ('.pdf') was not read: damaged, o"
    ]


def test_headers_carry_labels():
    mail = message("Pay", "Text.")
    mail["Sensitivity"] = "Company-Confidential"
    mail["msip_labels"] = f"MSIP_Label_{GUID}_Enabled=True; MSIP_Label_{GUID}_Name=Top Secret;"
    content = content_of(mail.as_bytes(), "a.eml")
    assert content.purview_labels == (PurviewLabel(GUID, "Top Secret"),)
    assert content.declared_sensitivities == ("confidential",)


def test_nesting_is_bounded_and_reported():
    mail = message("0", "Innermost.")
    for depth in range(1, 8):
        outer = message(str(depth), "Forwarded.")
        attach(outer, mail.as_bytes(), "earlier.eml")
        mail = outer
    content = content_of(mail.as_bytes(), "a.eml")
    assert [section.text for section in content.sections].count("Forwarded.") == 6
    assert "more than 5 messages" in content.warnings[0]


def test_an_outlook_message_with_a_file_and_a_message_attached():
    def properties(texts):
        return {f"__substg1.0_{number}001F": text.encode("utf-16-le") for number, text in texts.items()}

    tree = properties({"0037": "Rota", "1000": "See below.", "8003": f"MSIP_Label_{GUID}_Enabled=true;"}) | {
        "__attach_version1.0_#00000000": properties({"3707": "rota.csv"})
        | {"__substg1.0_37010102": b"Day,Who\nMon,Ann"},
        "__attach_version1.0_#00000001": {
            "__substg1.0_3701000D": properties({"0037": "Old", "1000": "Swap days?"})
        },
    }
    content = content_of(compound_file(tree), "a.msg")
    assert (content.title, content.purview_labels) == ("Rota", (PurviewLabel(GUID),))
    assert content.sections == (
        Section("See below."),
        Section("| Day | Who |\n| --- | --- |\n| Mon | Ann |", ("Attachment rota.csv",)),
        Section("Swap days?", ("Attachment message", "Old")),
    )


def test_each_part_is_read_in_the_charset_that_it_names():
    mail = message("Subject", "")
    mail.set_content("日本語です".encode("utf-16le"), "text", "plain", params={"charset": "utf-16le"})
    mail.add_attachment("Привет, коллеги", charset="koi8-r", filename="a.txt")
    sections = content_of(mail.as_bytes(), "a.eml").sections
    assert (sections[0].text, sections[-1].text) == ("日本語です", "Привет, коллеги")
    raw = "Subject: Grüße\nContent-Type: text/plain; charset=iso-8859-1\n\nText."
    assert [content_of(raw.encode(name), "a.eml").title for name in ("latin-1", "utf-8")] == ["Grüße"] * 2


def test_the_plain_form_is_read_if_the_rich_one_is_only_a_picture():
    mail = message("Party", "Friday at five.")
    mail.add_alternative('<img src="cid:1">', subtype="html")
    assert content_of(mail.as_bytes(), "a.eml").sections[0] == Section("Friday at five.")
