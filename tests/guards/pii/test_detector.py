"""What is marked and what is left alone. In a case, `«value|TYPE»` is an expected span."""

import logging
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragward.common.errors import PartFailedError
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.placeholders import PlaceholderMap
from ragward.guards.pii.settings import PiiSettings
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from ragward.inference.store import ModelStore
from tests.support.pii import MARK, written_out

# Built in pieces, so that secret scanners do not take this file for a leak.
AWS_KEY = "AKIA" + "Q3EXAMPLE7KEY2ZZ"
GITHUB_TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PRIVATE_KEY = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEAx4fm7dngEmOULNmAs1IGZ9Ap\nfQ==\n"

NAMES = [
    "Ask «Maria Lopez|PERSON» about it.",
    "Contact «Oluwaseun Adeyemi|PERSON» before Friday.",
    "«Bill Gates|PERSON» met «Grace Hill|PERSON».",
    "Dr. «Okonkwo|PERSON» saw Mrs «Baker|PERSON» today.",
    "Signed by «Jan van der Berg|PERSON» and «Siobhán O'Neill|PERSON».",
    "«J. R. Whitcombe|PERSON» approved the budget.",
    "what is «priya raman|PERSON»'s salary?",
    "who manages «tomasz kowalczyk|PERSON»",
    "Could «Rose|PERSON» sign? The witness «Z.K|PERSON». was heard by Judge «Wrobel|PERSON».",
    "my name is «zdenka|PERSON»",
    "Certificates go to «Thibault MARCHESSEAU|PERSON» and «LATOYA GREEN|PERSON», both of SALES.",
    "PAYEE: «JOHN MACALLISTER|PERSON»",
    "«Helen Green|PERSON» joined in May. Last year «Green|PERSON» led the audit of green energy.",
    "Detective «Kowalczyk|PERSON» testified. Under the Amendment, and Rule 41, «Kowalczyk|PERSON» lost.",
    "Contact: «Łukasz Żółć|PERSON», «Şebnem Öztürk|PERSON»",
    "Surname: «Nakashima|PERSON»\nFirst name: «Rin|PERSON»",
    "Thanks to @«maria.lopez|PERSON» and @«rhoulihan|PERSON», and @channel too.",
    "The contract was signed by «Иван Петров|PERSON» yesterday.",
    "Договор подписала «Анна Сергеевна Смирнова|PERSON» вчера.",
    "Please ask «Γιώργος Παπαδόπουλος|PERSON» or «王小明|PERSON» or «محمد عبد الله|PERSON» today.",
    "担当は«田中太郎|PERSON»です。",
    "Ask «Mar\u200bia Lo\u00adpez|PERSON» about it.",
]
TABLES = [
    "| Name | Team |\n| --- | --- |\n| «Xiadani Quispe|PERSON» | Sales |\n| «Lopez, Maria|PERSON» | Legal |",
    "| Last name | Grade |\n| «Stone|PERSON» | 7 |\n| «Ng|PERSON» | 9 |",
    "| Name | Purpose |\n| Slack | Chat |\n| Concur | Travel |\n| Expense Report | Money |",
    "| Phone | DOB | MRN | Hired |\n| «5550142|PHONE_NUMBER» | «03/04/1985|DATE_OF_BIRTH» "
    "| «00482913|MEDICAL_RECORD» | 03/04/2015 |",
    "| ssn | account_number | Amount |\n| «536221987|US_SSN» | «88231907|BANK_ACCOUNT» | 1250000 |",
    "| Passport | «X4821937|PASSPORT» |\n| Address | «Kamppi 4 B|STREET_ADDRESS» |",
    "| Host | Password |\n| db1 | «orangutan|SECRET» |",
]
ADDRESSES = [
    "She lives at «42 Maple Street, Apt 3B, Springfield, IL 62704|STREET_ADDRESS». Call first.",
    "Write to «221B Baker Street, London NW1 6XE|STREET_ADDRESS» by Monday.",
    "«Flat 2, 14 Elm Close, Leeds LS6 2AB|STREET_ADDRESS» is empty.",
    "Er wohnt in der «Hauptstraße 5, 10827 Berlin|STREET_ADDRESS».",
    "Our guest stays near «12 rue de la Paix, 75002 Paris|STREET_ADDRESS» this week.",
    "It went to «Calle de Alcalá 48, 28014 Madrid|STREET_ADDRESS» instead.",
    "Try «Keizersgracht 123, 1015 CJ Amsterdam|STREET_ADDRESS» or «Via Roma 10|STREET_ADDRESS».",
    "Use «PO Box 4471, Dayton, OH 45401|STREET_ADDRESS» for letters.",
    "«1600 Pennsylvania Ave NW\nWashington, DC 20500|STREET_ADDRESS»\nPlease knock twice.",
    "send it to «17 harbour road, bristol|STREET_ADDRESS» please",
    "«JANE DOE|PERSON», «12 HIGH STREET, LONDON SW1A 1AA|STREET_ADDRESS»",
    "Home: «北京市朝阳区建国路88号|STREET_ADDRESS»",
]
NUMBERS = [
    "We hold a copy of «548213976|PASSPORT», her passport number, on file.",
    "«P4471902|PASSPORT» ........ Passport no.\n«31 Jan 1993|DATE_OF_BIRTH» ........ Born",
    "The new details are «77-91-04 28465510|BANK_ACCOUNT», or ring «030 / 48 27 61 93|PHONE_NUMBER».",
    "«1991年8月17日|DATE_OF_BIRTH»生，2020年3月1日生效。",
    "«548213907|PASSPORT»\nPassport number\n\n«1976-11-28|DATE_OF_BIRTH» <- date of birth, to be corrected",
    "Run 20260114 - call the supplier\n88231907\nAccount\n«55120934|BANK_ACCOUNT»",
    "She gave «20-41-63|BANK_ACCOUNT» and «73920584|BANK_ACCOUNT» (sort code and account number).",
    "Refund to «6217 0004 4274 9357 313|CREDIT_CARD» today.",
    "Call «+44 20 7946 0958|PHONE_NUMBER», «(415) 555-0132|PHONE_NUMBER» or «030 901820 11|PHONE_NUMBER».",
    "Mobile: «9876543210|PHONE_NUMBER»",
    "Order by calling «202-555-0143 ext. 12|PHONE_NUMBER».",
    "She was born on «4 July 1976|DATE_OF_BIRTH» and hired on 5 May 2001.",
    "DOB: «1985-03-04|DATE_OF_BIRTH»",
    "His passport number is «533380006|PASSPORT».",
    "NI «AB 12 34 56 C|NATIONAL_ID», Aadhaar «2345 6789 0123|NATIONAL_ID», CPF «123.456.789-09|NATIONAL_ID».",
    "Sort code «20-45-77|BANK_ACCOUNT», account «31926819|BANK_ACCOUNT».",
    "See «MRN-004521|MEDICAL_RECORD» and NHS number «943 476 5919|UK_NHS».",
    "My driver's license is «D1234567|US_DRIVER_LICENSE».",
    "It is «123-45-6789|US_SSN», and the ITIN is «912-70-1234|US_ITIN».",
    "Pay «DE89 3704 0044 0532 0130 00|IBAN_CODE» or «gb82west12345698765432|IBAN_CODE» now.",
    "Use «4111 1111 1111 1111|CREDIT_CARD» 12/27 or «3782 822463 10005|CREDIT_CARD».",
    "Use «4111\u200b1111\u200b1111\u200b1111|CREDIT_CARD» or «５３６－２２－１９８７|US_SSN».",
    "See https://example.org/find?ssn=«536-22-1987|US_SSN» now.",
    "From «203.0.113.77|IP_ADDRESS» and «2001:db8::8a2e:370:7334|IP_ADDRESS».",
    "Mail «ops@corp.internal|EMAIL_ADDRESS», «j.o'hara@mail.local"
    "|EMAIL_ADDRESS» or «kw [at] x.org|EMAIL_ADDRESS».",
    "1001,«536-22-1987|US_SSN»,«202-555-0143|PHONE_NUMBER»,«4111111111111111|CREDIT_CARD»,42",
    "Lines «202-555-0143|PHONE_NUMBER» «202-555-0199|PHONE_NUMBER» 24 hours",
    "user=7 ssn=«536221987|US_SSN» id=0123456789",
    "电话是«13812345678|PHONE_NUMBER»，卡号«4111111111111111|CREDIT_CARD»和«li@x.cn|EMAIL_ADDRESS»都对。",
    "Amount paid for the order with «4111111111111111|CREDIT_CARD», IMEI 356938035643809.",
    "SSN «536-22-\n1987|US_SSN» and phone «020 7946\n0958|PHONE_NUMBER» today.",
    "Lines:\n«202-555-0143|PHONE_NUMBER»\n«202-555-0199|PHONE_NUMBER»",
    "Blocked «8.8.44.4|IP_ADDRESS» after a login from «5.9.120.7|IP_ADDRESS».",
    "Wallet «1BoatSLRHtKNngkdXEeobR76b53LETtpyT|CRYPTO».",
    "Account «31926819|BANK_ACCOUNT» is closed. Nothing is left in «31926819|BANK_ACCOUNT».",
]
NATIONAL = [
    "Sozialversicherungsnummer: «65 170839 J 003|NATIONAL_ID», Steuer-ID: «86 095 742 719|NATIONAL_ID»",
    "Geburtsdatum: «14.03.1985|DATE_OF_BIRTH»\nEintritt: 01.04.2019\nSt.-Nr. «21/815/08150|NATIONAL_ID»",
    "Sie wurde am «3. März 1979|DATE_OF_BIRTH» in Köln geboren.",
    "Krankenkasse «A123456780|MEDICAL_RECORD», Personalausweis «L01X00T47|NATIONAL_ID»",
    "N° de sécurité sociale : «2 95 10 99 126 111 93|NATIONAL_ID», née le «1er août 1995|DATE_OF_BIRTH»",
    "Firmado con «12345678Z|NATIONAL_ID» y «X-2482300-W|NATIONAL_ID», pero no con 12345678A.",
    "NASS: «28 12345678 40|NATIONAL_ID». Fecha de nacimiento: «5 de mayo de 1970|DATE_OF_BIRTH».",
    "Codice fiscale «RCCMNL83S18D969H|NATIONAL_ID», PESEL «44051401359|NATIONAL_ID»",
    "编号«11010519491231002X|NATIONAL_ID»，«1985年3月4日|DATE_OF_BIRTH»出生，2019年4月1日入职。",
    "Das Passwort lautet «Sonne#2024|SECRET». 密码是«Xy7!kk29|SECRET»。",
]
SECRETS = [
    f"Use «{AWS_KEY}|SECRET» and «{GITHUB_TOKEN}|SECRET».",
    f"«{PRIVATE_KEY}-----END RSA PRIVATE KEY-----|SECRET»\nKeep it safe.",
    f"«{PRIVATE_KEY.strip()}|SECRET»\n\nThe rest was lost.",
    "The password for the guest network is «Tr0ub4dor&3|SECRET».",
    "The password is «Winter2024!|SECRET»",
    "Password: «swordfish|SECRET»",
    'DB_PASSWORD="«correct horse battery|SECRET»"',
    '{"api_key": "«9f8e7d6c5b4a39281706|SECRET»"}',
    "AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCY1|SECRET»",
    "postgres://app:«s3cr3t|SECRET»@db.corp.internal/main",
    "Authorization: Bearer «8f14e45fceea167a5a36dedd4bea2543|SECRET»",
    "The wifi password is «marmalade|SECRET». The old password is expired.",
    "Never send a password to «it.desk@example.org|EMAIL_ADDRESS».",
    "mysql -u app -p«orangutan|SECRET» shop && sshpass -p '«walrus|SECRET»' ssh db1",
    "CREATE USER app IDENTIFIED BY '«tangerine|SECRET»';",
    "The PIN is «4821|SECRET».",
]
COMMANDS = [
    "redis-cli -h cache -a «tundra» ping",
    "openssl pkcs12 -in a.p12 -passin pass:«otter»",
    "keytool -list -keystore app.jks -storepass «changeit»",
    "htpasswd -b users.db web «Fj3$wqp0»",
    "smbclient //files/hr -U svc_hr%«heron»",
    "ldapsearch -D cn=reader -w «heron» -b dc=corp",
    "mongosh -u app -p '«two words»' shop",
    "psql -U app -p 5432 shop && PGPASSWORD=«heron» pg_dump shop",
    "sqlplus app/«heron@orcl»",
    "echo 'deploy:«heron»' | chpasswd",
    "echo «heron» | docker login --password-stdin",
    "net user temp «heron» /add",
    "7z x -p«heron» payroll.7z",
    "cmdkey /add:files /user:svc /pass:«heron»",
    "Run `acmectl sync --site north -z «Plover#88»` nightly.",
    "acmectl attach -k «Plover2031» north",
]
ENCODED = [
    "Write to «r_pritchard AT cwm-net DOT co DOT uk» today.",
    "next=%2Fhome%3Fmail%3D«wen.li%2540example.net»%26step%3D2",
    "to=«wen%25252Eli%252540example%25252Enet»&x=1",
    "<td>«wen.li&amp;#64;example.net»</td>",
    "q=«wen.li%26%2364%3Bexample.net»",
    "«&#119;&#101;&#110;&#64;&#120;&#46;&#111;&#114;&#103;» wrote",
    r'{"to": "«wen.li\\u0040example.net»"}',
    "?u=«j%C3%BCrgen%40example.de»",
    "Reply to «wen=2Eli=40example=2Enet» soon.",
    "https://example.org/unsubscribe?u=«d2VuLmxpQGV4YW1wbGUubmV0»",
]
ROLL_NUMBERS = [
    "Her building society roll number is «D/7719024-5».",
    "Roll no. «48120937/KLM», please.",
    "Building society reference: «QX4471902WB»",
    "Roll: «2/55019283-1»",
]
ORDINARY = [
    "mkdir -p build/out && ssh -p 2222 web1 && tar -xzf Backup2024.tgz && git log -p HEAD~3",
    "Use --password-file or the --password flag, and --bypass cache.",
    "Run npm install -g left-pad@1.3.0 first.",
    "docker run -u app -p 8080:80 web && unzip -p logs.zip && curl -H 'Accept: text/html' -o Report2024.html",
    "A 40% rise, 64% of it in R&D; see a%20b and INTERNATIONALISATION.",
    "How do I log my hours in Tock, book travel in Concur and join Slack?",
    "Who approves Gusto entries? Ask in Gusto.",
    "how do i get reimbursed for offboarding travel?",
    "Will the office in San Francisco open on Monday, 3 March 2025?",
    "May I take leave from 2024-01-05 to 2024-02-10?",
    "We moved from Paris to Lake Victoria in 2019.",
    "Upgrade to version 10.2.14.1, then 1.2.3.4; see README.md and Q3 results.",
    "Rule 3.4.2.1 and section 12.10.4.1 apply.",
    "Revenue was 1 250 000 000 in 2019-2020, or $4,111,111.11.",
    "Order number 4820019375, ISBN 978-3-16-148410-0, timestamp 1700000000004.",
    "The passport fee is 130 dollars and takes 42 days.",
    "Your password is required. The password must have 12 characters. Reset your password: open Settings.",
    "Set password=<your password> and token=${API_TOKEN}.",
    "The 2024 Annual Summit has 3 Key Points and 15 GB of Google Drive.",
    "There is a 10 minute drive and a 2 way street.",
    "Clone git@github.com:acme/tools.git and use logo@2x.png at 12:30:45.",
    "<PERSON_1> lives at <STREET_ADDRESS_1>.",
    "Social Security, Baltimore 21235-0001. The passport office is in 20520.",
    "See https://help.example.org/articles/4409607962387 for 2018 2019 2020 2021 figures.",
    "Open https://example.org/?searchToken=5902rmnmjz5fivko9172xs74c now.",
    "| Password | Expires |\n| --- | --- |\n| Required | Yearly |",
    "Glucose 92 mg/dL, haemoglobin 14.2 g/dL 13.5-17.5, platelets per dL 150000.",
    "Log in at https://sso.example.org/a1B2c3D4e5 and run docker run -u 1000:1000 -p 8080:80 web.",
    "| Serial number | Site |\n| --- | --- |\n| 4532015112830366 | Depot |",
    "4820019375 is the order number.",
    "Request an account on Quay Registry first, then open OPM Links. We sit in San Mateo and Santa Fe.",
    "Mark the page and bill the client.",
    "",
]


