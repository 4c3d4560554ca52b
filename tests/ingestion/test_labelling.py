import tomllib

import pytest

from ragward.common.errors import ConfigurationError
from ragward.ingestion.labelling import Labeller
from ragward.ingestion.settings import LabellingSettings
from ragward.policies.access import Access
from ragward.policies.labels import Levels
from tests.support.documents import content_of, paragraph, purview_word_file, word_file

FILLER = "\n\nOne.\n\nTwo.\n\nThree.\n\nFour.\n\n"


def draft(data, name="a.md", **settings):
    return Labeller(LabellingSettings(**settings), Levels()).draft(name, content_of(data, name), Access())


@pytest.mark.parametrize(
    ("text", "level"),
    [
        (f"CONFIDENTIAL{FILLER}", "confidential"),
        (f"**Strictly Confidential** – do not forward{FILLER}", "confidential"),
        (f"# [RESTRICTED] Merger plan{FILLER}", "restricted"),
        (f"{FILLER}Classification: Restricted", "restricted"),
        (f"C O N F I D E N T I A L{FILLER}", "confidential"),
        (f"{FILLER}PRIVATE & CONFIDENTIAL{FILLER}", "confidential"),
        (f"---\nsensitivity: Public\n---\nCONFIDENTIAL{FILLER}", "confidential"),
        (f"STRENG VERTRAULICH{FILLER}", "restricted"),
        (f"Keep your password confidential.{FILLER}", None),
        (f"# Restricted stock units{FILLER}", None),
        (f"NOT CONFIDENTIAL{FILLER}", None),
        (f"{FILLER}## Restricted{FILLER}| Level | Use |\n|-|-|\n| RESTRICTED | Pay |", None),
    ],
)
def test_banners_count_and_sentences_do_not(text, level):
    assert draft(text, markings={"Streng vertraulich": "restricted"}).floor == level


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("STRENG VERTRAULICH", "restricted"),
        ("Persönlich/Vertraulich", "confidential"),
        ("Perso\u0308nlich & vertraulich", "confidential"),
        ("VS – NUR FÜR DEN DIENSTGEBRAUCH", "confidential"),
        ("Einstufung: Geheim", "restricted"),
        ("INTERN", "internal"),
        ("# CONFIDENTIEL : plan social", "confidential"),
        ("TRES CONFIDENTIEL", "restricted"),
        ("Diffusion restreinte", "confidential"),
        ("Documento confidencial", "confidential"),
        ("Clasificación: Secreto", "restricted"),
        ("密级：机密", "confidential"),
        ("绝密★启用前", "restricted"),
        ("【内部资料】", "internal"),
        ("TOP SECRET", "restricted"),
        ("NICHT VERTRAULICH", None),
        ("NO CONFIDENCIAL", None),
        ("Bitte behandeln Sie Passwörter vertraulich.", None),
        ("员工不得泄露机密。", None),
        ("# Intern", None),
        ("Set AWS_SECRET_KEY first", None),
        ("secret: the name of the vault entry", None),
    ],
)
def test_the_usual_markings_of_five_languages_need_no_setting(line, level):
    assert draft(line + FILLER).floor == level


def test_an_organisations_own_markings_and_levels_come_first():
    assert draft("VERTRAULICH" + FILLER, markings={"vertraulich": "internal"}).floor == "internal"
    labeller = Labeller(LabellingSettings(), Levels(("offen", "vertraulich")))
    assert labeller.draft("a", content_of("STRENG VERTRAULICH", "a.md"), Access()).floor == "vertraulich"


@pytest.mark.parametrize(
    "xml", [paragraph("Canon Confidential | Page 2"), '<w:p><textpath string="Confidential"/></w:p>']
)
def test_a_word_header_or_watermark_counts(xml):
    assert draft(word_file(paragraph("Text.") * 9, header=xml), "a.docx").floor == "confidential"


@pytest.mark.parametrize(
    ("name", "data", "table"),
    [
        ("a.docx", purview_word_file("Text."), "purview"),
        ("a.md", '---\nsensitivity: Board "only"\n---\nText.', "markings"),
    ],
    ids=["purview", "front matter"],
)
def test_an_unmapped_label_quarantines_and_gives_the_line_that_maps_it(name, data, table):
    objection = draft(data, name).objection
    assert f"[labelling.{table}]" in objection
    mapped = draft(data, name, **{table: tomllib.loads(objection.partition("ragward.toml: ")[2])})
    assert (mapped.objection, mapped.floor) == (None, "restricted")


def test_a_mapping_to_an_unknown_level_is_refused():
    with pytest.raises(ConfigurationError, match="did you mean 'restricted'"):
        draft("Text.", markings={"secret": "restriced"})