@pytest.mark.parametrize("case", [*NAMES, *TABLES, *ADDRESSES, *NUMBERS, *SECRETS, *ORDINARY])
def test_marks_exactly_the_personal_data(detector, case):
    assert written_out(detector.mark([MARK.sub(r"\1", case)])[0]) == case


@pytest.mark.parametrize(
    ("entity", "case"),
    [
        (entity, case)
        for entity, cases in (
            ("SECRET", COMMANDS),
            ("EMAIL_ADDRESS", ENCODED),
            ("BANK_ACCOUNT", ROLL_NUMBERS),
        )
        for case in cases
    ],
)
def test_a_value_is_found_whatever_form_it_is_written_in(detector, entity, case):
    assert written_out(detector.mark([re.sub("[«»]", "", case)])[0]) == case.replace("»", f"|{entity}»")


@pytest.mark.parametrize("case", NATIONAL)
def test_numbers_of_other_countries_need_no_multilingual_model(detector, case):
    [marked] = detector.mark([MARK.sub(r"\1", case)])
    found = [(marked.text[it.start : it.end], it.type) for it in marked.spans if it.type != "PERSON"]
    assert found == MARK.findall(case)


def test_the_encoder_reads_little_of_a_table_of_figures(models):
    rows = (f"| North | 2024-03-{day} | {day * 731} | {day * 9173}.50 |" for day in range(10, 29))
    [excerpts] = models.tagger.excerpts([table := "\n".join(rows)])
    assert sum(end - start for start, end in excerpts) < len(table) / 5


@pytest.mark.parametrize("case", [case for case in [*NAMES, *TABLES, *ADDRESSES, *SECRETS] if "\n" in case])
def test_windows_line_ends_change_nothing(detector, case):
    case = case.replace("\n", "\r\n")
    assert written_out(detector.mark([MARK.sub(r"\1", case)])[0]) == case


def test_a_name_in_the_body_is_marked_in_the_title_too(detector):
    title, _ = detector.mark(["Stone Review Notes", "Rebecca Stone joined in 2020."])
    assert written_out(title) == "«Stone|PERSON» Review Notes"
    assert not detector.mark(["Stone Review Notes"])[0].spans


TEXTS = [MARK.sub(r"\1", case) for case in [*NAMES, *TABLES, *ADDRESSES, *NUMBERS, *SECRETS]]
PIECES = sorted({piece for text in TEXTS for piece in re.findall(r"\w+|\W", text)})


@settings(deadline=None, max_examples=150, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.sampled_from(" \n|") | st.characters(), max_size=25).map("".join)
)
def test_any_text_gets_ordered_spans_that_do_not_overlap(detector, text):
    [marked] = detector.mark([text])
    assert marked.text == text
    assert all(0 <= span.start < span.end <= len(text) for span in marked.spans)
    assert all(left.end <= right.start for left, right in pairwise(marked.spans))


@pytest.mark.parametrize("filler", ["a.", "1-", "| a ", "password ", "Ab ", "x -u ", "%2540", "\u200b", " "])
def test_a_value_after_much_repeated_text_is_found(detector, filler):
    [marked] = detector.mark([filler * 3000 + " ann@example.org"])
    assert written_out(marked).endswith("«ann@example.org|EMAIL_ADDRESS»")


def test_a_false_name_does_not_spread_to_a_word_that_the_document_uses_for_a_thing(detector):
    texts = ["Ask the GSA OCISO for a review.", "Will Slack wrote this page.", "Ask Maria Lopez."]
    texts += ["Post it in Slack, and answer in Slack.", "The GSA pays for it.", "GSA rules bind Lopez."]
    assert [marked.hiding_all() for marked in detector.mark(texts)][3:] == [
        "Post it in Slack, and answer in Slack.",
        "The GSA pays for it.",
        "GSA rules bind <PERSON>.",
    ]


def test_a_classifier_of_ones_own_needs_no_other_model(models, tmp_path):
    """As on a closed network, with the folder that 0.1.0 filled."""
    (tmp_path / "acme--names").symlink_to(
        ModelStore(models.settings, tmp_path).find(models.tagger.id, "token")
    )
    own = PiiDetector(Models(ModelSettings(folder=tmp_path, token_classifier="acme/names")), PiiSettings())
    cases = [*NAMES[:3], *ADDRESSES[:3], *ORDINARY[-8:]]
    assert [written_out(own.mark([MARK.sub(r"\1", case)])[0]) for case in cases] == cases


def test_threads_share_a_detector(models, detector):
    fresh = PiiDetector(models, PiiSettings())
    texts = TEXTS[len(NAMES) :]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda text: fresh.mark([text]), texts))
    assert together == [detector.mark([text]) for text in texts]


def test_nothing_is_logged_or_sent_anywhere(models, caplog, monkeypatch):
    assert models.token_classifier  # the one download, if it is not cached
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: attempts.append(args))
    monkeypatch.setattr(socket.socket, "connect", lambda *args: attempts.append(args))
    with caplog.at_level(logging.DEBUG):
        [marked] = PiiDetector(models, PiiSettings()).mark(["Maria Lopez: lopez@example.org, 536-22-1987"])
        masked = PlaceholderMap().mask_typed(marked)
    assert masked == "<PERSON_1>: <EMAIL_ADDRESS_1>, <US_SSN_1>"
    assert not attempts
    assert caplog.records
    assert not re.search("(?i)lopez|536-22", caplog.text)


def test_a_failing_model_fails_the_scan_without_quoting_the_text(models, monkeypatch):
    def fail(texts):
        raise RuntimeError(texts)

    monkeypatch.setattr(models.token_classifier, "entities", fail)
    with pytest.raises(PartFailedError, match=r"^PII detection failed: RuntimeError") as caught:
        PiiDetector(models, PiiSettings()).mark(["Contact Oluwaseun Adeyemi."])
    assert "Adeyemi" not in str(caught.value)


def test_documents_that_are_scanned_in_one_call_share_no_findings(detector):
    """Or a reader could tell from a placeholder what a hidden document holds."""
    shared = "The code is 512345678, and Green is in use."
    documents = [["Passport number: 512345678. Helen Green has it.", shared], [], [shared, shared]]
    first, empty, last = detector.mark_each(documents)
    assert [first, empty, last] == list(map(detector.mark, documents))
    assert [len(text.spans) for text in (first[1], *last)] == [2, 0, 0]
